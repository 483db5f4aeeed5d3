//! How surfaces look. `window/level.wgsl` follows the same rules.

use glam::{Vec2, Vec3};
use portcullis_format::{CellId, Image, Level};
use portcullis_runtime::tone_mapped;

/// What shows where nothing is drawn, from 0 to 1.
pub const BACKGROUND: Vec3 = Vec3::new(0.09, 0.10, 0.13);

/// The window draws nothing nearer than this many units.
#[cfg(feature = "window")]
pub const NEAR: f32 = 0.05;

/// Added to the mip level. Floors seen at a slant blur without it.
pub const MIP_BIAS: f32 = -0.5;

/// The light on a wall that the sun grazes.
pub const AMBIENT: f32 = 0.82;

/// Points to the light that is added, and is as long as that is strong.
pub const SUN: Vec3 = Vec3::new(0.15, 0.09, 0.26);

/// Added on walls that face east or west, so that they differ from all those beside them.
pub const SHEEN: f32 = 0.07;

/// How much wider than high the sky's dome is.
pub const SKY_FLATNESS: f32 = 3.0;

/// How often the sky's image repeats from the zenith to the horizon.
pub const SKY_REPEATS: f32 = 3.0;

/// How far ripples move a liquid's image, in image widths.
pub const RIPPLE: f32 = 0.04;

/// The mean of a level's colours once they are exposed, from 0 to 1.
const EXPOSED: f32 = 0.42;

/// What shows behind `level`, from 0 to 1: its sky, if that has lit it.
pub fn background(level: &Level) -> Vec3 {
    level.light.exposure.first().map_or(BACKGROUND, |exposure| to_srgb(tone_mapped(exposure.sky / exposure.white)))
}

/// What a level's light is multiplied by. Many games' textures are painted dark, to be lit.
pub fn exposure(level: &Level) -> f32 {
    if !level.light.exposure.is_empty() {
        return 1.0;
    }
    let scene = &level.scene;
    let brightness = |image: &Image| {
        let bytes = image.pixels.of(&scene.pixels);
        let palette = scene.palettes.get(image.palette.index());
        let texels = bytes.chunks_exact(if palette.is_some() { 1 } else { 4 });
        let colour = |texel: &[u8]| {
            palette.map_or_else(|| [texel[0], texel[1], texel[2]], |palette| palette[usize::from(texel[0])])
        };
        // An odd stride, so that the samples are not all in one column.
        let some = texels.clone().step_by((texels.len() / 64) | 1);
        some.clone().map(|texel| f32::from(colour(texel).into_iter().fold(0, u8::max))).sum::<f32>()
            / (255 * some.len().max(1)) as f32
    };
    let mean = scene.images.iter().map(brightness).sum::<f32>() / scene.images.len().max(1) as f32;
    (EXPOSED / mean).clamp(1.0, 2.0)
}

/// In a level without lightmaps, what a texel is multiplied by, besides the exposure.
pub fn light(normal: Vec3) -> f32 {
    AMBIENT + normal.dot(SUN) + SHEEN * normal.x * normal.x
}

/// From an sRGB colour to linear light. Both are 1 for white.
pub fn to_linear(colour: Vec3) -> Vec3 {
    colour.map(|part| if part <= 0.04045 { part / 12.92 } else { ((part + 0.055) / 1.055).powf(2.4) })
}

/// The other way.
pub fn to_srgb(light: Vec3) -> Vec3 {
    light.map(|part| if part <= 0.003_130_8 { part * 12.92 } else { 1.055 * part.powf(1.0 / 2.4) - 0.055 })
}

/// Where on the sky's image the eye looks: a flattened dome, as in Quake.
pub fn sky_uv(direction: Vec3) -> Vec2 {
    (direction * Vec3::new(1.0, 1.0, SKY_FLATNESS)).normalize_or_zero().truncate() * SKY_REPEATS
}

/// A liquid's ripples at time zero. They repeat with the image, so they run on from face to face.
pub fn ripple(uv: Vec2) -> Vec2 {
    uv + Vec2::new(uv.y, uv.x).map(|phase| (phase * std::f32::consts::TAU).sin()) * RIPPLE
}

/// A colour that differs from those of cells with near numbers, from 0 to 1.
pub fn cell_colour(cell: CellId) -> Vec3 {
    let hue = (cell.0.wrapping_mul(0x9e37_79b9) >> 8) as f32 / 16_777_216.0;
    ((hue + Vec3::new(0.0, 1.0, 2.0) / 3.0) * std::f32::consts::TAU).map(f32::cos) * 0.3 + 0.6
}
