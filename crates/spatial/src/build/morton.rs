//! Splitting where the Morton codes of the boxes' centres first differ (Lauterbach and others, 2009).

use super::{GRAIN, Splitter};
use crate::threads;
use glam::Vec3A;
use portcullis_geom::Aabb;

/// Bits of a code along each axis, and in each pass of the sort.
const BITS: u32 = 10;
const BUCKETS: usize = 1 << BITS;

/// Each number with two zeros put between its bits.
static SPREAD: [u32; BUCKETS] = {
    let mut table = [0; BUCKETS];
    let mut at = 1;
    while at < BUCKETS {
        table[at] = table[at / 2] << 3 | at as u32 & 1;
        at += 1;
    }
    table
};

/// A function from a box and its index to its key: the Morton code on a grid over `centres`, then the index.
fn keys_within(centres: Aabb) -> impl Fn(Aabb, u32) -> u64 + Sync {
    let scale = (BUCKETS - 1) as f32 / centres.size().max_element().max(1e-30);
    #[inline(always)]
    move |bounds, index| {
        // Adding 2^23 rounds to a whole number, which is then the lowest bits.
        let cell = (Vec3A::from(bounds.centre()) - Vec3A::from(centres.min)) * scale + 8_388_608.0;
        let [x, y, z] = cell.to_array().map(|part| SPREAD[part.to_bits() as usize % BUCKETS]);
        u64::from(x | y << 1 | z << 2) << 32 | u64::from(index)
    }
}

pub(super) fn sorted_keys(count: usize, bounds: &(impl Fn(usize) -> Aabb + Sync), centres: Aabb) -> Vec<u64> {
    let key = keys_within(centres);
    let mut keys = threads::map(count, GRAIN, |index| key(bounds(index), index as u32));
    sort(&mut keys);
    keys
}

/// A radix sort by code: the top digit first, then each of its buckets alone, which threads can share.
fn sort(keys: &mut [u64]) {
    if keys.len() < BUCKETS / 2 {
        return keys.sort_unstable();
    }
    let mut spare = vec![0; keys.len()];
    let ends = scatter(keys, &mut spare, 2);
    sort_buckets(&mut spare, keys, &ends, 0);
}

/// Sorts the buckets that end at `ends` from `from` into `to`, both of which begin at `start`.
fn sort_buckets(from: &mut [u64], to: &mut [u64], ends: &[u32], start: u32) {
    if ends.len() > 1 && from.len() >= BUCKETS / 8 {
        let (low_ends, high_ends) = ends.split_at(ends.len() / 2);
        let middle = low_ends[low_ends.len() - 1];
        let large = from.len() > GRAIN;
        let (low, high) = from.split_at_mut((middle - start) as usize);
        let (low_to, high_to) = to.split_at_mut((middle - start) as usize);
        let mut low = || sort_buckets(low, low_to, low_ends, start);
        let mut high = || sort_buckets(high, high_to, high_ends, middle);
        if large {
            threads::join(low, high)
        } else {
            (low(), high())
        };
        return;
    }
    if from.len() < BUCKETS / 8 {
        from.sort_unstable();
    } else {
        scatter(from, to, 0);
        scatter(to, from, 1);
    }
    to.copy_from_slice(from);
}

/// Copies the keys in order of one digit, keeping the order of equals, and gives where each bucket ends.
fn scatter(from: &[u64], to: &mut [u64], digit: u32) -> [u32; BUCKETS] {
    let bucket = |key: u64| (key >> (32 + digit * BITS)) as usize % BUCKETS;
    let mut next = [0; BUCKETS];
    let mut total = 0;
    for &key in from.iter() {
        next[bucket(key)] += 1;
    }
    for count in &mut next {
        total += std::mem::replace(count, total);
    }
    for &key in from {
        to[next[bucket(key)] as usize] = key;
        next[bucket(key)] += 1;
    }
    next
}

/// Splits sorted keys. It holds the function that gives each box.
pub(super) struct ByCode<F>(pub F);

impl<F: Fn(usize) -> Aabb + Sync> Splitter for ByCode<F> {
    type Item = u64;

    fn split(&self, keys: &mut [u64]) -> Option<(usize, usize)> {
        let differing = |keys: &[u64]| ((keys[0] ^ keys[keys.len() - 1]) >> 32).checked_ilog2();
        let bit = differing(keys).or_else(|| {
            // They share a cell, as a detailed model in a wide world does, so that cell gets a grid of its own.
            let bounds = |key: u64| self.0(key as u32 as usize);
            let key = keys_within(Aabb::around(keys.iter().map(|&old| bounds(old).centre())));
            for old in keys.iter_mut() {
                *old = key(bounds(*old), *old as u32);
            }
            sort(keys);
            differing(keys)
        })?;
        Some((keys.partition_point(|key| key >> (32 + bit) & 1 == 0), bit as usize % 3))
    }

    fn bounds(&self, keys: &[u64]) -> Aabb {
        keys.iter().fold(Aabb::EMPTY, |all, &key| all.union(self.0(key as u32 as usize)))
    }
}
