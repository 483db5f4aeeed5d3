//! Merges opaque faces into occluders: patches that are nearly flat, of which only the outline is kept.
//!
//! A patch grows from its largest face across shared edges, for as long as it stays thin and its outline short. So a
//! wall of many triangles, bumps and all, costs as little as its rim.

use glam::{DVec3, Vec3};
use portcullis_format::{EdgeGroup, LANES, OCCLUDER_EDGE_LIMIT, Occluder, Occlusion, Run, Scene, Tree};
use portcullis_geom::{Aabb, Plane, polygon};
use portcullis_spatial::NONE;
use rayon::prelude::*;

/// A patch may be this share of the square root of its area thick, within the two limits, which are in units.
const THICKNESS: f32 = 0.06;
const THICKNESS_LIMITS: [f32; 2] = [0.25, 12.0];
/// A patch stops growing at this many edges. A longer outline would mostly be drawn where it is hidden.
const MOST_EDGES: usize = 48;
/// In square units. A smaller patch hides nothing, and is left out.
const LEAST_AREA: f32 = 4.0;
/// The cosine of the most that a face may be turned from its patch's first.
const FACING: f32 = 0.3;
/// In units, how far a vertex may be off the line between its neighbours and still be left out.
const STRAIGHT: f64 = 1.0 / 2048.0;

/// The opaque faces, and how they hang together. An edge is named by the corner that it starts at.
struct Surface<'a> {
    tree: &'a Tree<'a>,
    /// For each face; zero if it is not opaque.
    areas: Vec<f32>,
    /// For each edge, the face that has its twin, or `NONE`.
    neighbours: Vec<u32>,
}

/// Faces that make one occluder.
struct Patch {
    faces: Vec<u32>,
    normal: Vec3,
    /// The least and the greatest height along that.
    heights: [f32; 2],
    area: f32,
    edge_count: usize,
}

/// An edge of a patch's outline, between two vertices.
#[derive(Clone, Copy)]
struct Edge {
    ends: [u32; 2],
    /// The occluder on its other side.
    neighbour: u32,
}

/// The occluders of every model.
pub(super) struct Occluders {
    pub tables: Occlusion<'static>,
    /// For each face, the one that it is part of, or `NONE`.
    pub of_faces: Vec<u32>,
}

pub(super) fn find(scene: &Scene, tree: &Tree) -> Occluders {
    let surface = Surface::new(scene, tree);
    let mut owners = vec![NONE; tree.faces.len()];
    let mut is_taken: Vec<bool> = surface.areas.iter().map(|&area| area == 0.0).collect();
    let mut patches = Vec::new();
    let mut model_occluders = Vec::new();
    for model in tree.models.iter() {
        let first = patches.len();
        let mut seeds: Vec<u64> = model.faces.range().map(|face| largest_first(surface.areas[face], face)).collect();
        seeds.par_sort_unstable();
        for seed in seeds.into_iter().map(|seed| seed as u32) {
            if is_taken[seed as usize] || surface.edges(seed).len() > OCCLUDER_EDGE_LIMIT {
                continue;
            }
            let patch = surface.grow(seed, patches.len() as u32, &mut owners, &mut is_taken);
            if patch.area >= LEAST_AREA {
                patches.push(patch);
            } else {
                for &face in &patch.faces {
                    owners[face as usize] = NONE;
                }
            }
        }
        // In the order of the faces, neighbours have numbers that are close, which pack well.
        patches[first..].sort_by_cached_key(|patch| patch.faces.iter().copied().min());
        model_occluders.push(Run::from(first..patches.len()));
    }
    for (patch, id) in patches.iter().zip(0..) {
        for &face in &patch.faces {
            owners[face as usize] = id;
        }
    }

    let outlines: Vec<Vec<Edge>> =
        patches.par_iter().with_min_len(64).map(|patch| surface.outline(patch, &owners)).collect();
    let mut occlusion = Occlusion { model_occluders: model_occluders.into(), ..Occlusion::default() };
    for (patch, outline) in patches.iter().zip(&outlines) {
        surface.store(patch, outline, &mut occlusion);
    }
    Occluders { tables: occlusion, of_faces: owners }
}

fn largest_first(area: f32, face: usize) -> u64 {
    u64::from(!area.to_bits()) << 32 | face as u64
}

impl<'a> Surface<'a> {
    fn new(scene: &Scene, tree: &'a Tree) -> Self {
        let mut surface = Self { tree, areas: Vec::new(), neighbours: vec![NONE; tree.corners.len()] };
        let area = |face: usize| {
            let is_opaque = scene.material_of(tree.faces[face].surface).flags.is_opaque();
            if is_opaque { tree.area(&tree.faces[face]).max(f32::MIN_POSITIVE) } else { 0.0 }
        };
        surface.areas = (0..tree.faces.len()).into_par_iter().with_min_len(1024).map(area).collect();
        surface.pair_edges();
        surface
    }

    fn edges(&self, face: u32) -> std::ops::Range<usize> {
        self.tree.faces[face as usize].corners.range()
    }

    fn corners(&self, face: u32) -> impl Iterator<Item = Vec3> + Clone {
        self.tree.positions(&self.tree.faces[face as usize])
    }

    /// Gives each edge one twin, if it has any: of several, the one whose face goes on most nearly flat.
    fn pair_edges(&mut self) {
        #[derive(Clone, Copy)]
        struct Use {
            /// The lower vertex, above the higher.
            key: u64,
            edge: u32,
            face: u32,
        }
        let tree = self.tree;
        let mut uses = Vec::with_capacity(tree.corners.len());
        for (face, record) in tree.faces.iter().enumerate().filter(|&(face, _)| self.areas[face] > 0.0) {
            for ((from, to), edge) in polygon::edges(record.corners.of(&tree.corners)).zip(record.corners.first..) {
                let key = u64::from(from.min(to).0) << 32 | u64::from(from.max(to).0);
                uses.push(Use { key, edge, face: face as u32 });
            }
        }
        uses.par_sort_unstable_by_key(|it| (it.key, it.edge));

        /// More faces than this around one edge are a pile of copies, and the rest of them stay unpaired.
        const MOST_USES: usize = 8;
        /// The back of a two-sided face is no neighbour of its front.
        const FOLDED: f32 = -0.999;
        for same in uses.chunk_by(|a, b| a.key == b.key).map(|same| &same[..same.len().min(MOST_USES)]) {
            let mut pairs = smallvec::SmallVec::<(f32, Use, Use), 4>::new();
            for (at, &first) in same.iter().enumerate() {
                for &second in &same[at + 1..] {
                    let [a, b] = [first, second].map(|it| tree.faces[it.face as usize].plane.normal);
                    if tree.corners[first.edge as usize] != tree.corners[second.edge as usize] && a.dot(b) > FOLDED {
                        pairs.push((a.dot(b), first, second));
                    }
                }
            }
            pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (_, first, second) in pairs {
                if self.neighbours[first.edge as usize] == NONE && self.neighbours[second.edge as usize] == NONE {
                    self.neighbours[first.edge as usize] = second.face;
                    self.neighbours[second.edge as usize] = first.face;
                }
            }
        }
    }

    /// Grows patch number `id` from the face `seed`, nearest faces first.
    fn grow(&self, seed: u32, id: u32, owners: &mut [u32], is_taken: &mut [bool]) -> Patch {
        let normal = self.tree.faces[seed as usize].plane.normal;
        let mut patch = Patch { faces: Vec::new(), normal, heights: [f32::MAX, f32::MIN], area: 0.0, edge_count: 0 };
        let mut candidates = std::collections::VecDeque::from([seed]);
        while let Some(face) = candidates.pop_front() {
            if is_taken[face as usize] || self.tree.faces[face as usize].plane.normal.dot(normal) < FACING {
                continue;
            }
            let neighbours = &self.neighbours[self.edges(face)];
            let joined = neighbours.iter().filter(|&&other| owners.get(other as usize) == Some(&id)).count();
            let edge_count = patch.edge_count + neighbours.len() - 2 * joined;
            let widen =
                |[low, high]: [f32; 2], corner: Vec3| [low.min(normal.dot(corner)), high.max(normal.dot(corner))];
            let heights = self.corners(face).fold(patch.heights, widen);
            let area = patch.area + self.areas[face as usize];
            let is_thin =
                heights[1] - heights[0] <= (area.sqrt() * THICKNESS).clamp(THICKNESS_LIMITS[0], THICKNESS_LIMITS[1]);
            let is_short = edge_count <= MOST_EDGES.max(patch.edge_count);
            if face != seed && !(is_thin && is_short) {
                continue;
            }
            patch.faces.push(face);
            patch.heights = heights;
            patch.area = area;
            patch.edge_count = edge_count;
            owners[face as usize] = id;
            is_taken[face as usize] = true;
            candidates.extend(neighbours.iter().filter(|&&other| is_taken.get(other as usize) == Some(&false)));
        }
        patch
    }

    /// The edges of `patch` that have no twin in it. Those in a straight line along one neighbour become one.
    fn outline(&self, patch: &Patch, owners: &[u32]) -> Vec<Edge> {
        let own = owners[patch.faces[0] as usize];
        let mut edges = Vec::with_capacity(patch.edge_count);
        for &face in &patch.faces {
            let range = self.edges(face);
            for ((from, to), &other) in polygon::edges(&self.tree.corners[range.clone()]).zip(&self.neighbours[range]) {
                let neighbour = owners.get(other as usize).copied().unwrap_or(NONE);
                if neighbour != own {
                    edges.push(Edge { ends: [from.0, to.0], neighbour });
                }
            }
        }

        straightened(&edges, |vertex| self.tree.vertices[vertex as usize].as_dvec3())
    }

    fn store(&self, patch: &Patch, outline: &[Edge], occlusion: &mut Occlusion) {
        let group = |edges: &[Edge]| {
            let mut group = EdgeGroup::default();
            for lane in 0..LANES {
                let edge = edges.get(lane).unwrap_or(&edges[0]);
                group.set(lane, edge.ends.map(|vertex| self.tree.vertices[vertex as usize]), edge.neighbour);
            }
            group
        };
        let groups = Run::append(occlusion.edges.to_mut(), outline.chunks(LANES).map(group));
        occlusion.occluders.to_mut().push(Occluder {
            plane: Plane { normal: patch.normal, distance: patch.heights[0] },
            bounds: Aabb::around(patch.faces.iter().flat_map(|&face| self.corners(face))),
            thickness: patch.heights[1] - patch.heights[0],
            area: patch.area,
            first_group: groups.first,
            edge_count: outline.len() as u32,
        });
    }
}

/// `edges` with each straight run along one neighbour made into one edge.
///
/// The neighbour has the same edges the other way round, and every test here gives it the same answer.
fn straightened(edges: &[Edge], position: impl Fn(u32) -> DVec3) -> Vec<Edge> {
    let is_straight = |[first, last]: [u32; 2], between: u32| {
        first != last && polygon::is_straight([first.min(last), between, first.max(last)].map(&position), STRAIGHT)
    };
    // The edge that carries one on: the only other along that neighbour at its end, if they are in line.
    let next = |(at, edge): (usize, &Edge)| {
        let meets = |&other: &usize| {
            other != at && edges[other].neighbour == edge.neighbour && edges[other].ends.contains(&edge.ends[1])
        };
        let mut others = (0..edges.len()).filter(meets);
        let next = others.next().filter(|&next| others.next().is_none() && edges[next].ends[0] == edge.ends[1])?;
        is_straight([edge.ends[0], edges[next].ends[1]], edge.ends[1]).then_some(next)
    };
    let nexts: Vec<Option<usize>> = edges.iter().enumerate().map(next).collect();

    let mut outline = Vec::with_capacity(edges.len());
    for first in (0..edges.len()).filter(|&at| !nexts.contains(&Some(at))) {
        let run = std::iter::successors(Some(first), |&at| nexts[at]).map(|at| edges[at]);
        let ends = [edges[first].ends[0], run.clone().last().unwrap_or(edges[first]).ends[1]];
        if run.clone().skip(1).all(|edge| is_straight(ends, edge.ends[0])) {
            outline.push(Edge { ends, ..edges[first] });
        } else {
            outline.extend(run);
        }
    }
    outline
}
