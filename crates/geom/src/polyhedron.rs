//! Convex solids in floating point: the one way from a brush's planes to its polygons.

use crate::{Aabb, DPlane, polygon};
use glam::DVec3;

/// In units. Corners closer than this are one, and a solid thinner than this has no volume.
const WELD: f64 = 1.0 / 4096.0;

/// The bounded convex solid behind a set of planes.
#[derive(Clone, Debug, PartialEq)]
pub struct Polyhedron {
    /// One for each distinct plane, in the order given.
    pub sides: Vec<PolyhedronSide>,
    /// Each corner once.
    pub corners: Vec<DVec3>,
}

/// One plane of a [`Polyhedron`], with its face.
#[derive(Clone, Debug, PartialEq)]
pub struct PolyhedronSide {
    /// The plane's position among those given.
    pub index: usize,
    /// Facing out.
    pub plane: DPlane,
    /// Counter-clockwise from outside; empty if the plane does not touch the solid.
    pub winding: Vec<DVec3>,
}

impl Polyhedron {
    /// The solid behind `planes`, of which any may be missing.
    ///
    /// `None` if it has no volume, or reaches farther than `limit` from the origin along an axis.
    pub fn behind(planes: impl IntoIterator<Item = Option<DPlane>>, limit: f64) -> Option<Self> {
        let mut sides: Vec<PolyhedronSide> = Vec::new();
        for (index, plane) in planes.into_iter().enumerate() {
            // A repeated plane would clip its twin's face away.
            if let Some(plane) = plane.filter(|&plane| !sides.iter().any(|side| is_same(side.plane, plane))) {
                sides.push(PolyhedronSide { index, plane, winding: Vec::new() });
            }
        }

        let mut corners: Vec<DVec3> = Vec::with_capacity(8);
        for at in 0..sides.len() {
            let others = sides[..at].iter().chain(&sides[at + 1..]).map(|side| &side.plane);
            sides[at].winding = polygon::section(sides[at].plane, others, 4.0 * limit);
            for &corner in &sides[at].winding {
                if !corners.iter().any(|other| other.abs_diff_eq(corner, WELD)) {
                    corners.push(corner);
                }
            }
        }

        let is_bounded = corners.iter().all(|corner| corner.abs().max_element() <= limit + 1.0);
        let is_thick = |side: &PolyhedronSide| corners.iter().any(|&corner| side.plane.distance_to(corner) < -WELD);
        (!corners.is_empty() && is_bounded && sides.iter().all(is_thick)).then_some(Self { sides, corners })
    }

    /// The box around it.
    pub fn bounds(&self) -> Aabb {
        // Adding zero turns a negative zero positive, so that equal boxes have equal bytes.
        Aabb::around(self.corners.iter().map(|corner| corner.as_vec3() + 0.0))
    }

    /// The planes of its sides, followed by their [bevels](crate::bevel::box_bevels).
    pub fn bevelled_planes(&self) -> Vec<DPlane> {
        let mut planes: Vec<DPlane> = self.sides.iter().map(|side| side.plane).collect();
        let corners: Vec<DVec3> = self.sides.iter().flat_map(|side| &side.winding).copied().collect();
        planes.extend(crate::bevel::box_bevels(&planes, &corners));
        planes
    }
}

fn is_same(a: DPlane, b: DPlane) -> bool {
    a.normal.abs_diff_eq(b.normal, 1e-12) && (a.distance - b.distance).abs() < 1e-6
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube(half: f64) -> Vec<Option<DPlane>> {
        let normals = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        normals.map(|normal| Some(DPlane { normal, distance: half })).collect()
    }

    #[test]
    fn a_repeated_or_missing_plane_changes_no_face() {
        let solid = Polyhedron::behind([vec![None], cube(8.0), cube(8.0)].concat(), 100.0).unwrap();
        assert_eq!(solid.corners.len(), 8);
        assert!(solid.sides.iter().map(|side| side.index).eq(1..=6));
        assert!(solid.sides.iter().all(|side| polygon::area(&side.winding) == 256.0));
    }

    #[test]
    fn a_solid_must_be_closed_and_have_volume() {
        assert_eq!(Polyhedron::behind(cube(8.0)[1..].to_vec(), 100.0), None);
        assert_eq!(Polyhedron::behind(cube(0.0), 100.0), None);
        assert_eq!(Polyhedron::behind(cube(200.0), 100.0), None);
    }
}
