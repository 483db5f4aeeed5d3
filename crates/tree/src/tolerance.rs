//! The one rule for what is too thin to matter.

use glam::DVec3;
use portcullis_geom::{Aabb, polygon};

/// In units. Planes that stay this close over their faces are one plane, and a polygon narrower than this is
/// neither a face nor an opening to leak through. Much more would eat the eighth-unit steps that mappers build;
/// much less would keep the cracks that editors' three-decimal coordinates leave.
pub const THIN: f64 = 1.0 / 128.0;

/// In units. Vertices this close are welded, and a face narrower than this is closed up.
pub const WELD: f64 = 2.0 * THIN;

/// In units. Engines that rebuild the portals cannot tell a leaf thinner than this from a plane.
pub const SHAVING: f64 = 4.0 * THIN;

/// In units. A gap narrower than this is closed if it would make the level leak. Released levels have gaps of
/// 0.15 that other compilers seal.
pub const CRACK: f64 = 0.2;

/// From one to two times the width of a convex polygon with this area and these bounds.
pub(crate) fn width(area: f64, bounds: Aabb) -> f64 {
    2.0 * area / f64::from(bounds.size().length()).max(THIN)
}

pub(crate) fn polygon_width(points: &[DVec3]) -> f64 {
    width(polygon::area(points), Aabb::around(points.iter().map(|point| point.as_vec3())))
}
