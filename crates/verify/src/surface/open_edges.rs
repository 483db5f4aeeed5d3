//! The edges that no other face shares.

use super::holes;
use crate::geometry::{distance_to_segment, edges};
use crate::subject::Subject;
use glam::DVec3;
use portcullis_format::{Face, ModelId};
use rayon::prelude::*;

/// In units. A rasteriser may leave a pixel unpainted that is this close to an edge without a twin.
const HAIRLINE: f64 = 1e-4;

/// In units. This close to an end of the edge, the faces around that vertex decide.
const CORNER: f64 = 1.0 / 256.0;

/// An edge that has no twin: none with the same two vertices that runs the other way.
pub struct OpenEdge {
    pub model: ModelId,
    pub face: usize,
    pub ends: [DVec3; 2],
    /// Whether no face at all runs the other way, and not just too few.
    pub is_bare: bool,
    /// Whether its face is part of an opaque brush there, and no such face runs the other way.
    pub opens_a_wall: bool,
}

impl OpenEdge {
    pub fn middle(&self) -> DVec3 {
        self.ends[0].midpoint(self.ends[1])
    }
}

#[derive(Default)]
pub struct OpenEdges {
    /// In the order of their faces.
    pub all: Vec<OpenEdge>,
    /// How many other edges there are.
    pub closed_count: usize,
}

pub fn is_back_of(face: &Face, other: &Face) -> bool {
    face.surface == other.surface && face.plane == other.plane.flipped()
}

impl OpenEdges {
    pub fn new(subject: &Subject) -> Self {
        let tree = subject.tree;
        let edges_of = |face: usize| edges(tree.faces[face].corners.of(&tree.corners));
        let mut uses: Vec<_> =
            (0..tree.faces.len()).flat_map(|face| edges_of(face).map(move |edge| (edge, face))).collect();
        uses.par_sort_unstable();
        let users = |edge| {
            let first = uses.partition_point(|&(other, _)| other < edge);
            uses[first..].iter().take_while(move |&&(other, _)| other == edge).map(|&(_, face)| face)
        };

        let mut all = Vec::new();
        for (id, model) in tree.models.iter().enumerate() {
            for face in model.faces.range() {
                let own = &tree.faces[face];
                for (from, to) in edges_of(face) {
                    // The back of a two-sided face closes nothing for its front.
                    let is_bare = users((to, from)).all(|twin| is_back_of(&tree.faces[twin], own));
                    let ends = [from, to].map(|vertex| tree.vertices[vertex.index()].as_dvec3());
                    let edge = OpenEdge { model: ModelId::new(id), face, ends, is_bare, opens_a_wall: false };
                    let opens_a_wall = holes::opens_a_wall(subject, &edge, users((to, from)));
                    if is_bare || opens_a_wall || users((to, from)).count() < users((from, to)).count() {
                        all.push(OpenEdge { opens_a_wall, ..edge });
                    }
                }
            }
        }
        Self { closed_count: uses.len().saturating_sub(all.len()), all }
    }

    /// Whether `point` is on a bare edge of `face`.
    pub fn lets_through(&self, face: usize, point: DVec3) -> bool {
        let first = self.all.partition_point(|edge| edge.face < face);
        let mut own = self.all[first..].iter().take_while(|edge| edge.face == face);
        let is_at_corner = |edge: &OpenEdge| edge.ends.iter().any(|end| end.distance(point) < CORNER);
        own.any(|edge| edge.is_bare && !is_at_corner(edge) && distance_to_segment(point, edge.ends) < HAIRLINE)
    }
}
