//! Textures, their samplers and their images.

use super::data::{Data, Resource};
use super::extensions::{PICTURES, TRANSFORM};
use super::{Fault, file, item};
use crate::files;
use crate::map::shown;
use crate::mesh::Soup;
use crate::mesh::original::Image;
use crate::mesh::pictures::{self, Companions, Origin, Recipe};
use gltf::json::{Index, Texture};
use image::ImageFormat;
use portcullis_format::Sampler;
use portcullis_format::pictures::is_ktx2;
use portcullis_format::stage::Diagnostic;
use rustc_hash::FxHashSet;
use serde_json::Value;

const NEAREST: u64 = 9728;
const CLAMP_TO_EDGE: u64 = 33071;
const MIRRORED_REPEAT: u64 = 33648;

/// The number of a texture's image, and its sampler; `None` if it has no image.
pub fn read(data: &Data, index: Index<Texture>) -> Result<Option<(usize, Sampler)>, Fault> {
    item(data.root, index, "texture")?;
    let texture = &data.document["textures"][index.value()];
    // WebP is as good as the picture that stands in for it, and KTX2 has lost detail.
    let [webp, ktx2] = PICTURES.map(|name| &texture["extensions"][name]);
    let Some(image) = [webp, texture, ktx2].iter().find_map(|holder| file::number(&holder["source"])) else {
        let mut others = texture["extensions"].as_object().into_iter().flatten();
        let Some((name, _)) = others.find(|(name, _)| data.root.extensions_required.contains(name)) else {
            return Ok(None);
        };
        let error = Diagnostic::error(format!("its pictures need {}, which cannot be read", shown(name.as_bytes())));
        return Err(error.remedy("export it with PNG, JPEG, WebP or KTX2 pictures").into());
    };
    item::<gltf::json::Image>(data.root, Index::new(image.try_into().unwrap_or(u32::MAX)), "image")?;
    let given = file::at(&data.document["samplers"], &texture["sampler"]);
    let mut sampler = Sampler::empty();
    sampler.set(Sampler::SMOOTH, given["magFilter"] != NEAREST);
    sampler.set(Sampler::CLAMP_ACROSS, given["wrapS"] == CLAMP_TO_EDGE);
    sampler.set(Sampler::CLAMP_DOWN, given["wrapT"] == CLAMP_TO_EDGE);
    sampler.set(Sampler::MIRROR_ACROSS, given["wrapS"] == MIRRORED_REPEAT);
    sampler.set(Sampler::MIRROR_DOWN, given["wrapT"] == MIRRORED_REPEAT);
    Ok(Some((image, sampler)))
}

/// The file's images, of which those that materials show are kept as they were saved.
pub struct Images<'a> {
    data: &'a Data<'a>,
    /// `None` until one is asked for.
    kept: Vec<Option<Image>>,
    /// How many more bytes may be kept.
    budget: u64,
}

impl<'a> Images<'a> {
    pub fn new(data: &'a Data<'a>) -> Self {
        Self { data, kept: data.root.images.iter().map(|_| None).collect(), budget: 2 * files::SIZE_LIMIT }
    }

    /// What an export keeps of a material: its textures stand in place of their numbers, or go if they have no image.
    pub fn keep(&mut self, material: &Value, near: &mut Companions) -> Value {
        let Some(members) = material.as_object() else { return material.clone() };
        let mut kept = serde_json::Map::new();
        for (key, member) in members {
            let member = match key.as_str() {
                "extras" => Some(member.clone()),
                "index" => self.keep_texture(file::at(&self.data.document["textures"], member), near),
                // Others may hold numbers that lead nowhere in another file.
                "extensions" => {
                    let names = member.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
                    let names: Vec<_> =
                        names.filter(|&name| name.contains("_materials_") || name == TRANSFORM).collect();
                    (!names.is_empty()).then(|| self.keep(&file::only(member, &names), near))
                }
                _ => Some(self.keep(member, near))
                    .filter(|kept| kept.get("index").is_some() || member["index"].is_null()),
            };
            kept.extend(member.map(|member| (key.clone(), member)));
        }
        kept.into()
    }

    fn keep_texture(&mut self, texture: &Value, near: &mut Companions) -> Option<Value> {
        let mut kept = file::only(texture, &["name", "extras"]);
        let mut has_image = false;
        for extension in [None].into_iter().chain(PICTURES.map(Some)) {
            let source = &extension.map_or(texture, |name| &texture["extensions"][name])["source"];
            // Some files give a WebP or KTX2 picture without its extension.
            let holder = match file::number(source).and_then(|image| self.keep_image(image, near)) {
                Some("image/webp") => &mut kept["extensions"][PICTURES[0]],
                Some("image/ktx2") => &mut kept["extensions"][PICTURES[1]],
                Some(_) => &mut kept,
                None => continue,
            };
            holder["source"] = source.clone();
            has_image = true;
        }
        let sampler = file::at(&self.data.document["samplers"], &texture["sampler"]);
        if sampler.is_object() {
            kept["sampler"] = file::only(sampler, &["name", "magFilter", "minFilter", "wrapS", "wrapT", "extras"]);
        }
        has_image.then_some(kept)
    }

    /// Its media type; `None` if it is missing or of a type that glTF does not have.
    fn keep_image(&mut self, index: usize, near: &mut Companions) -> Option<&'static str> {
        if self.kept.get(index)?.is_none() {
            let file = match resource(self.data, index) {
                Ok(Resource::Bytes(bytes)) => Some(bytes.into_owned()),
                Ok(Resource::File(path)) => near.find(&path).and_then(|path| files::read(near.files, &path).ok()),
                Err(_) => None,
            };
            let file = file.filter(|file| file.len() as u64 <= self.budget && media_type(file).is_some());
            let file = file.unwrap_or_default();
            self.budget -= file.len() as u64;
            let mut json = file::only(&self.data.document["images"][index], &["name", "extras"]);
            json["mimeType"] = media_type(&file).into();
            self.kept[index] = Some(Image { json: json.to_string(), file });
        }
        media_type(&self.kept[index].as_ref()?.file)
    }

    /// Gives the soup's looks their pictures.
    pub fn finish(self, recipes: &[Option<Recipe>], near: &mut Companions, soup: &mut Soup) -> Result<(), Fault> {
        let images = &self.data.root.images;
        let shown = recipes.iter().flatten().filter_map(|recipe| recipe.image);
        let used: FxHashSet<_> = shown.chain(soup.looks.iter().filter_map(|look| look.emission_image)).collect();
        let unused = || Ok(Resource::Bytes(Default::default()));
        let target = |index| if used.contains(&index) { resource(self.data, index) } else { unused() };
        let targets: Vec<_> = (0..images.len()).map(target).collect::<Result<_, _>>()?;
        let named = targets.iter().enumerate().map(|(index, target)| match target {
            Resource::Bytes(bytes) => {
                (images[index].name.clone().unwrap_or_else(|| index.to_string()), Origin::Bytes(bytes))
            }
            Resource::File(path) => (path.display().to_string(), Origin::File(path)),
        });
        pictures::make_pictures(soup, recipes, &named.collect::<Vec<_>>(), near);
        soup.original.images = self.kept.into_iter().map(Option::unwrap_or_default).collect();
        Ok(())
    }
}

fn resource<'a>(data: &'a Data, image: usize) -> Result<Resource<'a>, Fault> {
    let image = &data.root.images[image];
    match (&image.uri, image.buffer_view) {
        (Some(uri), _) => Resource::of(uri),
        (None, Some(view)) => Ok(Resource::Bytes(data.view(view)?.into())),
        (None, None) => Ok(Resource::Bytes(Default::default())),
    }
}

fn media_type(file: &[u8]) -> Option<&'static str> {
    match image::guess_format(file) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => Some(format.to_mime_type()),
        _ => is_ktx2(file).then_some("image/ktx2"),
    }
}
