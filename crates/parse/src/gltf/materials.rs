//! Materials: their base colour, alpha and glow.

use super::data::{Data, Resource};
use super::{Fault, extras, item};
use crate::mesh::pictures::{self, Alpha, Companions, Origin, Recipe, byte};
use crate::mesh::{self, Facet, Look, Soup};
use glam::{DAffine2, DVec2, Vec3, Vec4, Vec4Swizzles};
use gltf::json::material::AlphaMode;
use gltf::json::texture::Info;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Index, Material, Root};
use portcullis_format::{MaterialFlags, SurfaceFlags, TriangleFlags};
use rustc_hash::{FxHashMap, FxHashSet};

/// How much of what lies behind shows through a material that transmits all light.
const CLEAREST: f32 = 0.75;

/// What a material does to a primitive.
#[derive(Clone, Copy)]
pub struct Paint {
    /// A facet with its look and flags.
    pub plain: Facet,
    /// The set of texture coordinates that its image follows, and what is done to them.
    pub placement: Option<(u32, DAffine2)>,
}

/// The materials that are used, in the order of their first use.
pub struct Materials<'a> {
    root: &'a Root,
    paints: FxHashMap<Option<Index<Material>>, Paint>,
    looks: Vec<Look>,
    recipes: Vec<Option<Recipe>>,
    names: FxHashSet<String>,
}

impl<'a> Materials<'a> {
    pub fn new(root: &'a Root) -> Self {
        Self { root, paints: FxHashMap::default(), looks: Vec::new(), recipes: Vec::new(), names: FxHashSet::default() }
    }

    pub fn paint(&mut self, index: Option<Index<Material>>) -> Result<Paint, Fault> {
        if let Some(&known) = self.paints.get(&index) {
            return Ok(known);
        }
        let mut paint = Paint { plain: Facet { look: self.looks.len() as u32, ..Facet::default() }, placement: None };
        let mut look = Look { name: "default".into(), ..Look::default() };
        let mut recipe = None;
        if let Some(index) = index {
            let material = item(self.root, index, "material")?;
            let (colour, texture) = base_colour(material);
            let image = texture.map(|texture| self.image(texture)).transpose()?;
            look.name = material.name.clone().unwrap_or_default();
            look.flags = extras::material_flags(material);
            look.glow = glow(material);
            look.glow_image = material.emissive_texture.as_ref().map(|texture| self.image(texture)).transpose()?;
            recipe = Some(make_recipe(material, colour, image));
            paint.placement = texture.map(placement);
            paint.plain.flags.set(TriangleFlags::TWO_SIDED, material.double_sided);
            paint.plain.flags.set(TriangleFlags::INTANGIBLE, look.flags.contains(MaterialFlags::LIQUID));
            paint.plain.surface = mesh::named_flags(look.name.as_bytes());
            paint.plain.surface.set(SurfaceFlags::UNLIT, look.flags.contains(MaterialFlags::SKY));
        }
        // Lights name the materials that glow.
        while look.name.is_empty() || !self.names.insert(look.name.clone()) {
            look.name += &format!("#{}", self.looks.len());
        }
        self.looks.push(look);
        self.recipes.push(recipe);
        self.paints.insert(index, paint);
        Ok(paint)
    }

    fn image(&self, texture: &Info) -> Result<usize, Fault> {
        let source = item(self.root, texture.index, "texture")?.source;
        item(self.root, source, "image").map(|_| source.value())
    }

    /// Gives the soup its looks and their pictures.
    pub fn finish(self, data: &Data, near: &mut Companions, soup: &mut Soup) -> Result<(), Fault> {
        let shown = self.recipes.iter().flatten().filter_map(|recipe| recipe.image);
        let used: FxHashSet<_> = shown.chain(self.looks.iter().filter_map(|look| look.glow_image)).collect();
        let target = |(index, image): (usize, &gltf::json::Image)| match (&image.uri, image.buffer_view) {
            (Some(uri), _) if used.contains(&index) => Resource::of(uri),
            (_, Some(view)) if used.contains(&index) => Ok(Resource::Bytes(data.view(view)?.into())),
            _ => Ok(Resource::Bytes(Default::default())),
        };
        let targets: Vec<_> = self.root.images.iter().enumerate().map(target).collect::<Result<_, _>>()?;
        let images = targets.iter().enumerate().map(|(index, target)| match target {
            Resource::Bytes(bytes) => {
                (self.root.images[index].name.clone().unwrap_or_else(|| index.to_string()), Origin::Bytes(bytes))
            }
            Resource::File(path) => (path.display().to_string(), Origin::File(path)),
        });
        soup.looks = self.looks;
        pictures::make_pictures(soup, &self.recipes, &images.collect::<Vec<_>>(), near);
        Ok(())
    }
}

fn base_colour(material: &Material) -> (Vec4, Option<&Info>) {
    let plain = &material.pbr_metallic_roughness;
    match material.extensions.as_ref().and_then(|extensions| extensions.pbr_specular_glossiness.as_ref()) {
        Some(older) => (older.diffuse_factor.0.into(), older.diffuse_texture.as_ref()),
        None => (plain.base_color_factor.0.into(), plain.base_color_texture.as_ref()),
    }
}

fn glow(material: &Material) -> Vec3 {
    let strength = material.extensions.as_ref().and_then(|extensions| extensions.emissive_strength.as_ref());
    let glow = Vec3::from(material.emissive_factor.0) * strength.map_or(1.0, |strength| strength.emissive_strength.0);
    if glow.is_finite() { glow.max(Vec3::ZERO) } else { Vec3::ZERO }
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
    // A lamp is often black apart from its glow.
    let own_light = if image.is_none() && material.emissive_texture.is_none() { glow(material) } else { Vec3::ZERO };
    let tint = (colour.xyz() + own_light).map(srgb).extend(colour.w * opacity).to_array().map(byte);
    Recipe { image, mask: None, tint, alpha }
}

fn srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn placement(texture: &Info) -> (u32, DAffine2) {
    let Some(transform) = texture.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref())
    else {
        return (texture.tex_coord, DAffine2::IDENTITY);
    };
    let [scale, offset] = [transform.scale.0, transform.offset.0].map(|pair| DVec2::from(pair.map(f64::from)));
    // The coordinates run down the image, so its counter-clockwise is a negative angle.
    let placement = DAffine2::from_scale_angle_translation(scale, -f64::from(transform.rotation.0), offset);
    (transform.tex_coord.unwrap_or(texture.tex_coord), placement)
}
