//! Rounds the vertices to single precision, and makes one vertex of those that are close together.

use super::point_grid::PointGrid;
use super::{FaceMesh, MeshFace, winding};
use crate::tolerance::WELD;
use glam::{DVec3, Vec3};

/// Adding this and taking it away rounds to 2⁻²⁰ units, so that what should be zero is zero.
const DUST: f64 = (3_u64 << 31) as f64;

/// The mesh of `faces`, whose windings index `points`. Its vertices are more than [`WELD`] apart.
pub(super) fn weld(points: &[DVec3], mut faces: Vec<MeshFace>) -> FaceMesh {
    let mut vertices: Vec<Vec3> = Vec::new();
    let mut grid = PointGrid::with_capacity(faces.len() * 3 / 2);
    let mut welded = Vec::with_capacity(points.len());
    for &point in points {
        let rounded = ((point + DUST) - DUST).as_vec3();
        let point = rounded.as_dvec3();
        let is_close = |known: u32| vertices[known as usize].as_dvec3().distance_squared(point) <= WELD * WELD;
        welded.push(grid.find(point, WELD, is_close).unwrap_or_else(|| {
            vertices.push(rounded);
            grid.add(point)
        }));
    }
    for corner in faces.iter_mut().flat_map(|face| &mut face.winding) {
        *corner = welded[*corner as usize];
    }
    let mut mesh = FaceMesh { vertices, faces };
    mesh.untangle();
    mesh
}

impl FaceMesh {
    /// Replaces each face that visits a vertex twice by its simple parts. One that has closed up has none.
    pub(super) fn untangle(&mut self) {
        let mut more = Vec::new();
        self.faces.retain_mut(|face| {
            if face.winding.len() >= 3 && winding::is_simple(&face.winding) {
                return true;
            }
            let mut parts = winding::simple_parts(&face.winding);
            let Some(last) = parts.pop() else { return false };
            face.winding = last;
            more.extend(parts.into_iter().map(|winding| MeshFace { winding, info: face.info.clone() }));
            true
        });
        self.faces.append(&mut more);
    }
}
