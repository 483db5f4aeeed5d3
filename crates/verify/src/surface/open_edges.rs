//! The edges that no other face shares.

use crate::geometry::{Line, distance_between_segments, edges};
use crate::subject::Subject;
use glam::DVec3;
use portcullis_format::ModelId;
use rayon::prelude::*;

/// In units. A rasteriser may leave a pixel unpainted that is this close to an edge without a twin.
const HAIRLINE: f64 = 1e-4;

/// An edge that has no twin: none with the same two vertices that runs the other way.
pub struct OpenEdge {
    pub model: ModelId,
    pub face: usize,
    pub ends: [DVec3; 2],
    /// Whether no face at all runs the other way, and not just too few.
    is_bare: bool,
}

#[derive(Default)]
pub struct OpenEdges {
    /// In the order of their faces.
    pub all: Vec<OpenEdge>,
    /// How many other edges there are.
    pub closed_count: usize,
}

impl OpenEdges {
    pub fn new(subject: &Subject) -> Self {
        let tree = subject.tree;
        let edges_of = |face: usize| edges(tree.faces[face].corners.of(&tree.corners));
        let mut uses: Vec<_> =
            (0..tree.faces.len()).flat_map(|face| edges_of(face).map(move |edge| (edge, face))).collect();
        uses.par_sort_unstable();
        // The back of a two-sided face closes nothing for its front.
        let count = |edge, normal: glam::Vec3| {
            let first = uses.partition_point(|&(other, _)| other < edge);
            let users = uses[first..].iter().take_while(|&&(other, _)| other == edge);
            users.filter(|&&(_, face)| tree.faces[face].plane.normal != -normal).count()
        };

        let mut all = Vec::new();
        for (id, model) in tree.models.iter().enumerate() {
            for face in model.faces.range() {
                let normal = tree.faces[face].plane.normal;
                for (from, to) in edges_of(face) {
                    let twins = count((to, from), normal);
                    if twins < count((from, to), normal) {
                        let ends = [from, to].map(|vertex| tree.vertices[vertex.index()].as_dvec3());
                        all.push(OpenEdge { model: ModelId::new(id), face, ends, is_bare: twins == 0 });
                    }
                }
            }
        }
        Self { closed_count: uses.len().saturating_sub(all.len()), all }
    }

    /// Whether the first `length` units of `line` graze a bare edge of `face`.
    pub fn lets_through(&self, face: usize, line: Line, length: f64) -> bool {
        let first = self.all.partition_point(|edge| edge.face < face);
        let mut own = self.all[first..].iter().take_while(|edge| edge.face == face);
        own.any(|edge| edge.is_bare && distance_between_segments([line.start, line.at(length)], edge.ends) < HAIRLINE)
    }
}
