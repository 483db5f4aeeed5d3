//! A point on the surface at which light is found.

use glam::Vec3;
use portcullis_format::{FaceId, srgb};

/// In units, how far in front of its face a sample stands, and how much farther for each unit from the origin.
const LIFT: f32 = 0.05;
const ROUNDING: f32 = 1e-6;

/// A luxel that no face reads has no sample.
pub const NO_SAMPLE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Sample {
    /// In the world's coordinates, just in front of its face.
    pub position: Vec3,
    /// For shading.
    pub normal: Vec3,
    pub face: FaceId,
    /// The share of the light that it reflects, in sRGB.
    pub albedo: [u8; 3],
    pub is_covered: bool,
    /// The side of the surface that it stands for, in 255ths of the distance between luxels.
    pub width: u8,
}

impl Sample {
    pub const NONE: Self =
        Self { position: Vec3::ZERO, normal: Vec3::Z, face: FaceId::NONE, albedo: [0; 3], is_covered: false, width: 0 };

    #[inline]
    pub fn albedo(&self) -> Vec3 {
        Vec3::from_array(self.albedo.map(srgb::to_linear))
    }

    /// The square of its distance from a point on another surface, where a difference in height counts more.
    #[inline(always)]
    pub fn separation(&self, position: Vec3, normal: Vec3) -> f32 {
        let way = self.position - position;
        let height = way.dot(self.normal + normal);
        way.length_squared() + height * height
    }

    #[inline]
    pub fn end(&self) -> (Vec3, Vec3) {
        (self.position, self.normal)
    }
}

/// `point`, moved far enough along `normal` that its own face does not shadow it.
#[inline]
pub fn lifted(point: Vec3, normal: Vec3) -> Vec3 {
    point + normal * (LIFT + ROUNDING * point.abs().max_element())
}
