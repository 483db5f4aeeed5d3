//! Cuts polygons, concave ones too, into triangles.

use glam::DVec3;
use portcullis_geom::polygon;

/// Calls `emit` with the corners of each triangle, which faces as the polygon does.
pub fn triangulate(corners: &[DVec3], mut emit: impl FnMut([usize; 3])) {
    let count = corners.len();
    let normal = polygon::area_vector(corners);
    let facing = |[a, b, c]: [usize; 3]| (corners[b] - corners[a]).cross(corners[c] - corners[b]).dot(normal);
    let is_convex = || (0..count).all(|at| facing([at, (at + 1) % count, (at + 2) % count]) > 0.0);
    let Some(normal) = normal.try_normalize().filter(|_| count > 3 && !is_convex()) else {
        return (2..count).for_each(|last| emit([0, last - 1, last]));
    };
    let (across, up) = normal.any_orthonormal_pair();
    let mut indices = Vec::<usize>::new();
    let flat = corners.iter().map(|&corner| [across, up].map(|axis| axis.dot(corner - corners[0])));
    earcut::Earcut::new().earcut(flat, &[], &mut indices);
    for &[a, b, c] in indices.as_chunks().0 {
        emit(if facing([a, b, c]) < 0.0 { [c, b, a] } else { [a, b, c] });
    }
}
