//! The mesh: the faces as triangles, ready to upload.

use crate::{
    Face, FaceId, LazyTable, MaterialId, PieceId, Run, Scene, Table, Tree, VertexColour, WHITE, pack_colour,
    pack_normal,
};
use glam::{DVec2, Vec2, Vec3};

/// Indexed triangles for every model, in its own coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh<'a> {
    /// The vertex buffer. Faces share none, so that each can have lightmap coordinates of its own.
    pub vertices: LazyTable<'a, MeshVertex>,
    /// The index buffer: three to a triangle, counter-clockwise from the front, in the order of the pieces.
    pub indices: LazyTable<'a, u32>,
    /// By model, then by material, then by direction and place, so that what is seen together lies together.
    pub pieces: LazyTable<'a, Piece>,
    /// For each model, its run in [`pieces`](Self::pieces).
    pub model_pieces: Table<'a, Run>,
    /// For each face, its piece.
    pub face_pieces: LazyTable<'a, PieceId>,
    /// One for each vertex, or none if all are white.
    pub colours: LazyTable<'a, VertexColour>,
    /// For each vertex its place in its emission's picture, or none if all are at their own `uv`.
    pub emission_uvs: LazyTable<'a, Vec2>,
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

impl Face {
    /// A vertex of the mesh for each of its corners.
    #[inline]
    pub fn mesh_vertices(&self, scene: &Scene, tree: &Tree) -> impl Iterator<Item = MeshVertex> {
        let surface = scene.surfaces.get(self.surface.index()).copied().unwrap_or_default();
        let size = scene.picture_size(surface.material).unwrap_or(DVec2::ONE);
        let uv_at = move |position: Vec3| {
            let texel = surface.axes.map(|axis| axis.axis.as_dvec3().dot(position.as_dvec3()) + f64::from(axis.offset));
            DVec2::from_array(texel) / size
        };
        let positions = tree.positions(self);
        // Whole repeats of the image are taken off, or faces far from the origin would lose precision.
        let sampler = scene.finish(surface.material).sampler;
        let repeats = positions.clone().next().map_or(DVec2::ZERO, |first| sampler.whole_repeats(uv_at(first)));
        let flat = self.plane.normal;
        let triangle = scene.triangles.get(self.triangle.index());
        positions.map(move |position| MeshVertex {
            position,
            uv: (uv_at(position) - repeats).as_vec2(),
            normal: pack_normal(triangle.and_then(|triangle| triangle.normal_at(position, flat)).unwrap_or(flat)),
        })
    }
}

impl MeshVertex {
    /// Its record in [`Mesh::colours`], as a corner of `face`.
    pub fn colour(&self, scene: &Scene, face: &Face) -> VertexColour {
        scene.colour_at(face.triangle, self.position).map_or(WHITE, pack_colour)
    }

    /// Its record in [`Mesh::emission_uvs`], as a corner of `face`.
    pub fn emission_uv(&self, scene: &Scene, face: &Face) -> Vec2 {
        scene.emission_uv_at(face.triangle, self.position).unwrap_or(self.uv)
    }
}
