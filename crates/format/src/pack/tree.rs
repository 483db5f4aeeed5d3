//! Guesses at the tree's faces, each of which is most likely one side of a whole triangle.

use super::coder::{Coder, Fresh};
use crate::{Face, FaceId, Level, Run, SideId, TriangleFlags, TriangleId, VertexId};
use glam::Vec3;
use rustc_hash::FxHashMap;

/// In units. A vertex that is this near to a triangle's corner on every axis is taken to be that corner, welded.
const NEAR: f32 = 1.0 / 16.0;

pub(super) fn faces(level: &Level, coder: &mut Coder<Face>) {
    let triangles = &*level.scene.triangles;
    // The back of a two-sided triangle comes just before its front.
    let mut is_back = false;
    for index in 0..coder.count() {
        let previous = coder.previous();
        let next = previous.triangle.0.wrapping_add(u32::from(!is_back));
        let id = TriangleId(coder.hint(0, next, |faces| faces[index].triangle.0));
        let triangle = triangles.get(id.index());
        let is_front = is_back && id == previous.triangle;
        is_back = !is_front && triangle.is_some_and(|triangle| triangle.flags.contains(TriangleFlags::TWO_SIDED));

        let first = previous.corners.first.wrapping_add(previous.corners.count);
        let count =
            coder.hint(1, if is_front { previous.corners.count } else { 3 }, |faces| faces[index].corners.count);
        let mut guess = Face { corners: Run { first, count }, triangle: id, ..previous };
        if let Some(triangle) = triangle {
            let plane = triangle.plane().unwrap_or_default().as_plane();
            guess.plane = if is_back { plane.flipped() } else { plane };
            guess.surface = triangle.surface;
            guess.side = SideId::NONE;
        }
        coder.record(guess);
    }
}

/// The corners of the triangle that `face` came from, in the order that it has them.
#[inline]
fn triangle_corners(level: &Level, face: &Face) -> Option<[Vec3; 3]> {
    let [a, b, c] = level.scene.triangles.get(face.triangle.index())?.corners;
    let front = (b.as_dvec3() - a.as_dvec3()).cross(c.as_dvec3() - a.as_dvec3());
    Some(if front.dot(face.plane.normal.as_dvec3()) < 0.0 { [c, b, a] } else { [a, b, c] })
}

/// Each has a hint: three times a face, plus one of the corners of its triangle.
pub(super) fn vertices(level: &Level, coder: &mut Coder<Vec3>) {
    let faces = &*level.tree.faces;
    let hints = coder.study(|vertices| first_uses(level, vertices));
    let mut hint = 0;
    while !coder.is_full() {
        let index = coder.done().len();
        hint = coder.hint(0, hint, |_| hints[index].unwrap_or(hint));
        let corners = faces.get(hint as usize / 3).and_then(|face| triangle_corners(level, face));
        coder.record(corners.map_or(coder.previous(), |corners| corners[hint as usize % 3]));
    }
}

fn first_uses(level: &Level, vertices: &[Vec3]) -> Vec<Option<u32>> {
    let mut hints = vec![None; vertices.len()];
    let all_corners = &*level.tree.corners;
    for (index, face) in level.tree.faces.iter().enumerate() {
        for vertex in face.corners.of(all_corners) {
            if let Some(hint @ None) = hints.get_mut(vertex.index()) {
                let corners = triangle_corners(level, face).unwrap_or_default();
                let distance = |&corner: &usize| corners[corner].distance_squared(vertices[vertex.index()]).to_bits();
                *hint = (0..3).min_by_key(distance).map(|corner| (3 * index + corner) as u32);
            }
        }
    }
    hints
}

pub(super) fn corners(level: &Level, coder: &mut Coder<VertexId>) {
    let vertices = &*level.tree.vertices;
    let mut fresh = Fresh::default();
    // The vertex that each corner of a triangle last turned out to be.
    let mut known: FxHashMap<[u32; 3], u32> = FxHashMap::with_capacity_and_hasher(vertices.len(), Default::default());
    for face in level.tree.faces.iter() {
        let corners = triangle_corners(level, face).unwrap_or_default();
        let mut passed = 0;
        for _ in 0..(face.corners.count as usize).min(coder.count() - coder.done().len()) {
            let corner = corners[passed % 3];
            let key = corner.to_array().map(f32::to_bits);
            let last = if vertices.get(fresh.0 as usize) == Some(&corner) { None } else { known.get(&key).copied() };
            let vertex = coder.record(VertexId(last.unwrap_or(fresh.0)));
            fresh.pass(vertex.0);
            // Any other lies along an edge.
            if vertices.get(vertex.index()).is_some_and(|position| position.abs_diff_eq(corner, NEAR)) {
                passed += 1;
                if last != Some(vertex.0) {
                    known.insert(key, vertex.0);
                }
            }
        }
    }
}

pub(super) fn leaf_faces(_: &Level, coder: &mut Coder<FaceId>) {
    for index in 0..coder.count() {
        let face = coder.hint(0, coder.previous().0.wrapping_add(1), |faces| faces[index].0);
        coder.record(FaceId(face));
    }
}
