//! The part of a brush that lies in one region of a tree.

use glam::DVec3;
use portcullis_geom::{Aabb, DPlane, Polyhedron, polygon};
use std::sync::Arc;

/// In units. A brush that reaches no farther past a plane only touches it. The tree moves planes by less.
const TOUCH: f64 = 1.0 / 32.0;

/// A convex part of a brush. Copies share their faces.
#[derive(Clone)]
pub(super) struct Fragment {
    /// The number that the caller has for its brush.
    pub brush: u32,
    faces: Arc<[FragmentFace]>,
    bounds: Aabb,
}

struct FragmentFace {
    /// Facing out.
    plane: DPlane,
    winding: Vec<DVec3>,
}

impl Fragment {
    pub fn whole(brush: u32, solid: Polyhedron) -> Self {
        let faces = solid.sides.into_iter().map(|side| FragmentFace { plane: side.plane, winding: side.winding });
        Self::new(brush, faces)
    }

    fn new(brush: u32, faces: impl Iterator<Item = FragmentFace>) -> Self {
        let faces: Arc<[FragmentFace]> = faces.filter(|face| !face.winding.is_empty()).collect();
        let bounds = Aabb::around(faces.iter().flat_map(|face| &face.winding).map(|corner| corner.as_vec3()));
        Self { brush, faces, bounds }
    }

    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Its parts in front of `plane` and behind it. One that is thin and lies in the plane is on both sides.
    pub fn split(self, plane: DPlane) -> [Option<Self>; 2] {
        let [lowest, highest] = self.heights(plane);
        match (highest > TOUCH, lowest < -TOUCH) {
            (true, false) => [Some(self), None],
            (false, true) => [None, Some(self)],
            (true, true) => [plane.flipped(), plane].map(|wall| Some(self.behind(wall))),
            (false, false) => [Some(self.clone()), Some(self)],
        }
    }

    /// The plane of one of its faces that lies in none of `walls`; `None` if it fills the region that they bound.
    pub fn inner_plane(&self, walls: &[DPlane]) -> Option<DPlane> {
        let lies_in = |face: &FragmentFace, wall: &DPlane| {
            let is_near = || face.winding.iter().all(|&corner| wall.distance_to(corner).abs() <= TOUCH);
            wall.as_plane() == face.plane.as_plane() || wall.normal.dot(face.plane.normal) > 0.0 && is_near()
        };
        self.faces.iter().find(|face| !walls.iter().any(|wall| lies_in(face, wall))).map(|face| face.plane)
    }

    /// The least and the most height of it over `plane`, or bounds on those if both lie well to one side.
    fn heights(&self, plane: DPlane) -> [f64; 2] {
        let middle = plane.distance_to(self.bounds.centre().as_dvec3());
        let reach = plane.normal.abs().dot(self.bounds.size().as_dvec3()) / 2.0;
        if middle.abs() > reach + 1.0 {
            return [middle - reach, middle + reach];
        }
        let heights = self.faces.iter().flat_map(|face| &face.winding).map(|&corner| plane.distance_to(corner));
        heights.fold([f64::MAX, f64::MIN], |[lowest, highest], height| [lowest.min(height), highest.max(height)])
    }

    fn behind(&self, wall: DPlane) -> Self {
        let reach = 4.0 * portcullis_format::COORDINATE_LIMIT;
        let cap = polygon::section(wall, self.faces.iter().map(|face| &face.plane), reach);
        let clipped =
            |face: &FragmentFace| FragmentFace { plane: face.plane, winding: polygon::clip(&face.winding, wall) };
        Self::new(self.brush, self.faces.iter().map(clipped).chain([FragmentFace { plane: wall, winding: cap }]))
    }
}
