//! The slope of the plane through an edge of one window that just clears another window.
//!
//! Seen along the edge, a corner of the other window lies `inside` the edge by some distance and at some `depth` from
//! the edge's portal. The plane `inside = slope · depth` must pass every such corner on its inner side. Both windows
//! count as thick by their slack, so the plane separates the true windows whatever was rounded.

use fearless_simd::prelude::*;

/// A plane steeper than this counts as missing.
pub(crate) const STEEPEST: f32 = 1e4;
/// In units: stands for the depth of a corner that is not clear of the portal's plane.
const NO_DEPTH: f32 = 1e-12;

/// The depth of a corner in each lane, which is uncertain by a margin.
#[derive(Clone, Copy)]
pub(crate) struct Depth<V> {
    /// The least that it may be.
    pub least: V,
    pub per_least: V,
    pub per_most: V,
}

impl<V> Depth<V> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, depth: V, margin: V) -> Self
    where
        V: SimdFloat<S, Element = f32>,
    {
        let least = depth - margin;
        let one = V::splat(simd, 1.0);
        Self { least, per_least: one / least.max(NO_DEPTH), per_most: one / (depth + margin).max(NO_DEPTH) }
    }

    /// The lanes whose corner may lie on or across the portal's plane.
    #[inline(always)]
    pub fn is_shallow<S: Simd>(&self) -> V::Mask
    where
        V: SimdFloat<S, Element = f32>,
    {
        self.least.simd_le(NO_DEPTH)
    }

    /// The least slope that clears the corner.
    #[inline(always)]
    pub fn least_slope<S: Simd>(&self, inside: V) -> V
    where
        V: SimdFloat<S, Element = f32>,
    {
        (inside * self.per_least).max(inside * self.per_most)
    }

    /// Whether `slope` still clears a shallow corner, which limits it from above as well.
    #[inline(always)]
    pub fn allows<S: Simd>(&self, slope: V, inside: V) -> V::Mask
    where
        V: SimdFloat<S, Element = f32>,
    {
        (slope.max(0.0) * self.least).simd_ge(inside)
    }
}
