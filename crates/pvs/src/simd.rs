//! The few lane operations that `fearless_simd` lacks.
//!
//! Every level computes the same bits: there is no fused multiply-add and no approximate reciprocal.

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;
pub(crate) use portcullis_geom::simd::ones;

/// Forces a closure inline. One that is not would be compiled for the baseline, and call out for each operation.
macro_rules! inlined {
    ($closure:expr) => {
        std::convert::identity(
            #[inline(always)]
            $closure,
        )
    };
}
pub(crate) use inlined;

/// Eight lanes in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub(crate) struct Eight(pub [f32; 8]);

impl Eight {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }
}

impl<S: Simd> From<f32x8<S>> for Eight {
    #[inline(always)]
    fn from(lanes: f32x8<S>) -> Self {
        Self(lanes.to_array())
    }
}

/// Eight points or directions.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<S: Simd>(pub [f32x8<S>; 3]);

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[Eight; 3]) -> Self {
        Self([x.load(simd), y.load(simd), z.load(simd)])
    }

    /// `a * x + b * y` in each lane.
    #[inline(always)]
    pub fn span(a: Vec3, x: f32x8<S>, b: Vec3, y: f32x8<S>) -> Self {
        Self([x * a.x + y * b.x, x * a.y + y * b.y, x * a.z + y * b.z])
    }

    #[inline(always)]
    pub fn plus_scaled(self, direction: Vec3, scale: f32x8<S>) -> Self {
        let [x, y, z] = self.0;
        Self([x + scale * direction.x, y + scale * direction.y, z + scale * direction.z])
    }

    #[inline(always)]
    pub fn plus(self, offset: Vec3) -> Self {
        let [x, y, z] = self.0;
        Self([x + offset.x, y + offset.y, z + offset.z])
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        let [x, y, z] = self.0;
        Self([x.abs(), y.abs(), z.abs()])
    }

    #[inline(always)]
    pub fn dot(self, other: Vec3) -> f32x8<S> {
        let [x, y, z] = self.0;
        x * other.x + y * other.y + z * other.z
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_avx2(avx2: Avx2, lanes: [f32; 8], order: [u8; 8]) -> [f32; 8] {
        use std::arch::x86_64::{_mm_cvtsi64_si128, _mm256_cvtepu8_epi32, _mm256_permutevar8x32_ps};
        let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(order)));
        bytemuck::cast(_mm256_permutevar8x32_ps(bytemuck::cast(lanes), order))
    }
);

/// Lane `i` of the result is lane `order[i]`.
#[inline(always)]
pub(crate) fn permute<S: Simd>(simd: S, lanes: f32x8<S>, order: [u8; 8]) -> f32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return f32x8::load_array(simd, permute_avx2(avx2, lanes.to_array(), order));
    }
    f32x8::load_array(simd, order.map(|lane| lanes[usize::from(lane & 7)]))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn gather_bits_avx2(avx2: Avx2, word: u32, wanted: u32) -> u32 {
        std::arch::x86_64::_pext_u32(word, wanted)
    }
);

/// The `wanted` bits of `word`, moved together at the low end.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn gather_bits<S: Simd>(simd: S, word: u32, wanted: u32) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return gather_bits_avx2(avx2, word, wanted);
    }
    ones((word & wanted).into()).map(|bit| 1 << (wanted & !(u32::MAX << bit)).count_ones()).sum()
}
