//! The walk through a model's hierarchy of boxes, eight at a time and nearest first.

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};
use glam::Vec3;
use portcullis_format::{BOX_DEPTH_LIMIT, BoxNode, Collision, Contents, LANES, ModelId, PlaneGroup, Solid};

/// The part of a key that is a lane.
const LANE_BITS: i32 = LANES as i32 - 1;

/// The key of a child that is not met, or has been visited.
const MISSED: i32 = i32::MAX;

/// A box that moves from `from` to `from + motion` as time goes from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub from: Vec3,
    pub motion: Vec3,
    pub half: Vec3,
}

/// Gives `visit` each solid in `mask` whose box `path` meets by time `limit`, with its first planes.
///
/// `visit` may lower the limit that it is given; one below zero ends the walk.
#[inline(always)]
pub(super) fn walk<'c, S: Simd>(
    simd: S,
    collision: &'c Collision,
    model: ModelId,
    path: Path,
    mask: Contents,
    mut limit: f32,
    mut visit: impl FnMut(&'c Solid, &'c PlaneGroup, &mut f32),
) {
    let nodes = &*collision.nodes;
    let solids = &*collision.solids;
    let planes = &*collision.planes;
    let Some(mut node) = collision.roots.get(model.index()).and_then(|&root| nodes.get(root as usize)) else { return };
    let slabs = Slabs::new(path, mask);
    let mut keys = slabs.keys(simd, node, limit);
    let missed = i32x8::splat(simd, MISSED);
    // Opening a file checks that no hierarchy is deeper.
    let mut waiting = [(node, MISSED, missed); BOX_DEPTH_LIMIT];
    let mut count = 0_usize;
    // A damaged file's nodes may not be a tree.
    let mut budget = nodes.len();
    let mut nearest = keys.reduce_min();
    loop {
        if nearest > limit.to_bits() as i32 | LANE_BITS {
            let Some(last) = count.checked_sub(1) else { return };
            (node, nearest, keys) = waiting[last];
            count = last;
            continue;
        }
        keys = keys.simd_eq(nearest).select(missed, keys);
        let child = node.children[(nearest & LANE_BITS) as usize];
        nearest = keys.reduce_min();
        let as_solid = (child ^ BoxNode::SOLID) as usize;
        if let Some(below) = nodes.get(child as usize) {
            let Some(slot) = waiting.get_mut(count).filter(|_| budget > 0) else { return };
            *slot = (node, nearest, keys);
            count += usize::from(nearest != MISSED);
            node = below;
            keys = slabs.keys(simd, below, limit);
            budget -= 1;
            nearest = keys.reduce_min();
        } else if let (Some(solid), Some(planes)) = (solids.get(as_solid), planes.get(as_solid)) {
            visit(solid, planes, &mut limit);
        }
    }
}

/// A path, prepared for testing boxes.
struct Slabs {
    /// Time for each unit along each axis.
    pace: Vec3,
    /// The corners of the moving box that meet a box first, and that leave it last.
    front: Vec3,
    back: Vec3,
    /// For each axis, which of a box's two corners is met first.
    near_sides: [usize; 3],
    mask: Contents,
}

impl Slabs {
    #[inline(always)]
    fn new(Path { from, motion, half }: Path, mask: Contents) -> Self {
        // A rate of zero would give NaN on a box's side.
        let pace = motion.abs().max(Vec3::splat(1e-20)).copysign(motion).recip();
        let lead = half.copysign(motion);
        let near_sides = motion.to_array().map(|rate| usize::from(rate.is_sign_negative()));
        Self { pace, front: from + lead, back: from - lead, near_sides, mask }
    }

    /// For each child, the bits of the time at which it is met, with its lane in place of the lowest.
    ///
    /// The least key is then the nearest child. Picking it takes no branch, which sorting would.
    #[inline(always)]
    fn keys<S: Simd>(&self, simd: S, node: &BoxNode, limit: f32) -> i32x8<S> {
        let side = |corner: usize, axis: usize| f32x8::load_array_ref(simd, &node.corners[corner & 1][axis]);
        let near = |axis: usize| (side(self.near_sides[axis], axis) - self.front[axis]) * self.pace[axis];
        let far = |axis: usize| (side(self.near_sides[axis] ^ 1, axis) - self.back[axis]) * self.pace[axis];
        let enter = near(0).max(near(1)).max(near(2).max(0.0));
        let leave = far(0).min(far(1)).min(far(2).min(limit));
        let contents = u32x8::load_array_ref(simd, bytemuck::cast_ref(&node.contents));
        let is_met = enter.simd_le(leave) & (contents & self.mask.bits()).simd_ne(0);
        let keys =
            enter.bitcast::<i32x8<S>>() & (i32::MAX - LANE_BITS) | i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        is_met.select(keys, i32x8::splat(simd, MISSED))
    }
}
