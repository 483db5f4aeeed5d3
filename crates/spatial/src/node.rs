//! The eight-way node that every bounding volume hierarchy here is made of.

use crate::Error;
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x8, prelude::*};
use glam::{Vec3, Vec4};
use portcullis_geom::Aabb;

/// Children of a node, and triangles or objects in a leaf.
pub(crate) const WIDTH: usize = 8;
/// Set in a child that is not a node.
pub const LEAF: u32 = 1 << 31;
/// No child, object or triangle.
pub const NONE: u32 = u32::MAX;
/// The most nodes from the root to a leaf. Traversal stacks are sized by it.
pub(crate) const MAX_DEPTH: usize = 72;

/// The boxes of up to eight children, in 256 bytes of plain data. Node 0 is the root.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Node {
    /// Lowest x, highest x, lowest y and so on, for each child. An unused lane runs from +∞ to -∞.
    pub sides: [[f32; WIDTH]; 6],
    /// The index of a later node; or, with the top bit set, of a leaf. All ones in an unused lane.
    pub children: [u32; WIDTH],
    /// The lanes from far to near, four bits each, for rays of each octant (bit 0 set: towards -x, and so on).
    pub orders: [u32; 8],
}

impl Node {
    pub(crate) const NOWHERE: Aabb = Aabb { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };
    /// A node without children.
    pub const EMPTY: Self = {
        let low = [f32::INFINITY; WIDTH];
        let high = [f32::NEG_INFINITY; WIDTH];
        Self { sides: [low, high, low, high, low, high], children: [NONE; WIDTH], orders: [0x7654_3210; 8] }
    };

    /// The box of the child in `lane`.
    #[inline(always)]
    pub fn child_bounds(&self, lane: usize) -> Aabb {
        let side = |index: usize| self.sides[index][lane];
        Aabb { min: Vec3::new(side(0), side(2), side(4)), max: Vec3::new(side(1), side(3), side(5)) }
    }

    /// Sets the box of the child in `lane`.
    #[inline(always)]
    pub fn set_bounds(&mut self, lane: usize, bounds: Aabb) {
        for axis in 0..3 {
            self.sides[2 * axis][lane] = bounds.min[axis];
            self.sides[2 * axis + 1][lane] = bounds.max[axis];
        }
    }

    /// The box around all its children.
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        let halves = |side: usize| bytemuck::cast::<_, [Vec4; 2]>(self.sides[side]);
        let low = |side| halves(side)[0].min(halves(side)[1]).min_element();
        let high = |side| halves(side)[0].max(halves(side)[1]).max_element();
        Aabb { min: Vec3::new(low(0), low(2), low(4)), max: Vec3::new(high(1), high(3), high(5)) }
    }

    /// The lanes in use, each with its child.
    #[inline(always)]
    pub(crate) fn used(&self) -> impl Iterator<Item = (usize, u32)> + use<> {
        self.children.into_iter().enumerate().filter(|&(_, child)| child != NONE)
    }

    /// A bit for each child whose box shares a point with `query`, which is finite.
    #[inline(always)]
    pub(crate) fn overlapping<S: Simd>(&self, simd: S, query: Aabb) -> u64 {
        let mut all = fearless_simd::mask32x8::splat(simd, true);
        for axis in 0..3 {
            all &= f32x8::load_array_ref(simd, &self.sides[2 * axis]).simd_le(query.max[axis]);
            all &= f32x8::load_array_ref(simd, &self.sides[2 * axis + 1]).simd_ge(query.min[axis]);
        }
        all.to_bitmask()
    }

    /// The same as [`overlapping`](Self::overlapping), for a caller that does too little to repay choosing a SIMD level.
    #[inline]
    pub(crate) fn overlapping_lanes(&self, query: Aabb) -> u64 {
        let sides: &[[Vec4; 2]; 6] = bytemuck::cast_ref(&self.sides);
        let half = |half: usize| {
            let along = |axis: usize| {
                sides[2 * axis][half].cmple(Vec4::splat(query.max[axis]))
                    & sides[2 * axis + 1][half].cmpge(Vec4::splat(query.min[axis]))
            };
            u64::from((along(0) & along(1) & along(2)).bitmask())
        };
        half(0) | half(1) << 4
    }

    /// The largest magnitude of any child's coordinates.
    pub(crate) fn extent(&self) -> f32 {
        let bounds = self.bounds();
        (-bounds.min).max(bounds.max).to_array().into_iter().filter(|side| side.is_finite()).fold(0.0, f32::max)
    }
}

/// The depth of the tree in `nodes`, after checking all that traversal takes on trust.
pub(crate) fn checked_depth(nodes: &[Node], leaves: usize) -> Result<usize, Error> {
    let mut depths = vec![0; nodes.len()];
    *depths.first_mut().ok_or(Error::Damaged(0))? = 1;
    for (index, node) in nodes.iter().enumerate() {
        let lists_each_lane = |order: &u32| (0..8).fold(0, |seen, at| seen | 1 << (order >> (4 * at) & 15)) == 255;
        let mut sound = (1..=MAX_DEPTH).contains(&depths[index]) && node.orders.iter().all(lists_each_lane);
        for (lane, &child) in node.children.iter().enumerate() {
            let bounds = node.child_bounds(lane);
            let at = (child & !LEAF) as usize;
            sound &= match child {
                NONE => bounds == Node::NOWHERE,
                LEAF.. => at < leaves,
                _ => at > index && depths.get(at) == Some(&0),
            };
            if sound && child < LEAF {
                depths[at] = depths[index] + 1;
            }
        }
        if !sound {
            return Err(Error::Damaged(index));
        }
    }
    Ok(depths.into_iter().max().unwrap_or(1))
}
