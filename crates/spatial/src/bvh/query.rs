//! The common queries, on the hierarchy.

use super::{Bvh, holds_objects, pairs};
use crate::SpatialIndex;
use crate::node::{LEAF, NONE, WIDTH};
use crate::walk::{Slabs, Stack, StackMemory};
use fearless_simd::{dispatch, f32x8, prelude::*};
use glam::Vec3;
use portcullis_geom::{Aabb, Frustum, Ray, simd::ones};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// What waits to be visited.
type Waiting<T> = SmallVec<T, 64>;

impl SpatialIndex for Bvh {
    fn overlapping(&self, query: Aabb, found: impl FnMut(u32)) {
        // An endless box would overlap unused lanes.
        let query = Aabb { min: Vec3::select(query.min.cmplt(Vec3::MIN), Vec3::MIN, query.min), ..query };
        dispatch!(self.level, simd => overlapping(simd, self, query, found));
    }

    fn in_frustum(&self, frustum: &Frustum, mut found: impl FnMut(u32)) {
        let mut waiting: Waiting<_> = SmallVec::from([(0, frustum.all_planes())]);
        while let Some((index, planes)) = waiting.pop() {
            let node = &self.nodes[index as usize];
            for (lane, child) in node.used() {
                match frustum.narrow(node.child_bounds(lane), planes) {
                    Some(_) if child >= LEAF => found(child & !LEAF),
                    Some(planes) => waiting.push((child, planes)),
                    None => {}
                }
            }
        }
    }

    fn overlapping_pairs(&self, pairs: &mut Vec<[u32; 2]>) {
        pairs::find(self, pairs);
    }

    fn along(&self, ray: Ray, visit: impl FnMut(u32) -> f32) {
        dispatch!(self.level, simd => along(simd, self, Slabs::new(&ray, self.extent), visit));
    }

    fn around(&self, point: Vec3, reach: f32, visit: impl FnMut(u32) -> f32) {
        if point.is_finite() && reach >= 0.0 {
            dispatch!(self.level, simd => around(simd, self, point, reach.min(f32::MAX), visit));
        }
    }

    fn for_each_node(&self, mut visit: impl FnMut(Aabb, usize)) {
        let mut waiting: Waiting<_> = SmallVec::from([(&self.nodes[0], 0)]);
        while let Some((node, depth)) = waiting.pop().filter(|(node, _)| node.children[0] != NONE) {
            visit(node.bounds(), depth);
            if !holds_objects(node) {
                waiting.extend(node.used().map(|(_, child)| (&self.nodes[child as usize], depth + 1)));
            }
        }
    }
}

#[inline(always)]
fn overlapping<S: Simd>(simd: S, bvh: &Bvh, query: Aabb, mut found: impl FnMut(u32)) {
    let mut waiting: Waiting<u32> = SmallVec::from([0]);
    while let Some(index) = waiting.pop() {
        let node = &bvh.nodes[index as usize];
        for lane in ones(node.overlapping(simd, query)) {
            match node.children[lane % WIDTH] {
                object @ LEAF.. => found(object & !LEAF),
                child => waiting.push(child),
            }
        }
    }
}

#[inline(always)]
#[allow(unsafe_code, reason = "the stack is unchecked")]
fn along<S: Simd>(simd: S, bvh: &Bvh, mut slabs: Slabs, mut visit: impl FnMut(u32) -> f32) {
    let mut memory: StackMemory = [const { MaybeUninit::uninit() }; _];
    let mut stack = Stack::new(&mut memory, bvh.depth);
    let mut next = 0;
    while next != NONE {
        if next < LEAF {
            // SAFETY: the tree is never deeper than the memory allows, and this is its root or was just popped.
            unsafe { stack.descend::<S, true>(simd, &bvh.nodes[next as usize], &slabs) };
        } else if let reach = visit(next & !LEAF)
            && reach < slabs.reach
        {
            slabs.reach = reach;
            // SAFETY: every push keeps its distances.
            unsafe { stack.cull(reach) };
        }
        // SAFETY: the loop ends at the first `NONE`.
        next = unsafe { stack.pop() };
    }
}

#[inline(always)]
fn around<S: Simd>(simd: S, bvh: &Bvh, point: Vec3, mut reach: f32, mut visit: impl FnMut(u32) -> f32) {
    let mut waiting: Waiting<(f32, u32)> = SmallVec::from([(0.0, 0)]);
    while let Some((distance, child)) = waiting.pop() {
        if distance > reach {
            continue;
        }
        if child >= LEAF {
            reach = reach.min(visit(child & !LEAF));
            continue;
        }
        let node = &bvh.nodes[child as usize];
        let start = waiting.len();
        let mut squares = f32x8::splat(simd, 0.0);
        for axis in 0..3 {
            let below = f32x8::load_array_ref(simd, &node.sides[2 * axis]) - point[axis];
            let above = f32x8::splat(simd, point[axis]) - f32x8::load_array_ref(simd, &node.sides[2 * axis + 1]);
            let gap = below.max(above).max(0.0);
            squares += gap * gap;
        }
        let distances = squares.sqrt();
        for lane in ones(distances.simd_le(reach).to_bitmask()) {
            waiting.push((distances[lane % WIDTH], node.children[lane % WIDTH]));
        }
        waiting[start..].sort_unstable_by_key(|child| std::cmp::Reverse(child.0.to_bits()));
    }
}
