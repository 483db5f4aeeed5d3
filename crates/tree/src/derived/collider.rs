//! What one box at the bottom of the collision hierarchy holds: a brush, or a few triangles.

use glam::Vec3;
use portcullis_format::{Brush, BrushFlags, BrushId, Contents, ModelId, Scene, TRIANGLE_BACKING, Triangle, TriangleId};
use portcullis_geom::{Aabb, DPlane, Plane};
use portcullis_spatial::{Builder, Hierarchy};
use rayon::prelude::*;
use smallvec::SmallVec;
use std::collections::BTreeMap;

pub(super) struct Collider {
    pub model: ModelId,
    pub contents: Contents,
    pub bounds: Aabb,
    pub shape: Shape,
}

pub(super) enum Shape {
    Convex(Convex),
    /// Up to eight that lie together.
    Triangles(SmallVec<TriangleId, 8>),
}

/// A brush as a solid that boxes can be swept against.
pub(super) struct Convex {
    pub brush: BrushId,
    /// The sides, then the bevels that keep a box from catching beyond its edges.
    pub planes: Vec<Plane>,
    /// How many of those are sides.
    pub side_count: usize,
    pub corners: Vec<Vec3>,
}

impl Collider {
    /// `None` for a brush with no contents, no volume or no end.
    pub fn of_brush(scene: &Scene, id: BrushId) -> Option<Self> {
        let brush = &scene.brushes[id.index()];
        let contents = Some(brush_contents(brush)).filter(|contents| !contents.is_empty())?;
        let solid = scene.polyhedron(brush)?;
        let convex = Convex {
            brush: id,
            planes: solid.bevelled_planes().into_iter().map(DPlane::as_plane).collect(),
            side_count: solid.sides.len(),
            corners: solid.corners.iter().map(|corner| corner.as_vec3() + 0.0).collect(),
        };
        Some(Self { model: brush.model, contents, bounds: solid.bounds(), shape: Shape::Convex(convex) })
    }

    /// The tangible triangles of `scene`, in groups of one model and the same contents.
    pub fn of_triangles(scene: &Scene) -> Vec<Self> {
        let boxes: Vec<Option<Aabb>> = scene.triangles.par_iter().with_min_len(1024).map(backed_bounds).collect();
        let mut kinds: BTreeMap<(ModelId, u32), Vec<(TriangleId, Aabb)>> = BTreeMap::new();
        for (index, triangle) in scene.triangles.iter().enumerate() {
            if let (Some(contents), Some(bounds)) = (scene.contents_of(triangle), boxes[index]) {
                kinds.entry((triangle.model, contents.bits())).or_default().push((TriangleId::new(index), bounds));
            }
        }

        let mut colliders = Vec::new();
        for ((model, contents), alike) in kinds {
            let groups = Hierarchy::build(alike.len(), |at| alike[at].1, Builder::Sah).expect("triangles are bounded");
            for group in 0..groups.leaves.len() {
                let members = groups.leaf(group).iter().map(|&at| alike[at as usize]);
                colliders.push(Self {
                    model,
                    contents: Contents::from_bits_retain(contents),
                    bounds: members.clone().map(|(_, bounds)| bounds).fold(Aabb::EMPTY, Aabb::union),
                    shape: Shape::Triangles(members.map(|(id, _)| id).collect()),
                });
            }
        }
        colliders
    }
}

/// The box around a triangle and its backing; `None` if it has no area.
fn backed_bounds(triangle: &Triangle) -> Option<Aabb> {
    let depth = triangle.plane()?.normal.as_vec3() * TRIANGLE_BACKING;
    Some(Aabb::around(triangle.corners.into_iter().flat_map(|corner| [corner, corner - depth])))
}

/// A solid brush that is kept out of the point hull is a clip brush.
fn brush_contents(brush: &Brush) -> Contents {
    if !brush.flags.contains(BrushFlags::NOT_IN_HULL_0) {
        return brush.contents;
    }
    let mut clips = Contents::empty();
    if brush.contents.intersects(Contents::BLOCKS_PLAYER) {
        clips.set(Contents::PLAYER_CLIP, !brush.flags.contains(BrushFlags::NOT_IN_HULL_1));
        clips.set(Contents::MONSTER_CLIP, !brush.flags.contains(BrushFlags::NOT_IN_HULL_2));
    }
    clips
}
