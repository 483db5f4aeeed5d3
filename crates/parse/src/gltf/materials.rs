//! Materials: their base colour, alpha and emission.

use super::data::Data;
use super::{Fault, extras, item, textures};
use crate::mesh::pictures::{Alpha, Companions, Recipe, byte};
use crate::mesh::{Facet, Look, Purpose, Soup};
use glam::{DAffine2, DVec2, Vec3, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::texture::Info;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Index, Material};
use portcullis_format::{MaterialFlags, Sampler, SurfaceFlags, TriangleFlags, srgb};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

/// How much of what lies behind shows through a material that transmits all light.
const CLEAREST: f32 = 0.75;

/// How an image is laid on.
#[derive(Clone, Copy, PartialEq)]
pub struct Mapping {
    /// The set of texture coordinates that it follows, and what is done to them.
    pub set: u32,
    pub transform: DAffine2,
    pub sampler: Sampler,
}

/// What a material does to a primitive.
#[derive(Clone, Copy)]
pub struct Paint {
    /// A facet with its look and flags.
    pub plain: Facet,
    pub mapping: Option<Mapping>,
    /// That of its emission's image, if that differs.
    pub emission_mapping: Option<Mapping>,
    /// Whether the alpha of vertex colours counts.
    pub has_alpha: bool,
}

/// The materials that are used, in the order of their first use.
pub struct Materials<'a> {
    data: &'a Data<'a>,
    numbers: FxHashMap<Option<Index<Material>>, u32>,
    names: FxHashSet<String>,
    paints: Vec<Paint>,
    looks: Vec<Look>,
    recipes: Vec<Option<Recipe>>,
    json: Vec<&'a Value>,
}

impl<'a> Materials<'a> {
    pub fn new(data: &'a Data<'a>) -> Self {
        let (numbers, names, paints, looks, recipes, json) = Default::default();
        Self { data, numbers, names, paints, looks, recipes, json }
    }

    /// The number of its look. With no `index` it is glTF's default material.
    pub fn look(&mut self, index: Option<Index<Material>>) -> Result<u32, Fault> {
        if let Some(&known) = self.numbers.get(&index) {
            return Ok(known);
        }
        match index {
            Some(index) => {
                self.add(item(self.data.root, index, "material")?, &self.data.document["materials"][index.value()])?
            }
            None => self.add(&Material { name: Some("default".into()), ..Material::default() }, &Value::Null)?,
        }
        Ok(*self.numbers.entry(index).or_insert(self.looks.len() as u32 - 1))
    }

    pub fn paint(&self, look: u32) -> Paint {
        self.paints[look as usize]
    }

    /// Says that vertex colours make some of the look see-through.
    pub fn set_vertex_alpha(&mut self, look: u32) {
        self.looks[look as usize].flags |= MaterialFlags::VERTEX_ALPHA;
    }

    fn add(&mut self, material: &Material, json: &'a Value) -> Result<(), Fault> {
        let number = self.looks.len();
        let mut flags = extras::material_flags(json);
        let is_unlit = json["extensions"].get("KHR_materials_unlit").is_some();
        flags.set(MaterialFlags::UNLIT, is_unlit && !flags.contains(MaterialFlags::SKY));
        let emission = if is_unlit { Vec3::ZERO } else { emission(material) };
        let (colour, texture) = base_colour(material);
        let (image, own_mapping) = self.texture(texture)?.unzip();
        let (emission_image, emission_mapping) =
            self.texture(material.emissive_texture.as_ref().filter(|_| emission != Vec3::ZERO))?.unzip();
        let mapping = own_mapping.or(emission_mapping);
        let recipe = make_recipe(material, colour, image);

        let mut name = material.name.clone().unwrap_or_default();
        let mut plain = Facet { look: number as u32, ..Facet::default() };
        plain.serve(Purpose::of_material(name.as_bytes()));
        plain.flags.set(TriangleFlags::TWO_SIDED, material.double_sided);
        plain.flags.set(TriangleFlags::INTANGIBLE, flags.contains(MaterialFlags::LIQUID));
        plain.surface.set(SurfaceFlags::UNLIT, flags.intersects(MaterialFlags::SKY | MaterialFlags::UNLIT));
        // Keys such as `_surface` tell materials by their names.
        while name.is_empty() || !self.names.insert(name.clone()) {
            name += &format!("#{number}");
        }
        let [sampler, emission_sampler] =
            [mapping, emission_mapping].map(|mapping| mapping.map_or(Sampler::empty(), |mapping| mapping.sampler));
        let emission_mapping = emission_mapping.filter(|_| emission_mapping != mapping);
        self.paints.push(Paint { plain, mapping, emission_mapping, has_alpha: recipe.alpha != Alpha::Opaque });
        self.looks.push(Look { name, flags, sampler, emission, emission_image, emission_sampler, ..Look::default() });
        self.recipes.push(Some(recipe));
        self.json.push(json);
        Ok(())
    }

    /// Its image, if it has one, and how that is laid on.
    fn texture(&self, info: Option<&Info>) -> Result<Option<(usize, Mapping)>, Fault> {
        let Some(info) = info else { return Ok(None) };
        let Some((image, sampler)) = textures::read(self.data, info.index)? else { return Ok(None) };
        let mut mapping = Mapping { set: info.tex_coord, transform: DAffine2::IDENTITY, sampler };
        if let Some(transform) = info.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref()) {
            let [scale, offset] = [transform.scale.0, transform.offset.0].map(|pair| DVec2::from(pair.map(f64::from)));
            // The coordinates run down the image, so its counter-clockwise is a negative angle.
            mapping.transform = DAffine2::from_scale_angle_translation(scale, -f64::from(transform.rotation.0), offset);
            mapping.set = transform.tex_coord.unwrap_or(info.tex_coord);
        }
        Ok(Some((image, mapping)))
    }

    /// Gives the soup its looks and their pictures.
    pub fn finish(self, near: &mut Companions, soup: &mut Soup) -> Result<(), Fault> {
        soup.looks = self.looks;
        let mut images = textures::Images::new(self.data);
        for (look, json) in soup.looks.iter_mut().zip(self.json) {
            look.json = if json.is_null() { json!({}) } else { images.keep(json, near) }.to_string();
        }
        images.finish(&self.recipes, near, soup)
    }
}

fn base_colour(material: &Material) -> (Vec4, Option<&Info>) {
    let plain = &material.pbr_metallic_roughness;
    match material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref()) {
        Some(older) => (older.diffuse_factor.0.into(), older.diffuse_texture.as_ref()),
        None => (plain.base_color_factor.0.into(), plain.base_color_texture.as_ref()),
    }
}

fn emission(material: &Material) -> Vec3 {
    let strength = material.extensions.as_ref().and_then(|extensions| extensions.emissive_strength.as_ref());
    let light = Vec3::from(material.emissive_factor.0) * strength.map_or(1.0, |strength| strength.emissive_strength.0);
    if light.is_finite() { light.max(Vec3::ZERO) } else { Vec3::ZERO }
}

fn make_recipe(material: &Material, colour: Vec4, image: Option<usize>) -> Recipe {
    let glass = material.extensions.as_ref().and_then(|extensions| extensions.transmission.as_ref());
    let opacity = 1.0 - CLEAREST * glass.map_or(0.0, |glass| glass.transmission_factor.0);
    let alpha = match material.alpha_mode {
        _ if opacity < 1.0 => Alpha::Blend,
        Valid(AlphaMode::Blend) => Alpha::Blend,
        Valid(AlphaMode::Mask) => Alpha::Cutoff(byte(material.alpha_cutoff.unwrap_or_default().0)),
        _ => Alpha::Opaque,
    };
    let [red, green, blue] = colour.truncate().to_array().map(srgb::to_byte);
    Recipe { image, mask: None, tint: [red, green, blue, byte(colour.w * opacity)], alpha }
}
