//! Materials: an artist's as they were, and the others from the level's pictures.

use crate::document::{Document, kept, png};
use crate::extras;
use portcullis_format::{ImageId, Level, MaterialFlags, MaterialId, Run, Sampler, Scene, Wrap, srgb};
use portcullis_runtime::flattened_texels;
use serde_json::{Value, json};
use std::collections::HashMap;

const UNLIT: &str = "KHR_materials_unlit";
/// No material follows more sets of texture coordinates than this.
const SET_LIMIT: u64 = 16;
/// A picture of one colour becomes a factor if it has no more texels than this.
const PLAIN_TEXELS: usize = 256;

const NEAREST: u32 = 9728;
pub const LINEAR: u32 = 9729;
pub const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const REPEAT: u32 = 10497;
pub const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

/// A material in the file.
#[derive(Clone, Copy)]
pub struct Written {
    pub number: usize,
    /// The highest set of texture coordinates that it follows.
    pub last_set: Option<u64>,
}

pub struct Materials<'a> {
    level: &'a Level<'a>,
    scene: &'a Scene<'a>,
    /// Whether lightmaps take the second set of texture coordinates.
    has_lightmaps: bool,
    written: HashMap<MaterialId, Option<Written>>,
    /// For each of the source's images, its number in the file.
    images: HashMap<usize, usize>,
    /// For each of the level's pictures and each way in which it is shown, its texture.
    textures: HashMap<(ImageId, MaterialFlags, Sampler), usize>,
}

impl<'a> Materials<'a> {
    pub fn new(level: &'a Level, has_lightmaps: bool) -> Self {
        let (written, images, textures) = Default::default();
        Self { level, scene: &level.scene, has_lightmaps, written, images, textures }
    }

    /// The number that a set of texture coordinates has in the file.
    pub fn moved_set(&self, set: u64) -> u64 {
        set.min(SET_LIMIT) + u64::from(self.has_lightmaps && set > 0)
    }

    /// The material as its glTF file had it.
    fn original(&self, id: MaterialId) -> Option<(Value, Run)> {
        let source = self.scene.source_materials.get(id.index()).filter(|source| source.json.count > 0)?;
        Some((kept(self.scene, source.json), source.images))
    }

    pub fn is_two_sided(&self, id: MaterialId) -> bool {
        self.original(id).is_some_and(|(material, _)| material["doubleSided"] == true)
    }

    /// `None` for glTF's default material.
    pub fn write(&mut self, id: MaterialId, document: &mut Document) -> Option<Written> {
        if let Some(&known) = self.written.get(&id) {
            return known;
        }
        let (mut material, images) = self.original(id).unwrap_or_else(|| (self.made(id, document), Run::default()));
        let last_set = self.number_textures(&mut material, images, document);
        let written =
            (material != json!({})).then(|| Written { number: document.add("materials", material), last_set });
        *self.written.entry(id).or_insert(written)
    }

    /// An unlit material with the name and the extras of `id`, which shows `texture`.
    pub fn write_painted(&self, id: MaterialId, texture: usize, is_two_sided: bool, document: &mut Document) -> usize {
        let mut material = self.named(id);
        let (original, _) = self.original(id).unwrap_or_default();
        for key in ["name", "extras"].into_iter().filter(|key| !original[key].is_null()) {
            material[key] = original[key].clone();
        }
        material["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": texture });
        material["doubleSided"] = is_two_sided.into();
        material["extensions"][UNLIT] = json!({});
        document.add_once("materials", material)
    }

    /// All of a material but its colours.
    fn named(&self, id: MaterialId) -> Value {
        let material = self.scene.materials[id.index()];
        let has = |flag| material.flags.intersects(flag);
        let name = String::from_utf8_lossy(material.name.of(&self.scene.text));
        let mut written = json!({ "name": name, "pbrMetallicRoughness": { "metallicFactor": 0 } });
        if has(MaterialFlags::SEE_THROUGH) {
            written["alphaMode"] = if has(MaterialFlags::TRANSLUCENT) { "BLEND" } else { "MASK" }.into();
        }
        for (flag, key) in [(MaterialFlags::SKY, "sky"), (MaterialFlags::LIQUID, "liquid")] {
            if has(flag) {
                extras::attach(&mut written, json!({ key: true }));
            }
        }
        if has(MaterialFlags::SKY | MaterialFlags::UNLIT) {
            written["extensions"][UNLIT] = json!({});
        }
        written
    }

    /// A material from the level's own pictures.
    fn made(&mut self, id: MaterialId, document: &mut Document) -> Value {
        let scene = self.scene;
        let material = scene.materials[id.index()];
        let finish = scene.finish(id);
        let mut written = self.named(id);
        let name = String::from_utf8_lossy(material.name.of(&scene.text));
        let mut texture = |key: (ImageId, MaterialFlags, Sampler), size, texels: &[[u8; 4]]| {
            *self.textures.entry(key).or_insert_with(|| document.add_texture(&name, &png(size, texels), sampler(key.2)))
        };
        let (size, texels) = flattened_texels(scene, id).unwrap_or(([1, 1], vec![[u8::MAX; 4]]));
        if texels.len() <= PLAIN_TEXELS && texels.iter().all(|&texel| texel == texels[0]) {
            let colour = srgb::colour(texels[0]).extend(f32::from(texels[0][3]) / 255.0);
            written["pbrMetallicRoughness"]["baseColorFactor"] = json!(colour.to_array());
        } else {
            let index = texture(
                (material.image, material.flags & (MaterialFlags::SEE_THROUGH | MaterialFlags::SKY), finish.sampler),
                size,
                &texels,
            );
            written["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": index });
        }
        let strength = finish.emission.max_element().max(1.0);
        if finish.emission.max_element() > 0.0 {
            written["emissiveFactor"] = json!((finish.emission / strength).to_array());
        }
        if strength > 1.0 {
            written["extensions"]["KHR_materials_emissive_strength"] = json!({ "emissiveStrength": strength });
        }
        if let Some((size, texels)) = scene.emission_texels(id) {
            let index =
                texture((finish.emission_image, MaterialFlags::empty(), finish.emission_sampler), size, &texels);
            let set = u8::from(!self.level.mesh.emission_uvs.is_empty());
            written["emissiveTexture"] = json!({ "index": index, "texCoord": set });
        }
        written
    }

    /// Moves the textures in `value` to their array, and renumbers the sets that they follow. Gives the highest.
    fn number_textures(&mut self, value: &mut Value, images: Run, document: &mut Document) -> Option<u64> {
        let mut last_set = None;
        for (key, member) in value.as_object_mut()?.iter_mut().filter(|(key, _)| *key != "extras") {
            let set = match key.as_str() {
                "index" => {
                    if member.is_object() {
                        *member = self.write_texture(member.take(), images, document).into();
                    }
                    Some(0)
                }
                "texCoord" => {
                    *member = self.moved_set(member.as_u64().unwrap_or(0)).into();
                    member.as_u64()
                }
                _ => self.number_textures(member, images, document),
            };
            last_set = last_set.max(set);
        }
        last_set
    }

    fn write_texture(&mut self, mut texture: Value, images: Run, document: &mut Document) -> usize {
        if let Some(sampler) = texture.get_mut("sampler") {
            *sampler = document.add_once("samplers", sampler.take()).into();
        }
        let has_fallback = self.number_image(&mut texture, images, document);
        for (name, holder) in texture.get_mut("extensions").and_then(Value::as_object_mut).into_iter().flatten() {
            self.number_image(holder, images, document);
            document.required.extend((!has_fallback).then(|| name.clone()));
        }
        document.add_once("textures", texture)
    }

    /// Writes the image that is the `source` of `holder`, and says whether it has one.
    fn number_image(&mut self, holder: &mut Value, images: Run, document: &mut Document) -> bool {
        let scene = self.scene;
        let Some(index) = holder["source"].as_u64().and_then(|source| images.range().nth(source as usize)) else {
            return false;
        };
        let image = scene.source_images[index];
        let add = || document.add_image(kept(scene, image.json), image.file.of(&scene.source_bytes));
        holder["source"] = (*self.images.entry(index).or_insert_with(add)).into();
        true
    }
}

fn sampler(sampler: Sampler) -> Value {
    let [across, down] = sampler.wraps().map(|wrap| match wrap {
        Wrap::Repeat => REPEAT,
        Wrap::Mirror => MIRRORED_REPEAT,
        Wrap::Clamp => CLAMP_TO_EDGE,
    });
    let filter = if sampler.contains(Sampler::SMOOTH) { LINEAR } else { NEAREST };
    json!({ "magFilter": filter, "minFilter": LINEAR_MIPMAP_LINEAR, "wrapS": across, "wrapT": down })
}
