//! The triangles of one glTF mesh, from an artist's mesh or from a level's faces.

use crate::document::kept;
use crate::{in_metres, y_up};
use glam::{Vec3, Vec4};
use portcullis_format::{Level, MaterialId, MeshVertex, Piece, Scene, SourceAttribute, WHITE, unpack_colour};
use serde_json::{Value, json};
use std::collections::HashMap;

#[derive(Clone)]
pub struct Shape {
    /// Its name and extras.
    pub json: Value,
    pub parts: Vec<Part>,
}

/// Triangles of one material.
#[derive(Clone)]
pub struct Part {
    /// Its extras.
    pub json: Value,
    pub material: MaterialId,
    /// The number of its first triangle among the shape's.
    pub first_triangle: usize,
    pub indices: Vec<u32>,
    /// `POSITION` is first.
    pub attributes: Vec<Attribute>,
}

/// Some numbers for each vertex or instance.
#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    pub width: usize,
    pub numbers: Vec<f32>,
}

impl Attribute {
    pub fn new<const N: usize>(name: &str, elements: impl IntoIterator<Item = [f32; N]>) -> Self {
        Self { name: name.into(), width: N, numbers: elements.into_iter().flatten().collect() }
    }

    /// With its values brought within what glTF allows, since quantised ones are a little off.
    pub fn of_source(scene: &Scene, attribute: &SourceAttribute) -> Self {
        let name = String::from_utf8_lossy(attribute.name.of(&scene.source_bytes)).into_owned();
        let width = attribute.width as usize;
        let finite = |&number: &f32| if number.is_finite() { number } else { 0.0 };
        let mut numbers: Vec<_> = attribute.numbers.of(&scene.source_numbers).iter().map(finite).collect();
        for element in numbers.chunks_exact_mut(width) {
            match (name.as_str(), width) {
                ("NORMAL", 3) => Vec3::from_slice(element).normalize_or(Vec3::Y).write_to_slice(element),
                ("ROTATION", 4) => Vec4::from_slice(element).normalize_or(Vec4::W).write_to_slice(element),
                ("TANGENT", 4) => {
                    Vec3::from_slice(element).normalize_or(Vec3::X).extend(element[3].signum()).write_to_slice(element);
                }
                ("COLOR_0", _) => {
                    for number in element {
                        *number = number.clamp(0.0, 1.0);
                    }
                }
                _ => {}
            }
        }
        Self { name, width, numbers }
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub fn element(&self, index: u32) -> &[f32] {
        &self.numbers[index as usize * self.width..][..self.width]
    }
}

impl Part {
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.indices.as_chunks().0
    }

    pub fn position(&self, vertex: u32) -> Vec3 {
        Vec3::from_slice(self.attributes[0].element(vertex))
    }

    /// Makes its vertices copies of those at `originals`.
    pub fn copy_vertices(&mut self, originals: &[u32]) {
        for attribute in &mut self.attributes {
            attribute.numbers = originals.iter().flat_map(|&vertex| attribute.element(vertex)).copied().collect();
        }
    }
}

impl Shape {
    /// The source's mesh number `mesh`, with the primitives whose materials are `wanted`.
    pub fn of_source(scene: &Scene, mesh: u32, wanted: impl Fn(MaterialId) -> bool) -> Self {
        let mesh = scene.source_meshes[mesh as usize];
        let mut parts = Vec::new();
        let mut first_triangle = 0;
        for primitive in mesh.primitives.of(&scene.source_primitives) {
            let indices = primitive.indices.of(&scene.source_indices);
            if wanted(primitive.material) && !indices.is_empty() {
                let attributes = primitive.attributes.of(&scene.source_attributes).iter();
                parts.push(Part {
                    json: kept(scene, primitive.json),
                    material: primitive.material,
                    first_triangle,
                    indices: indices.to_vec(),
                    attributes: attributes.map(|attribute| Attribute::of_source(scene, attribute)).collect(),
                });
            }
            first_triangle += indices.len() / 3;
        }
        Self { json: kept(scene, mesh.json), parts }
    }

    /// The triangles of `pieces` in their order, which is by material.
    pub fn of_pieces(level: &Level, name: &str, pieces: &[Piece]) -> Self {
        let mut parts = Vec::new();
        let mut first_triangle = 0;
        for alike in pieces.chunk_by(|a, b| a.material == b.material) {
            let part = part_of_pieces(level, alike, first_triangle);
            first_triangle += part.triangles().len();
            parts.extend(Some(part).filter(|part| !part.indices.is_empty()));
        }
        Self { json: json!({ "name": name }), parts }
    }
}

/// Vertices that differ in nothing but their lightmaps become one.
fn part_of_pieces(level: &Level, pieces: &[Piece], first_triangle: usize) -> Part {
    let mesh = &level.mesh;
    let material = pieces[0].material;
    let colour = |vertex: usize| mesh.colours.get(vertex).copied().unwrap_or(WHITE);
    let has_emission_uvs =
        !mesh.emission_uvs.is_empty() && level.scene.finish(material).emission_image.some().is_some();
    let mut used: Vec<usize> = Vec::new();
    let mut known = HashMap::new();
    let mut indices = Vec::new();
    for &index in pieces.iter().flat_map(|piece| piece.indices.of(&mesh.indices)) {
        let vertex = index as usize;
        let key = (bytemuck::bytes_of(&mesh.vertices[vertex]), colour(vertex), has_emission_uvs.then_some(vertex));
        indices.push(*known.entry(key).or_insert_with(|| {
            used.push(vertex);
            used.len() as u32 - 1
        }));
    }

    let vertices = || used.iter().map(|&vertex| mesh.vertices[vertex]);
    let normal = |vertex: MeshVertex| y_up(Vec3::from_slice(&vertex.normal.map(f32::from)).normalize_or(Vec3::Z));
    let mut attributes = vec![
        Attribute::new("POSITION", vertices().map(|vertex| in_metres(level, vertex.position).into())),
        Attribute::new("NORMAL", vertices().map(|vertex| normal(vertex).into())),
        Attribute::new("TEXCOORD_0", vertices().map(|vertex| vertex.uv.into())),
    ];
    if has_emission_uvs {
        attributes.push(Attribute::new("TEXCOORD_1", used.iter().map(|&vertex| mesh.emission_uvs[vertex].into())));
    }
    if used.iter().any(|&vertex| colour(vertex) != WHITE) {
        attributes.push(Attribute::new("COLOR_0", used.iter().map(|&vertex| unpack_colour(colour(vertex)).into())));
    }
    Part { json: json!({}), material, first_triangle, indices, attributes }
}
