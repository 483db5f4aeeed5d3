//! Stores each mesh once in its own coordinates, with the instances that place it.

use super::original::Instance;
use super::store::put;
use super::{Facet, Soup};
use glam::{DAffine3, Vec2, Vec3};
use portcullis_format::{
    MaterialId, ModelId, Placement, Prototype, PrototypeId, PrototypeInstance, PrototypePart, PrototypeVertex, Run,
    Scene, SurfaceFlags, TriangleFlags, VertexColour, WHITE,
};
use portcullis_geom::Aabb;
use rustc_hash::FxHashMap;

/// A part's indices reach this many vertices. The highest index of 16 bits would restart a strip.
const PART_VERTICES: usize = u16::MAX as usize;

/// Tells a shape from all others: a number for its soup, and its own in that.
type ShapeKey = (u32, usize);

/// A shape and where it goes.
pub struct Placing<'s> {
    key: ShapeKey,
    /// In its own coordinates.
    pub shape: &'s [Facet],
    placement: Placement,
    model: ModelId,
}

impl<'s> Placing<'s> {
    /// Those that give the facets of `soup`, in order, once they are moved by `outer`. No other soup has its `number`.
    pub fn all(soup: &'s Soup, number: u32, outer: DAffine3) -> Vec<Self> {
        if soup.shapes.is_empty() {
            let whole = |(index, shape): (usize, &'s [Facet])| Self {
                key: (number, index),
                shape,
                placement: outer.into(),
                model: shape[0].model,
            };
            return soup.facets.chunk_by(|a, b| a.model == b.model).enumerate().map(whole).collect();
        }
        let instances = soup.original.nodes.iter().flat_map(|node| &node.instances);
        let placing = |instance: &Instance| Self {
            key: (number, instance.mesh),
            shape: &soup.shapes[instance.mesh],
            placement: (outer * instance.placement).into(),
            model: instance.model,
        };
        instances.filter(|instance| !instance.facets.is_empty()).map(placing).collect()
    }

    /// Gives `facet` just the corners that placing the shape's facet of this `number` gives at run time.
    pub fn place(&self, number: usize, facet: &mut Facet) {
        let own = &self.shape[number];
        let placement = &self.placement;
        facet.corners = placement.wound(own.corners).map(|corner| placement.point(corner));
        facet.uvs = own.uvs.map(|uvs| placement.wound(uvs));
        facet.emission_uvs = own.emission_uvs.map(|uvs| placement.wound(uvs));
        facet.colours = own.colours.map(|colours| placement.wound(colours));
    }
}

/// What the triangles of a part have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind {
    pub material: MaterialId,
    pub surface: SurfaceFlags,
    pub flags: TriangleFlags,
}

/// Where the corners of a shape's facet are among the prototypes' vertices.
#[derive(Clone, Copy)]
struct Indexed {
    first_vertex: u32,
    indices: [u16; 3],
}

/// What has been stored so far.
#[derive(Default)]
pub struct Prototypes {
    shapes: FxHashMap<ShapeKey, Vec<Indexed>>,
    /// A shape that is placed with other flags, as a collider say, is another with the same vertices.
    known: FxHashMap<(ShapeKey, Vec<Kind>), PrototypeId>,
}

impl Prototypes {
    /// Records that the scene's last triangles are a shape's facets, of these `kinds`, less the `gaps`.
    pub fn add_instance(&mut self, scene: &mut Scene, placing: &Placing, kinds: Vec<Kind>, gaps: Vec<u32>) {
        let count = kinds.len() - gaps.len();
        if count == 0 {
            return;
        }
        let indexed = self.shapes.entry(placing.key).or_insert_with(|| add_vertices(scene, placing.shape));
        let known = self.known.entry((placing.key, kinds));
        let instance = PrototypeInstance {
            placement: placing.placement,
            prototype: *known.or_insert_with_key(|(_, kinds)| add_prototype(scene, placing.shape, indexed, kinds)),
            model: placing.model,
            triangles: (scene.triangles.len() - count..scene.triangles.len()).into(),
            gaps: Run::append(scene.prototype_gaps.to_mut(), gaps),
        };
        scene.prototype_instances.to_mut().push(instance);
    }
}

fn add_prototype(scene: &mut Scene, shape: &[Facet], indexed: &[Indexed], kinds: &[Kind]) -> PrototypeId {
    let triangles: Vec<_> = indexed.iter().zip(kinds).collect();
    let first_part = scene.prototype_parts.len();
    for alike in triangles.chunk_by(|a, b| (a.0.first_vertex, a.1) == (b.0.first_vertex, b.1)) {
        let (&Indexed { first_vertex, .. }, &Kind { material, surface, flags }) = alike[0];
        let indices = Run::append(scene.prototype_indices.to_mut(), alike.iter().flat_map(|(own, _)| own.indices));
        scene.prototype_parts.to_mut().push(PrototypePart { indices, first_vertex, material, surface, flags });
    }
    let parts = (first_part..scene.prototype_parts.len()).into();
    let bounds = Aabb::around(shape.iter().flat_map(|facet| facet.corners));
    PrototypeId(Run::append(scene.prototypes.to_mut(), [Prototype { parts, bounds }]).first)
}

/// Stores each distinct corner of `shape`.
fn add_vertices(scene: &mut Scene, shape: &[Facet]) -> Vec<Indexed> {
    let mut first_vertex = scene.prototype_vertices.len();
    let mut known: FxHashMap<_, u16> = FxHashMap::default();
    let mut indexed = Vec::with_capacity(shape.len());
    for facet in shape {
        if known.len() + 3 > PART_VERTICES {
            first_vertex += known.len();
            known.clear();
        }
        let indices = Corner::all(facet).map(|corner| {
            let next = known.len() as u16;
            *known.entry(corner.bits()).or_insert_with(|| {
                corner.store(scene);
                next
            })
        });
        indexed.push(Indexed { first_vertex: first_vertex as u32, indices });
    }
    indexed
}

struct Corner {
    vertex: PrototypeVertex,
    colour: VertexColour,
    emission_uv: Vec2,
}

impl Corner {
    fn all(facet: &Facet) -> [Self; 3] {
        let [a, b, c] = facet.corners.map(|corner| corner.as_dvec3());
        let flat = (b - a).cross(c - a).normalize_or(Vec3::Z.as_dvec3()).as_vec3();
        let uvs = facet.uvs.unwrap_or_default();
        std::array::from_fn(|at| {
            let normal = (facet.normals[at].normalize_or(flat) * f32::from(i16::MAX)).round().extend(0.0);
            Self {
                vertex: PrototypeVertex {
                    position: facet.corners[at],
                    uv: uvs[at],
                    normal: normal.as_i16vec4().into(),
                },
                colour: facet.colours.map_or(WHITE, |colours| colours[at]),
                emission_uv: facet.emission_uvs.unwrap_or(uvs)[at],
            }
        })
    }

    fn bits(&self) -> ([u32; 7], VertexColour, [u32; 2]) {
        (bytemuck::must_cast(self.vertex), self.colour, bytemuck::must_cast(self.emission_uv))
    }

    fn store(&self, scene: &mut Scene) {
        let index = scene.prototype_vertices.len();
        scene.prototype_vertices.to_mut().push(self.vertex);
        scene.prototype_emission_uvs.to_mut().push(self.emission_uv);
        if self.colour != WHITE {
            put(scene.prototype_colours.to_mut(), index, WHITE, self.colour);
        }
    }
}
