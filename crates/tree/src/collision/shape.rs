//! One brush in floating point, as everything that collides with it needs it.

use glam::{DVec3, Vec3};
use portcullis_format::{Brush, COORDINATE_LIMIT, SIDE_LIMIT, Scene};
use portcullis_geom::{Aabb, DPlane, Plane, bevel, polygon};

/// Corners closer than this many units are one.
const WELD: f64 = 1.0 / 4096.0;

/// A convex solid that boxes can be swept against.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// The sides, then the bevels that keep a box from catching beyond its edges.
    pub planes: Vec<Plane>,
    /// How many of those are sides.
    pub side_count: usize,
    /// Its corners.
    pub points: Vec<Vec3>,
    /// Around them.
    pub bounds: Aabb,
}

impl Shape {
    /// `None` for a brush with no volume, no end or too many sides.
    pub fn of_brush(scene: &Scene, brush: &Brush) -> Option<Self> {
        let given = Some(brush.sides.of(&scene.sides)).filter(|sides| sides.len() <= SIDE_LIMIT)?;
        let mut sides: Vec<DPlane> = Vec::with_capacity(given.len());
        for plane in given.iter().filter_map(|side| side.plane()) {
            // A repeated plane would clip its twin's face away.
            let is_twin = |other: &DPlane| {
                other.normal.abs_diff_eq(plane.normal, 1e-12) && (other.distance - plane.distance).abs() < 1e-6
            };
            if !sides.iter().any(is_twin) {
                sides.push(plane);
            }
        }

        let faces = polygon::solid_faces(&sides, 4.0 * COORDINATE_LIMIT);
        let mut corners: Vec<DVec3> = Vec::with_capacity(8);
        for &corner in faces.iter().flatten() {
            if !corners.iter().any(|other| other.abs_diff_eq(corner, WELD)) {
                corners.push(corner);
            }
        }
        let is_bounded = corners.iter().all(|corner| corner.abs().max_element() <= COORDINATE_LIMIT + 1.0);
        let is_thick = |side: &DPlane| corners.iter().any(|&corner| side.distance_to(corner) < -WELD);
        if corners.is_empty() || !is_bounded || !sides.iter().all(is_thick) {
            return None;
        }

        let bevels = bevel::box_bevels(&sides, &faces);
        let planes = sides.iter().chain(&bevels).map(|plane| plane.as_plane()).collect();
        let points: Vec<_> = corners.iter().map(|corner| corner.as_vec3() + 0.0).collect();
        Some(Self { planes, side_count: sides.len(), bounds: Aabb::around(points.iter().copied()), points })
    }
}
