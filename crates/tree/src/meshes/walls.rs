//! Picks the triangles that hide what is beyond them.

use super::groups::Groups;
use super::shells::{self, Shell};
use super::slabs::Slab;
use crate::partition::piece::{Drawn, Rank, Role};
use crate::partition::polygons::Polygon;
use glam::{DMat3, DVec3};
use portcullis_format::{MaterialFlags, ModelId, Scene, SurfaceFlags, Triangle, TriangleFlags};
use portcullis_geom::{Aabb, polygon};
use portcullis_spatial::BoxTree;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A connected shape of more triangles than this, whose mean area in square units is under [`PROP_GRAIN`], is a
/// finely modelled prop. It would cost a node for each triangle and hide next to nothing.
const PROP_TRIANGLES: usize = 64;
const PROP_GRAIN: f64 = 48.0;
/// In square units. In a kit, smaller triangles part no rooms.
const FURNITURE_GRAIN: f64 = 32.0 * 32.0;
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

/// What the world is partitioned by.
pub(super) struct Walls {
    /// The walls that are not props, what stands in for the slabs, and the hints.
    pub polygons: Vec<Polygon>,
    pub slabs: Slabs,
    pub kit: Option<Kit>,
}

/// The layout of a level that is built mostly of slabs.
pub(super) struct Kit {
    /// As columns.
    pub axes: DMat3,
    /// Of the box along them around the level.
    pub volume: f64,
}

/// The slabs, with a search by place.
pub(super) struct Slabs {
    slabs: Vec<Slab>,
    boxes: BoxTree,
}

impl Slabs {
    /// Whether `point` may touch the box of any.
    pub fn are_near(&self, point: DVec3) -> bool {
        let mut is_near = false;
        self.boxes.overlapping(Aabb::around([point.as_vec3()]).grown(1.0), |_| is_near = true);
        is_near
    }

    /// The axes of the largest, if they are most of the level's walls. The `others` have this much area.
    fn kit_axes(&self, others: f64) -> Option<DMat3> {
        let largest = self.slabs.iter().max_by(|a, b| a.area().total_cmp(&b.area()))?;
        (self.slabs.iter().map(Slab::area).sum::<f64>() > others).then_some(largest.axes)
    }

    /// Whether the box of any one of them holds all of `points`.
    pub fn hold(&self, points: impl Iterator<Item = DVec3> + Clone) -> bool {
        let mut is_held = false;
        self.boxes.overlapping(Aabb::around(points.clone().next().map(DVec3::as_vec3)), |slab| {
            is_held = is_held || points.clone().all(|point| self.slabs[slab].holds(point));
        });
        is_held
    }
}

pub(super) fn find(scene: &Scene) -> Walls {
    let walls: Vec<&Triangle> = scene.triangles.iter().filter(|triangle| is_wall(scene, triangle)).collect();
    let mesh: Vec<_> = walls.iter().map(|wall| wall.corners).collect();
    let shells = shells::find(&mesh);
    let mut found: Vec<Option<Slab>> = shells.par_iter().map(|shell| Slab::new(&mesh, shell)).collect();
    let others: Vec<&Shell> =
        shells.iter().zip(&found).filter(|(_, slab)| slab.is_none()).map(|(shell, _)| shell).collect();
    let mut polygons: Vec<Polygon> =
        found.iter_mut().flatten().flat_map(|slab| std::mem::take(&mut slab.polygons)).collect();
    let slabs: Vec<Slab> = found.into_iter().flatten().collect();
    let slabs = Slabs { boxes: BoxTree::new(slabs.iter().map(Slab::bounds)), slabs };

    // A brick on a wall hides nothing that the wall does not.
    let is_trim = |shell: &Shell| slabs.hold(shell.triangles.iter().flat_map(|&triangle| points(walls[triangle])));
    let mut plain: Vec<usize> = others
        .into_par_iter()
        .filter(|shell| !is_trim(shell))
        .flat_map_iter(|shell| shell.triangles.iter().copied())
        .collect();
    plain.sort_unstable();
    let plain: Vec<&Triangle> = plain.into_iter().map(|triangle| walls[triangle]).collect();
    let mut plain = without_props(&plain);
    let kit = slabs.kit_axes(plain.iter().map(|wall| polygon::area(&wall.points)).sum()).map(|axes| {
        let corners = mesh.as_flattened().iter().map(|&corner| axes.as_mat3().transpose_mul_vec3(corner));
        Kit { axes, volume: Aabb::around(corners).size().as_dvec3().element_product() }
    });
    // Like furniture stands at one height in every room, and that plane would cut across the kit's walls.
    for small in plain.iter_mut().filter(|wall| kit.is_some() && polygon::area(&wall.points) < FURNITURE_GRAIN) {
        small.role.rank = Rank::Detail;
    }
    polygons.append(&mut plain);

    let hints = scene.triangles.iter().filter(|triangle| flags(scene, triangle).0.contains(SurfaceFlags::HINT));
    polygons.extend(hints.map(|hint| to_polygon(hint, Rank::Hint, Drawn::Never)));
    Walls { polygons, slabs, kit }
}

fn without_props(walls: &[&Triangle]) -> Vec<Polygon> {
    let edges = |[a, b, c]: [[u32; 3]; 3]| [(a, b), (b, c), (c, a)].map(|(from, to)| [from.min(to), from.max(to)]);
    let (shapes, sheets) = rayon::join(|| shapes(walls, |corners| corners), || shapes(walls, edges));
    let mut polygons = Vec::new();
    for (index, wall) in walls.iter().enumerate() {
        if !shapes[index].is_prop() && !sheets[index].is_strand(BLADE_WIDTH) {
            let drawn = if wall.flags.contains(TriangleFlags::TWO_SIDED) { Drawn::Both } else { Drawn::Front };
            polygons.push(to_polygon(wall, Rank::Structure, drawn));
        }
    }
    polygons
}

fn to_polygon(triangle: &Triangle, rank: Rank, drawn: Drawn) -> Polygon {
    Polygon { points: points(triangle).into(), role: Role::of_polygon(0, rank, drawn) }
}
