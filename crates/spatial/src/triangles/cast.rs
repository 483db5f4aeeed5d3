//! Casting one ray, or many unrelated rays in turns.
#![allow(unsafe_code, reason = "the tree is checked once, not at each step")]

use super::TriangleBvh;
use super::block::{Hit, Shear};
use crate::node::{LEAF, NONE};
use crate::walk::{Slabs, Stack, StackMemory, stack_words};
use fearless_simd::prelude::*;
use portcullis_geom::{Ray, simd::ones};
use std::mem::MaybeUninit;

/// Rays that take turns. Their state should fit the first-level cache with room for nodes.
const BATCH: usize = 64;

/// What a query wants to know of a ray.
pub(super) trait Answer: Copy {
    const MISS: Self;
    /// Whether the search goes on after a hit.
    const CLOSEST: bool;

    fn is_improved_by(&self, hit: &Hit) -> bool;
    fn from_hit(hit: Hit) -> Self;
}

impl Answer for bool {
    const MISS: Self = false;
    const CLOSEST: bool = false;

    #[inline(always)]
    fn is_improved_by(&self, _: &Hit) -> bool {
        !self
    }

    #[inline(always)]
    fn from_hit(_: Hit) -> Self {
        true
    }
}

impl Answer for Option<Hit> {
    const MISS: Self = None;
    const CLOSEST: bool = true;

    #[inline(always)]
    fn is_improved_by(&self, hit: &Hit) -> bool {
        self.is_none_or(|best| (hit.distance, hit.triangle) < (best.distance, best.triangle))
    }

    #[inline(always)]
    fn from_hit(hit: Hit) -> Self {
        Some(hit)
    }
}

/// A ray on its way through one tree.
struct Traversal<'a> {
    slabs: Slabs,
    shear: Shear<f32>,
    stack: Stack<'a>,
    /// The node or leaf to visit next; `NONE` at the end.
    next: u32,
}

impl<'a> Traversal<'a> {
    #[inline(always)]
    fn new(bvh: &TriangleBvh, ray: &Ray, memory: &'a mut [MaybeUninit<u32>]) -> Self {
        Self {
            slabs: Slabs::new(ray, bvh.extent),
            shear: Shear::new(ray),
            stack: Stack::new(memory, bvh.depth),
            next: 0,
        }
    }

    /// # Safety
    /// `next` is a node, the stack's memory suits the depth of `bvh`, and `bvh` and `A` are the same in every call.
    #[inline(always)]
    unsafe fn visit_node<S: Simd, A: Answer>(&mut self, simd: S, bvh: &TriangleBvh) {
        // SAFETY: a `TriangleBvh` holds only trees that pass `checked_depth`; the caller vouches for the rest.
        unsafe {
            let node = bvh.nodes.get_unchecked(self.next as usize);
            match A::CLOSEST {
                true => self.stack.descend::<S, true>(simd, node, &self.slabs),
                false => self.stack.descend::<S, false>(simd, node, &self.slabs),
            }
            self.next = self.stack.pop();
        }
    }

    /// # Safety
    /// As for `visit_node`, but `next` is a leaf.
    #[inline(always)]
    unsafe fn visit_leaf<S: Simd, A: Answer>(
        &mut self,
        simd: S,
        bvh: &TriangleBvh,
        answer: &mut A,
        mut accept: impl FnMut(&Hit) -> bool,
    ) {
        let block = &bvh.blocks[(self.next & !LEAF) as usize];
        let crossings = self.shear.cross_block(simd, block, self.slabs.reach);
        if crossings.lanes != 0 {
            for lane in ones(crossings.lanes) {
                let hit = crossings.hit(lane % 8, block.triangles[lane % 8], self.shear.slopes[2]);
                if answer.is_improved_by(&hit) && accept(&hit) {
                    *answer = A::from_hit(hit);
                    self.slabs.reach = hit.distance;
                    if !A::CLOSEST {
                        self.stack.clear();
                        break;
                    }
                }
            }
            if A::CLOSEST {
                // SAFETY: `visit_node` keeps distances for this kind of answer.
                unsafe { self.stack.cull(self.slabs.reach) };
            }
        }
        // SAFETY: the last pop gave a leaf.
        self.next = unsafe { self.stack.pop() };
    }
}

#[inline(always)]
pub(super) fn one<S: Simd, A: Answer>(
    simd: S,
    bvh: &TriangleBvh,
    ray: &Ray,
    mut accept: impl FnMut(&Hit) -> bool,
) -> A {
    let mut memory: StackMemory = [const { MaybeUninit::uninit() }; _];
    let mut traversal = Traversal::new(bvh, ray, &mut memory);
    let mut answer = A::MISS;
    loop {
        match traversal.next {
            NONE => return answer,
            // SAFETY: it is a leaf, and the memory suits any tree.
            LEAF.. => unsafe { traversal.visit_leaf(simd, bvh, &mut answer, &mut accept) },
            // SAFETY: it is a node, and the memory suits any tree.
            _ => unsafe { traversal.visit_node::<S, A>(simd, bvh) },
        }
    }
}

/// Starts loading a node or leaf, so that it has arrived by the ray's next turn.
#[inline(always)]
fn prefetch(bvh: &TriangleBvh, child: u32) {
    let node =
        bvh.nodes.as_ptr().wrapping_add(std::hint::select_unpredictable(child < LEAF, child, 0) as usize).cast::<i8>();
    let block = bvh.blocks.as_ptr().wrapping_add((child & !LEAF) as usize).cast();
    let start = std::hint::select_unpredictable((LEAF..NONE).contains(&child), block, node);
    #[cfg(target_arch = "x86_64")]
    for line in 0..4 {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(64 * line)) };
    }
    let _ = start;
}

/// The rays of a batch that wait at a node, or at a leaf.
struct Queue {
    rays: [u8; 256],
    length: u8,
}

impl Queue {
    #[inline(always)]
    fn push_if(&mut self, wanted: bool, ray: u8) {
        self.rays[usize::from(self.length)] = ray;
        self.length += u8::from(wanted);
    }
}

/// A lone ray waits on each load and mispredicts what comes next. Here all rays at nodes take one step, then all
/// rays at leaves, so the processor always has independent work and nearly no branch depends on the data.
#[inline(always)]
pub(super) fn many<S: Simd, A: Answer>(
    simd: S,
    bvh: &TriangleBvh,
    rays: &[Ray],
    answers: &mut [A],
    mut accept: impl FnMut(usize, &Hit) -> bool,
) {
    let words = stack_words(bvh.depth);
    let mut memory = Box::new_uninit_slice(words * rays.len().min(BATCH));
    let [mut at_nodes, mut at_leaves] = [(); 2].map(|()| Queue { rays: [0; 256], length: 0 });
    answers.fill(A::MISS);
    for (chunk, (rays, answers)) in rays.chunks(BATCH).zip(answers.chunks_mut(BATCH)).enumerate() {
        let mut traversals = Vec::with_capacity(rays.len());
        for (ray, memory) in rays.iter().zip(memory.chunks_exact_mut(words)) {
            at_nodes.push_if(true, traversals.len() as u8);
            traversals.push(Traversal::new(bvh, ray, memory));
        }
        while at_nodes.length | at_leaves.length != 0 {
            for place in 0..std::mem::take(&mut at_nodes.length) {
                let ray = at_nodes.rays[usize::from(place)];
                let traversal = &mut traversals[usize::from(ray)];
                // SAFETY: only rays at nodes are in this queue, and `words` is for this tree.
                unsafe { traversal.visit_node::<S, A>(simd, bvh) };
                prefetch(bvh, traversal.next);
                at_nodes.push_if(traversal.next < LEAF, ray);
                at_leaves.push_if((LEAF..NONE).contains(&traversal.next), ray);
            }
            for place in 0..std::mem::take(&mut at_leaves.length) {
                let ray = at_leaves.rays[usize::from(place)];
                let traversal = &mut traversals[usize::from(ray)];
                let index = chunk * BATCH + usize::from(ray);
                // SAFETY: only rays at leaves are in this queue.
                unsafe { traversal.visit_leaf(simd, bvh, &mut answers[usize::from(ray)], |hit| accept(index, hit)) };
                prefetch(bvh, traversal.next);
                at_nodes.push_if(traversal.next < LEAF, ray);
                at_leaves.push_if((LEAF..NONE).contains(&traversal.next), ray);
            }
        }
    }
}
