//! Each face by itself: its shape, its node and its triangles.

use crate::geometry::{Plane, area_vector, edges};
use crate::sampler::{Sampler, Verdict, on_polygon};
use crate::subject::Subject;
use crate::{Check, SHIFT};
use portcullis_format::stage::Error;
use portcullis_format::{ModelId, Node, TriangleId};
use rustc_hash::FxHashMap;

/// Every face is a flat polygon, wound the right way, that lies where the source draws its surface.
pub fn shapes(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let tree = subject.tree;
    let models = tree.models.iter().enumerate();
    let faces: Vec<_> =
        models.flat_map(|(id, model)| model.faces.range().map(move |at| (ModelId::new(id), at))).collect();
    let mut nodes: Vec<Option<&Node>> = vec![None; tree.faces.len()];
    for node in tree.nodes.iter() {
        nodes[node.faces.range()].fill(Some(node));
    }

    sampler.check("faces", faces.len(), |number, random| {
        let (model, at) = faces[number];
        let face = &tree.faces[at];
        let corners = &subject.faces[at];
        if corners.len() < 3 {
            let place = corners.first().copied().unwrap_or_default();
            return Verdict::wrong(place, "a face has under three corners", None);
        }
        let lies_in = |plane| corners.iter().all(|&corner| Plane::stored(plane).height(corner).abs() <= SHIFT);
        let point = on_polygon(corners, random);
        let problem = if !lies_in(face.plane) {
            "a face's corner is off its plane"
        } else if face.triangle == TriangleId::NONE && !nodes[at].is_some_and(|node| lies_in(node.plane)) {
            "a face is off the plane of its node"
        } else if area_vector(corners).dot(face.plane.normal.as_dvec3()) <= 0.0 {
            "a face has no area, or is wound backwards"
        } else if !subject.draws_at(model, face.surface, point) {
            "a face lies on nothing in the source"
        } else if !triangles_fill(subject, at) {
            "the mesh's triangles do not fill this face"
        } else {
            return Verdict::Right;
        };
        Verdict::wrong(point, problem, None)
    })
}

/// Whether the triangles of a face have the face's edges as their rim, if the level has a mesh.
fn triangles_fill(subject: &Subject, face: usize) -> bool {
    let mesh = &subject.level.mesh;
    let Some(piece) = mesh.face_pieces.get(face) else { return mesh.face_pieces.is_empty() };
    let Some(piece) = mesh.pieces.get(piece.index()) else { return false };
    let mut balance: FxHashMap<[[u32; 3]; 2], i32> = FxHashMap::default();
    let mut count = |ends: [glam::Vec3; 2], weight: i32| {
        let [from, to] = ends.map(|end| end.to_array().map(f32::to_bits));
        *balance.entry([from.min(to), from.max(to)]).or_default() += weight * from.cmp(&to) as i32;
    };
    for triangle in piece.indices.of(&mesh.indices).chunks(3) {
        for (from, to) in edges(triangle) {
            count([from, to].map(|index| mesh.vertices[index as usize].position), 1);
        }
    }
    for (from, to) in edges(&subject.faces[face]) {
        count([from.as_vec3(), to.as_vec3()], -1);
    }
    balance.values().all(|&uses| uses == 0)
}
