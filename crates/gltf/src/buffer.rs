//! The binary part of the file, and the accessors that describe it.

use super::y_up;
use glam::Vec3;
use portcullis_format::{Level, Piece};
use portcullis_geom::Aabb;
use serde_json::{Value, json};

const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// A position, a normal and a texture coordinate.
type Vertex = [f32; 8];

/// Its views are the vertices, the indices, and then the images.
#[derive(Default)]
pub struct Buffer {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    images: Vec<Vec<u8>>,
    accessors: Vec<Value>,
    /// For each of the level's vertices, one more than its latest place in `vertices`.
    places: Vec<usize>,
}

impl Buffer {
    /// A primitive without its material; `None` if there are no triangles.
    pub fn add_triangles(&mut self, level: &Level, pieces: &[Piece]) -> Option<Value> {
        let first_vertex = self.vertices.len();
        let first_index = self.indices.len();
        let mut bounds = Aabb::EMPTY;
        self.places.resize(level.mesh.vertices.len(), 0);
        for &index in pieces.iter().flat_map(|piece| piece.indices.of(&level.mesh.indices)) {
            let place = &mut self.places[index as usize];
            if *place <= first_vertex {
                let vertex = level.mesh.vertices[index as usize];
                let position = y_up(vertex.position) / level.units_per_metre;
                let normal = y_up(Vec3::from_slice(&vertex.normal.map(f32::from)).normalize_or(Vec3::Z));
                let uv = vertex.uv;
                bounds = bounds.union(Aabb::around([position]));
                self.vertices.push([position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x, uv.y]);
                *place = self.vertices.len();
            }
            self.indices.push((*place - 1 - first_vertex) as u32);
        }
        if bounds.is_empty() {
            return None;
        }
        let attribute = |before: usize, shape: &str| {
            let offset = first_vertex * size_of::<Vertex>() + 4 * before;
            let count = self.vertices.len() - first_vertex;
            json!({ "bufferView": 0, "byteOffset": offset, "componentType": FLOAT, "count": count, "type": shape })
        };
        let mut positions = attribute(0, "VEC3");
        positions["min"] = json!(bounds.min.to_array());
        positions["max"] = json!(bounds.max.to_array());
        let offset = 4 * first_index;
        let count = self.indices.len() - first_index;
        let indices = json!({
            "bufferView": 1, "byteOffset": offset, "componentType": UNSIGNED_INT, "count": count, "type": "SCALAR"
        });
        let first = self.accessors.len();
        self.accessors.extend([positions, attribute(3, "VEC3"), attribute(6, "VEC2"), indices]);
        let attributes = json!({ "POSITION": first, "NORMAL": first + 1, "TEXCOORD_0": first + 2 });
        Some(json!({ "attributes": attributes, "indices": first + 3 }))
    }

    /// Adds an image file, and gives its view.
    pub fn add_image(&mut self, file: Vec<u8>) -> usize {
        self.images.push(file);
        self.images.len() + 1
    }

    /// The whole file; `None` if it is too long for its header.
    pub fn into_file(self, mut root: Value) -> Option<Vec<u8>> {
        let mut binary = Vec::new();
        if !self.accessors.is_empty() {
            let geometry = [bytemuck::cast_slice(&self.vertices), bytemuck::cast_slice(&self.indices)];
            let mut views = Vec::new();
            for bytes in geometry.into_iter().chain(self.images.iter().map(Vec::as_slice)) {
                views.push(json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": bytes.len() }));
                binary.extend(bytes);
            }
            views[0]["byteStride"] = size_of::<Vertex>().into();
            views[0]["target"] = ARRAY_BUFFER.into();
            views[1]["target"] = ELEMENT_ARRAY_BUFFER.into();
            root["accessors"] = self.accessors.into();
            root["bufferViews"] = views.into();
            root["buffers"] = json!([{ "byteLength": binary.len() }]);
        }
        let mut file = b"glTF\x02\0\0\0\0\0\0\0".to_vec();
        for (kind, bytes, padding) in [(b"JSON", serde_json::to_vec(&root).ok()?, b' '), (b"BIN\0", binary, 0)] {
            let length = bytes.len().next_multiple_of(4);
            if length > 0 {
                file.extend(u32::try_from(length).ok()?.to_le_bytes().iter().chain(kind));
                file.extend(bytes);
                file.resize(file.len().next_multiple_of(4), padding);
            }
        }
        let length = u32::try_from(file.len()).ok()?;
        file[8..12].copy_from_slice(&length.to_le_bytes());
        Some(file)
    }
}
