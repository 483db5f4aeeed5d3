//! A set of small numbers.

use portcullis_geom::simd::ones;
use std::ops::Range;

/// Numbers past its length are never in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bits(Vec<u64>);

impl Bits {
    pub fn new(length: usize) -> Self {
        Self(vec![0; length.div_ceil(64)])
    }

    /// Empties it, and makes room for numbers below `length`.
    pub fn reset(&mut self, length: usize) {
        self.0.clear();
        self.0.resize(length.div_ceil(64), 0);
    }

    /// Whether `number` was added.
    #[inline]
    pub fn insert(&mut self, number: usize) -> bool {
        let bit = 1 << (number % 64);
        let Some(word) = self.0.get_mut(number / 64) else { return false };
        let was_absent = *word & bit == 0;
        *word |= bit;
        was_absent
    }

    #[inline]
    pub fn remove(&mut self, number: usize) {
        if let Some(word) = self.0.get_mut(number / 64) {
            *word &= !(1 << (number % 64));
        }
    }

    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.0.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 != 0)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Lowest first.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| ones(word).map(move |bit| index * 64 + bit))
    }

    /// Calls `visit` with each that is in `range`, lowest first.
    #[inline]
    pub fn for_each_in(&self, range: Range<usize>, mut visit: impl FnMut(usize)) {
        for (index, word) in self.0.iter().enumerate().take(range.end.div_ceil(64)).skip(range.start / 64) {
            let before = range.start.saturating_sub(index * 64);
            let after = (index * 64 + 64).saturating_sub(range.end);
            for bit in ones(word & u64::MAX << before & u64::MAX >> after) {
                visit(index * 64 + bit);
            }
        }
    }
}
