//! Takes a mesh apart into the shells that it was put together from, even where they touch.

use super::groups::Groups;
use glam::{DVec3, Vec3};
use portcullis_geom::polygon;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Triangles that are joined along their edges.
#[derive(Default)]
pub(super) struct Shell {
    /// Indices into the mesh.
    pub triangles: Vec<usize>,
    /// The edges that have no twin.
    open_edges: Vec<[Vec3; 2]>,
}

type Place = [u32; 3];

fn place(corner: Vec3) -> Place {
    (corner + 0.0).to_array().map(f32::to_bits)
}

/// Each edge is paired with the next one that runs the other way. A shell's triangles are saved together, so that is
/// its own twin, and not the edge of a shell that it touches.
pub(super) fn find(triangles: &[[Vec3; 3]]) -> Vec<Shell> {
    let ends = |edge: usize| [edge % 3, (edge + 1) % 3].map(|corner| triangles[edge / 3][corner]);
    let keyed = |edge: usize| {
        let [from, to] = ends(edge).map(place);
        ([from.min(to), from.max(to)], edge as u32, from < to)
    };
    let mut edges: Vec<_> = (0..triangles.len() * 3).into_par_iter().map(keyed).collect();
    edges.par_sort_unstable();

    let mut groups = Groups::new(triangles.len());
    let mut open_edges = Vec::new();
    let mut waiting: Vec<(usize, bool)> = Vec::new();
    for alike in edges.chunk_by(|a, b| a.0 == b.0) {
        for &(_, edge, is_forward) in alike {
            match waiting.pop_if(|(_, other)| *other != is_forward) {
                Some((twin, _)) => groups.join([edge as usize / 3, twin / 3]),
                None => waiting.push((edge as usize, is_forward)),
            }
        }
        open_edges.extend(waiting.drain(..).map(|(edge, _)| edge));
    }

    let mut shells: Vec<Shell> = Vec::new();
    let mut numbers = vec![0; triangles.len()];
    for triangle in 0..triangles.len() {
        let first = groups.of(triangle);
        if first == triangle {
            numbers[triangle] = shells.len();
            shells.push(Shell::default());
        }
        shells[numbers[first]].triangles.push(triangle);
    }
    for edge in open_edges {
        shells[numbers[groups.of(edge / 3)]].open_edges.push(ends(edge));
    }
    shells
}

impl Shell {
    /// For each opening, a fan of triangles that closes it.
    pub fn lids(&self) -> Vec<Vec<[DVec3; 3]>> {
        let mut rims = Groups::new(self.open_edges.len());
        let mut first_at = FxHashMap::default();
        for (index, ends) in self.open_edges.iter().enumerate() {
            for &end in ends {
                rims.join([index, *first_at.entry(place(end)).or_insert(index)]);
            }
        }
        let mut edges: Vec<_> =
            self.open_edges.iter().enumerate().map(|(index, ends)| (rims.of(index), ends)).collect();
        edges.sort_by_key(|&(rim, _)| rim);
        let fan = |rim: &[(usize, &[Vec3; 2])]| {
            let middle = rim.iter().map(|(_, [from, _])| from.as_dvec3()).sum::<DVec3>() / rim.len() as f64;
            let blades = rim.iter().map(|(_, [from, to])| [to.as_dvec3(), from.as_dvec3(), middle]);
            blades.filter(|blade| polygon::area(blade) > 0.0).collect()
        };
        edges.chunk_by(|a, b| a.0 == b.0).map(fan).collect()
    }
}
