//! What one box at the bottom of the collision hierarchy holds: a brush, a few triangles, or an instance.

use glam::Vec3;
use portcullis_format::{
    Brush, BrushFlags, BrushId, CollisionInstance, Contents, ModelId, Scene, TRIANGLE_BACKING, Triangle, TriangleId,
};
use portcullis_geom::{Aabb, DPlane, Plane};
use portcullis_spatial::{Builder, Hierarchy};
use rayon::prelude::*;

pub(super) struct Collider {
    pub model: ModelId,
    pub contents: Contents,
    pub bounds: Aabb,
    pub shape: Shape,
}

pub(super) enum Shape {
    Convex(Convex),
    /// Up to eight that lie together.
    Triangles(Vec<(TriangleId, [Vec3; 3])>),
    /// With its gaps, which are still to be stored.
    Instance(Box<CollisionInstance>, Vec<u32>),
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

    /// `triangles` in groups of one model and the same contents.
    pub fn of_triangles(mut triangles: Vec<LooseTriangle>) -> Vec<Self> {
        let kind = |triangle: &LooseTriangle| (triangle.model, triangle.contents.bits());
        triangles.par_sort_by_key(kind);
        let mut colliders = Vec::new();
        for alike in triangles.chunk_by(|a, b| kind(a) == kind(b)) {
            let groups =
                Hierarchy::build(alike.len(), |at| alike[at].bounds, Builder::Sah).expect("triangles are bounded");
            for group in 0..groups.leaves.len() {
                let members = groups.leaf(group).iter().map(|&at| &alike[at as usize]);
                colliders.push(Self {
                    model: alike[0].model,
                    contents: alike[0].contents,
                    bounds: members.clone().map(|triangle| triangle.bounds).fold(Aabb::EMPTY, Aabb::union),
                    shape: Shape::Triangles(members.map(|triangle| (triangle.id, triangle.corners)).collect()),
                });
            }
        }
        colliders
    }
}

/// A tangible triangle that is still to be put in a group.
pub(super) struct LooseTriangle {
    pub id: TriangleId,
    pub corners: [Vec3; 3],
    pub bounds: Aabb,
    pub model: ModelId,
    pub contents: Contents,
}

impl LooseTriangle {
    /// With a box that holds its backing; `None` if it is intangible or has no area.
    pub fn of(scene: &Scene, id: TriangleId) -> Option<Self> {
        let triangle @ &Triangle { corners, model, .. } = &scene.triangles[id.index()];
        let depth = triangle.plane()?.normal.as_vec3() * TRIANGLE_BACKING;
        let bounds = Aabb::around(corners.into_iter().flat_map(|corner| [corner, corner - depth]));
        Some(Self { id, corners, bounds, model, contents: scene.contents_of(triangle)? })
    }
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
