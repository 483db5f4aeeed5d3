//! The walk through a model's hierarchy of boxes, eight at a time and nearest first.

use fearless_simd::{f32x8, prelude::*, u32x8};
use glam::Vec3;
use portcullis_format::{BOX_DEPTH_LIMIT, BoxNode, Collision, Contents, LANES, ModelId, Solid};

/// A box that moves from `from` to `from + motion` as time goes from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub from: Vec3,
    pub motion: Vec3,
    pub half: Vec3,
}

/// Gives `visit` each solid in `mask` whose box `path` meets by time `limit`.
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
    mut visit: impl FnMut(&'c Solid, &mut f32),
) {
    let (nodes, solids) = (&*collision.nodes, &*collision.solids);
    let Some(mut next) = collision.roots.get(model.index()).copied() else { return };

    // A rate of zero would give NaN on a box's side.
    let pace = path.motion.abs().max(Vec3::splat(1e-20)).copysign(path.motion).recip();
    let lead = path.half.copysign(pace);
    let (front, back) = (path.from + lead, path.from - lead);
    let near_sides = pace.to_array().map(|pace| usize::from(pace < 0.0));
    let (mask, nothing) = (u32x8::splat(simd, mask.bits()), u32x8::splat(simd, 0));

    let mut waiting = [(0.0, 0); (LANES - 1) * BOX_DEPTH_LIMIT];
    let mut count = 0;
    // A damaged file's nodes may not be a tree.
    let mut budget = nodes.len();
    loop {
        if let Some(node) = nodes.get(next as usize) {
            let Some(left) = budget.checked_sub(1) else { return };
            budget = left;
            let (mut enter, mut leave) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, limit));
            for (axis, near) in near_sides.into_iter().enumerate() {
                enter = enter.max((f32x8::load_array_ref(simd, &node.corners[near][axis]) - front[axis]) * pace[axis]);
                leave =
                    leave.min((f32x8::load_array_ref(simd, &node.corners[1 - near][axis]) - back[axis]) * pace[axis]);
            }
            let contents = u32x8::load_array_ref(simd, bytemuck::cast_ref(&node.contents));
            let mut lanes = (enter.simd_le(leave) & (contents & mask).simd_ne(nothing)).to_bitmask();
            if lanes != 0 {
                let times = enter.to_array();
                let mut take = || {
                    let lane = lanes.trailing_zeros() as usize % LANES;
                    (lanes != 0).then(|| {
                        lanes &= lanes - 1;
                        (times[lane], node.children[lane])
                    })
                };
                let (mut nearest, first) = (take().unwrap_or_default(), count);
                while let Some(mut other) = take().filter(|_| count < waiting.len()) {
                    if other.0 < nearest.0 {
                        std::mem::swap(&mut other, &mut nearest);
                    }
                    let mut at = count;
                    while at > first && waiting[at - 1].0 < other.0 {
                        waiting[at] = waiting[at - 1];
                        at -= 1;
                    }
                    (waiting[at], count) = (other, count + 1);
                }
                next = nearest.1;
                continue;
            }
        } else if let Some(solid) = solids.get((next ^ BoxNode::SOLID) as usize) {
            visit(solid, &mut limit);
        }
        next = loop {
            let Some(last) = count.checked_sub(1) else { return };
            count = last;
            if waiting[last].0 <= limit {
                break waiting[last].1;
            }
        };
    }
}
