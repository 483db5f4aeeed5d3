//! The level as the queries see it.

use crate::Batch;
use glam::Vec2;
use portcullis_format::{FaceId, Finish, Level, MaterialId, ModelId, Piece, Run, VertexColour};
use std::borrow::Cow;
use std::sync::OnceLock;

/// A level that answers queries. Making one copies and computes nothing.
#[derive(Clone, Debug)]
pub struct World<'a> {
    pub(crate) level: Level<'a>,
    pub(crate) simd: fearless_simd::Level,
    fingerprint: OnceLock<u64>,
}

impl<'a> World<'a> {
    /// Wraps a level: one opened from bytes, or one straight from the compiler.
    pub fn new(level: Level<'a>) -> Self {
        Self { level, simd: fearless_simd::Level::new(), fingerprint: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn fingerprint(&self) -> u64 {
        *self.fingerprint.get_or_init(|| self.level.fingerprint())
    }

    /// The same world, using only the instructions that the program was compiled for. Every answer stays the same.
    #[must_use]
    pub fn with_baseline_simd(self) -> Self {
        Self { simd: fearless_simd::Level::baseline(), ..self }
    }

    /// The raw tables.
    pub fn level(&self) -> &Level<'a> {
        &self.level
    }

    /// The vertex buffer to upload, with every instance in its place: [`MeshVertex`](portcullis_format::MeshVertex) records.
    pub fn vertex_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.level.mesh.vertices)
    }

    /// The index buffer to upload: 32-bit indices.
    pub fn index_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.level.mesh.indices)
    }

    /// For each vertex, the linear colour that multiplies its material's picture. It is empty if all are white.
    pub fn vertex_colours(&self) -> &[VertexColour] {
        &self.level.mesh.colours
    }

    /// For each vertex, its place in the picture of its material's emission. It is empty if that is always its `uv`.
    pub fn emission_uvs(&self) -> &[Vec2] {
        &self.level.mesh.emission_uvs
    }

    /// How the picture of `material` is sampled, and the light that it gives off.
    pub fn finish(&self, material: MaterialId) -> Finish {
        self.level.scene.finish(material)
    }

    /// The triangles and the material of `face`.
    #[inline]
    pub fn piece(&self, face: FaceId) -> Option<&Piece> {
        self.level.mesh.pieces.get(self.level.mesh.face_pieces.get(face.index())?.index())
    }

    /// The triangles of `model`, face by face.
    pub fn model_pieces(&self, model: ModelId) -> &[Piece] {
        self.level.mesh.model_pieces.get(model.index()).map_or(&[], |run| run.of(&self.level.mesh.pieces))
    }

    /// All of `model`, as one range of the index buffer for each material.
    pub fn model_batches(&self, model: ModelId) -> impl Iterator<Item = Batch> {
        self.model_pieces(model).chunk_by(|a, b| a.material == b.material).map(|pieces| {
            let count = pieces.iter().fold(0, |count, piece| piece.indices.count.saturating_add(count));
            Batch { material: pieces[0].material, indices: Run { first: pieces[0].indices.first, count } }
        })
    }

    /// The name of `material`. It allocates only to replace bytes that are not UTF-8.
    pub fn material_name(&self, material: MaterialId) -> Cow<'_, str> {
        let scene = &self.level.scene;
        String::from_utf8_lossy(scene.materials.get(material.index()).map_or(&[], |found| found.name.of(&scene.text)))
    }
}
