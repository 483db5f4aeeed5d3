//! All overlapping pairs, by walking the tree against itself. The walk goes a level at a time, in loops that each
//! do one kind of work, since mispredicted branches would otherwise cost more than the tests.

use super::{Bvh, holds_objects};
use crate::node::{LEAF, Node, WIDTH};
use crate::threads;
use fearless_simd::{dispatch, f32x8, f32x16, f64x8, mask32x16, prelude::*};

/// One thread walks until it has this many pairs of nodes, which all threads then share.
const TASKS: usize = 1024;
const TASKS_AT_ONCE: usize = 32;

/// Pairs of nodes whose boxes overlap, by how many of the two hold objects.
type Tasks = [Vec<[u32; 2]>; 3];

pub(super) fn find(bvh: &Bvh, pairs: &mut Vec<[u32; 2]>) {
    let mut tasks = Tasks::default();
    add_task(bvh, &mut tasks, [0, 0]);
    dispatch!(bvh.level, simd => descend(simd, bvh, &mut tasks, TASKS));
    let mut tasks = tasks.concat();
    tasks.sort_unstable();
    let parts = threads::map(tasks.len().div_ceil(TASKS_AT_ONCE), 1, |part| {
        let mut own = Tasks::default();
        for &task in tasks.iter().skip(part * TASKS_AT_ONCE).take(TASKS_AT_ONCE) {
            add_task(bvh, &mut own, task);
        }
        dispatch!(bvh.level, simd => finish(simd, bvh, own))
    });
    pairs.clear();
    for part in parts.iter() {
        pairs.extend_from_slice(part);
    }
}

#[inline(always)]
fn add_task(bvh: &Bvh, tasks: &mut Tasks, nodes: [u32; 2]) {
    let [first, second] = nodes.map(|node| holds_objects(&bvh.nodes[node as usize]));
    // Where only one holds objects, it comes first.
    let nodes = std::hint::select_unpredictable(second, [nodes[1], nodes[0]], nodes);
    tasks[usize::from(first) + usize::from(second)].push(nodes);
}

/// Replaces pairs of nodes with the pairs below them, until all hold objects or there are `enough`.
#[inline(always)]
fn descend<S: Simd>(simd: S, bvh: &Bvh, tasks: &mut Tasks, enough: usize) {
    let mut meetings = Meetings::default();
    while (1..enough).contains(&(tasks[0].len() + tasks[1].len())) {
        meetings.fill(
            &mut tasks[0],
            #[inline(always)]
            |pair| lanes_meeting(simd, bvh, pair, true),
        );
        meetings.drain(|pair, bit| add_task(bvh, tasks, children(bvh, pair, bit)));
        meetings.fill(
            &mut tasks[1],
            #[inline(always)]
            |[leaf, inner]| bvh.nodes[inner as usize].overlapping(simd, bvh.nodes[leaf as usize].bounds()),
        );
        meetings.drain(|[leaf, inner], lane| {
            add_task(bvh, tasks, [leaf, bvh.nodes[inner as usize].children[lane % WIDTH]])
        });
    }
}

#[inline(always)]
fn finish<S: Simd>(simd: S, bvh: &Bvh, mut tasks: Tasks) -> Vec<[u32; 2]> {
    descend(simd, bvh, &mut tasks, usize::MAX);
    let mut meetings = Meetings::default();
    let mut pairs = Vec::with_capacity(tasks[2].len());
    meetings.fill(
        &mut tasks[2],
        #[inline(always)]
        |pair| lanes_meeting(simd, bvh, pair, false),
    );
    meetings.drain(|pair, bit| {
        let [one, other] = children(bvh, pair, bit).map(|child| child & !LEAF);
        pairs.push([one.min(other), one.max(other)]);
    });
    pairs
}

/// Which children of two nodes overlap: bit `16 * (i / 2) + 2 * j + i % 2` for lane `i` of the first and `j` of the
/// second. Within one node each pair counts once, and a child meets itself only if `itself`.
#[inline(always)]
fn lanes_meeting<S: Simd>(simd: S, bvh: &Bvh, [first, second]: [u32; 2], itself: bool) -> u64 {
    let a: &Node = &bvh.nodes[first as usize];
    let b: &Node = &bvh.nodes[second as usize];
    let mut meeting = [mask32x16::splat(simd, true); WIDTH / 2];
    for side in 0..6 {
        let theirs = f32x8::load_array_ref(simd, &b.sides[side ^ 1]);
        let theirs = simd.combine_f32x8(theirs.zip_low(theirs), theirs.zip_high(theirs));
        for (meeting, two) in meeting.iter_mut().zip(bytemuck::cast::<_, [f64; WIDTH / 2]>(a.sides[side])) {
            let ours: f32x16<S> = f64x8::splat(simd, two).bitcast();
            *meeting &= if side % 2 == 0 { ours.simd_le(theirs) } else { ours.simd_ge(theirs) };
        }
    }
    let bits = (0..WIDTH / 2).fold(0, |bits, at| bits | meeting[at].to_bitmask() << (16 * at));
    let once = if itself { 0xd000_fd00_ffd0_fffd } else { 0x4000_f400_ff40_fff4 };
    bits & std::hint::select_unpredictable(first == second, once, u64::MAX)
}

/// The two children that a bit of `lanes_meeting` stands for.
#[inline(always)]
fn children(bvh: &Bvh, [first, second]: [u32; 2], bit: usize) -> [u32; 2] {
    let lanes = [bit / 16 * 2 + bit % 2, bit / 2].map(|lane| lane % WIDTH);
    [bvh.nodes[first as usize].children[lanes[0]], bvh.nodes[second as usize].children[lanes[1]]]
}

/// Pairs of nodes, each with at least one bit for what meets in them.
#[derive(Default)]
struct Meetings(Vec<([u32; 2], u64)>);

impl Meetings {
    /// Empties `tasks` into it.
    #[inline(always)]
    fn fill(&mut self, tasks: &mut Vec<[u32; 2]>, test: impl Fn([u32; 2]) -> u64) {
        self.0.resize(tasks.len(), Default::default());
        let mut kept = 0;
        for pair in tasks.drain(..) {
            let bits = test(pair);
            self.0[kept] = (pair, bits);
            kept += usize::from(bits != 0);
        }
        self.0.truncate(kept);
    }

    /// Gives `each` every bit: one from each pair in turn, so that no loop's length depends on a pair.
    #[inline(always)]
    fn drain(&mut self, mut each: impl FnMut([u32; 2], usize)) {
        while !self.0.is_empty() {
            let mut kept = 0;
            for at in 0..self.0.len() {
                let (pair, bits) = self.0[at];
                each(pair, bits.trailing_zeros() as usize);
                self.0[kept] = (pair, bits & (bits - 1));
                kept += usize::from(bits & (bits - 1) != 0);
            }
            self.0.truncate(kept);
        }
    }
}
