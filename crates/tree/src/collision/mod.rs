//! Turns the brushes and triangles into the convex solids that rays and sweeps are tested against.

mod boxes;
mod hull;
mod shape;

pub use shape::Shape;

use hull::Hull;
use portcullis_format::{BrushId, Collision, LANES, ModelId, PlaneGroup, Run, Scene, Solid, TriangleId};
use rayon::prelude::*;

/// Builds a hierarchy of solids for each model of `scene`. It needs no tree.
pub fn build(scene: &Scene) -> Collision<'static> {
    let brushes = (0..scene.brushes.len()).into_par_iter().with_min_len(64);
    let triangles =
        (0..scene.triangles.len()).into_par_iter().filter_map(|at| Hull::behind(scene, TriangleId::new(at)));
    let mut hulls: Vec<Hull> =
        brushes.filter_map(|brush| Hull::of(scene, BrushId::new(brush))).chain(triangles).collect();
    hulls.sort_by_key(|hull| hull.model);
    let last_model = scene.entities.iter().filter_map(|entity| entity.model.some()).max().unwrap_or(ModelId::WORLD);

    let mut collision = Collision::default();
    let mut rest = &hulls[..];
    for model in (0..=last_model.0).map(ModelId) {
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|hull| hull.model == model));
        let root = boxes::add_hierarchy(own, &mut collision);
        collision.roots.to_mut().push(root);
    }
    collision
}

/// Stores `hull` and gives its index.
fn add_solid(hull: &Hull, collision: &mut Collision) -> u32 {
    let mut groups = hull.shape.planes.chunks(LANES).map(PlaneGroup::new);
    collision.planes.to_mut().extend(groups.next());
    let solid = Solid {
        more_planes: Run::append(collision.more_planes.to_mut(), groups),
        more_sides: hull.shape.side_count.div_ceil(LANES) as u32 - 1,
        points: Run::append(collision.points.to_mut(), hull.shape.points.iter().copied()),
        contents: hull.contents,
        brush: hull.brush,
        triangle: hull.triangle,
    };
    Run::append(collision.solids.to_mut(), [solid]).first
}
