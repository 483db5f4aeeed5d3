//! Closes the seams in a mesh: where its author left two vertices a hair apart, or let an edge pass a vertex.
//!
//! Only edges without a twin are touched, and only where no face is so small that this could turn it over.

use super::point_grid::PointGrid;
use super::winding::{self, Edge, undirected};
use super::{FaceMesh, MeshFace, Winding, slivers};
use crate::tolerance::WELD;
use glam::Vec3;
use portcullis_geom::{Aabb, polygon};
use portcullis_spatial::BoxTree;
use rayon::prelude::*;
use smallvec::SmallVec;

/// In units. A face must be this wide for its corners to move or its edges to bend.
const STURDY: f64 = 8.0 * WELD;

pub(super) fn close(mesh: &mut FaceMesh) {
    let is_frail = |face: &MeshFace| {
        slivers::width(&winding::positions(&face.winding, &mesh.vertices), face.info.plane.normal.as_dvec3()) < STURDY
    };
    let is_frail: Vec<bool> = mesh.faces.par_iter().map(is_frail).collect();
    weld_ends(mesh, &is_frail);

    let open = open_edges(mesh, &is_frail);
    let ends = ends(&open);
    let boxes = BoxTree::new(ends.iter().map(|&vertex| Aabb::around([mesh.vertices[vertex as usize]])));
    let splits = open.par_iter().with_min_len(64).map(|&edge| (edge, beside(edge, &mesh.vertices, &ends, &boxes)));
    let splits = splits.filter(|(_, inner)| !inner.is_empty()).collect();
    mesh.split_edges(&splits);
}

/// Makes one vertex of the ends of open edges that are within [`WELD`] of each other.
fn weld_ends(mesh: &mut FaceMesh, is_frail: &[bool]) {
    let mut is_fixed = vec![false; mesh.vertices.len()];
    for (face, _) in mesh.faces.iter().zip(is_frail).filter(|(_, is_frail)| **is_frail) {
        for &vertex in &face.winding {
            is_fixed[vertex as usize] = true;
        }
    }
    let ends = ends(&open_edges(mesh, is_frail));
    let mut welded: Vec<u32> = (0..mesh.vertices.len() as u32).collect();
    let mut kept: Vec<u32> = Vec::new();
    let mut grid = PointGrid::with_capacity(ends.len());
    for vertex in ends {
        let point = mesh.vertices[vertex as usize].as_dvec3();
        let is_close = |known: u32| mesh.vertices[kept[known as usize] as usize].as_dvec3().distance(point) <= WELD;
        match grid.find(point, WELD, is_close).filter(|_| !is_fixed[vertex as usize]) {
            Some(known) => welded[vertex as usize] = kept[known as usize],
            None => {
                grid.add(point);
                kept.push(vertex);
            }
        }
    }
    for corner in mesh.faces.iter_mut().flat_map(|face| &mut face.winding) {
        *corner = welded[*corner as usize];
    }
}

/// The edges that faces run along more often one way than the other, less those of frail faces.
fn open_edges(mesh: &FaceMesh, is_frail: &[bool]) -> Vec<Edge> {
    struct Use {
        edge: Edge,
        is_rising: bool,
        is_frail: bool,
    }
    let mut uses = Vec::with_capacity(3 * mesh.faces.len());
    for (face, &is_frail) in mesh.faces.iter().zip(is_frail) {
        let edges = polygon::edges(&face.winding);
        uses.extend(edges.map(|(from, to)| Use { edge: undirected(from, to), is_rising: from < to, is_frail }));
    }
    uses.par_sort_unstable_by_key(|&Use { edge: [low, high], .. }| u64::from(low) << 32 | u64::from(high));
    let is_open = |uses: &&[Use]| {
        2 * uses.iter().filter(|it| it.is_rising).count() != uses.len() && !uses.iter().any(|it| it.is_frail)
    };
    uses.chunk_by(|a, b| a.edge == b.edge).filter(is_open).map(|uses| uses[0].edge).collect()
}

fn ends(edges: &[Edge]) -> Vec<u32> {
    let mut ends = edges.as_flattened().to_vec();
    ends.par_sort_unstable();
    ends.dedup();
    ends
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

    let mut found: SmallVec<(f64, u32), 8> = SmallVec::new();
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
