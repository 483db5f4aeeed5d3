//! Merges two windows on one opening, keeping the slanted edges that earlier walls cut into them.

use crate::opening::Opening;
use crate::outline::Outline;
use crate::simd::{inlined, ones};
use fearless_simd::{f32x8, prelude::*};

/// How far two windows reach along eight directions.
#[derive(Clone, Copy)]
struct Reaches<S: Simd> {
    normals: [f32x8<S>; 2],
    window: f32x8<S>,
    other: f32x8<S>,
}

/// Grows `window` until it covers `other`, and says whether it had to.
#[inline(always)]
pub(super) fn cover<S: Simd>(simd: S, opening: &Opening, window: &mut Outline, other: &Outline) -> bool {
    let grain = opening.grain;
    let reaches = inlined!(|normals| Reaches { normals, window: window.reach(normals), other: other.reach(normals) });
    // The fixed directions close the ends of a window that has no width.
    let fixed = reaches(opening.directions(simd));
    let own = reaches(window.normals(simd, fixed.normals));
    if (fixed.other - fixed.window).max(own.other - own.window).simd_le(grain).all_true() {
        return false;
    }
    let theirs = reaches(other.normals(simd, fixed.normals));
    if (fixed.window - fixed.other).max(theirs.window - theirs.other).simd_le(grain).all_true() {
        *window = *other;
        return true;
    }

    let mut hull = opening.outline;
    for Reaches { normals: normals @ [x, y], window: first, other: second } in [own, theirs, fixed] {
        let reach = first.max(second) + grain;
        // A cut within the slack would only use up a corner.
        for side in ones(hull.reach(normals).simd_gt(reach + opening.slack).to_bitmask()) {
            hull.clip(simd, [x[side % 8], y[side % 8], reach[side % 8]]);
        }
    }
    *window = if hull.corners == 0 { opening.outline } else { hull };
    true
}
