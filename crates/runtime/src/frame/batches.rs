//! Joins the visible triangles into few draws.

use super::bits::Bits;
use portcullis_format::{MaterialId, Piece, Run};

/// Bridged gaps hold at most one index for this many that are wanted.
const WANTED_PER_SPARE: u64 = 2;

/// One draw call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    /// What to bind.
    pub material: MaterialId,
    /// In the level's index buffer.
    pub indices: Run,
}

/// Fills `batches` with the `wanted` ones of `pieces`. The shortest gaps are bridged, up to `longest_gap` indices.
pub(super) fn merge(pieces: &[Piece], wanted: &Bits, longest_gap: u32, batches: &mut Vec<Batch>) {
    batches.clear();
    let mut wanted_indices = 0;
    // The indices in all the gaps of each size class.
    let mut gap_totals = [0_u64; CLASSES];
    wanted.for_each_in(0..pieces.len(), |piece| {
        let Piece { indices, material, .. } = pieces[piece];
        let next = Batch { material, indices };
        wanted_indices += u64::from(indices.count);
        if let Some(last) = batches.last_mut() {
            match gap_between(last, &next) {
                Some(0) => return last.indices.count = last.indices.count.wrapping_add(indices.count),
                Some(gap) if gap <= longest_gap => gap_totals[size_class(gap)] += u64::from(gap),
                _ => {}
            }
        }
        batches.push(next);
    });

    // All gaps are bridged that are of a lower class than this, and of those in it as many as there is room for.
    let mut last_class = 0;
    let mut room = wanted_indices / WANTED_PER_SPARE;
    while let Some(rest) = gap_totals.get(last_class).and_then(|&total| room.checked_sub(total)) {
        room = rest;
        last_class += 1;
    }
    batches.dedup_by(|next, last| {
        let Some(gap) = gap_between(last, next).filter(|&gap| gap <= longest_gap) else { return false };
        if size_class(gap) == last_class && u64::from(gap) <= room {
            room -= u64::from(gap);
        } else if size_class(gap) >= last_class {
            return false;
        }
        last.indices = (last.indices.first as usize..next.indices.range().end).into();
        true
    });
}

/// In indices; `None` if the two cannot be one draw.
#[inline]
fn gap_between(first: &Batch, second: &Batch) -> Option<u32> {
    let end = first.indices.first.wrapping_add(first.indices.count);
    second.indices.first.checked_sub(end).filter(|_| first.material == second.material)
}

const CLASSES: usize = 2 * u32::BITS as usize + 1;

/// Two classes for each doubling.
#[inline]
fn size_class(gap: u32) -> usize {
    (u64::from(gap).pow(2) | 1).ilog2() as usize
}
