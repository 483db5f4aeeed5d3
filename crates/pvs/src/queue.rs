//! The states that have grown since they were last followed, nearest to the source first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Any order gives a correct result; this one has most states complete before they are followed.
#[derive(Default)]
pub(crate) struct Queue(BinaryHeap<Reverse<u64>>);

impl Queue {
    #[inline(always)]
    pub fn push(&mut self, state: usize, distance_squared: f32) {
        self.0.push(Reverse(u64::from(distance_squared.to_bits()) << 32 | state as u64));
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<usize> {
        self.0.pop().map(|Reverse(key)| key as u32 as usize)
    }
}

/// A state that keeps growing is made whole after this many visits, so that every flow ends.
pub(crate) const MOST_VISITS: u8 = 24;
