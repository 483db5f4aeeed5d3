//! Primitives that Draco has compressed.

use super::data::{Data, normalise};
use super::file::number;
use super::{Fault, damaged, item};
use crate::files::SIZE_LIMIT;
use crate::mesh::original::Attribute;
use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use gltf::json::{Accessor, Index};
use serde_json::Value;

pub struct Decoded<'a> {
    mesh: Mesh,
    /// For each attribute's name, its number in the mesh.
    ids: &'a Value,
}

impl<'a> Decoded<'a> {
    /// The stream may hold no more than the `triangles` that the file has declared, which were held to the limit.
    pub fn new(data: &Data, extension: &'a Value, triangles: usize) -> Result<Self, Fault> {
        let view = number(&extension["bufferView"]).and_then(|view| view.try_into().ok());
        let stream = data.view(Index::new(view.ok_or_else(|| damaged("a Draco primitive has no buffer view"))?))?;
        let limits = DecodeLimits::default().with_max_faces(triangles as u64).with_max_decoded_bytes(SIZE_LIMIT);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh)
            .map_err(|error| damaged(format!("a Draco primitive cannot be decoded: {error}")))?;
        if mesh.num_points() > stream.len().max(3 * triangles) {
            return Err(damaged("a Draco primitive has more vertices than it can hold"));
        }
        Ok(Self { mesh, ids: &extension["attributes"] })
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().as_flattened().iter().map(|point| point.0).collect()
    }

    /// `None` if the attribute is not among those that are compressed.
    pub fn attribute(&self, data: &Data, name: &str, accessor: Index<Accessor>) -> Result<Option<Attribute>, Fault> {
        let Some(id) = number(&self.ids[name]) else { return Ok(None) };
        let found = id.try_into().ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let found = found.ok_or_else(|| damaged(format!("a Draco primitive lacks its attribute {id}")))?;
        let width = usize::from(found.num_components()).clamp(1, 4);
        let mut numbers: Vec<f64> = found.read_f32s(self.mesh.num_points(), width).into_iter().map(f64::from).collect();
        if found.data_type().is_integral() {
            normalise(item(data.root, accessor, "accessor")?, &mut numbers);
        }
        Ok(Some(Attribute { name: name.into(), width, numbers: numbers.iter().map(|&number| number as f32).collect() }))
    }
}
