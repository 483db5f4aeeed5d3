//! A queue that gives its boxes back nearest first, to within a few percent of their depth.

use portcullis_spatial::ScreenBox;

/// Each doubling of depth has two to the power of this many buckets.
const BUCKET_BITS: u32 = 3;
/// They reach from a depth of 4 units to one of 65,536 or more.
const BUCKETS: usize = 14 << BUCKET_BITS;
const NEAREST: f32 = 4.0;
const END: u32 = u32::MAX;

/// Something that waits to be tested.
#[derive(Clone, Copy, Debug)]
pub(super) struct Queued {
    pub item: u32,
    pub screen_box: ScreenBox,
}

#[derive(Clone, Debug)]
pub(super) struct DepthQueue {
    /// Each with the next in its bucket.
    entries: Vec<(Queued, u32)>,
    heads: [u32; BUCKETS],
    /// A bit for each bucket that is not empty.
    filled: u128,
}

impl Default for DepthQueue {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl DepthQueue {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), heads: [END; BUCKETS], filled: 0 }
    }

    /// Empties it, and makes room for this many pushes.
    pub fn make_room_for(&mut self, capacity: usize) {
        self.clear();
        self.entries.reserve(capacity);
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.heads = [END; BUCKETS];
        self.filled = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, queued: Queued) {
        // The bits of a positive float grow with its logarithm.
        let below_nearest = NEAREST.recip().to_bits().saturating_sub(queued.screen_box.closeness.to_bits());
        let bucket = (below_nearest as usize >> (f32::MANTISSA_DIGITS - 1 - BUCKET_BITS)).min(BUCKETS - 1);
        let next = std::mem::replace(&mut self.heads[bucket], self.entries.len() as u32);
        self.entries.push((queued, next));
        self.filled |= 1 << bucket;
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Queued> {
        let bucket = self.filled.trailing_zeros();
        let head = self.heads.get_mut(bucket as usize)?;
        let (queued, next) = self.entries[*head as usize];
        *head = next;
        self.filled ^= u128::from(next == END) << bucket;
        Some(queued)
    }
}
