//! Joins faces that share edges into larger convex ones.

use super::winding::{self, Winding};
use super::{FaceInfo, FaceMesh, MeshFace};
use crate::tolerance::THIN;
use glam::{DVec3, Vec3};
use portcullis_format::{Contents, Tree, TriangleId};
use portcullis_geom::polygon;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// In units, how far a vertex may stand off a line and still count as on it: the noise of single precision.
const STRAIGHT: f64 = THIN / 4.0;

/// A winding that was made of others.
pub(crate) struct Merged {
    pub winding: Winding,
    /// The indices of those others.
    pub parts: SmallVec<usize, 4>,
}

/// The plane that some windings lie in.
#[derive(Clone, Copy)]
pub(crate) struct MergePlane<'a> {
    pub vertices: &'a [Vec3],
    pub normal: DVec3,
    /// In units, how deep a dent may be in a polygon that counts as convex.
    pub tolerance: f64,
}

/// Merges convex `windings` wherever two make a convex one that `is_allowed`.
pub(crate) fn merge_windings(
    windings: impl IntoIterator<Item = Winding>,
    plane: MergePlane,
    is_allowed: impl Fn(&[u32]) -> bool,
) -> Vec<Merged> {
    let mut done: Vec<Option<Merged>> = Vec::new();
    let mut owners: FxHashMap<(u32, u32), usize> = FxHashMap::default();
    for (index, winding) in windings.into_iter().enumerate() {
        let mut growing = Merged { winding, parts: SmallVec::from([index]) };
        loop {
            let joined = polygon::edges(&growing.winding).enumerate().find_map(|(edge, (from, to))| {
                let owner = *owners.get(&(to, from))?;
                let both = plane.join(&growing.winding, edge, &done[owner].as_ref()?.winding)?;
                is_allowed(&both).then_some((owner, both))
            });
            let Some((owner, both)) = joined else { break };
            growing.winding = both;
            growing.parts.extend(done[owner].take().into_iter().flat_map(|other| other.parts));
        }
        owners.extend(polygon::edges(&growing.winding).map(|edge| (edge, done.len())));
        done.push(Some(growing));
    }
    done.into_iter().flatten().collect()
}

impl MergePlane<'_> {
    /// The union of two windings, if it is convex. `second` has the twin of the `edge`th edge of `first`.
    fn join(&self, first: &[u32], edge: usize, second: &[u32]) -> Option<Winding> {
        // Both are read from the shared edge's start, the first forward and the second backward.
        let start = second.iter().position(|&vertex| vertex == first[edge])?;
        let in_first = |step: isize| first[(edge as isize + step).rem_euclid(first.len() as isize) as usize];
        let in_second = |step: isize| second[(start as isize - step).rem_euclid(second.len() as isize) as usize];
        let longest = first.len().min(second.len()) as isize - 2;
        let ahead = (1..=longest).take_while(|&step| in_first(step) == in_second(step)).last()?;
        let behind = (0..=longest - ahead).take_while(|&step| in_first(-step) == in_second(-step)).last()?;

        let shared = ahead + behind;
        let own: Winding = (0..first.len() as isize - shared).map(|step| in_first(ahead + step)).collect();
        let other: Winding = (0..second.len() as isize - shared).map(|step| in_second(-behind - step)).collect();
        let rims = [&own[1..], &other[1..]];
        if !self.is_convex_at(own[0], other[0], rims) || !self.is_convex_at(other[0], own[0], rims) {
            return None;
        }
        let both: Winding = own.into_iter().chain(other).collect();
        winding::is_simple(&both).then_some(both)
    }

    /// Whether two polygons span at most a half turn at the `near` end of their seam. `rims` are their other corners.
    fn is_convex_at(&self, near: u32, far: u32, rims: [&[u32]; 2]) -> bool {
        let position = |vertex: u32| self.vertices[vertex as usize].as_dvec3();
        let along = (position(far) - position(near)).normalize_or_zero();
        let across = self.normal.cross(along);
        // Looking from just outside keeps the noise in a short edge from deciding.
        let eye = position(near) - along * self.tolerance;
        let cotangent = |&vertex: &u32| {
            let offset = position(vertex) - eye;
            offset.dot(along) / offset.dot(across).abs().max(1e-12)
        };
        rims.iter().map(|rim| rim.iter().map(cotangent).fold(f64::MAX, f64::min)).sum::<f64>() >= 0.0
    }
}

impl FaceInfo {
    /// Takes in the leaves of another face.
    fn absorb(&mut self, other: &Self) {
        for (leaves, more) in self.leaves.iter_mut().zip(&other.leaves) {
            for leaf in more {
                if !leaves.contains(leaf) {
                    leaves.push(*leaf);
                }
            }
        }
    }

    /// What fills the leaves in front of it and behind, as bits; `None` where it has no leaf.
    pub(super) fn surroundings(&self, tree: &Tree) -> [Option<u32>; 2] {
        self.leaves.each_ref().map(|leaves| {
            leaves.iter().map(|leaf| tree.leaves[leaf.index()].contents.bits()).reduce(|all, more| all | more)
        })
    }
}

impl MeshFace {
    /// Whether all its corners lie exactly in its plane.
    pub(super) fn is_flat(&self, vertices: &[Vec3]) -> bool {
        let plane = self.info.plane.as_dplane();
        self.winding.iter().all(|&vertex| plane.distance_to(vertices[vertex as usize].as_dvec3()) == 0.0)
    }

    /// What must be the same in two faces for them to merge.
    fn merge_key(&self, tree: &Tree, vertices: &[Vec3]) -> impl Ord + Send + use<> {
        let info = &self.info;
        let surroundings = info.surroundings(tree);
        // Engines treat faces under a liquid differently.
        let liquids = surroundings.map(|bits| bits.unwrap_or(0) & Contents::LIQUID.bits());
        // The foot of a see-through brush keeps its edge in the face, unless it can stand on the face with no gap.
        let kept_apart = (info.whole.is_some() || !self.is_flat(vertices)).then_some((surroundings, info.is_opaque));
        let faces_back = info.plane.normal.dot(tree.nodes[info.node.index()].plane.normal) < 0.0;
        (info.node, info.triangle, faces_back, info.surface, info.is_two_sided, liquids, kept_apart)
    }
}

/// Merges the faces of brushes that are painted alike, wherever the result is convex and `is_allowed`.
pub(super) fn merge_alike(mesh: &mut FaceMesh, tree: &Tree, is_allowed: impl Fn(&MeshFace, &[DVec3]) -> bool + Sync) {
    let mut order: Vec<_> =
        mesh.faces.par_iter().enumerate().map(|(at, face)| (face.merge_key(tree, &mesh.vertices), at)).collect();
    order.par_sort_unstable();
    let groups: Vec<&[_]> = order.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1).collect();
    let merge_group = |alike: &[(_, usize)]| {
        let first = &mesh.faces[alike[0].1];
        if first.info.triangle != TriangleId::NONE {
            return Vec::new();
        }
        let plane =
            MergePlane { vertices: &mesh.vertices, normal: first.info.plane.normal.as_dvec3(), tolerance: STRAIGHT };
        let windings = alike.iter().map(|&(_, face)| mesh.faces[face].winding.clone());
        let mut merged =
            merge_windings(windings, plane, |both| is_allowed(first, &winding::positions(both, &mesh.vertices)));
        merged.retain(|merged| merged.parts.len() > 1);
        for part in merged.iter_mut().flat_map(|merged| &mut merged.parts) {
            *part = alike[*part].1;
        }
        merged
    };
    let merged = groups.into_par_iter().with_min_len(16).flat_map_iter(merge_group).collect();
    mesh.replace_parts(merged);
}

impl FaceMesh {
    /// Puts each of `merged` in the place of the faces that it was made of.
    pub(super) fn replace_parts(&mut self, merged: Vec<Merged>) {
        for Merged { winding, parts } in merged {
            let mut info = self.faces[parts[0]].info.clone();
            for &part in &parts {
                info.absorb(&self.faces[part].info);
                self.faces[part].winding.clear();
            }
            self.faces[parts[0]] = MeshFace { winding, info };
        }
        self.faces.retain(|face| !face.winding.is_empty());
    }
}

/// The vertices that one vertex shares an edge with.
#[derive(Clone, Copy, PartialEq)]
enum Neighbours {
    None,
    Two([u32; 2]),
    More,
}

/// Removes each vertex that lies along a straight edge in every face that has it.
pub(super) fn remove_straight_vertices(mesh: &mut FaceMesh) {
    let mut neighbours = vec![Neighbours::None; mesh.vertices.len()];
    for MeshFace { winding, .. } in &mesh.faces {
        let befores = winding.last().into_iter().chain(winding);
        for ((vertex, after), &before) in polygon::edges(winding).zip(befores) {
            let known = &mut neighbours[vertex as usize];
            let own = Neighbours::Two(winding::undirected(before, after));
            *known = if *known == Neighbours::None || *known == own { own } else { Neighbours::More };
        }
    }

    let mut is_removed = vec![false; mesh.vertices.len()];
    for vertex in 0..mesh.vertices.len() as u32 {
        let Neighbours::Two([a, b]) = neighbours[vertex as usize] else { continue };
        let [start, middle, end] = [a, vertex, b].map(|vertex| mesh.vertices[vertex as usize].as_dvec3());
        if a == b || !polygon::is_straight([start, middle, end], STRAIGHT) {
            continue;
        }
        is_removed[vertex as usize] = true;
        for (own, other) in [(a, b), (b, a)] {
            if let Neighbours::Two(pair) = &mut neighbours[own as usize] {
                *pair = pair.map(|neighbour| if neighbour == vertex { other } else { neighbour });
            }
        }
    }
    for face in &mut mesh.faces {
        face.winding.retain(|vertex| !is_removed[*vertex as usize]);
    }
    mesh.faces.retain(|face| face.winding.len() >= 3);
}
