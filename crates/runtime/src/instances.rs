//! A level's meshes as their artist placed them: each once, for drawing with instancing.

use crate::World;
use glam::{Affine3A, DAffine3, Vec2};
use portcullis_format::{ModelId, PrototypeId, PrototypePart, PrototypeVertex, Run, VertexColour};
use portcullis_geom::Aabb;

/// One placing of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// The mesh. [`World::prototype_parts`] gives its draws.
    pub prototype: PrototypeId,
    /// The world, or the model of the door or lift that it is part of.
    pub model: ModelId,
    /// From the mesh's coordinates to that model's.
    pub transform: Affine3A,
    /// Whether the transform turns triangles over, so that their fronts run clockwise.
    pub is_mirrored: bool,
    /// Around it, in its model's coordinates.
    pub bounds: Aabb,
    /// The numbers that a [`Struck`](crate::Struck) has for its triangles. A sliver that has no area in this place has none.
    pub triangles: Run,
}

/// The buffers that all prototypes share. They are borrowed from the file.
#[derive(Clone, Copy, Debug)]
pub struct PrototypeBuffers<'w> {
    /// The vertex buffer.
    pub vertices: &'w [PrototypeVertex],
    /// The index buffer. Each part counts from its own first vertex.
    pub indices: &'w [u16],
    /// One for each vertex, or none if all are white.
    pub colours: &'w [VertexColour],
    /// For each vertex its place in its emission's picture, or none if that is always its `uv`.
    pub emission_uvs: &'w [Vec2],
}

impl World<'_> {
    /// Every placed mesh, in the order of its triangles. Brushes and patches are in none, and a version 1 file has none.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = Instance> {
        let scene = &self.level.scene;
        scene.prototype_instances.iter().map(|record| {
            let own = scene.prototypes.get(record.prototype.index()).map_or(Aabb::EMPTY, |prototype| prototype.bounds);
            Instance {
                prototype: record.prototype,
                model: record.model,
                transform: DAffine3::from(record.placement).as_affine3a(),
                is_mirrored: record.placement.is_mirrored(),
                bounds: Aabb::around(own.corners().map(|corner| record.placement.point(corner))),
                triangles: record.triangles,
            }
        })
    }

    /// What to upload to draw the [`instances`](Self::instances).
    pub fn prototype_buffers(&self) -> PrototypeBuffers<'_> {
        let scene = &self.level.scene;
        PrototypeBuffers {
            vertices: &scene.prototype_vertices,
            indices: &scene.prototype_indices,
            colours: &scene.prototype_colours,
            emission_uvs: &scene.prototype_emission_uvs,
        }
    }

    /// The draws of `prototype`, each with one material. Leave out those that are not [drawn](PrototypePart::is_drawn).
    pub fn prototype_parts(&self, prototype: PrototypeId) -> &[PrototypePart] {
        let scene = &self.level.scene;
        scene.prototypes.get(prototype.index()).map_or(&[], |prototype| prototype.parts.of(&scene.prototype_parts))
    }
}
