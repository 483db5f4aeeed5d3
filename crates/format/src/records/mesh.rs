//! The mesh: the faces as triangles, ready to upload.

use crate::{FaceId, MaterialId, PieceId, Run, Table, VertexColour};
use glam::{Vec2, Vec3};

/// Indexed triangles for every model, in its own coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh<'a> {
    /// The vertex buffer. Faces share none, so that each can have lightmap coordinates of its own.
    pub vertices: Table<'a, MeshVertex>,
    /// The index buffer: three to a triangle, counter-clockwise from the front, in the order of the pieces.
    pub indices: Table<'a, u32>,
    /// By model, then by material, then by direction and place, so that what is seen together lies together.
    pub pieces: Table<'a, Piece>,
    /// For each model, its run in [`pieces`](Self::pieces).
    pub model_pieces: Table<'a, Run>,
    /// For each face, its piece.
    pub face_pieces: Table<'a, PieceId>,
    /// One for each vertex, or none if all are white.
    pub colours: Table<'a, VertexColour>,
    /// For each vertex its place in its emission's picture, or none if all are at their own `uv`.
    pub emission_uvs: Table<'a, Vec2>,
}

record! {
    /// A corner of a triangle.
    pub struct MeshVertex {
        /// In its model's coordinates.
        pub position: Vec3,
        /// In image widths and heights.
        pub uv: Vec2,
        /// Its x, y and z in 127ths, then a zero.
        pub normal: [i8; 4],
    }

    /// The triangles of one face.
    pub struct Piece {
        /// In [`Mesh::indices`].
        pub indices: Run,
        /// What they show.
        pub material: MaterialId,
        /// The face.
        pub face: FaceId,
    }
}
