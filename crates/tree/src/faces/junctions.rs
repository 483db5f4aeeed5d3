//! Mends the T-junctions in a mesh: where its author let an edge pass a vertex of another triangle.

use super::winding::{Edge, undirected};
use super::{FaceMesh, Winding};
use crate::tolerance::WELD;
use glam::Vec3;
use portcullis_format::TriangleId;
use portcullis_geom::{Aabb, BoxTree, polygon};
use rayon::prelude::*;
use smallvec::SmallVec;

/// Splits each edge of a triangle that has no twin, wherever such an edge ends within [`WELD`] of it.
pub(super) fn mend(mesh: &mut FaceMesh) {
    let open = open_edges(mesh);
    let mut ends = open.as_flattened().to_vec();
    ends.par_sort_unstable();
    ends.dedup();
    let boxes = BoxTree::new(ends.iter().map(|&vertex| Aabb::around([mesh.vertices[vertex as usize]])));
    let splits = open.par_iter().with_min_len(64).map(|&edge| (edge, beside(edge, &mesh.vertices, &ends, &boxes)));
    let splits = splits.filter(|(_, inner)| !inner.is_empty()).collect();
    mesh.split_edges(&splits);
}

/// The edges that triangles run along more often one way than the other.
fn open_edges(mesh: &FaceMesh) -> Vec<Edge> {
    let mut uses = Vec::with_capacity(3 * mesh.faces.len());
    for face in mesh.faces.iter().filter(|face| face.info.triangle != TriangleId::NONE) {
        uses.extend(polygon::edges(&face.winding).map(|(from, to)| (undirected(from, to), from < to)));
    }
    uses.par_sort_unstable_by_key(|&([low, high], _)| u64::from(low) << 32 | u64::from(high));
    let is_open = |uses: &&[(Edge, bool)]| 2 * uses.iter().filter(|(_, is_rising)| *is_rising).count() != uses.len();
    uses.chunk_by(|a, b| a.0 == b.0).filter(is_open).map(|uses| uses[0].0).collect()
}

/// Those of `candidates`, which `boxes` holds, that lie along `edge`, in order.
fn beside(edge: Edge, vertices: &[Vec3], candidates: &[u32], boxes: &BoxTree) -> Winding {
    let [start, end] = edge.map(|vertex| vertices[vertex as usize].as_dvec3());
    let along = end - start;
    let around = Aabb::around([start.as_vec3(), end.as_vec3()]).grown(2.0 * WELD as f32);
    let is_passed = |bounds: Aabb| {
        let reach = f64::from(bounds.size().length()) / 2.0 + 2.0 * WELD;
        let off_line = (bounds.centre().as_dvec3() - start).cross(along);
        off_line.length_squared() <= reach * reach * along.length_squared()
    };

    let mut found: SmallVec<[(f64, u32); 8]> = SmallVec::new();
    boxes.search(
        |bounds| bounds.overlaps(around) && is_passed(bounds),
        |index| {
            let vertex = candidates[index];
            let offset = vertices[vertex as usize].as_dvec3() - start;
            let is_close = offset.cross(along).length_squared() <= WELD * WELD * along.length_squared();
            let progress = offset.dot(along);
            if is_close && 0.0 < progress && progress < along.length_squared() && !edge.contains(&vertex) {
                found.push((progress, vertex));
            }
        },
    );
    found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    found.into_iter().map(|(_, vertex)| vertex).collect()
}
