//! One step of a ray through eight-way nodes, without branches (after Fuetterling and others, 2017).
#![allow(unsafe_code, reason = "bounds checks on the stack would be a fifth of a step's instructions")]

use crate::node::{MAX_DEPTH, NONE, Node, WIDTH};
use fearless_simd::{f32x8, prelude::*};
use glam::Vec3A;
use portcullis_geom::{Aabb, Ray};
use std::{marker::PhantomData, mem::MaybeUninit};

/// Boxes count as larger by this share of the largest coordinate in play, which covers the rounding in both the
/// box test and the test of what is inside. With less, rays would slip between boxes that touch.
pub(crate) const SLACK: f32 = 1.0 / (1 << 20) as f32;
/// Stands in for a direction's zeros, so that no product is NaN.
pub(crate) const TINY: f32 = 1e-30;

/// A ray, prepared for box tests.
#[derive(Clone, Copy)]
pub(crate) struct Slabs {
    /// The origin, moved by the slack so that near sides seem nearer and far sides farther.
    origins: [Vec3A; 2],
    inverse: Vec3A,
    /// For each axis, the byte offset of the near sides in a node.
    near_sides: [u32; 3],
    octant: u32,
    /// Negative if the ray is not valid, so that it enters nothing.
    pub reach: f32,
}

impl Slabs {
    /// `extent` is the largest magnitude of any box's coordinates.
    #[inline(always)]
    pub fn new(ray: &Ray, extent: f32) -> Self {
        let origin = Vec3A::from(ray.origin);
        let direction = Vec3A::from(ray.direction);
        let valid = (origin * 0.0 + direction * 0.0).cmpeq(Vec3A::ZERO).all() & (ray.reach >= 0.0);
        let (origin, direction) = if valid { (origin, direction) } else { (Vec3A::ZERO, Vec3A::ONE) };
        let slack = Vec3A::splat(origin.abs().max_element() * SLACK + (extent * SLACK + 1e-15)).copysign(direction);
        let octant = direction.is_negative_bitmask();
        Self {
            origins: [origin + slack, origin - slack],
            inverse: Vec3A::ONE / direction.abs().max(Vec3A::splat(TINY)).copysign(direction),
            near_sides: [(octant & 1) * 32, 64 + (octant & 2) * 16, 128 + (octant & 4) * 8],
            octant,
            reach: if valid { ray.reach.min(f32::MAX) } else { -1.0 },
        }
    }

    /// Where it enters one box, or infinity.
    #[inline(always)]
    pub fn entry(&self, bounds: Aabb) -> f32 {
        let low = Vec3A::from(bounds.min);
        let high = Vec3A::from(bounds.max);
        let back = self.inverse.cmplt(Vec3A::ZERO);
        let near = ((Vec3A::select(back, high, low) - self.origins[0]) * self.inverse).max(Vec3A::ZERO).max_element();
        let far = ((Vec3A::select(back, low, high) - self.origins[1]) * self.inverse).min_element();
        if near <= far && near <= self.reach { near } else { f32::INFINITY }
    }

    /// Where it enters and leaves each child's box. It misses those that it leaves first.
    #[inline(always)]
    fn spans<S: Simd>(&self, simd: S, node: &Node) -> (f32x8<S>, f32x8<S>) {
        let mut crossings = [[f32x8::splat(simd, 0.0); 3]; 2];
        for (far, crossings) in crossings.iter_mut().enumerate() {
            for (axis, crossing) in crossings.iter_mut().enumerate() {
                let offset = self.near_sides[axis] as usize ^ (32 * far);
                // SAFETY: `new` gives multiples of 32 below 192, which are the rows of `Node::sides`.
                let sides = unsafe { &*std::ptr::from_ref(node).byte_add(offset).cast::<[f32; WIDTH]>() };
                *crossing = (f32x8::load_array_ref(simd, sides) - self.origins[far][axis]) * self.inverse[axis];
            }
        }
        let [near, far] = crossings;
        (near[0].max(near[1]).max(near[2].max(0.0)), far[0].min(far[1]).min(far[2].min(self.reach)))
    }
}

/// Words of memory that a ray's stack needs in a tree of this depth.
pub(crate) const fn stack_words(depth: usize) -> usize {
    2 * ((WIDTH - 1) * depth + 2 + WIDTH)
}

/// Memory for a stack in any tree.
pub(crate) type StackMemory = [MaybeUninit<u32>; stack_words(MAX_DEPTH)];

/// The children that a ray has yet to visit, nearest on top, above a `NONE`.
pub(crate) struct Stack<'a> {
    bottom: *mut u32,
    /// Just above the top child.
    top: *mut u32,
    /// From a child to the distance at which the ray enters it, in words.
    to_distance: usize,
    memory: PhantomData<&'a mut [u32]>,
}

impl<'a> Stack<'a> {
    /// A stack for a tree of this `depth`.
    #[inline(always)]
    pub fn new(memory: &'a mut [MaybeUninit<u32>], depth: usize) -> Self {
        assert!(stack_words(depth) <= memory.len(), "the tree is deeper than its traversal stack allows");
        memory[0].write(NONE);
        let to_distance = memory.len() / 2;
        let bottom = memory.as_mut_ptr().cast::<u32>().wrapping_add(1);
        Self { bottom, top: bottom, to_distance, memory: PhantomData }
    }

    /// Pushes the children of `node` that `ray` enters. `DISTANCES` keeps what `cull` needs.
    ///
    /// # Safety
    /// The stack was made for the depth of the tree, which passes `checked_depth`, and `node` is its root
    /// at the first call and afterwards the child last popped.
    #[inline(always)]
    pub unsafe fn descend<S: Simd, const DISTANCES: bool>(&mut self, simd: S, node: &Node, ray: &Slabs) {
        let (near, far) = ray.spans(simd, node);
        let order = node.orders[ray.octant as usize % 8];
        let (children, distances, count) = entered(simd, &node.children, near, far, order);
        // SAFETY: each level above leaves at most seven children waiting, and there is room for eight more.
        unsafe {
            self.top.cast::<[u32; WIDTH]>().write(children);
            if DISTANCES {
                self.top.add(self.to_distance).cast::<[f32; WIDTH]>().write(distances);
            }
            self.top = self.top.add(count);
        }
    }

    /// The nearest waiting child, or `NONE`.
    ///
    /// # Safety
    /// It has not given `NONE` before.
    #[inline(always)]
    pub unsafe fn pop(&mut self) -> u32 {
        // SAFETY: every word from the `NONE` to the top has been written.
        unsafe {
            self.top = self.top.sub(1);
            self.top.read()
        }
    }

    /// Drops every waiting child.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.top = self.bottom;
    }

    /// Drops the children that begin beyond `reach`.
    ///
    /// # Safety
    /// Every push kept its distances.
    #[inline(always)]
    pub unsafe fn cull(&mut self, reach: f32) {
        let mut from = self.bottom;
        let mut to = self.bottom;
        while from < self.top {
            // SAFETY: both lie below the top, where children and distances have been written.
            unsafe {
                let distance = from.add(self.to_distance).read();
                to.write(from.read());
                to.add(self.to_distance).write(distance);
                from = from.add(1);
                to = to.add(usize::from(f32::from_bits(distance) <= reach));
            }
        }
        self.top = to;
    }
}

/// The children with `near <= far` and their `near`, packed to the front in `order`, and their number.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn entered<S: Simd>(
    simd: S,
    children: &[u32; WIDTH],
    near: f32x8<S>,
    far: f32x8<S>,
    order: u32,
) -> ([u32; WIDTH], [f32; WIDTH], usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use fearless_simd::u32x8;
        let lanes = u32x8::splat(simd, order) >> u32x8::load_array(simd, [0, 4, 8, 12, 16, 20, 24, 28]);
        let near = f32x8::load_array(simd, permute(avx2, near.into(), lanes.into()));
        let far = f32x8::load_array(simd, permute(avx2, far.into(), lanes.into()));
        let children = u32x8::load_array(simd, bytemuck::cast(permute(avx2, bytemuck::cast(*children), lanes.into())));
        let hit = near.simd_le(far);
        return (children.compress(hit).into(), near.compress(hit).into(), hit.to_bitmask().count_ones() as usize);
    }
    let hit = near.simd_le(far).to_bitmask();
    let mut packed = [0; WIDTH];
    let mut distances = [0.0; WIDTH];
    let mut count = 0;
    for place in 0..WIDTH {
        let lane = (order >> (4 * place)) as usize % WIDTH;
        packed[count % WIDTH] = children[lane];
        distances[count % WIDTH] = near[lane];
        count += (hit >> lane & 1) as usize;
    }
    (packed, distances, count)
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute(avx2: Avx2, values: [f32; 8], lanes: [u32; 8]) -> [f32; 8] {
        bytemuck::cast(std::arch::x86_64::_mm256_permutevar8x32_ps(bytemuck::cast(values), bytemuck::cast(lanes)))
    }
);
