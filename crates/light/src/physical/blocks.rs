//! Sorts samples into blocks that lie together and face about one way, so that they can share rays and records.

use super::parallel::spans;
use super::samples::{NO_SAMPLE, Sample};
use super::sampling::{hash, seed_at};
use glam::UVec3;
use portcullis_format::FaceId;
use rayon::prelude::*;
use std::ops::Range;

/// A block is a cube whose side, in quarters of a luxel, has this many bits.
const BLOCK_BITS: u32 = 6;
/// A block of more samples is divided, since the work in one grows with their square.
const LARGEST_BLOCK: usize = 1024;

pub struct Sorted {
    pub samples: Vec<Sample>,
    pub blocks: Vec<Range<usize>>,
    /// For each luxel, its place among the samples, or `NO_SAMPLE`.
    pub sample_of: Vec<u32>,
}

/// `placed` has a sample for each luxel. Of those that are equal, one is kept.
pub fn sort(placed: &[Sample], spacing: f32) -> Sorted {
    let is_used = |&(_, sample): &(usize, &Sample)| sample.face != FaceId::NONE;
    let key = |(luxel, sample)| Key::new(sample, luxel, spacing);
    let mut keys: Vec<Key> = placed.par_iter().enumerate().filter(is_used).map(key).collect();
    keys.par_sort_unstable();

    let mut samples = Vec::with_capacity(keys.len());
    let mut blocks = Vec::new();
    let mut sample_of = vec![NO_SAMPLE; placed.len()];
    for block in keys.chunk_by(|a, b| a.block() == b.block()) {
        let first = samples.len();
        for equals in block.chunk_by(|a, b| (a.place, a.likeness) == (b.place, b.likeness)) {
            for key in equals {
                sample_of[key.luxel as usize] = samples.len() as u32;
            }
            samples.push(placed[equals[0].luxel as usize]);
        }
        blocks.extend(spans(first..samples.len(), LARGEST_BLOCK));
    }
    Sorted { samples, blocks, sample_of }
}

/// The bits of `place` in Morton's order, up to `BITS` of each coordinate.
fn interleaved<const BITS: u32>(place: UVec3) -> u64 {
    let spread = |value: u32| {
        let mut bits = u64::from(value) & ((1 << BITS) - 1);
        for (shift, mask) in [(16, 0xFF00_00FF), (8, 0xF0_0F00_F00F), (4, 0x0C30_C30C_30C3), (2, 0x2492_4924_9249)] {
            bits = (bits | bits << shift) & mask;
        }
        bits
    };
    spread(place.x) | spread(place.y) << 1 | spread(place.z) << 2
}

/// What samples are sorted by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// Its block, the way that it faces, and its place in the block.
    place: u64,
    /// The same for samples that are as good as equal.
    likeness: u32,
    luxel: u32,
}

impl Key {
    fn new(sample: &Sample, luxel: usize, spacing: f32) -> Self {
        let place = (sample.position * (4.0 / spacing) + 1.37).floor().as_ivec3().as_uvec3();
        let axis = sample.normal.abs().max_position();
        let facing = 4 * axis as u64 + 2 * u64::from(sample.normal[axis] < 0.0) + u64::from(sample.is_covered);
        let block = interleaved::<14>(place >> BLOCK_BITS) << 4 | facing;
        Self {
            place: block << (3 * BLOCK_BITS) | interleaved::<BLOCK_BITS>(place),
            likeness: seed_at(sample.position) ^ hash(seed_at(sample.normal * 4.0)),
            luxel: luxel as u32,
        }
    }

    fn block(self) -> u64 {
        self.place >> (3 * BLOCK_BITS)
    }
}
