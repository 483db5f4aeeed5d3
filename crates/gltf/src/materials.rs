//! The materials that are drawn, each with a PNG.

use super::buffer::Buffer;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use portcullis_format::{MaterialFlags, MaterialId, Scene};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::collections::HashMap;

const UNLIT: &str = "KHR_materials_unlit";

#[derive(Default)]
pub struct Materials {
    used: Vec<MaterialId>,
    indices: HashMap<MaterialId, usize>,
}

impl Materials {
    /// Its number in the file.
    pub fn index(&mut self, material: MaterialId) -> usize {
        *self.indices.entry(material).or_insert_with(|| {
            self.used.push(material);
            self.used.len() - 1
        })
    }

    pub fn write(&self, scene: &Scene, buffer: &mut Buffer, root: &mut Value) {
        let mut materials = Vec::new();
        let mut textures = HashMap::new();
        let mut shown = Vec::new();
        for &id in &self.used {
            let material = scene.materials[id.index()];
            let has = |flag| material.flags.contains(flag);
            let alpha = material.flags & MaterialFlags::SEE_THROUGH;
            let texture = *textures.entry((material.image, alpha.bits())).or_insert_with(|| {
                shown.push(id);
                shown.len() - 1
            });
            let mut written = json!({
                "name": String::from_utf8_lossy(material.name.of(&scene.text)),
                "pbrMetallicRoughness": { "baseColorTexture": { "index": texture }, "metallicFactor": 0 },
            });
            if !alpha.is_empty() {
                written["alphaMode"] = if has(MaterialFlags::TRANSLUCENT) { "BLEND" } else { "MASK" }.into();
            }
            for (flag, key) in [(MaterialFlags::SKY, "sky"), (MaterialFlags::LIQUID, "liquid")] {
                if has(flag) {
                    written["extras"]["portcullis"][key] = true.into();
                }
            }
            if has(MaterialFlags::SKY) {
                written["extensions"][UNLIT] = json!({});
                root["extensionsUsed"] = json!([UNLIT]);
            }
            materials.push(written);
        }
        let files: Vec<_> = shown.par_iter().map(|&material| png(scene, material)).collect();
        let image = |file| json!({ "mimeType": "image/png", "bufferView": buffer.add_image(file) });
        root["materials"] = materials.into();
        root["textures"] = (0..shown.len()).map(|image| json!({ "source": image })).collect();
        root["images"] = files.into_iter().map(image).collect();
    }
}

fn png(scene: &Scene, material: MaterialId) -> Vec<u8> {
    let ([width, height], texels) = scene.texels(material).unwrap_or(([1, 1], vec![[u8::MAX; 4]]));
    let mut file = Vec::new();
    PngEncoder::new(&mut file)
        .write_image(texels.as_flattened(), width, height, ExtendedColorType::Rgba8)
        .expect("texels of the stated size can be written to memory");
    file
}
