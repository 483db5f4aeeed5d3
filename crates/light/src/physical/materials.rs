//! The colour, the opacity and the glow at a point on a face, in linear light.

use crate::setup::Setup;
use glam::{UVec2, Vec2, Vec3, Vec4};
use portcullis_format::{Finish, MaterialFlags, MaterialId, Sampler, Scene, srgb};
use rayon::prelude::*;

/// A picture is thinned until no side is longer than this, which is still finer than any luxels.
const LONGEST_SIDE: u32 = 512;

struct Picture {
    size: UVec2,
    texels: Vec<[u8; 4]>,
    sampler: Sampler,
}

struct Material {
    picture: Option<Picture>,
    /// From the texels of a surface's axes to picture sizes.
    scale: Vec2,
    /// In lux, what leaves it where its picture of glow is white.
    glow: Vec3,
    glow_picture: Option<Picture>,
}

pub struct Materials<'a> {
    setup: &'a Setup<'a>,
    materials: Vec<Material>,
}

impl Picture {
    fn new((size, texels): ([u32; 2], Vec<[u8; 4]>), sampler: Sampler) -> Self {
        let whole = UVec2::from_array(size);
        let size = whole.min(UVec2::splat(LONGEST_SIDE));
        let texel = |index: u32| {
            let at = (UVec2::new(index % size.x, index / size.x) * 2 + 1) * whole / (size * 2);
            texels[(at.y * whole.x + at.x) as usize]
        };
        Self { size, texels: (0..size.element_product()).map(texel).collect(), sampler }
    }

    fn at(&self, uv: Vec2) -> [u8; 4] {
        let at = (self.sampler.place(uv) * self.size.as_vec2()).as_uvec2().min(self.size - 1);
        self.texels[(at.y * self.size.x + at.x) as usize]
    }
}

impl Material {
    fn new(scene: &Scene, id: MaterialId, glow_unit: f32) -> Self {
        let Finish { sampler, emission, emission_sampler, .. } = scene.finish(id);
        let material = &scene.materials[id.index()];
        let image = &scene.images[material.image.index()];
        let picture = scene.texels(id).filter(|_| !material.flags.contains(MaterialFlags::MISSING));
        Self {
            picture: picture.map(|picture| Picture::new(picture, sampler)),
            scale: Vec2::new(image.width as f32, image.height as f32).recip(),
            glow: (emission * glow_unit).clamp(Vec3::ZERO, Vec3::splat(super::BRIGHTEST)),
            glow_picture: scene.emission_texels(id).map(|picture| Picture::new(picture, emission_sampler)),
        }
    }
}

impl<'a> Materials<'a> {
    /// `glow_unit` is the lux that leave a surface whose emission is 1.
    pub fn new(setup: &'a Setup<'a>, glow_unit: f32) -> Self {
        let scene = setup.space.scene;
        let ids = (0..scene.materials.len()).into_par_iter().map(MaterialId::new);
        Self { setup, materials: ids.map(|id| Material::new(scene, id, glow_unit)).collect() }
    }

    fn of(&self, face: usize) -> &Material {
        &self.materials[self.setup.faces.of(face).material.index()]
    }

    fn local(&self, face: usize, point: Vec3) -> Vec3 {
        point - self.setup.space.origins[self.setup.faces.of(face).model.index()]
    }

    fn uv(&self, face: usize, local: Vec3) -> Vec2 {
        let space = &self.setup.space;
        let surface = &space.scene.surfaces[space.tree.faces[face].surface.index()];
        Vec2::from_array(surface.axes.map(|axis| axis.axis.dot(local) + axis.offset)) * self.of(face).scale
    }

    /// With its alpha. A missing picture is mid grey.
    pub fn colour(&self, face: usize, point: Vec3) -> Vec4 {
        let space = &self.setup.space;
        let local = self.local(face, point);
        let texel = self.of(face).picture.as_ref().map(|picture| picture.at(self.uv(face, local)));
        let own =
            texel.map_or(Vec3::splat(0.5).extend(1.0), |texel| srgb::colour(texel).extend(f32::from(texel[3]) / 255.0));
        let painted = space.scene.colour_at(space.tree.faces[face].triangle, local);
        own * painted.map_or(Vec4::ONE, |painted| painted.clamp(Vec4::ZERO, Vec4::ONE))
    }

    /// The share of the light that it stops.
    pub fn opacity(&self, face: usize, point: Vec3) -> f32 {
        let flags = self.setup.faces.of(face).flags;
        if flags.contains(MaterialFlags::ALPHA_TESTED) {
            f32::from(self.colour(face, point).w >= 0.5)
        } else if flags.contains(MaterialFlags::TRANSLUCENT) {
            self.colour(face, point).w
        } else {
            1.0
        }
    }

    pub fn glows(&self, face: usize) -> bool {
        self.of(face).glow.max_element() > 0.0
    }

    /// Whether its glow, or its opacity, may differ from point to point.
    pub fn glows_unevenly(&self, face: usize) -> bool {
        self.of(face).glow_picture.is_some() || self.setup.faces.of(face).flags.contains(MaterialFlags::ALPHA_TESTED)
    }

    /// In lux, what leaves it of its own light.
    pub fn glow(&self, face: usize, point: Vec3) -> Vec3 {
        let material = self.of(face);
        let Some(picture) = &material.glow_picture else { return material.glow };
        let space = &self.setup.space;
        let local = self.local(face, point);
        let uv = space.scene.emission_uv_at(space.tree.faces[face].triangle, local);
        material.glow * srgb::colour(picture.at(uv.unwrap_or_else(|| self.uv(face, local))))
    }
}
