//! Closes up the faces that are too thin to draw, or that welding has turned over.
//!
//! Each edge of a sliver is split at the sliver's other vertices, in every face that has the edge. The sliver's two
//! sides then run along the same path, so it vanishes and its neighbours meet.

use super::winding::{self, Edge, undirected};
use super::{FaceMesh, MeshFace, Winding};
use crate::tolerance::WELD;
use glam::{DVec3, Vec3};
use portcullis_geom::polygon;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Slivers that touch take a round each, and real levels need a handful. Any left after this stay as they are.
const MOST_ROUNDS: usize = 64;

pub(super) fn collapse(mesh: &mut FaceMesh) {
    for _ in 0..MOST_ROUNDS {
        let slivers = mesh.faces.par_iter().with_min_len(512).filter(|face| is_sliver(face, &mesh.vertices));
        let slivers: Vec<&MeshFace> = slivers.collect();
        if slivers.is_empty() {
            return;
        }
        let mut splits = FxHashMap::default();
        for MeshFace { winding, .. } in slivers {
            let is_taken = polygon::edges(winding).any(|(from, to)| splits.contains_key(&undirected(from, to)));
            if !is_taken {
                splits.extend(closing_splits(winding, &mesh.vertices));
            }
        }
        mesh.split_edges(&splits);
    }
}

fn is_sliver(face: &MeshFace, vertices: &[Vec3]) -> bool {
    is_thin(&winding::positions(&face.winding, vertices), face.info.plane.normal.as_dvec3())
}

/// Whether a polygon is narrower than [`WELD`], or does not face along `normal`.
pub(super) fn is_thin(corners: &[DVec3], normal: DVec3) -> bool {
    width(corners, normal) <= WELD
}

/// From one to two times the width of a convex polygon; negative if it faces against `normal`.
pub(super) fn width(corners: &[DVec3], normal: DVec3) -> f64 {
    let start = corners[farthest(corners, corners[0])];
    let length = start.distance(corners[farthest(corners, start)]);
    2.0 * polygon::area_vector(corners).dot(normal) / length.max(f64::MIN_POSITIVE)
}

fn farthest(corners: &[DVec3], from: DVec3) -> usize {
    let distance = |&index: &usize| corners[index].distance_squared(from);
    (0..corners.len()).max_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
}

/// For each edge of a sliver, the vertices that lie between its ends along the sliver's length.
fn closing_splits(sliver: &[u32], vertices: &[Vec3]) -> Vec<(Edge, Winding)> {
    let corners = winding::positions(sliver, vertices);
    let start = corners[farthest(&corners, corners[0])];
    let along = corners[farthest(&corners, start)] - start;
    let mut path: Vec<usize> = (0..sliver.len()).collect();
    path.sort_by(|&a, &b| corners[a].dot(along).total_cmp(&corners[b].dot(along)));
    let mut places = vec![0; sliver.len()];
    for (place, &corner) in path.iter().enumerate() {
        places[corner] = place;
    }

    let split = |(from, to): (usize, usize)| {
        let between = &path[from.min(to) + 1..from.max(to)];
        let mut inner: Winding = between.iter().map(|&corner| sliver[corner]).collect();
        let [first, last] = [from.min(to), from.max(to)].map(|place| sliver[path[place]]);
        if first > last {
            inner.reverse();
        }
        (undirected(first, last), inner)
    };
    polygon::edges(&places).map(split).collect()
}

impl FaceMesh {
    /// Puts more vertices in some edges, for every face that has them. Each list runs from the lower vertex.
    pub(super) fn split_edges(&mut self, splits: &FxHashMap<Edge, Winding>) {
        let mut starts_split = vec![false; self.vertices.len()];
        for &[low, _] in splits.keys() {
            starts_split[low as usize] = true;
        }
        for MeshFace { winding, .. } in &mut self.faces {
            if winding.iter().any(|&vertex| starts_split[vertex as usize]) {
                *winding = winding::with_split_edges(winding, |edge| splits.get(&edge).map_or(&[], |inner| inner));
            }
        }
        self.untangle();
    }
}
