//! Mesh files as their artists made them, before they were flattened to triangles.
//!
//! Each `json` is a glTF object in [`Scene::source_bytes`](crate::Scene::source_bytes), with its name and extras, and
//! without what the record's other fields give.

use crate::{EntityId, MaterialId, ModelId, Run};
use glam::{DAffine3, DVec3};

/// An affine transform: where it takes the x, y and z axes, and the origin.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Placement(pub [DVec3; 4]);

impl From<DAffine3> for Placement {
    fn from(transform: DAffine3) -> Self {
        Self(transform.to_cols_array_2d().map(DVec3::from))
    }
}

impl From<Placement> for DAffine3 {
    fn from(Placement([x, y, z, origin]): Placement) -> Self {
        Self::from_cols(x, y, z, origin)
    }
}

flags! {
    /// How an instance takes part in the level.
    pub struct InstanceFlags {
        /// It is not drawn: a collider, a trigger or a hint.
        const UNDRAWN = 1;
        /// Nothing collides with it.
        const INTANGIBLE = 1 << 1;
    }
}

record! {
    /// A mesh file: the level's source, or a model that a map places.
    pub struct SourceRoot {
        /// From the file's coordinates to the map's.
        pub placement: Placement,
        /// Its `name`, `asset`, `scene` and `extras`.
        pub json: Run,
        /// In [`Scene::source_nodes`](crate::Scene::source_nodes).
        pub nodes: Run,
    }

    /// An object in a mesh file.
    pub struct SourceNode {
        /// With its own transform. Its camera and its light stand in place of their numbers.
        pub json: Run,
        /// An earlier node of the same root, counted from that root's first; or `u32::MAX`.
        pub parent: u32,
        /// The entity that was made of it, or `NONE`.
        pub entity: EntityId,
        /// In [`Scene::instances`](crate::Scene::instances), all of one mesh.
        pub instances: Run,
        /// In [`Scene::source_attributes`](crate::Scene::source_attributes): those of `EXT_mesh_gpu_instancing`.
        pub attributes: Run,
    }

    /// One placing of a mesh.
    pub struct Instance {
        /// From the mesh's coordinates to its model's. If it mirrors, each triangle has its last two corners swapped.
        pub placement: Placement,
        /// In [`Scene::source_meshes`](crate::Scene::source_meshes).
        pub mesh: u32,
        /// The model it belongs to.
        pub model: ModelId,
        /// In [`Scene::triangles`](crate::Scene::triangles): the mesh's, in order, less those with no area.
        pub triangles: Run,
        /// How it takes part in the level.
        pub flags: InstanceFlags,
        /// Zero.
        pub reserved: u32,
    }

    /// Triangles that may be placed many times.
    pub struct SourceMesh {
        /// Its name and extras.
        pub json: Run,
        /// In [`Scene::source_primitives`](crate::Scene::source_primitives).
        pub primitives: Run,
    }

    /// The triangles of a mesh that have one material.
    pub struct SourcePrimitive {
        /// Its extras.
        pub json: Run,
        /// What they show.
        pub material: MaterialId,
        /// In [`Scene::source_indices`](crate::Scene::source_indices): three vertices to a triangle.
        pub indices: Run,
        /// In [`Scene::source_attributes`](crate::Scene::source_attributes). The first is `POSITION`.
        pub attributes: Run,
    }

    /// Some numbers for each vertex of a primitive, or for each instance of a node.
    pub struct SourceAttribute {
        /// In [`Scene::source_bytes`](crate::Scene::source_bytes): glTF's name for it, such as `NORMAL`.
        pub name: Run,
        /// How many numbers each has: 1 to 4.
        pub width: u32,
        /// In [`Scene::source_numbers`](crate::Scene::source_numbers).
        pub numbers: Run,
    }

    /// A material as its file has it.
    pub struct SourceMaterial {
        /// Its textures and their samplers stand in place of their numbers. It is empty if the file is not glTF.
        pub json: Run,
        /// In [`Scene::source_images`](crate::Scene::source_images): those that its textures count among.
        pub images: Run,
    }

    /// A picture as it was saved.
    pub struct SourceImage {
        /// Its name and `mimeType`.
        pub json: Run,
        /// In [`Scene::source_bytes`](crate::Scene::source_bytes); empty if no material shows it.
        pub file: Run,
    }
}
