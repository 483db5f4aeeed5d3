//! Merges two windows on one opening, keeping the slanted edges that earlier walls cut into them.

use crate::opening::Opening;
use crate::outline::Outline;
use crate::simd::{inlined, ones};
use fearless_simd::prelude::*;

/// Grows `window` until it covers `other`, and says whether it had to.
#[inline(always)]
pub(super) fn cover<S: Simd>(simd: S, opening: &Opening, window: &mut Outline, other: &Outline) -> bool {
    let fixed = opening.directions(simd);
    let grain = opening.grain;
    let reaches = inlined!(|normals| (normals, window.reach(normals), other.reach(normals)));
    let (fixed, own) = (reaches(fixed), reaches(window.normals(simd, fixed)));
    // The fixed directions close the ends of a window that has no width.
    if (fixed.2 - fixed.1).max(own.2 - own.1).simd_le(grain).all_true() {
        return false;
    }
    let theirs = reaches(other.normals(simd, fixed.0));
    if (fixed.1 - fixed.2).max(theirs.1 - theirs.2).simd_le(grain).all_true() {
        *window = *other;
        return true;
    }

    let mut hull = opening.outline;
    for (normals @ [x, y], first, second) in [own, theirs, fixed] {
        let reach = first.max(second) + grain;
        // A cut within the slack would only use up a corner.
        for side in ones(hull.reach(normals).simd_gt(reach + opening.slack).to_bitmask()) {
            hull.clip(simd, [x[side % 8], y[side % 8], reach[side % 8]]);
        }
    }
    *window = if hull.corners == 0 { opening.outline } else { hull };
    true
}
