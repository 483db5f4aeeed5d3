//! Writes shapes as meshes.

use crate::document::Document;
use crate::lightmaps::{LIGHT_UVS, Lightmaps, Place};
use crate::materials::Materials;
use crate::objects::Objects;
use crate::shape::{Attribute, Part};
use glam::Vec2;
use portcullis_format::Level;
use serde_json::{Value, json};
use std::collections::HashMap;

pub struct Meshes<'a> {
    objects: &'a Objects,
    pub lightmaps: &'a Lightmaps,
    materials: Materials<'a>,
    /// For each shape, its mesh.
    shared: HashMap<usize, usize>,
    /// For each shape and part, the accessor of its positions.
    positions: HashMap<(usize, usize), usize>,
    /// For each shape, part and side, the accessor of its triangles.
    indices: HashMap<(usize, usize, bool), usize>,
}

impl<'a> Meshes<'a> {
    pub fn new(level: &'a Level, objects: &'a Objects, lightmaps: &'a Lightmaps) -> Self {
        let materials = Materials::new(level, lightmaps.takes_second_set());
        let (shared, positions, indices) = Default::default();
        Self { objects, lightmaps, materials, shared, positions, indices }
    }

    /// Whether the copies of an object have one mesh. They have not if each has its light painted on it.
    pub fn is_shared(&self, object: usize) -> bool {
        self.lightmaps.takes_second_set() || self.lightmaps.sides(object, 0).is_empty()
    }

    /// The number of the mesh of one copy of an object.
    pub fn write(&mut self, object: usize, copy: usize, document: &mut Document) -> usize {
        let id = self.objects.all[object].shape;
        let is_shared = self.is_shared(object);
        if let Some(&known) = self.shared.get(&id).filter(|_| is_shared) {
            return known;
        }
        let shape = &self.objects.shapes[id];
        let mut primitives = Vec::new();
        for (index, part) in shape.parts.iter().enumerate() {
            match part.attributes.iter().find(|attribute| attribute.name == LIGHT_UVS).filter(|_| !is_shared) {
                Some(uvs) => {
                    let sides = self.lightmaps.sides(object, copy);
                    primitives.extend(self.painted(id, index, uvs, sides, document));
                }
                None => primitives.push(self.plain(part, document)),
            }
        }
        let mut mesh = shape.json.clone();
        mesh["primitives"] = primitives.into();
        let number = document.add("meshes", mesh);
        self.shared.insert(id, number);
        number
    }

    /// A primitive with its own material.
    fn plain(&mut self, part: &Part, document: &mut Document) -> Value {
        let mut primitive = part.json.clone();
        let mut attributes = json!({});
        let mut sets = Vec::new();
        for attribute in &part.attributes {
            let set = match attribute.name.strip_prefix("TEXCOORD_").map(str::parse) {
                Some(Ok(set)) => Some(self.materials.moved_set(set)),
                _ => (attribute.name == LIGHT_UVS).then_some(1),
            };
            let name = set.map_or(attribute.name.clone(), |set| format!("TEXCOORD_{set}"));
            attributes[name] = document.add_vertices(attribute).into();
            sets.extend(set);
        }
        if let Some(material) = self.materials.write(part.material, document) {
            primitive["material"] = material.number.into();
            sets.extend(material.last_set);
        }
        // The sets must be numbered without a gap, up to the last that anything uses.
        let mut zeros = None;
        for set in sets.into_iter().max().into_iter().flat_map(|last| 0..=last) {
            let accessor = &mut attributes[format!("TEXCOORD_{set}")];
            if accessor.is_null() {
                let attribute = Attribute::new("", vec![[0.0; 2]; part.attributes[0].len()]);
                *accessor = (*zeros.get_or_insert_with(|| document.add_vertices(&attribute))).into();
            }
        }
        primitive["attributes"] = attributes;
        primitive["indices"] = document.add_indices(&part.indices).into();
        primitive
    }

    /// A primitive for each side of a part that has a picture of its own, with its light painted in.
    fn painted(
        &mut self,
        shape: usize,
        index: usize,
        uvs: &Attribute,
        sides: &[Place],
        document: &mut Document,
    ) -> Vec<Value> {
        let part = &self.objects.shapes[shape].parts[index];
        let is_two_sided = self.materials.is_two_sided(part.material);
        let sides = if is_two_sided { sides } else { &sides[..1] };
        let positions =
            *self.positions.entry((shape, index)).or_insert_with(|| document.add_vertices(&part.attributes[0]));
        let mut primitives = Vec::new();
        for (place, is_back) in sides.iter().zip([false, true]) {
            let indices = *self.indices.entry((shape, index, is_back)).or_insert_with(|| {
                let turned = |&[a, b, c]: &[u32; 3]| if is_back { [a, c, b] } else { [a, b, c] };
                document.add_indices(&part.triangles().iter().flat_map(turned).collect::<Vec<_>>())
            });
            let placed = uvs.numbers.chunks(2).map(|uv| (Vec2::from_slice(uv) * place.scale + place.offset).into());
            let uvs = document.add_vertices(&Attribute::new("", placed));
            let shows_back = is_two_sided && sides.len() == 1;
            let mut primitive = part.json.clone();
            primitive["attributes"] = json!({ "POSITION": positions, "TEXCOORD_0": uvs });
            primitive["indices"] = indices.into();
            primitive["material"] =
                self.materials.write_painted(part.material, place.texture, shows_back, document).into();
            primitives.push(primitive);
        }
        primitives
    }
}
