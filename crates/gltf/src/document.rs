//! The arrays of a glTF file and its binary part, as they are filled.

use crate::shape::Attribute;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use portcullis_format::{Run, Scene};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashMap};

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub const LIGHTS: &str = "KHR_lights_punctual";

#[derive(Default)]
pub struct Document {
    arrays: BTreeMap<&'static str, Vec<Value>>,
    /// The numbers of what [`add_once`](Self::add_once) has added.
    known: HashMap<(&'static str, String), usize>,
    binary: Vec<u8>,
    /// The extensions without which some picture cannot be shown.
    pub required: BTreeSet<String>,
}

impl Document {
    /// Adds `item` to the array of this name, and gives its number.
    pub fn add(&mut self, array: &'static str, item: Value) -> usize {
        let items = self.arrays.entry(array).or_default();
        items.push(item);
        items.len() - 1
    }

    /// As [`add`](Self::add), unless it has added an equal one before.
    pub fn add_once(&mut self, array: &'static str, item: Value) -> usize {
        let key = (array, item.to_string());
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let number = self.add(array, item);
        *self.known.entry(key).or_insert(number)
    }

    pub fn add_child(&mut self, parent: usize, child: usize) {
        let children = &mut self.arrays.entry("nodes").or_default()[parent]["children"];
        match children.as_array_mut() {
            Some(children) => children.push(child.into()),
            None => *children = json!([child]),
        }
    }

    fn add_view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// Gives the number of its accessor.
    pub fn add_vertices(&mut self, attribute: &Attribute) -> usize {
        self.add_floats(attribute, Some(ARRAY_BUFFER))
    }

    /// As [`add_vertices`](Self::add_vertices), for what has an element for each instance.
    pub fn add_instances(&mut self, attribute: &Attribute) -> usize {
        self.add_floats(attribute, None)
    }

    fn add_floats(&mut self, Attribute { name, width, numbers }: &Attribute, target: Option<u32>) -> usize {
        let view = self.add_view(bytemuck::cast_slice(numbers), target);
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1];
        let mut accessor =
            json!({ "bufferView": view, "componentType": FLOAT, "count": numbers.len() / width, "type": shape });
        if name == "POSITION" {
            let column = |axis: usize| numbers.iter().copied().skip(axis).step_by(*width);
            accessor["min"] = (0..*width).map(|axis| column(axis).fold(f32::MAX, f32::min)).collect();
            accessor["max"] = (0..*width).map(|axis| column(axis).fold(f32::MIN, f32::max)).collect();
        }
        self.add("accessors", accessor)
    }

    /// Gives the number of their accessor.
    pub fn add_indices(&mut self, indices: &[u32]) -> usize {
        // The largest number of each width restarts a strip.
        let narrow: Option<Vec<u16>> =
            indices.iter().map(|&index| u16::try_from(index).ok().filter(|&index| index < u16::MAX)).collect();
        let (bytes, component) = match &narrow {
            Some(narrow) => (bytemuck::cast_slice(narrow), UNSIGNED_SHORT),
            None => (bytemuck::cast_slice(indices), UNSIGNED_INT),
        };
        let view = self.add_view(bytes, Some(ELEMENT_ARRAY_BUFFER));
        let count = indices.len();
        self.add(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": count, "type": "SCALAR" }),
        )
    }

    /// Adds `image`, an object with its `mimeType`, and its file. Gives its number.
    pub fn add_image(&mut self, mut image: Value, file: &[u8]) -> usize {
        image["bufferView"] = self.add_view(file, None).into();
        self.add("images", image)
    }

    /// Adds a texture of a file from [`png`], and gives its number.
    pub fn add_texture(&mut self, name: &str, png: &[u8], sampler: Value) -> usize {
        let image = self.add_image(json!({ "name": name, "mimeType": "image/png" }), png);
        let sampler = self.add_once("samplers", sampler);
        self.add("textures", json!({ "source": image, "sampler": sampler }))
    }

    /// The whole file, with the members of `root` first; `None` if it is too long for its header.
    pub fn into_file(mut self, mut root: Value) -> Option<Vec<u8>> {
        if !self.binary.is_empty() {
            self.add("buffers", json!({ "byteLength": self.binary.len() }));
        }
        let mut used = BTreeSet::new();
        for item in ["nodes", "materials", "textures"].iter().flat_map(|array| self.arrays.get(array)).flatten() {
            collect_extensions(item, &mut used);
        }
        for (key, names) in [("extensionsUsed", used), ("extensionsRequired", self.required)] {
            if !names.is_empty() {
                root[key] = names.into_iter().collect();
            }
        }
        for (array, items) in self.arrays {
            let holder = if array == "lights" { &mut root["extensions"][LIGHTS] } else { &mut root };
            holder[array] = items.into();
        }

        let mut file = b"glTF\x02\0\0\0\0\0\0\0".to_vec();
        for (kind, bytes, padding) in [(b"JSON", serde_json::to_vec(&root).ok()?, b' '), (b"BIN\0", self.binary, 0)] {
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

fn collect_extensions(value: &Value, names: &mut BTreeSet<String>) {
    names.extend(value["extensions"].as_object().into_iter().flatten().map(|(name, _)| name.clone()));
    for (_, member) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "extras") {
        collect_extensions(member, names);
    }
}

/// The object that a source's record holds. That of a damaged file is empty.
pub fn kept(scene: &Scene, json: Run) -> Value {
    let mut object: serde_json::Map<_, _> = serde_json::from_slice(json.of(&scene.source_bytes)).unwrap_or_default();
    object.retain(|key, member: &mut Value| key != "extensions" || member.is_object());
    object.into()
}

/// A picture's file. It has alpha only if it needs any.
pub fn png([width, height]: [u32; 2], texels: &[[u8; 4]]) -> Vec<u8> {
    let mut file = Vec::new();
    let encoder = PngEncoder::new(&mut file);
    let written = if texels.iter().all(|texel| texel[3] == u8::MAX) {
        let colours: Vec<_> = texels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        encoder.write_image(colours.as_flattened(), width, height, ExtendedColorType::Rgb8)
    } else {
        encoder.write_image(texels.as_flattened(), width, height, ExtendedColorType::Rgba8)
    };
    written.expect("texels of the stated size can be written to memory");
    file
}
