//! What Quake engines need of the compile stages.

use crate::export::textures;
use glam::{IVec3, Vec4};
use portcullis_format::target::{FaceLimits, Geometry, HullBox, Target};
use portcullis_format::{BrushFlags, Contents, Scene, Surface};

/// Texels between lightmap samples.
const LUXEL: f32 = 16.0;

/// The hulls of the player and of the large monsters, and faces that fit the engines' buffers.
pub fn quake_target() -> Target {
    Target {
        hulls: vec![hull(16, 32, BrushFlags::NOT_IN_HULL_1), hull(32, 64, BrushFlags::NOT_IN_HULL_2)],
        geometry: Geometry::Faces(FaceLimits { luxel_steps: 16, corners: 64, luxel_axes }),
    }
}

fn hull(half_width: i32, top: i32, ignores: BrushFlags) -> HullBox {
    let min = IVec3::new(-half_width, -half_width, -24);
    let max = IVec3::new(half_width, half_width, top);
    HullBox { min, max, stopped_by: Contents::BLOCKS_PLAYER, ignores }
}

/// Engines lay the luxels along the texture's axes, as the file stores them.
fn luxel_axes(scene: &Scene, surface: &Surface) -> Option<[Vec4; 2]> {
    let axes = textures::stored_axes(scene, surface).map(|axis| Vec4::from(axis) / LUXEL);
    (!textures::is_special(scene, surface)).then_some(axes)
}
