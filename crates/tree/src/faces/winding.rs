//! A face's corners as vertex numbers, and the ways of changing them that keep every edge's twin.

use glam::{DVec3, Vec3};
use portcullis_geom::polygon;
use smallvec::SmallVec;

/// The vertices around a face, counter-clockwise from the front.
pub(crate) type Winding = SmallVec<u32, 8>;

/// An edge without its direction: the lower vertex, and the higher.
pub(super) type Edge = [u32; 2];

pub(super) fn undirected(from: u32, to: u32) -> Edge {
    [from.min(to), from.max(to)]
}

/// Where the corners of `winding` are.
pub(super) fn positions(winding: &[u32], vertices: &[Vec3]) -> SmallVec<DVec3, 16> {
    winding.iter().map(|&vertex| vertices[vertex as usize].as_dvec3()).collect()
}

/// `winding` with more vertices in its edges. `inner` lists them from an edge's lower vertex to its higher.
pub(super) fn with_split_edges<'a>(winding: &[u32], inner: impl Fn(Edge) -> &'a [u32]) -> Winding {
    let mut split = Winding::new();
    for (from, to) in polygon::edges(winding) {
        split.push(from);
        let first = split.len();
        split.extend(inner(undirected(from, to)));
        if from > to {
            split[first..].reverse();
        }
    }
    split
}

/// Whether `winding` visits no vertex twice.
pub(super) fn is_simple(winding: &[u32]) -> bool {
    let mut sorted = SmallVec::<u32, 16>::from(winding);
    sorted.sort_unstable();
    sorted.windows(2).all(|pair| pair[0] != pair[1])
}

/// The simple windings that `winding` is made of. A stretch that goes out and comes back the same way makes none.
pub(super) fn simple_parts(winding: &[u32]) -> Vec<Winding> {
    let mut parts = Vec::new();
    let mut path = Winding::new();
    for &vertex in winding {
        if let Some(first_visit) = path.iter().position(|&visited| visited == vertex) {
            parts.push(path.drain(first_visit..).collect());
        }
        path.push(vertex);
    }
    parts.push(path);
    parts.retain(|part: &Winding| part.len() >= 3);
    parts
}

/// The two parts into which the chord between two of its corners cuts `winding`. The first runs from `from` to `to`.
pub(super) fn cut_between(winding: &[u32], from: usize, to: usize) -> [Winding; 2] {
    [(from, to), (to, from)].map(|(first, last)| {
        let count = (last + winding.len() - first) % winding.len() + 1;
        winding.iter().cycle().skip(first).take(count).copied().collect()
    })
}
