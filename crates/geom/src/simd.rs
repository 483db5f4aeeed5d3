//! The choice of SIMD level.

use fearless_simd::Level;
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
use fearless_simd::Simd;
use std::str::FromStr;

/// The most capable instructions that may be used. The result is the same at every level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SimdLevel {
    /// What every processor of this architecture has.
    Baseline,
    /// Up to SSE4.2 on x86.
    Sse4,
    /// Up to AVX2 on x86.
    Avx2,
    /// All that this processor has.
    #[default]
    Best,
}

impl FromStr for SimdLevel {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "baseline" | "lowest" | "sse2" => Ok(Self::Baseline),
            "sse4" | "sse4.2" => Ok(Self::Sse4),
            "avx2" => Ok(Self::Avx2),
            "best" | "avx512" => Ok(Self::Best),
            _ => Err(format!("{name:?} is not a SIMD level: use baseline, sse4, avx2 or best")),
        }
    }
}

impl SimdLevel {
    /// The level to dispatch on: this one, or the best below it that the processor has.
    pub fn detect(self) -> Level {
        let best = Level::new();
        match self {
            Self::Baseline => Level::baseline(),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse4 => best.as_sse4_2().map_or(best, Simd::level),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => best.as_avx2().map_or(best, Simd::level),
            _ => best,
        }
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        bit
    })
}
