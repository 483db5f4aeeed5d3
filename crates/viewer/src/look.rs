//! How surfaces look until they have lightmaps. `window/level.wgsl` follows the same rules.

use glam::{Vec2, Vec3};
use portcullis_format::CellId;

/// What shows where nothing is drawn, from 0 to 1.
pub const BACKGROUND: Vec3 = Vec3::new(0.09, 0.10, 0.13);

/// How much of a translucent surface's own colour shows.
pub const OPACITY: f32 = 0.6;

/// Added to the mip level. Floors seen at a slant blur without it.
pub const MIP_BIAS: f32 = -0.5;

/// What a texel is multiplied by, so that each direction of wall stands out from the next.
///
/// It is mostly above 1, since game textures are painted dark, to be lit.
pub fn light(normal: Vec3) -> f32 {
    1.35 + normal.dot(Vec3::new(0.22, 0.12, 0.33)) + 0.14 * normal.x * normal.x
}

/// Where on the sky's image the eye looks: a flattened dome, as in Quake.
pub fn sky_uv(direction: Vec3) -> Vec2 {
    (direction * Vec3::new(1.0, 1.0, 3.0)).normalize_or_zero().truncate() * 3.0
}

/// A liquid's ripples at time zero. They repeat with the image, so they run on from face to face.
pub fn ripple(uv: Vec2) -> Vec2 {
    uv + Vec2::new(uv.y, uv.x).map(|phase| (phase * std::f32::consts::TAU).sin()) * 0.04
}

/// A colour that differs from those of cells with near numbers, from 0 to 1.
pub fn cell_colour(cell: CellId) -> Vec3 {
    let hue = (cell.0.wrapping_mul(0x9e37_79b9) >> 8) as f32 / 16_777_216.0;
    ((hue + Vec3::new(0.0, 1.0, 2.0) / 3.0) * std::f32::consts::TAU).map(f32::cos) * 0.3 + 0.6
}
