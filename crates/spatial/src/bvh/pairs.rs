//! All overlapping pairs, by walking the tree against itself.

use super::{Bvh, holds_objects};
use crate::node::{LEAF, WIDTH};
use crate::threads;
use fearless_simd::{dispatch, prelude::*};
use portcullis_geom::simd::ones;

/// The walk goes breadth first until it has this many pairs of nodes, which threads then share.
const TASKS: usize = 2048;
const TASKS_AT_ONCE: usize = 64;

pub(super) fn find(bvh: &Bvh, pairs: &mut Vec<[u32; 2]>) {
    pairs.clear();
    let mut tasks = vec![[0, 0]];
    dispatch!(bvh.level, simd => descend(simd, bvh, &mut tasks, TASKS, pairs));
    let parts = threads::map(tasks.len().div_ceil(TASKS_AT_ONCE), 1, |part| {
        let (mut tasks, mut pairs) =
            (tasks.iter().skip(part * TASKS_AT_ONCE).take(TASKS_AT_ONCE).copied().collect(), vec![]);
        dispatch!(bvh.level, simd => descend(simd, bvh, &mut tasks, usize::MAX, &mut pairs));
        pairs
    });
    pairs.extend(parts.iter().flatten());
}

/// Replaces pairs of nodes with the pairs below them, a level at a time, until there are none or `enough`.
#[inline(always)]
fn descend<S: Simd>(simd: S, bvh: &Bvh, tasks: &mut Vec<[u32; 2]>, enough: usize, pairs: &mut Vec<[u32; 2]>) {
    let mut next = Vec::with_capacity(4 * tasks.len());
    while (1..enough).contains(&tasks.len()) {
        for &[first, second] in tasks.iter() {
            let (a, b) = (&bvh.nodes[first as usize], &bvh.nodes[second as usize]);
            if holds_objects(a) != holds_objects(b) {
                let (leaf, inner) = if holds_objects(a) { (first, b) } else { (second, a) };
                let lanes = inner.overlapping(simd, bvh.nodes[leaf as usize].bounds());
                next.extend(ones(lanes).map(|lane| [leaf, inner.children[lane % WIDTH]]));
                continue;
            }
            // Bit `8 * i + j` is for lane `i` of one node and lane `j` of the other.
            let mut meeting = 0;
            for lane in 0..WIDTH {
                meeting |= b.overlapping(simd, a.child_bounds(lane)) << (WIDTH * lane);
            }
            if first == second {
                let itself = if holds_objects(a) { 0 } else { 0x8040_2010_0804_0201 };
                meeting &= 0x0080_c0e0_f0f8_fcfe | itself;
            }
            let found = if holds_objects(a) { &mut *pairs } else { &mut next };
            for bit in ones(meeting) {
                let (one, other) = (a.children[bit / WIDTH % WIDTH] & !LEAF, b.children[bit % WIDTH] & !LEAF);
                found.push([one.min(other), one.max(other)]);
            }
        }
        std::mem::swap(tasks, &mut next);
        next.clear();
    }
}
