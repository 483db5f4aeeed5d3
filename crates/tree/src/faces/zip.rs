//! Closes the last thin holes between faces, a corner at a time.
//!
//! Edges that have no twin run in loops. Where two in a row make a sliver of a triangle, the face of one takes that
//! triangle in. Each step leaves fewer such edges, so a thin loop closes whatever its shape.

use super::weld::{Loop, Mesh, without_spikes};
use crate::tolerance::PINHOLE;
use glam::{DVec3, Vec3};
use portcullis_geom::polygon;
use rayon::prelude::*;
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// Its start and its end.
type Edge = [u32; 2];

/// The edges that are run along more often than their twins.
#[derive(Default)]
struct Rim {
    edges: BTreeMap<Edge, Users>,
    /// For the same edges, each one's end and start.
    reversed: BTreeSet<Edge>,
}

#[derive(Default)]
struct Users {
    /// How many more they are than the twin's.
    surplus: usize,
    /// Any of them may be the one too many.
    faces: SmallVec<[usize; 2]>,
}

impl Rim {
    fn of<'a>(outlines: impl Iterator<Item = &'a Loop>) -> Self {
        let key = |(from, to): (u32, u32)| {
            u64::from(from.min(to)) << 32 | u64::from(from.max(to)) << 1 | u64::from(from < to)
        };
        let mut uses: Vec<(u64, usize)> = Vec::new();
        for (face, outline) in outlines.enumerate() {
            uses.extend(polygon::edges(outline).map(|edge| (key(edge), face)));
        }
        uses.par_sort_unstable();
        let mut rim = Self::default();
        for uses in uses.chunk_by(|a, b| a.0 >> 1 == b.0 >> 1) {
            let (falling, rising) = uses.split_at(uses.partition_point(|(key, _)| key & 1 == 0));
            let [low, high] = [(uses[0].0 >> 32) as u32, uses[0].0 as u32 >> 1];
            let (edge, users) =
                if rising.len() > falling.len() { ([low, high], rising) } else { ([high, low], falling) };
            let surplus = rising.len().abs_diff(falling.len());
            if surplus > 0 {
                rim.edges.insert(edge, Users { surplus, faces: users.iter().map(|&(_, face)| face).collect() });
                rim.reversed.insert([edge[1], edge[0]]);
            }
        }
        rim
    }

    /// `face` has gained this edge.
    fn add(&mut self, [from, to]: Edge, face: usize) {
        if !self.remove([to, from]) {
            let users = self.edges.entry([from, to]).or_default();
            users.surplus += 1;
            users.faces.push(face);
            self.reversed.insert([to, from]);
        }
    }

    /// Whether there was one too many of this edge.
    fn remove(&mut self, [from, to]: Edge) -> bool {
        let Some(users) = self.edges.get_mut(&[from, to]) else { return false };
        users.surplus -= 1;
        if users.surplus == 0 {
            self.edges.remove(&[from, to]);
            self.reversed.remove(&[to, from]);
        }
        true
    }

    /// The far ends of the edges that come just before and after this one.
    fn neighbours(&self, [from, to]: Edge) -> impl Iterator<Item = u32> {
        let after = self.edges.range([to, 0]..=[to, u32::MAX]).map(|(edge, _)| edge[1]);
        after.chain(self.reversed.range([from, 0]..=[from, u32::MAX]).map(|edge| edge[1]))
    }
}

/// Closes the surface that some outlines of `mesh` make together. Each comes with its index and its normal.
pub(super) fn close(mesh: &mut Mesh, surface: &[(usize, Vec3)]) {
    let Mesh { vertices, outlines } = mesh;
    // A sliver that welding has turned over is dropped, and its neighbours close the hole.
    for &(at, normal) in surface {
        if !faces_forward(&outlines[at], normal, vertices) {
            outlines[at].clear();
        }
    }
    let mut rim = Rim::of(surface.iter().map(|&(at, _)| &outlines[at]));
    let mut waiting: Vec<_> = rim.edges.keys().copied().collect();
    while let Some(edge @ [from, to]) = waiting.pop() {
        let Some(users) = rim.edges.get(&edge) else { continue };
        let [start, end] = edge.map(|vertex| vertices[vertex as usize].as_dvec3());
        let is_beside = |&corner: &u32| {
            let (offset, along) = (vertices[corner as usize].as_dvec3() - start, end - start);
            offset.distance(along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0)) <= PINHOLE
        };
        let bent = |(corner, face): (u32, usize)| {
            let (at, normal) = surface[face];
            let mut outline = outlines[at].clone();
            outline.insert(polygon::edges(&outlines[at]).position(|own| own == (from, to))? + 1, corner);
            let outline = without_spikes(outline);
            (outline.len() < 3 || faces_forward(&outline, normal, vertices)).then_some((corner, face, outline))
        };
        let mut choices = rim
            .neighbours(edge)
            .filter(is_beside)
            .flat_map(|corner| users.faces.iter().map(move |&face| (corner, face)));
        let Some((corner, face, outline)) = choices.find_map(bent) else { continue };
        drop(choices);
        outlines[surface[face].0] = outline;
        rim.remove(edge);
        for edge in [[from, corner], [corner, to]] {
            rim.add(edge, face);
            waiting.extend(rim.neighbours(edge).flat_map(|far| [[far, edge[0]], [edge[1], far]]).chain([edge]));
        }
    }
}

fn faces_forward(outline: &[u32], normal: Vec3, vertices: &[Vec3]) -> bool {
    let corners: SmallVec<[DVec3; 16]> = outline.iter().map(|&vertex| vertices[vertex as usize].as_dvec3()).collect();
    polygon::area_vector(&corners).dot(normal.as_dvec3()) > 0.0
}
