//! What the level shows at a point of one of its triangles.

use crate::objects::Patch;
use glam::{Vec2, Vec3, Vec4};
use image::{RgbaImage, imageops};
use portcullis_format::{FULL_LIGHT, Level, MaterialId, NO_STYLE, Sampler, Triangle, srgb, unpack_colour};
use portcullis_runtime::tone_mapped;
use std::sync::OnceLock;

/// A picture, and the smaller ones that are made of it when they are needed.
struct Picture {
    first: RgbaImage,
    smaller: [OnceLock<RgbaImage>; 12],
    sampler: Sampler,
    is_plain: bool,
}

struct Pictures {
    base: Option<Picture>,
    emission: Option<Picture>,
}

pub struct Surfaces<'a> {
    level: &'a Level<'a>,
    /// For each material.
    pictures: Vec<OnceLock<Pictures>>,
}

/// A point on a triangle of the level's mesh.
#[derive(Clone, Copy)]
pub struct Spot {
    vertices: [usize; 3],
    weights: [f32; 3],
}

impl Spot {
    fn blend<V>(self, value: impl Fn(usize) -> V) -> V
    where
        V: std::ops::Mul<f32, Output = V> + std::ops::Add<Output = V>,
    {
        let [a, b, c] = [0, 1, 2].map(|corner| value(self.vertices[corner]) * self.weights[corner]);
        a + b + c
    }

    /// The area of its triangle in some plane's coordinates.
    fn area_in(self, place: impl Fn(usize) -> Vec2) -> f32 {
        let [a, b, c] = self.vertices.map(place);
        (b - a).perp_dot(c - a).abs() / 2.0
    }
}

impl Picture {
    fn new(([width, height], texels): ([u32; 2], Vec<[u8; 4]>), sampler: Sampler) -> Option<Self> {
        let is_plain = texels.iter().all(|&texel| texel == texels[0]);
        let first = RgbaImage::from_raw(width, height, texels.into_flattened())?;
        Some(Self { first, smaller: Default::default(), sampler, is_plain })
    }

    /// How many of its texels make up its whole; none if all are alike.
    fn detail(&self) -> f32 {
        if self.is_plain { 0.0 } else { self.first.width() as f32 * self.first.height() as f32 }
    }

    /// In linear light, with its alpha. `share` is how much of the whole picture the sample covers.
    fn sample(&self, uv: Vec2, share: f32) -> Vec4 {
        let halvings = (((share * self.detail()) as u32).max(1).ilog2() / 2).min(self.smaller.len() as u32);
        let image = halvings.checked_sub(1).map_or(&self.first, |level| {
            let [width, height] = [self.first.width(), self.first.height()].map(|side| (side >> halvings).max(1));
            self.smaller[level as usize].get_or_init(|| imageops::thumbnail(&self.first, width, height))
        });
        let place = self.sampler.place(uv);
        let texel = imageops::sample_bilinear(image, place.x, place.y).unwrap_or(image[(0, 0)]).0;
        srgb::colour(texel).extend(f32::from(texel[3]) / 255.0)
    }
}

impl<'a> Surfaces<'a> {
    pub fn new(level: &'a Level) -> Self {
        Self { level, pictures: level.scene.materials.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The middle of a patch.
    pub fn middle(&self, patch: &Patch) -> Spot {
        let vertices = [0, 1, 2].map(|corner| self.level.mesh.indices[patch.first_index as usize + corner] as usize);
        Spot { vertices, weights: [1.0 / 3.0; 3] }
    }

    /// The place on `patches` that is at `point` in their model, or near it.
    pub fn spot(&self, patches: &[Patch], point: Vec3) -> Option<Spot> {
        let on = |patch: &Patch| {
            let spot = self.middle(patch);
            Spot { weights: self.triangle(spot).weights_at(point), ..spot }
        };
        let inwardness = |spot: &Spot| Vec3::from(spot.weights).min_element();
        let spot = patches.iter().map(on).max_by(|a, b| inwardness(a).total_cmp(&inwardness(b)))?;
        let weights = Vec3::from(spot.weights).max(Vec3::splat(1e-6));
        Some(Spot { weights: (weights / weights.element_sum()).into(), ..spot })
    }

    fn triangle(&self, spot: Spot) -> Triangle {
        Triangle {
            corners: spot.vertices.map(|vertex| self.level.mesh.vertices[vertex].position),
            ..Triangle::default()
        }
    }

    /// Of the spot's triangle, in square units.
    pub fn area(&self, spot: Spot) -> f32 {
        let [a, b, c] = self.triangle(spot).corners;
        (b - a).cross(c - a).length() / 2.0
    }

    /// How many luxels the spot's triangle has.
    pub fn luxel_count(&self, spot: Spot) -> f32 {
        spot.area_in(|vertex| self.level.light.vertices[vertex].uv) * self.level.light.atlas.len() as f32
    }

    /// How many texels of its material's pictures it has.
    pub fn texel_count(&self, spot: Spot, material: MaterialId) -> f32 {
        let Pictures { base, emission } = self.pictures(material);
        let detail = |picture: &Option<Picture>| picture.as_ref().map_or(0.0, Picture::detail);
        let own = spot.area_in(|vertex| self.level.mesh.vertices[vertex].uv) * detail(base);
        own.max(spot.area_in(|vertex| self.emission_uv(vertex)) * detail(emission))
    }

    /// What the colour of a surface is multiplied by, in linear light, as the level starts.
    pub fn light(&self, spot: Spot) -> Vec3 {
        let light = &self.level.light;
        let first = light.vertices[spot.vertices[0]];
        let uv = spot.blend(|vertex| light.vertices[vertex].uv);
        let layers = first.styles.iter().take_while(|&&style| style != NO_STYLE).zip(0_u8..);
        let shining = layers.filter(|(style, _)| !light.off_styles.contains(style));
        let sum: Vec3 = shining.map(|(_, layer)| self.luxels(uv + Vec2::X * first.layer_step * f32::from(layer))).sum();
        if !light.hdr_atlas.is_empty() {
            return sum;
        }
        // Quake's light multiplies colours as they are stored.
        let linear = |value: f32| srgb::to_linear((value + 0.5) as u8) / srgb::to_linear(FULL_LIGHT as u8);
        sum.map(linear)
    }

    /// The atlas, filtered: the one with high dynamic range if there is one, or else the bytes of the other.
    fn luxels(&self, uv: Vec2) -> Vec3 {
        let light = &self.level.light;
        let size = glam::UVec2::from(light.bake[0].atlas_size);
        let at = uv * size.as_vec2() - 0.5;
        let luxel = |step: Vec2| {
            let place = (at.floor() + step).as_uvec2().min(size - 1);
            let index = place.y as usize * size.x as usize + place.x as usize;
            let plain = || Vec3::from_slice(&light.atlas[index].map(f32::from));
            let share = (1.0 - (at - at.floor() - step).abs()).element_product();
            light.hdr_atlas.get(index).map_or_else(plain, |luxel| luxel.get()) * share
        };
        [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(luxel).into_iter().sum()
    }

    /// What is seen at the spot, in linear light and with its alpha, over a square of `footprint` square units.
    pub fn colour(&self, spot: Spot, material: MaterialId, footprint: f32) -> Vec4 {
        let mesh = &self.level.mesh;
        let Pictures { base, emission } = self.pictures(material);
        let sample = |picture: &Option<Picture>, uv: &dyn Fn(usize) -> Vec2| {
            let share = || spot.area_in(uv) / self.area(spot) * footprint;
            picture.as_ref().map_or(Vec4::ONE, |picture| picture.sample(spot.blend(uv), share()))
        };
        let tint = spot.blend(|vertex| mesh.colours.get(vertex).copied().map_or(Vec4::ONE, unpack_colour));
        let own = sample(base, &|vertex| mesh.vertices[vertex].uv) * tint;
        let emitted = sample(emission, &|vertex| self.emission_uv(vertex)).truncate();
        let seen = own.truncate() * self.light(spot) + emitted * self.level.scene.finish(material).emission;
        if self.level.light.exposure.is_empty() { seen } else { tone_mapped(seen) }.extend(own.w)
    }

    fn emission_uv(&self, vertex: usize) -> Vec2 {
        self.level.mesh.emission_uvs.get(vertex).copied().unwrap_or(self.level.mesh.vertices[vertex].uv)
    }

    fn pictures(&self, material: MaterialId) -> &Pictures {
        let scene = &self.level.scene;
        self.pictures[material.index()].get_or_init(|| {
            let finish = scene.finish(material);
            Pictures {
                base: scene.texels(material).and_then(|texels| Picture::new(texels, finish.sampler)),
                emission: scene
                    .emission_texels(material)
                    .and_then(|texels| Picture::new(texels, finish.emission_sampler)),
            }
        })
    }
}
