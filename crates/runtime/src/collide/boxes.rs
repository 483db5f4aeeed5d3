//! The walk through a model's hierarchy of boxes, eight at a time and nearest first.

use super::Source;
use super::instances::{InInstance, InModel, Place};
use super::planes::Vectors;
use super::triangles::{Group, Plate};
use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};
use glam::Vec3;
use portcullis_format::{BOX_DEPTH_LIMIT, BoxNode, BrushId, Collision, Contents, LANES, ModelId, PlaneGroup, Solid};
use portcullis_geom::Plane;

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

/// What is still worth meeting.
pub(super) struct Limit {
    /// One below zero ends the walk.
    pub time: f32,
    /// Relative to the start of the path. Nothing behind it is met sooner than what has been found.
    ///
    /// A shape meets many triangles of a flat wall at once, and this spares working out the planes of each.
    pub plane: Option<Plane>,
}

/// What a path may meet.
#[derive(Clone, Copy)]
pub(super) enum Obstacle<'c> {
    /// With its first planes.
    Solid(&'c Solid, &'c PlaneGroup),
    Triangle(Plate, Source),
}

impl Obstacle<'_> {
    #[inline(always)]
    pub fn source(&self) -> Source {
        match *self {
            Self::Solid(&Solid { contents, brush, triangle, .. }, _) => Source { contents, brush, triangle },
            Self::Triangle(_, source) => source,
        }
    }
}

/// Gives `visit` each obstacle in `mask` that `path` may meet by time `limit`.
///
/// `visit` may narrow the limit that it is given.
#[inline(always)]
pub(super) fn walk<'c, S: Simd>(
    simd: S,
    collision: &'c Collision,
    model: ModelId,
    path: Path,
    mask: Contents,
    limit: f32,
    mut visit: impl FnMut(Obstacle<'c>, &mut Limit),
) {
    let Collision { nodes, solids, planes, instances, .. } = collision;
    let Some(&root) = collision.roots.get(model.index()) else { return };
    let slabs = Slabs::new(path, mask);
    descend(
        simd,
        nodes,
        root,
        &mut Limit { time: limit, plane: None },
        #[inline(always)]
        |node, limit| slabs.keys(simd, node, slabs.span(simd, node, limit)),
        #[inline(always)]
        |leaf, limit| {
            let as_solid = (leaf.child ^ BoxNode::SOLID) as usize;
            if let (Some(solid), Some(planes)) = (solids.get(as_solid), planes.get(as_solid)) {
                visit(Obstacle::Solid(solid, planes), limit);
            } else if let Some(instance) = instances.get((leaf.child ^ BoxNode::INSTANCE) as usize) {
                let (place, within) = InInstance::enter(instance, &collision.gaps, path);
                let within = Slabs::new(within, mask);
                descend(
                    simd,
                    nodes,
                    instance.root,
                    limit,
                    #[inline(always)]
                    |node, limit| {
                        let mut span = within.span(simd, node, limit);
                        // A box grows when it is turned, and then meets too much at once to tell what is nearest.
                        if path.half != Vec3::ZERO {
                            span = slabs.narrowed(span, place.boxes(simd, &node.corners));
                        }
                        slabs.keys(simd, node, span)
                    },
                    #[inline(always)]
                    |leaf, limit| visit_triangles(simd, collision, leaf, &place, &slabs, limit, &mut visit),
                );
            } else {
                visit_triangles(simd, collision, leaf, &InModel { from: path.from }, &slabs, limit, &mut visit);
            }
        },
    );
}

/// A child that is not a node.
#[derive(Clone, Copy)]
struct Leaf {
    child: u32,
    contents: Contents,
}

/// Gives `visit` each leaf below `root` whose box is met by time `limit`, nearest first.
#[inline(always)]
fn descend<S: Simd>(
    simd: S,
    nodes: &[BoxNode],
    root: u32,
    limit: &mut Limit,
    keys_of: impl Fn(&BoxNode, f32) -> i32x8<S>,
    mut visit: impl FnMut(Leaf, &mut Limit),
) {
    let Some(mut node) = nodes.get(root as usize) else { return };
    let mut keys = keys_of(node, limit.time);
    let mut nearest = keys.reduce_min();
    if nearest == MISSED {
        return;
    }
    let missed = i32x8::splat(simd, MISSED);
    // Opening a file checks that no hierarchy is deeper.
    let mut waiting = [(node, MISSED, missed); BOX_DEPTH_LIMIT];
    let mut count = 0_usize;
    // A damaged file's nodes may not be a tree.
    let mut budget = nodes.len();
    loop {
        if is_later(nearest, limit.time) {
            let Some(last) = count.checked_sub(1) else { return };
            (node, nearest, keys) = waiting[last];
            count = last;
            continue;
        }
        keys = keys.simd_eq(nearest).select(missed, keys);
        let lane = (nearest & LANE_BITS) as usize;
        let child = node.children[lane];
        nearest = keys.reduce_min();
        if let Some(below) = nodes.get(child as usize) {
            let Some(slot) = waiting.get_mut(count).filter(|_| budget > 0) else { return };
            *slot = (node, nearest, keys);
            count += usize::from(nearest != MISSED);
            node = below;
            keys = keys_of(below, limit.time);
            budget -= 1;
            nearest = keys.reduce_min();
        } else {
            visit(Leaf { child, contents: node.contents[lane] }, limit);
        }
    }
}

/// Gives `visit` those triangles of `leaf` that may be met by time `limit`, nearest first. `slabs` are the model's.
#[inline(always)]
fn visit_triangles<'c, S: Simd>(
    simd: S,
    collision: &Collision,
    leaf: Leaf,
    place: &impl Place,
    slabs: &Slabs,
    limit: &mut Limit,
    visit: &mut impl FnMut(Obstacle<'c>, &mut Limit),
) {
    let Some(run) = BoxNode::triangles(leaf.child) else { return };
    let triangles = run.of(&collision.triangles);
    let points = &*collision.points;
    let group = Group::load(simd, triangles, points, place);
    let missed = i32x8::splat(simd, MISSED);
    let mut is_wanted = lane_numbers(simd).simd_lt(triangles.len() as i32);
    if let Some(plane) = limit.plane {
        is_wanted &= group.reaches_past(plane, slabs.path.from);
        if !is_wanted.any_true() {
            return;
        }
    }
    let mut keys = slabs.triangle_keys(simd, &group, is_wanted, limit.time);
    loop {
        let nearest = keys.reduce_min();
        if is_later(nearest, limit.time) {
            return;
        }
        keys = keys.simd_eq(nearest).select(missed, keys);
        let triangle = &triangles[(nearest & LANE_BITS) as usize];
        if let Some(id) = place.triangle(triangle.triangle) {
            let source = Source { contents: leaf.contents, brush: BrushId::NONE, triangle: id };
            let time = limit.time;
            visit(Obstacle::Triangle(Plate::new(triangle, points, place), source), limit);
            if let Some(plane) = limit.plane.filter(|_| limit.time < time) {
                keys = group.reaches_past(plane, slabs.path.from).select(keys, missed);
            }
        }
    }
}

/// Whether the child with this `key` is met after time `limit`, or never.
#[inline(always)]
fn is_later(key: i32, limit: f32) -> bool {
    // The bits of NaN could otherwise be as high as those of a miss.
    key > (limit.to_bits() as i32 | LANE_BITS).min(MISSED - 1)
}

/// When a path enters and leaves each of eight boxes.
#[derive(Clone, Copy)]
struct Span<S: Simd> {
    enter: f32x8<S>,
    leave: f32x8<S>,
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
    path: Path,
}

impl Slabs {
    #[inline(always)]
    fn new(path: Path, mask: Contents) -> Self {
        let Path { from, motion, half } = path;
        // A rate of zero would give NaN on a box's side.
        let pace = motion.abs().max(Vec3::splat(1e-20)).copysign(motion).recip();
        let lead = half.copysign(motion);
        let near_sides = motion.to_array().map(|rate| usize::from(rate.is_sign_negative()));
        Self { pace, front: from + lead, back: from - lead, near_sides, mask, path }
    }

    /// For the children of `node`, up to time `limit`.
    #[inline(always)]
    fn span<S: Simd>(&self, simd: S, node: &BoxNode, limit: f32) -> Span<S> {
        let side = |corner: usize, axis: usize| f32x8::load_array_ref(simd, &node.corners[corner & 1][axis]);
        let near = |axis: usize| (side(self.near_sides[axis], axis) - self.front[axis]) * self.pace[axis];
        let far = |axis: usize| (side(self.near_sides[axis] ^ 1, axis) - self.back[axis]) * self.pace[axis];
        Span { enter: near(0).max(near(1)).max(near(2).max(0.0)), leave: far(0).min(far(1)).min(far(2).min(limit)) }
    }

    /// The part of `span` that is spent in boxes whose corners are relative to the start of the path.
    #[inline(always)]
    fn narrowed<S: Simd>(&self, mut span: Span<S>, [low, high]: [Vectors<S>; 2]) -> Span<S> {
        for axis in 0..3 {
            let to_low = (low[axis] - self.path.half[axis]) * self.pace[axis];
            let to_high = (high[axis] + self.path.half[axis]) * self.pace[axis];
            span.enter = span.enter.max(to_low.min(to_high));
            span.leave = span.leave.min(to_low.max(to_high));
        }
        span
    }

    /// For each child, the bits of the time at which it is met, with its lane in place of the lowest.
    ///
    /// The least key is then the nearest child. Picking it takes no branch, which sorting would.
    #[inline(always)]
    fn keys<S: Simd>(&self, simd: S, node: &BoxNode, Span { enter, leave }: Span<S>) -> i32x8<S> {
        let contents = u32x8::load_array_ref(simd, bytemuck::cast_ref(&node.contents));
        keys(simd, enter, enter.simd_le(leave) & (contents & self.mask.bits()).simd_ne(0))
    }

    /// The same for the triangles of `group` that are wanted.
    #[inline(always)]
    fn triangle_keys<S: Simd>(&self, simd: S, group: &Group<S>, is_wanted: mask32x8<S>, limit: f32) -> i32x8<S> {
        let whole = Span { enter: f32x8::splat(simd, 0.0), leave: f32x8::splat(simd, limit) };
        let Span { enter, leave } = self.narrowed(whole, group.bounds());
        let is_met = enter.simd_le(leave) & is_wanted;
        if !is_met.any_true() {
            return i32x8::splat(simd, MISSED);
        }
        keys(simd, enter, is_met & group.may_meet(simd, self.path, limit))
    }
}

#[inline(always)]
fn keys<S: Simd>(simd: S, times: f32x8<S>, is_met: mask32x8<S>) -> i32x8<S> {
    let keys = times.bitcast::<i32x8<S>>() & (i32::MAX - LANE_BITS) | lane_numbers(simd);
    is_met.select(keys, i32x8::splat(simd, MISSED))
}

#[inline(always)]
fn lane_numbers<S: Simd>(simd: S) -> i32x8<S> {
    i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}
