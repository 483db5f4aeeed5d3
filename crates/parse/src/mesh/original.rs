//! A mesh file as its artist made it, which the level keeps for export.

use glam::DAffine3;
use portcullis_format::{
    EntityId, InstanceFlags, MaterialId, ModelId, Run, Scene, SourceAttribute, SourceImage, SourceMesh, SourceNode,
    SourcePrimitive, SourceRoot,
};
use std::ops::Range;

/// Each `json` is that of the record in `portcullis_format` that it becomes.
#[derive(Default)]
pub struct Original {
    pub json: String,
    /// From the file's coordinates to the map's.
    pub placement: DAffine3,
    /// Parents first.
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub images: Vec<Image>,
}

#[derive(Default)]
pub struct Node {
    pub json: String,
    pub parent: Option<usize>,
    pub entity: Option<EntityId>,
    pub instances: Vec<Instance>,
    /// Those of `EXT_mesh_gpu_instancing`.
    pub attributes: Vec<Attribute>,
}

pub struct Instance {
    pub mesh: usize,
    pub placement: DAffine3,
    pub model: ModelId,
    /// In the soup's.
    pub facets: Range<usize>,
}

#[derive(Clone, Default)]
pub struct Mesh {
    pub json: String,
    pub primitives: Vec<Primitive>,
}

#[derive(Clone, Default)]
pub struct Primitive {
    pub json: String,
    pub look: u32,
    pub indices: Vec<u32>,
    /// `POSITION` is first, and all have as many elements.
    pub attributes: Vec<Attribute>,
}

#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    pub width: usize,
    pub numbers: Vec<f32>,
}

#[derive(Default)]
pub struct Image {
    pub json: String,
    pub file: Vec<u8>,
}

impl Attribute {
    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// The element at `index`, with the numbers of `rest` where it has too few.
    pub fn get<const N: usize>(&self, index: usize, mut rest: [f32; N]) -> [f32; N] {
        let width = self.width.min(N);
        rest[..width].copy_from_slice(&self.numbers[index * self.width..][..width]);
        rest
    }

    /// Only the elements at `indices`.
    pub fn picked(&self, indices: &[u32]) -> Self {
        let element = |&index: &u32| &self.numbers[index as usize * self.width..][..self.width];
        Self {
            name: self.name.clone(),
            width: self.width,
            numbers: indices.iter().flat_map(element).copied().collect(),
        }
    }

    fn store(&self, scene: &mut Scene) -> SourceAttribute {
        let numbers = Run::append(scene.source_numbers.to_mut(), self.numbers.iter().copied());
        SourceAttribute { name: store_bytes(scene, &self.name), width: self.width as u32, numbers }
    }
}

impl Primitive {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

pub fn store_bytes(scene: &mut Scene, bytes: impl AsRef<[u8]>) -> Run {
    Run::append(scene.source_bytes.to_mut(), bytes.as_ref().iter().copied())
}

fn store_attributes(scene: &mut Scene, attributes: &[Attribute]) -> Run {
    let stored: Vec<_> = attributes.iter().map(|attribute| attribute.store(scene)).collect();
    Run::append(scene.source_attributes.to_mut(), stored)
}

impl Original {
    pub fn store_images(&self, scene: &mut Scene) -> Run {
        let store = |image: &Image| SourceImage {
            json: store_bytes(scene, &image.json),
            file: store_bytes(scene, &image.file),
        };
        let stored: Vec<_> = self.images.iter().map(store).collect();
        Run::append(scene.source_images.to_mut(), stored)
    }

    pub fn store_meshes(&self, scene: &mut Scene, first_material: u32) {
        for mesh in &self.meshes {
            let store = |primitive: &Primitive| SourcePrimitive {
                json: store_bytes(scene, &primitive.json),
                material: MaterialId(first_material + primitive.look),
                indices: Run::append(scene.source_indices.to_mut(), primitive.indices.iter().copied()),
                attributes: store_attributes(scene, &primitive.attributes),
            };
            let stored: Vec<_> = mesh.primitives.iter().map(store).collect();
            let primitives = Run::append(scene.source_primitives.to_mut(), stored);
            let json = store_bytes(scene, &mesh.json);
            scene.source_meshes.to_mut().push(SourceMesh { json, primitives });
        }
    }

    /// Stores its nodes once more, under `outer`. `starts` has each facet's triangle, or the next one, and then the end.
    pub fn store_nodes(&self, scene: &mut Scene, first_mesh: u32, outer: DAffine3, starts: &[usize]) {
        if self.nodes.is_empty() {
            return;
        }
        let first = scene.source_nodes.len();
        for node in &self.nodes {
            let instances = node.instances.iter().map(|instance| portcullis_format::Instance {
                placement: finite(outer * instance.placement).into(),
                mesh: first_mesh + instance.mesh as u32,
                model: instance.model,
                triangles: (starts[instance.facets.start]..starts[instance.facets.end]).into(),
                flags: InstanceFlags::empty(),
                reserved: 0,
            });
            let stored = SourceNode {
                instances: Run::append(scene.instances.to_mut(), instances),
                json: store_bytes(scene, &node.json),
                parent: node.parent.map_or(u32::MAX, |parent| parent as u32),
                entity: node.entity.unwrap_or(EntityId::NONE),
                attributes: store_attributes(scene, &node.attributes),
            };
            scene.source_nodes.to_mut().push(stored);
        }
        let json = store_bytes(scene, &self.json);
        let nodes = (first..scene.source_nodes.len()).into();
        scene.source_roots.to_mut().push(SourceRoot { placement: finite(outer * self.placement).into(), json, nodes });
    }
}

/// A placement that is not finite has placed no triangle, or the source would have been refused.
fn finite(placement: DAffine3) -> DAffine3 {
    if placement.is_finite() { placement } else { DAffine3::ZERO }
}
