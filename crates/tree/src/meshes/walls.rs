//! Picks the triangles that hide what is beyond them.

use super::groups::Groups;
use crate::partition::piece::{Drawn, Rank, Role};
use crate::partition::polygons::Polygon;
use glam::DVec3;
use portcullis_format::{MaterialFlags, ModelId, Scene, SurfaceFlags, Triangle, TriangleFlags};
use portcullis_geom::{Aabb, polygon};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A connected shape of more triangles than this, whose mean area in square units is under [`PROP_GRAIN`], is a
/// finely modelled prop. It would cost a node for each triangle and hide next to nothing.
const PROP_TRIANGLES: usize = 64;
const PROP_GRAIN: f64 = 48.0;
/// A shape that is on average narrower than [`STRAND_WIDTH`] units, and this many times as long, is a wire or a blade.
const STRAND_RATIO: f64 = 16.0;
const STRAND_WIDTH: f64 = 8.0;
/// In units. A strand that is joined to others only at its corners may be a wall's trim, unless it is narrower still.
const BLADE_WIDTH: f64 = 2.0;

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
        && material.is_opaque()
}

/// Triangles that hang together.
#[derive(Clone, Copy, Default)]
struct Shape {
    triangles: usize,
    area: f64,
    bounds: Aabb,
}

impl Shape {
    /// Whether it would cost many nodes and hide next to nothing.
    fn is_prop(self) -> bool {
        let is_fine = self.triangles > PROP_TRIANGLES && self.area < PROP_GRAIN * self.triangles as f64;
        is_fine || self.is_strand(STRAND_WIDTH)
    }

    fn is_strand(self, widest: f64) -> bool {
        let length = f64::from(self.bounds.size().length());
        self.area < length * (length / STRAND_RATIO).min(widest)
    }
}

fn points(triangle: &Triangle) -> [DVec3; 3] {
    triangle.corners.map(|corner| corner.as_dvec3())
}

/// For each of `triangles`, the shape that it is part of. Two are joined if they share any of their `joints`.
fn shapes<J: Hash + Eq>(triangles: &[&Triangle], joints: impl Fn([[u32; 3]; 3]) -> [J; 3]) -> Vec<Shape> {
    let mut groups = Groups::new(triangles.len());
    let mut first_at = FxHashMap::with_capacity_and_hasher(triangles.len(), Default::default());
    for (index, triangle) in triangles.iter().enumerate() {
        for joint in joints(triangle.corners.map(|corner| (corner + 0.0).to_array().map(f32::to_bits))) {
            groups.join([index, *first_at.entry(joint).or_insert(index)]);
        }
    }
    let mut shapes = vec![Shape::default(); triangles.len()];
    for (index, triangle) in triangles.iter().enumerate() {
        let shape = &mut shapes[groups.of(index)];
        shape.triangles += 1;
        shape.area += polygon::area(&points(triangle));
        shape.bounds = shape.bounds.union(Aabb::around(triangle.corners));
    }
    (0..triangles.len()).map(|index| shapes[groups.of(index)]).collect()
}

/// The walls that are not props, and the hints.
pub(super) fn polygons(scene: &Scene) -> Vec<Polygon> {
    let walls: Vec<&Triangle> = scene.triangles.iter().filter(|triangle| is_wall(scene, triangle)).collect();
    let edges = |[a, b, c]: [[u32; 3]; 3]| [(a, b), (b, c), (c, a)].map(|(from, to)| [from.min(to), from.max(to)]);
    let (shapes, sheets) = rayon::join(|| shapes(&walls, |corners| corners), || shapes(&walls, edges));
    let polygon = |triangle: &Triangle, rank, drawn| Polygon {
        points: points(triangle).into(),
        role: Role::of_polygon(0, rank, drawn),
    };
    let mut polygons = Vec::new();
    for (index, wall) in walls.into_iter().enumerate() {
        if !shapes[index].is_prop() && !sheets[index].is_strand(BLADE_WIDTH) {
            let drawn = if wall.flags.contains(TriangleFlags::TWO_SIDED) { Drawn::Both } else { Drawn::Front };
            polygons.push(polygon(wall, Rank::Structure, drawn));
        }
    }
    let hints = scene.triangles.iter().filter(|triangle| flags(scene, triangle).0.contains(SurfaceFlags::HINT));
    polygons.extend(hints.map(|hint| polygon(hint, Rank::Hint, Drawn::Never)));
    polygons
}
