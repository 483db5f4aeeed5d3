//! Guesses at the mesh, which follows from the faces and their order.

use super::coder::Coder;
use crate::{Face, FaceId, Level, MeshVertex, Piece, PieceId, Run, VertexColour};
use bytemuck::Pod;
use glam::Vec2;

pub(super) fn face_pieces(level: &Level, coder: &mut Coder<PieceId>) {
    let mut guesses = vec![PieceId::NONE; coder.count()];
    for sorted in level.occlusion.faces.iter() {
        if let Some(guess) = guesses.get_mut(sorted.face.index()) {
            *guess = sorted.piece;
        }
    }
    for guess in guesses {
        coder.record(guess.some().unwrap_or(PieceId(coder.previous().0.wrapping_add(1))));
    }
}

pub(super) fn pieces(level: &Level, coder: &mut Coder<Piece>) {
    let mut guesses = vec![Piece::default(); coder.count()];
    for (index, (face, piece)) in level.tree.faces.iter().zip(level.mesh.face_pieces.iter()).enumerate() {
        if let Some(guess) = guesses.get_mut(piece.index()) {
            guess.indices.count = face.corners.count.wrapping_sub(2).wrapping_mul(3);
            guess.material = level.scene.surfaces.get(face.surface.index()).copied().unwrap_or_default().material;
            guess.face = FaceId::new(index);
        }
    }
    for mut guess in guesses {
        let Run { first, count } = coder.previous().indices;
        guess.indices.first = first.wrapping_add(count);
        coder.record(guess);
    }
}

/// Each piece is taken to be a fan.
pub(super) fn indices(level: &Level, coder: &mut Coder<u32>) {
    let mut first = 0_u32;
    for piece in level.mesh.pieces.iter() {
        let triangles = piece.indices.count / 3;
        for triangle in (0..triangles).take(coder.count() - coder.done().len()) {
            for corner in [0, triangle + 1, triangle + 2] {
                coder.record(first.wrapping_add(corner));
            }
        }
        first = first.wrapping_add(triangles + 2);
    }
}

/// The faces in the order of the mesh.
pub(super) fn faces<'l>(level: &'l Level) -> impl Iterator<Item = &'l Face> {
    let faces = &*level.tree.faces;
    level.mesh.pieces.iter().filter_map(|piece| faces.get(piece.face.index()))
}

pub(super) fn vertices(level: &Level, coder: &mut Coder<MeshVertex>) {
    for vertex in faces(level).flat_map(|face| face.mesh_vertices(&level.scene, &level.tree)).take(coder.count()) {
        coder.record(vertex);
    }
}

pub(super) fn colours(level: &Level, coder: &mut Coder<VertexColour>) {
    from_vertices(level, coder, |face, vertex| vertex.colour(&level.scene, face));
}

pub(super) fn emission_uvs(level: &Level, coder: &mut Coder<Vec2>) {
    from_vertices(level, coder, |face, vertex| vertex.emission_uv(&level.scene, face));
}

fn from_vertices<T: Pod>(level: &Level, coder: &mut Coder<T>, guess: impl Fn(&Face, &MeshVertex) -> T) {
    let owners = faces(level).flat_map(|face| face.corners.range().map(move |_| face));
    for (face, vertex) in owners.zip(level.mesh.vertices.iter()) {
        coder.record(guess(face, vertex));
    }
}
