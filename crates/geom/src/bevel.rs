//! The planes that keep a box from catching on a convex solid's edges.

use crate::{DPlane, polygon};
use glam::DVec3;

/// Normals whose dot product exceeds this count as the same.
const PARALLEL: f64 = 1.0 - 1e-12;

/// The planes to add to a solid so that moving each plane out to meet an axis-aligned box gives their exact sum.
///
/// They are the solid's bounding box and its outline seen along each axis, less those already among `planes`.
/// Each touches the solid, which has these `corners`.
pub fn box_bevels(planes: &[DPlane], corners: &[DVec3]) -> Vec<DPlane> {
    let mut normals: Vec<DVec3> = DVec3::AXES.into_iter().flat_map(|axis| [axis, DVec3::ZERO - axis]).collect();
    for axis in 0..3 {
        // Only a face that leans along the axis can put a new edge on the outline.
        if planes.iter().any(|plane| plane.normal[axis] != 0.0 && plane.normal[axis].abs() != 1.0) {
            let outline = polygon::hull_in_plane(corners, DVec3::AXES[axis]);
            normals.extend(
                polygon::edges(&outline).filter_map(|(from, to)| (to - from).cross(DVec3::AXES[axis]).try_normalize()),
            );
        }
    }
    let mut bevels: Vec<DPlane> = Vec::new();
    for normal in normals {
        let is_new = !planes.iter().chain(&bevels).any(|plane| plane.normal.dot(normal) > PARALLEL);
        if is_new && let Some(distance) = corners.iter().map(|&corner| normal.dot(corner)).reduce(f64::max) {
            bevels.push(DPlane { normal, distance });
        }
    }
    bevels
}
