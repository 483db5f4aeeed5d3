//! The planes that keep a box from catching on a convex solid's edges.

use crate::DPlane;
use glam::{DVec2, DVec3};

/// Normals whose dot product exceeds this count as the same.
const PARALLEL: f64 = 1.0 - 1e-12;
/// A corner of an outline must stand out by this many units to count as one.
const FLAT: f64 = 1e-5;

/// The planes to add to a solid so that moving each plane out to meet an axis-aligned box gives their exact sum.
///
/// They are the solid's bounding box and its outline seen along each axis, less those already among `planes`.
/// Each touches the solid, whose corners are in `faces`.
pub fn box_bevels(planes: &[DPlane], faces: &[Vec<DVec3>]) -> Vec<DPlane> {
    let corners = || faces.iter().flatten().copied();
    let mut normals: Vec<DVec3> = DVec3::AXES.into_iter().flat_map(|axis| [axis, DVec3::ZERO - axis]).collect();
    for axis in 0..3 {
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        // Only a face that leans along the axis can put a new edge on the outline.
        if planes.iter().any(|plane| plane.normal[axis] != 0.0 && plane.normal[axis].abs() != 1.0) {
            let outline = convex_hull(corners().map(|corner| DVec2::new(corner[u], corner[v])).collect());
            let edges = crate::polygon::edges(&outline).filter_map(|(from, to)| (to - from).try_normalize());
            normals.extend(edges.map(|along| DVec3::AXES[u] * along.y - DVec3::AXES[v] * along.x));
        }
    }
    let mut bevels: Vec<DPlane> = Vec::new();
    for normal in normals {
        let is_new = !planes.iter().chain(&bevels).any(|plane| plane.normal.dot(normal) > PARALLEL);
        if is_new && let Some(distance) = corners().map(|corner| normal.dot(corner)).reduce(f64::max) {
            bevels.push(DPlane { normal, distance });
        }
    }
    bevels
}

/// Counter-clockwise, by Andrew's monotone chain.
fn convex_hull(mut points: Vec<DVec2>) -> Vec<DVec2> {
    // Rounding the key keeps noise from shuffling the points of an upright edge.
    let key = |point: &DVec2| ((point.x / FLAT).round() as i64, (point.y / FLAT).round() as i64);
    points.sort_unstable_by_key(key);
    points.dedup_by_key(|point| key(point));
    let mut hull: Vec<DVec2> = Vec::new();
    for _ in 0..2 {
        let start = hull.len();
        for &point in &points {
            while let [.., a, b] = hull[start..]
                && (b - a).perp_dot(point - a) <= FLAT * a.distance(point)
            {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        points.reverse();
    }
    hull
}
