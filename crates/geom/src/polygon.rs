//! Convex polygons as slices of corners, counter-clockwise from the front.

use crate::DPlane;
use glam::{DVec2, DVec3};

/// Each corner with the one after it, the last with the first.
pub fn edges<T: Copy>(corners: &[T]) -> impl Iterator<Item = (T, T)> {
    let next = corners.iter().skip(1).chain(corners.first());
    corners.iter().copied().zip(next.copied())
}

/// The normal scaled by the area.
pub fn area_vector(corners: &[DVec3]) -> DVec3 {
    let Some(&first) = corners.first() else { return DVec3::ZERO };
    edges(corners).map(|(a, b)| (a - first).cross(b - first)).sum::<DVec3>() * 0.5
}

/// The area enclosed.
pub fn area(corners: &[DVec3]) -> f64 {
    area_vector(corners).length()
}

/// The part on or behind `plane`; empty where less than a triangle is left.
pub fn clip(corners: &[DVec3], plane: DPlane) -> Vec<DVec3> {
    let mut kept = Vec::with_capacity(corners.len() + 1);
    for (a, b) in edges(corners) {
        let from = plane.distance_to(a);
        let to = plane.distance_to(b);
        if from <= 0.0 {
            kept.push(a);
        }
        if from * to < 0.0 {
            kept.push(a + (b - a) * (from / (from - to)));
        }
    }
    if kept.len() < 3 {
        kept.clear();
    }
    kept
}

/// The part of `plane` that is behind all of `walls`, within `reach` of the origin.
pub fn section<'a>(plane: DPlane, walls: impl IntoIterator<Item = &'a DPlane>, reach: f64) -> Vec<DVec3> {
    let (u, v) = plane.normal.any_orthonormal_pair();
    let mut corners =
        [u + v, v - u, -u - v, u - v].map(|corner| plane.normal * plane.distance + corner * reach).to_vec();
    for &wall in walls {
        if corners.iter().any(|&corner| wall.distance_to(corner) > 0.0) {
            corners = clip(&corners, wall);
        }
    }
    corners
}

/// Whether `corner` lies between its neighbours, and within `tolerance` of the line through them.
pub fn is_straight([before, corner, after]: [DVec3; 3], tolerance: f64) -> bool {
    let arriving = corner - before;
    let chord = after - before;
    arriving.dot(after - corner) >= 0.0
        && arriving.cross(chord).length_squared() <= tolerance * tolerance * chord.length_squared()
}

/// The polygon without the corners that lie on a straight edge.
pub fn without_straight_corners(mut corners: Vec<DVec3>, tolerance: f64) -> Vec<DVec3> {
    let mut at = 0;
    while at < corners.len() && corners.len() > 3 {
        let before = corners[(at + corners.len() - 1) % corners.len()];
        let after = corners[(at + 1) % corners.len()];
        if is_straight([before, corners[at], after], tolerance) {
            corners.remove(at);
        } else {
            at += 1;
        }
    }
    corners
}

/// Those of `points` that make their convex outline in a plane, counter-clockwise about its `normal`.
///
/// Points off the plane are seen along the axis nearest the normal.
pub fn hull_in_plane(points: &[DVec3], normal: DVec3) -> Vec<DVec3> {
    /// A corner must stand out by this many units to count as one.
    const FLAT: f64 = 1e-5;
    let axis = normal.abs().max_position();
    let flat = |point: DVec3| DVec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3] * normal[axis].signum());
    // Rounding the key keeps noise from shuffling the points of an upright edge.
    let key = |point: &DVec3| (flat(*point) / FLAT + (1e12 + 0.37)).as_i64vec2().to_array();
    let mut points = points.to_vec();
    points.sort_by_cached_key(key);
    points.dedup_by_key(|point| key(point));
    monotone_chain(points, |[a, b, c]| flat(b - a).perp_dot(flat(c - a)) > FLAT * flat(c - a).length())
}

/// The convex outline of distinct `points` that are sorted across their plane, by Andrew's algorithm.
pub fn monotone_chain<T: Copy>(mut points: Vec<T>, turns_left: impl Fn([T; 3]) -> bool) -> Vec<T> {
    let mut hull = Vec::with_capacity(points.len() + 1);
    for _lower_then_upper in 0..2 {
        let start = hull.len();
        for &point in &points {
            while let [.., a, b] = hull[start..]
                && !turns_left([a, b, point])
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
