//! Guesses at the tables of occlusion. Hints give their shape, and the faces give all their coordinates.

use super::coder::{Coder, Fresh};
use crate::{EdgeGroup, FACE_PADDING, Face, FaceId, FaceNode, LANES, Level, Occluder, PieceId, Run, SortedFace};
use glam::Vec3;
use portcullis_geom::{Aabb, Plane};

const NONE: u32 = u32::MAX;

/// Guesses look at no more corners of one face, which bounds their time in a damaged file.
const MOST_CORNERS: u32 = 64;

fn capped(face: &Face) -> Face {
    Face { corners: Run { count: face.corners.count.min(MOST_CORNERS), ..face.corners }, ..*face }
}

pub(super) fn faces(level: &Level, coder: &mut Coder<SortedFace>) {
    let faces = &level.tree.faces[..coder.count().min(level.tree.faces.len())];
    let occluders = occluder_hints(faces.len(), coder);

    // Pieces are sorted by material, then by facing, and then as these records are.
    let kind = |face: &Face| {
        let material = level.scene.surfaces.get(face.surface.index()).map_or(0, |surface| surface.material.index());
        6 * material.min(level.scene.materials.len()) + usize::from(face.facing())
    };
    let kinds: Vec<usize> = faces.iter().map(kind).collect();
    let mut next_pieces = starts(6 * level.scene.materials.len() + 6, kinds.iter().copied());

    for index in 0..coder.count() {
        let id = FaceId(coder.hint(2, coder.previous().face.0, |sorted| sorted[index].face.0));
        let mut guess = SortedFace { face: id, ..SortedFace::default() };
        if let Some(face) = faces.get(id.index()) {
            let next_piece = &mut next_pieces[kinds[id.index()]];
            guess.plane = face.plane;
            guess.piece = PieceId::new(*next_piece);
            guess.occluder = occluders[id.index()];
            *next_piece += 1;
        }
        coder.record(guess);
    }
}

/// The occluder of each of the first `count` faces.
fn occluder_hints(count: usize, coder: &mut Coder<SortedFace>) -> Vec<u32> {
    let truths = coder.study(|sorted| occluders_by_face(sorted, count));
    let mut occluders = Vec::with_capacity(count);
    let mut fresh = Fresh::default();
    let mut recent = [NONE; 2];
    while occluders.len() < count {
        let occluder = coder.choice(0, &[NONE, recent[0], fresh.0, recent[1]], fresh.0, |_| truths[occluders.len()]);
        fresh.pass(occluder);
        if occluder != NONE && occluder != recent[0] {
            recent = [occluder, recent[0]];
        }
        occluders.push(occluder);
    }
    occluders
}

fn occluders_by_face(sorted: &[SortedFace], count: usize) -> Vec<u32> {
    let mut occluders = vec![NONE; count];
    for face in sorted {
        if let Some(occluder) = occluders.get_mut(face.face.index()) {
            *occluder = face.occluder;
        }
    }
    occluders
}

/// Where each of `count` kinds starts if things of these `kinds` are sorted, and then where the last ends.
fn starts(count: usize, kinds: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut starts = vec![0; count + 1];
    for kind in kinds {
        starts[kind + 1] += 1;
    }
    for kind in 0..count {
        starts[kind + 1] += starts[kind];
    }
    starts
}

pub(super) fn nodes(level: &Level, coder: &mut Coder<FaceNode>) {
    let mut guesses = node_shapes(coder);
    let face_bounds = |place: u32| {
        let face = level.tree.faces.get(level.occlusion.faces.get(place as usize)?.face.index())?;
        Some(Aabb::around(level.tree.positions(&capped(face))).grown(FACE_PADDING))
    };
    let mut node_bounds = vec![Aabb::EMPTY; guesses.len()];
    for (index, node) in guesses.iter_mut().enumerate().rev() {
        for lane in 0..LANES {
            let bounds = match node.faces[lane] {
                Run { count: 0, .. } => None,
                Run { count: 1, first } => face_bounds(first),
                Run { .. } => node_bounds.get(node.children[lane] as usize).copied(),
            };
            if let Some(bounds) = bounds {
                node.set_bounds(lane, bounds);
                node_bounds[index] = node_bounds[index].union(bounds);
            }
        }
    }
    for guess in guesses {
        coder.record(guess);
    }
}

/// The nodes without their boxes, from a hint of how many faces each lane holds. They are stored depth first.
fn node_shapes(coder: &mut Coder<FaceNode>) -> Vec<FaceNode> {
    let mut nodes = vec![FaceNode { children: [NONE; LANES], ..FaceNode::default() }; coder.count()];
    let mut waiting: Vec<(usize, usize)> = Vec::new();
    for index in 0..nodes.len() {
        let mut first = 0;
        if let Some((parent, lane)) = waiting.pop() {
            nodes[parent].children[lane] = index as u32;
            first = nodes[parent].faces[lane].first;
        }
        for lane in 0..LANES {
            let count = coder.hint(0, 0, |nodes| nodes[index].faces[lane].count);
            if count > 0 {
                nodes[index].faces[lane] = Run { first, count };
            }
            first = first.wrapping_add(count);
        }
        waiting.extend((0..LANES).rev().filter(|&lane| nodes[index].faces[lane].count > 1).map(|lane| (index, lane)));
    }
    nodes
}

/// The world's faces, grouped by their occluders.
struct Members<'l> {
    starts: Vec<usize>,
    faces: Vec<&'l Face>,
}

impl<'l> Members<'l> {
    fn new(level: &'l Level, occluder_count: usize) -> Self {
        let all = &*level.tree.faces;
        let occluders = occluders_by_face(&level.occlusion.faces, all.len());
        let members = occluders.iter().map(|&id| id as usize).zip(all).filter(|&(id, _)| id < occluder_count);
        let starts = starts(occluder_count, members.clone().map(|(id, _)| id));
        let mut next = starts.clone();
        let mut faces: Vec<&Face> = members.clone().map(|(_, face)| face).collect();
        for (id, face) in members {
            faces[next[id]] = face;
            next[id] += 1;
        }
        Self { starts, faces }
    }

    /// In the order of the tree.
    fn of(&self, occluder: usize) -> &[&'l Face] {
        &self.faces[self.starts[occluder]..self.starts[occluder + 1]]
    }

    fn list_corners(&self, level: &Level, occluder: usize, corners: &mut Vec<Vec3>) {
        corners.clear();
        for face in self.of(occluder) {
            corners.extend(level.tree.positions(&capped(face)));
        }
    }
}

pub(super) fn occluders(level: &Level, coder: &mut Coder<Occluder>) {
    let members = Members::new(level, coder.count());
    let mut corners = Vec::new();
    for index in 0..coder.count() {
        let faces = members.of(index);
        let seed = coder.hint(0, 0, |occluders| {
            faces.iter().position(|face| face.plane.normal == occluders[index].plane.normal).unwrap_or(0) as u32
        });
        let edge_count = coder.hint(1, 0, |occluders| occluders[index].edge_count);
        let normal = faces.get(seed as usize).map_or(Vec3::ZERO, |face| face.plane.normal);
        members.list_corners(level, index, &mut corners);
        let heights = corners.iter().map(|&corner| normal.dot(corner) + 0.0);
        let lowest = heights.clone().reduce(f32::min).unwrap_or(0.0);
        let highest = heights.reduce(f32::max).unwrap_or(0.0);
        let groups = coder.previous().groups();
        coder.record(Occluder {
            plane: Plane { normal, distance: lowest },
            bounds: Aabb::around(corners.iter().copied()),
            thickness: highest - lowest,
            area: faces.iter().fold(0.0, |area, face| area + level.tree.area(&capped(face))),
            first_group: groups.first.wrapping_add(groups.count),
            edge_count,
        });
    }
}

/// Each end of an edge has a hint: its place among the corners of its occluder's faces.
pub(super) fn edges(level: &Level, coder: &mut Coder<EdgeGroup>) {
    let members = Members::new(level, level.occlusion.occluders.len());
    let mut corners = Vec::new();
    for (id, occluder) in level.occlusion.occluders.iter().enumerate() {
        members.list_corners(level, id, &mut corners);
        let mut place = 0;
        let mut neighbour = id as u32;
        for first_edge in (0..occluder.edge_count).step_by(LANES).take(coder.count() - coder.done().len()) {
            let index = coder.done().len();
            let mut guess = EdgeGroup::default();
            for lane in 0..LANES {
                if lane as u32 >= occluder.edge_count - first_edge {
                    guess.set(lane, guess.edge(0), guess.neighbours[0]);
                    continue;
                }
                let ends = [0, 1].map(|end| {
                    place = coder.hint(end, place, |groups| find_from(&corners, place, groups[index].edge(lane)[end]));
                    corners.get(place as usize).copied().unwrap_or_default()
                });
                let other = coder.choice(2, &[NONE, neighbour], neighbour, |groups| groups[index].neighbours[lane]);
                if other != NONE {
                    neighbour = other;
                }
                guess.set(lane, ends, other);
            }
            coder.record(guess);
        }
    }
}

/// The place of `wanted` among `corners` that is nearest to `start`; `start` if it has none.
fn find_from(corners: &[Vec3], start: u32, wanted: Vec3) -> u32 {
    let mut places = (0..corners.len() as u32).flat_map(|step| [start.wrapping_add(step), start.wrapping_sub(step)]);
    places.find(|&place| corners.get(place as usize) == Some(&wanted)).unwrap_or(start)
}
