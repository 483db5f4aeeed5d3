//! What the engines need of the compile stages.

use crate::Engine;
use crate::export::textures;
use glam::Vec4;
use portcullis_format::target::{FaceLimits, Geometry, Target};
use portcullis_format::{MaterialFlags, Scene, Surface};

/// Texels between lightmap samples.
const LUXEL: f32 = 16.0;
/// Quake 2's renderer refuses a liquid's face with more corners.
const QUAKE2_CORNERS: u32 = 60;

/// The hulls of the player and of the large monsters, and faces that fit the engines' buffers.
pub fn quake_target() -> Target {
    Engine::Quake.target(FaceSizes::default())
}

impl Engine {
    /// Its hulls or its lists of brushes, and faces of these `sizes`.
    pub fn target(self, sizes: FaceSizes) -> Target {
        let mut limits = FaceLimits {
            // A face may start just after one luxel and end just before another.
            luxel_steps: (sizes.texels / LUXEL as u32 + 1).clamp(2, 255),
            corners: sizes.corners.max(3),
            luxel_axes: if sizes.splits_sky { luxel_axes_with_sky } else { luxel_axes },
        };
        let is_quake2 = self == Self::Quake2;
        if is_quake2 {
            limits.corners = limits.corners.min(QUAKE2_CORNERS);
            limits.luxel_axes = quake2_luxel_axes;
        }
        Target { hulls: self.hulls(), lists_brushes: is_quake2, geometry: Geometry::Faces(limits), ..Target::default() }
    }
}

/// How large faces may be. The default suits every engine.
#[derive(Clone, Copy, Debug)]
pub struct FaceSizes {
    /// The most texels across a face that has a lightmap, up to 4,064.
    pub texels: u32,
    /// The most corners.
    pub corners: u32,
    /// Whether sky is cut to that size too.
    pub splits_sky: bool,
}

impl Default for FaceSizes {
    fn default() -> Self {
        Self { texels: 240, corners: 64, splits_sky: false }
    }
}

/// The luxels of a level from [`import`](crate::import), whose faces are as they are.
pub const IMPORTED_FACES: FaceLimits = FaceLimits {
    luxel_steps: u32::MAX,
    corners: u32::MAX,
    luxel_axes: |_, surface| Some(surface.axes.map(|axis| axis.axis.extend(axis.offset) / LUXEL)),
};

fn luxel_axes_with_sky(scene: &Scene, surface: &Surface) -> Option<[Vec4; 2]> {
    let is_sky = scene.materials[surface.material.index()].flags.contains(MaterialFlags::SKY);
    (is_sky || !textures::is_special(scene, surface)).then(|| stored_luxel_axes(scene, surface))
}

fn stored_luxel_axes(scene: &Scene, surface: &Surface) -> [Vec4; 2] {
    textures::stored_axes(scene, surface).map(|axis| Vec4::from(axis) / LUXEL)
}

/// Engines lay the luxels along the texture's axes, as the file stores them.
fn luxel_axes(scene: &Scene, surface: &Surface) -> Option<[Vec4; 2]> {
    (!textures::is_special(scene, surface)).then(|| stored_luxel_axes(scene, surface))
}

/// Quake 2 lights no liquid, and its textures are never stretched to be stored.
fn quake2_luxel_axes(scene: &Scene, surface: &Surface) -> Option<[Vec4; 2]> {
    let flags = scene.materials[surface.material.index()].flags;
    let axes = textures::unstretched_axes(surface).map(|axis| Vec4::from(axis) / LUXEL);
    (!flags.intersects(MaterialFlags::SKY | MaterialFlags::LIQUID)).then_some(axes)
}
