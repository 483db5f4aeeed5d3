//! Where lines from one box go on to after passing through another, and which of many boxes they reach.

use crate::simd::ones;
use fearless_simd::{f32x16, prelude::*};
use portcullis_geom::Aabb;

/// In units, more than rounding has moved any box's side.
const SLACK: f32 = 0.125;
/// A side that moves more slowly than this is taken to move outward at this rate, which errs toward visible.
const SLOWEST: f32 = 1e-3;
const LANES: usize = 16;

/// How far a box reaches down each axis, and then up it.
fn reaches(bounds: Aabb) -> [f32; 6] {
    let Aabb { min, max } = bounds;
    [-min.x, -min.y, -min.z, max.x, max.y, max.z]
}

/// The second box, with each side moving outward at the greatest rate that a line from the first can.
pub(crate) struct Shaft {
    start: [f32; 6],
    per_rate: [f32; 6],
}

/// Sixteen boxes, side by side.
type Boxes = [[f32; LANES]; 6];

impl Shaft {
    pub fn new(from: Aabb, through: Aabb) -> Self {
        let [from, start] = [from, through].map(|bounds| reaches(bounds.grown(SLACK)));
        let rates = std::array::from_fn(|side| start[side] + from[(side + 3) % 6]);
        Self { start, per_rate: rates.map(|rate: f32| if rate.abs() < SLOWEST { SLOWEST } else { rate }.recip()) }
    }

    /// A bit for each of `boxes` that it meets at some time.
    #[inline(always)]
    fn meets<S: Simd>(&self, simd: S, boxes: &Boxes) -> u64 {
        let mut earliest = f32x16::splat(simd, 0.0);
        let mut latest = f32x16::splat(simd, f32::MAX);
        for side in 0..6 {
            let time = -(f32x16::load_array_ref(simd, &boxes[(side + 3) % 6]) + self.start[side]) * self.per_rate[side];
            if self.per_rate[side] > 0.0 { earliest = earliest.max(time) } else { latest = latest.min(time) }
        }
        earliest.simd_le(latest).to_bitmask()
    }
}

/// Boxes that stand for the bits of a row.
pub(crate) struct Targets {
    bits: Vec<Boxes>,
    /// Around those of each word.
    words: Vec<Boxes>,
}

impl Targets {
    pub fn new(boxes: Vec<Aabb>) -> Self {
        let lanes = |boxes: &[Aabb]| {
            std::array::from_fn(|side| std::array::from_fn(|lane| reaches(boxes[lane.min(boxes.len() - 1)])[side]))
        };
        let words: Vec<_> = boxes.chunks(64).map(|word| word.iter().copied().fold(Aabb::EMPTY, Aabb::union)).collect();
        Self { bits: boxes.chunks(LANES).map(lanes).collect(), words: words.chunks(LANES).map(lanes).collect() }
    }

    /// Clears the bits of `hidden` that are `wanted` and whose boxes `shaft` meets.
    #[inline(always)]
    pub fn reveal<S: Simd>(&self, simd: S, shaft: &Shaft, wanted: &[u64], hidden: &mut [u64]) {
        for (group, (around, words)) in self.words.iter().zip(hidden.chunks_mut(LANES)).enumerate() {
            for lane in ones(shaft.meets(simd, around)) {
                let wanted = wanted.get(LANES * group + lane).copied().unwrap_or(0);
                let Some(word) = words.get_mut(lane).filter(|word| **word & wanted != 0) else { continue };
                for (quarter, boxes) in self.bits[4 * (LANES * group + lane)..].iter().take(4).enumerate() {
                    *word &= !(shaft.meets(simd, boxes) << (LANES * quarter) & wanted);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::Vec3;

    #[test]
    fn every_box_on_a_line_is_revealed_and_most_others_are_not() {
        let random = &mut fastrand::Rng::with_seed(1);
        let mut point = |size: f32| Vec3::from([(); 3].map(|()| random.f32() * size));
        let mut revealed = 0;
        let level = fearless_simd::Level::new();
        for _ in 0..200 {
            let eye = point(2000.0);
            let hole = point(2000.0);
            let beyond = |at: usize| hole + (hole - eye) * at as f32 / 500.0;
            let mut around = |at: Vec3| Aabb { min: at - point(40.0), max: at + point(40.0) };
            let shaft = Shaft::new(around(eye), around(hole));
            // Every other box is mirrored to behind the eye.
            let boxes = (0..1100).map(|at| around(if at % 2 == 0 { beyond(at) } else { eye + hole - beyond(at) }));
            let targets = Targets::new(boxes.collect());
            let mut hidden = [u64::MAX; 18];
            fearless_simd::dispatch!(level, simd => targets.reveal(simd, &shaft, &[u64::MAX; 18], &mut hidden));
            let is_revealed = |&at: &usize| hidden[at / 64] >> (at % 64) & 1 == 0;
            assert!((0..1100).step_by(2).all(|at| is_revealed(&at)));
            revealed += (1..1100).step_by(2).filter(is_revealed).count();
        }
        assert!(revealed < 2000, "{revealed}");
    }
}
