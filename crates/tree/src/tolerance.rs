//! The one rule for what is too thin to matter.

use glam::DVec3;
use portcullis_geom::{Aabb, polygon};

/// In units. Planes that stay this close over their faces are one plane, and a polygon narrower than this is
/// neither a face nor an opening to leak through. Much more would eat the eighth-unit steps that mappers build;
/// much less would keep the cracks that editors' three-decimal coordinates leave.
pub const THIN: f64 = 1.0 / 128.0;

/// In units, the farthest that a corner moves to meet a vertex or an edge. It spans any face dropped as thin.
pub const WELD: f64 = 2.0 * THIN;

/// Whether a convex polygon of this area, whose bounding box has this diagonal, is narrower than [`THIN`].
pub(crate) fn is_thin(area: f64, diagonal: f64) -> bool {
    2.0 * area <= THIN * diagonal.max(THIN)
}

pub(crate) fn is_thin_polygon(points: &[DVec3]) -> bool {
    let size = Aabb::around(points.iter().map(|point| point.as_vec3())).size();
    is_thin(polygon::area(points), size.length().into())
}
