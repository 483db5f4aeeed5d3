//! Picks the triangles that hide what is beyond them.

use super::groups::Groups;
use crate::piece::{Drawn, Rank, Role};
use crate::polygons::Polygon;
use portcullis_format::{MaterialFlags, ModelId, Scene, SurfaceFlags, Triangle, TriangleFlags};
use portcullis_geom::polygon;
use rustc_hash::FxHashMap;

/// A connected shape of more triangles than this, whose mean area in square units is under [`PROP_GRAIN`], is a
/// finely modelled prop. It would cost a node for each triangle and hide next to nothing.
const PROP_TRIANGLES: usize = 64;
const PROP_GRAIN: f64 = 48.0;

fn flags(scene: &Scene, triangle: &Triangle) -> (SurfaceFlags, MaterialFlags) {
    let surface = &scene.surfaces[triangle.surface.index()];
    (surface.flags, scene.materials[surface.material.index()].flags)
}

/// Whether `triangle` stops sight through the world.
fn is_wall(scene: &Scene, triangle: &Triangle) -> bool {
    let (surface, material) = flags(scene, triangle);
    triangle.model == ModelId::WORLD
        && !triangle.flags.contains(TriangleFlags::LOOSE)
        && !surface.contains(SurfaceFlags::NO_DRAW)
        && !material.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT | MaterialFlags::LIQUID)
}

/// The walls that are not props, and the hints.
pub(super) fn polygons(scene: &Scene) -> Vec<Polygon> {
    let walls: Vec<&Triangle> = scene.triangles.iter().filter(|triangle| is_wall(scene, triangle)).collect();
    let mut shapes = Groups::new(walls.len());
    let mut first_at = FxHashMap::with_capacity_and_hasher(walls.len(), Default::default());
    for (index, wall) in walls.iter().enumerate() {
        for corner in wall.corners {
            shapes.join([index, *first_at.entry((corner + 0.0).to_array().map(f32::to_bits)).or_insert(index)]);
        }
    }
    let points = |triangle: &Triangle| triangle.corners.map(|corner| corner.as_dvec3());
    let mut sizes = vec![(0, 0.0); walls.len()];
    for (index, wall) in walls.iter().enumerate() {
        let (count, area) = &mut sizes[shapes.of(index)];
        (*count, *area) = (*count + 1, *area + polygon::area(&points(wall)));
    }
    let polygon =
        |triangle, rank, drawn| Polygon { points: points(triangle).into(), role: Role::of_polygon(0, rank, drawn) };
    let kept = walls.iter().enumerate().filter(|&(index, _)| {
        let (count, area) = sizes[shapes.of(index)];
        count <= PROP_TRIANGLES || area >= PROP_GRAIN * count as f64
    });
    let kept = kept.map(|(_, wall)| {
        polygon(
            wall,
            Rank::Structure,
            if wall.flags.contains(TriangleFlags::TWO_SIDED) { Drawn::Both } else { Drawn::Front },
        )
    });
    let hints = scene.triangles.iter().filter(|triangle| flags(scene, triangle).0.contains(SurfaceFlags::HINT));
    kept.chain(hints.map(|hint| polygon(hint, Rank::Hint, Drawn::Never))).collect()
}
