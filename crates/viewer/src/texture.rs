//! A material's image as red, green, blue and alpha, with every mip level.

use glam::{Vec2, Vec3, Vec4};
use portcullis_format::{HdrColour, Lighting, MaterialFlags, MaterialId, Sampler, Scene, Wrap};

type Texel = [u8; 4];

/// All that a material shows.
pub struct Textures {
    pub base: Texture,
    /// In linear light.
    pub emission: Vec3,
    /// What multiplies that.
    pub emission_texture: Option<Texture>,
}

/// The first level is the largest and the last is one texel.
pub struct Texture {
    pub levels: Vec<Mip>,
    pub sampler: Sampler,
}

pub struct Mip {
    pub width: u32,
    pub height: u32,
    pub texels: Vec<Texel>,
}

impl Textures {
    pub fn new(scene: &Scene, material: MaterialId) -> Self {
        let finish = scene.finish(material);
        let emitted = scene.emission_texels(material).map(|([width, height], texels)| Mip { width, height, texels });
        Self {
            base: Texture::new(Mip::decode(scene, material).unwrap_or_else(Mip::white), finish.sampler),
            emission: finish.emission,
            emission_texture: emitted.map(|first| Texture::new(first, finish.emission_sampler)),
        }
    }
}

impl Texture {
    /// The smaller levels are made afresh, since a file's own are few and limited to its palette.
    pub fn new(first: Mip, sampler: Sampler) -> Self {
        Self { levels: std::iter::successors(Some(first), Mip::halved).collect(), sampler }
    }

    /// The size of the first level.
    pub fn size(&self) -> Vec2 {
        self.levels[0].size()
    }

    /// From 0 to 255: a trilinear blend, or the nearest texel when it is magnified and not smooth.
    pub fn sample(&self, uv: Vec2, mip_level: f32) -> Vec4 {
        let uv = self.sampler.place(uv);
        if mip_level > 0.0 {
            let lower = mip_level.min(32.0) as usize;
            self.bilinear(lower, uv).lerp(self.bilinear(lower + 1, uv), mip_level.min(32.0) - lower as f32)
        } else if self.sampler.contains(Sampler::SMOOTH) {
            self.bilinear(0, uv)
        } else {
            let at = (uv * self.size()).min(self.size() - 1.0).as_uvec2();
            self.levels[0].texel(at.x, at.y)
        }
    }

    /// Only a picture that repeats blends with its other side.
    #[inline]
    fn bilinear(&self, level: usize, uv: Vec2) -> Vec4 {
        let level = &self.levels[level.min(self.levels.len() - 1)];
        let margin =
            Vec2::from(self.sampler.wraps().map(|wrap| if wrap == Wrap::Repeat { 0.0 } else { 0.5 })) / level.size();
        level.bilinear(uv.max(margin).min(1.0 - margin))
    }
}

impl Mip {
    pub fn white() -> Self {
        Self { width: 1, height: 1, texels: vec![[255; 4]] }
    }

    /// The level's lightmaps, if it has any. With physical light a texel is the bytes of an `HdrColour`.
    pub fn atlas(light: &Lighting) -> Option<Self> {
        let [width, height] = light.bake.first()?.atlas_size;
        let texels = match &light.hdr_atlas[..] {
            [] => light.atlas.to_vec(),
            physical => physical.iter().map(|colour| colour.0.to_le_bytes()).collect(),
        };
        let is_whole = !texels.is_empty() && u64::from(width) * u64::from(height) == texels.len() as u64;
        is_whole.then_some(Self { width, height, texels })
    }

    fn decode(scene: &Scene, material: MaterialId) -> Option<Self> {
        let ([width, height], texels) = portcullis_runtime::flattened_texels(scene, material)?;
        let whole = Self { width, height, texels };
        Some(if scene.materials[material.index()].flags.contains(MaterialFlags::SKY) {
            whole
        } else {
            whole.with_holes_filled()
        })
    }

    /// Gives holes the mean colour of the rest, or their own would fringe the edges when filtered.
    fn with_holes_filled(mut self) -> Self {
        if self.texels.iter().any(|texel| texel[3] == 0) {
            let mean = mean(self.texels.iter().copied().map(widen));
            for hole in self.texels.iter_mut().filter(|texel| texel[3] == 0) {
                hole[..3].copy_from_slice(&mean[..3]);
            }
        }
        self
    }

    fn halved(&self) -> Option<Self> {
        if self.texels.len() == 1 {
            return None;
        }
        let width = (self.width / 2).max(1);
        let height = (self.height / 2).max(1);
        let texel = |x, y| mean((0..4).map(|corner| self.texel(2 * x + corner % 2, 2 * y + corner / 2)));
        let texels = (0..height).flat_map(|y| (0..width).map(move |x| texel(x, y))).collect();
        Some(Self { width, height, texels })
    }

    fn size(&self) -> Vec2 {
        Vec2::new(self.width as f32, self.height as f32)
    }

    /// One past the last row or column is the first again.
    #[inline]
    fn stored(&self, x: u32, y: u32) -> Texel {
        let wrap = |at: u32, size: u32| if at < size { at as usize } else { 0 };
        self.texels[wrap(y, self.height) * self.width as usize + wrap(x, self.width)]
    }

    #[inline]
    fn texel(&self, x: u32, y: u32) -> Vec4 {
        widen(self.stored(x, y))
    }

    /// `uv` is from 0 to 1.
    #[inline]
    pub fn bilinear(&self, uv: Vec2) -> Vec4 {
        self.filtered(uv, widen)
    }

    /// The same for an atlas of physical light.
    #[inline]
    pub fn bilinear_hdr(&self, uv: Vec2) -> Vec4 {
        self.filtered(uv, |texel| HdrColour(u32::from_le_bytes(texel)).get().extend(1.0))
    }

    #[inline]
    fn filtered(&self, uv: Vec2, unpack: impl Fn(Texel) -> Vec4) -> Vec4 {
        let texel = |x, y| unpack(self.stored(x, y));
        let at = uv * self.size() + 0.5;
        let after = at.as_uvec2();
        let before = |at: u32, size: u32| at.checked_sub(1).unwrap_or(size - 1);
        let share = at - after.as_vec2();
        let row = |y| texel(before(after.x, self.width), y).lerp(texel(after.x, y), share.x);
        row(before(after.y, self.height)).lerp(row(after.y), share.y)
    }
}

#[inline]
fn widen(texel: Texel) -> Vec4 {
    Vec4::from_array(texel.map(f32::from))
}

/// Colours count by their alpha.
fn mean(texels: impl Iterator<Item = Vec4>) -> Texel {
    let (sum, count) =
        texels.fold((Vec4::ZERO, 0.0), |(sum, count), texel| (sum + texel.with_w(1.0) * (texel.w + 1e-3), count + 1.0));
    ((sum / sum.w).with_w(sum.w / count) + 0.5).to_array().map(|part| part as u8)
}
