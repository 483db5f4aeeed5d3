//! Sixteen rays cast as one beam (after Boulos et al. 2006): the hierarchy is walked once with a box that sweeps
//! over them all, and only the polygons that it meets are tested ray by ray.

use crate::lanes::{LANES, Lanes, Lanes3, Mask, each};
use crate::samples::Packet;
use fearless_simd::{Level, dispatch, f32x8, f32x16, mask32x8, mask32x16, prelude::*, u32x16};
use glam::{Vec3, Vec4};
use portcullis_geom::simd::ones;
use portcullis_geom::{Aabb, Plane};
use portcullis_spatial::{Builder, Hierarchy, LEAF, NONE, Node};

/// How far a polygon is widened, in units, so that no ray slips between two that meet.
const SLACK: f32 = 0.03;
/// Added to that for each unit from the origin.
const ROUNDING: f32 = 4e-7;
/// Of two faces in one place, the one that faces the ray is nearer by this much.
const FACING_BIAS: f32 = 0.02;

/// Stands in for a speed of zero, whose inverse would give NaN.
const STILL: f32 = 1e-12;

/// A convex polygon of three or four corners.
#[derive(Clone, Copy)]
pub struct Quad {
    /// Each is `normal · point + w`, and the edges' are positive inside.
    plane: Vec4,
    edges: [Vec4; 4],
    pub face: u32,
    /// It stops the rays that have any of these.
    channels: u32,
    /// Whether [`Filter::stops`] has the last word.
    needs_filter: bool,
}

impl Quad {
    /// With its bounds. A triangle repeats its last corner.
    pub fn new(corners: [Vec3; 4], plane: Plane, face: u32, channels: u32, needs_filter: bool) -> (Self, Aabb) {
        let bounds = Aabb::around(corners);
        let slack = SLACK + ROUNDING * bounds.max.max(-bounds.min).max_element();
        let edges = std::array::from_fn(|at| {
            let inward = plane.normal.cross(corners[(at + 1) % 4] - corners[at]).normalize_or_zero();
            inward.extend(slack - inward.dot(corners[at]))
        });
        let plane = plane.normal.extend(-plane.distance);
        (Self { plane, edges, face, channels, needs_filter }, bounds.grown(2.0 * slack))
    }

    pub fn normal(&self) -> Vec3 {
        self.plane.truncate()
    }
}

/// Says which polygons stop a ray.
pub trait Filter {
    fn channels(&self) -> u32;

    /// Whether a polygon that needs the filter stops the ray that meets it at `point`.
    fn stops(&self, quad: &Quad, point: Vec3) -> bool;
}

/// Rays from a packet's samples, at `position + t × direction` for `t` between 0 and `reach`.
pub struct Rays<'p> {
    packet: &'p Packet,
    directions: Lanes3,
    /// How fast the lowest and the highest corner of the packet's box move.
    sweep: [Vec3; 2],
    pub reach: Lanes,
    /// The lanes that are cast.
    pub live: Mask,
}

impl<'p> Rays<'p> {
    #[inline]
    pub fn along(packet: &'p Packet, direction: Vec3, reach: f32, live: Mask) -> Self {
        Self { packet, directions: direction.into(), sweep: [direction; 2], reach: reach.into(), live }
    }

    /// `directions` lead from each sample to `point`.
    #[inline]
    pub fn to(packet: &'p Packet, point: Vec3, directions: Lanes3, live: Mask) -> Self {
        let sweep = [point - packet.bounds.min, point - packet.bounds.max];
        Self { packet, directions, sweep, reach: 0.999_99.into(), live }
    }

    /// The same rays, of which only `lanes` are live.
    pub fn only(&self, lanes: Mask) -> Self {
        Self { live: self.live & lanes, ..*self }
    }

    #[inline]
    pub fn point(&self, lane: usize, t: f32) -> Vec3 {
        self.packet.positions.get(lane) + self.directions.get(lane) * t
    }
}

/// What each ray meets first.
pub struct Hits {
    pub lanes: Mask,
    /// A ray's reach where it meets nothing.
    pub t: Lanes,
    /// In [`Polygons::quads`].
    pub quads: [u32; LANES],
}

/// Quads in a hierarchy. The children of its lowest nodes are single quads.
pub struct Polygons {
    nodes: Vec<Node>,
    pub quads: Vec<Quad>,
    simd: Level,
}

/// What one thread keeps between casts.
#[derive(Default)]
pub struct Scratch {
    /// The children that the beam enters and that are yet to be visited: a node's index, times 8, plus a lane.
    stack: Vec<u32>,
    /// The quad that last stopped a ray, and so is likely to stop the next.
    blocker: Option<u32>,
}

impl Polygons {
    pub fn new(mut quads: Vec<(Quad, Aabb)>, simd: Level) -> Self {
        quads.retain(|(_, bounds)| bounds.centre().is_finite());
        let hierarchy =
            Hierarchy::build(quads.len(), |index| quads[index].1, Builder::Sah).expect("the boxes are finite");
        let Hierarchy { mut nodes, leaves, order, .. } = hierarchy;
        let first_leaf = nodes.len() as u32;
        for child in nodes.iter_mut().flat_map(|node| &mut node.children).filter(|child| (LEAF..NONE).contains(child)) {
            *child = first_leaf + (*child & !LEAF);
        }
        nodes.extend(leaves.into_iter().map(|leaf| {
            let mut node = Node::EMPTY;
            for (lane, quad) in leaf.enumerate() {
                node.set_bounds(lane, quads[order[quad as usize] as usize].1);
                node.children[lane] = LEAF | quad;
            }
            node
        }));
        Self { nodes, quads: order.into_iter().map(|index| quads[index as usize].0).collect(), simd }
    }

    /// The rays that meet anything.
    pub fn any(&self, rays: &Rays, filter: &impl Filter, scratch: &mut Scratch) -> Mask {
        dispatch!(self.simd, simd => self.cast::<_, false>(simd, rays, filter, scratch).lanes)
    }

    /// As [`any`](Self::any), for polygons other than those whose last blocker `scratch` remembers.
    pub fn any_afresh(&self, rays: &Rays, filter: &impl Filter, scratch: &mut Scratch) -> Mask {
        let remembered = scratch.blocker.take();
        let stopped = self.any(rays, filter, scratch);
        scratch.blocker = remembered;
        stopped
    }

    pub fn nearest(&self, rays: &Rays, filter: &impl Filter, scratch: &mut Scratch) -> Hits {
        dispatch!(self.simd, simd => self.cast::<_, true>(simd, rays, filter, scratch))
    }

    #[inline(always)]
    fn cast<S: Simd, const NEAREST: bool>(
        &self,
        simd: S,
        rays: &Rays,
        filter: &impl Filter,
        scratch: &mut Scratch,
    ) -> Hits {
        let mut cast = Cast::<S, NEAREST>::new(simd, rays);
        if let Some(blocker) = scratch.blocker.filter(|_| !NEAREST) {
            cast.meet(simd, &self.quads, blocker, rays, filter);
        }
        let beam = Beam::new(simd, rays);
        let octant = (rays.sweep[0] + rays.sweep[1]).is_negative_bitmask() as usize;
        let mut farthest = cast.reach.reduce_max();
        scratch.stack.clear();
        let mut index = 0;
        'walk: while farthest > 0.0 {
            let node = &self.nodes[index as usize];
            let entered = beam.enters(simd, node, farthest);
            if entered != 0 && node.children[entered.trailing_zeros() as usize % 8] < LEAF {
                let mut next = [0; 9];
                let mut count = 0;
                for rank in 0..8 {
                    let lane = node.orders[octant % 8] >> (4 * rank) & 7;
                    next[count] = index * 8 + lane;
                    count += (entered >> lane & 1) as usize;
                }
                scratch.stack.extend(next);
                scratch.stack.truncate(scratch.stack.len() - next.len() + count);
            } else if entered != 0 {
                for lane in ones(entered) {
                    let quad = node.children[lane % 8] & !LEAF;
                    if cast.meet(simd, &self.quads, quad, rays, filter) && !NEAREST {
                        scratch.blocker = Some(quad);
                    }
                }
                farthest = cast.reach.reduce_max();
            }
            // Small things slip between the rays, and the beam alone would visit them all.
            while let Some(child) = scratch.stack.pop() {
                let parent = &self.nodes[child as usize / 8];
                let lane = child as usize % 8;
                if cast.enters(simd, parent, lane) {
                    index = parent.children[lane];
                    continue 'walk;
                }
            }
            break;
        }
        Hits { lanes: cast.hit as Mask, t: Lanes(cast.reach.to_array()), quads: cast.quads.to_array() }
    }
}

/// The box around the rays at each `t`, as six bounds on a child's six sides.
struct Beam<S: Simd> {
    starts: [f32; 6],
    inverse_speeds: [f32; 6],
    /// Whether the side bounds `t` from below.
    is_entry: [mask32x8<S>; 6],
}

impl<S: Simd> Beam<S> {
    #[inline(always)]
    fn new(simd: S, rays: &Rays) -> Self {
        let Aabb { min, max } = rays.packet.bounds;
        let mut beam = Self { starts: [0.0; 6], inverse_speeds: [0.0; 6], is_entry: [mask32x8::splat(simd, false); 6] };
        for side in 0..6 {
            // A child's low side is passed by the beam's high side, and its high side by the beam's low side.
            let axis = side / 2;
            let is_low = side % 2 == 0;
            let (start, speed) =
                if is_low { (max[axis], rays.sweep[1][axis]) } else { (min[axis], rays.sweep[0][axis]) };
            let speed = if speed.abs() < STILL { STILL } else { speed };
            beam.starts[side] = start;
            beam.inverse_speeds[side] = speed.recip();
            beam.is_entry[side] = mask32x8::splat(simd, (speed > 0.0) == is_low);
        }
        beam
    }

    /// The children that it enters before `reach`.
    #[inline(always)]
    fn enters(&self, simd: S, node: &Node, reach: f32) -> u64 {
        let mut near = f32x8::splat(simd, 0.0);
        let mut far = f32x8::splat(simd, reach);
        for side in 0..6 {
            let t = (f32x8::load_array_ref(simd, &node.sides[side]) - self.starts[side]) * self.inverse_speeds[side];
            near = self.is_entry[side].select(near.max(t), near);
            far = self.is_entry[side].select(far, far.min(t));
        }
        near.simd_le(far).to_bitmask()
    }
}

/// The rays as they go. One that is done has no reach.
struct Cast<S: Simd, const NEAREST: bool> {
    origins: [f32x16<S>; 3],
    directions: [f32x16<S>; 3],
    inverses: [f32x16<S>; 3],
    reach: f32x16<S>,
    quads: u32x16<S>,
    hit: u64,
}

#[inline(always)]
fn dot<S: Simd>([x, y, z]: [f32x16<S>; 3], with: Vec4) -> f32x16<S> {
    x * with.x + y * with.y + z * with.z
}

impl<S: Simd, const NEAREST: bool> Cast<S, NEAREST> {
    #[inline(always)]
    fn new(simd: S, rays: &Rays) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        let reach =
            mask32x16::from_bitmask(simd, rays.live.into()).select(f32x16::load_array_ref(simd, &rays.reach.0), zero);
        let mut cast = Self {
            origins: [zero; 3],
            directions: [zero; 3],
            inverses: [zero; 3],
            reach,
            quads: u32x16::splat(simd, 0),
            hit: 0,
        };
        for axis in 0..3 {
            cast.origins[axis] = f32x16::load_array_ref(simd, &rays.packet.positions.0[axis].0);
            cast.directions[axis] = f32x16::load_array_ref(simd, &rays.directions.0[axis].0);
            cast.inverses[axis] = 1.0 / cast.directions[axis].abs().max(STILL).copysign(cast.directions[axis]);
        }
        cast
    }

    /// Whether any ray enters the box of the child in `lane`.
    #[inline(always)]
    fn enters(&self, simd: S, node: &Node, lane: usize) -> bool {
        let mut near = f32x16::splat(simd, 0.0);
        let mut far = self.reach;
        for axis in 0..3 {
            let low = (node.sides[2 * axis][lane] - self.origins[axis]) * self.inverses[axis];
            let high = (node.sides[2 * axis + 1][lane] - self.origins[axis]) * self.inverses[axis];
            near = near.max(low.min(high));
            far = far.min(low.max(high));
        }
        (near.simd_le(far) & far.simd_gt(0.0)).any_true()
    }

    /// Whether the quad stops any ray.
    #[inline(always)]
    fn meet(&mut self, simd: S, quads: &[Quad], index: u32, rays: &Rays, filter: &impl Filter) -> bool {
        let quad = &quads[index as usize];
        let zero = f32x16::splat(simd, 0.0);
        if quad.channels & filter.channels() == 0 {
            return false;
        }
        let closing = dot(self.directions, quad.plane);
        let t = (-quad.plane.w - dot(self.origins, quad.plane)) / closing;
        let ranked = if NEAREST { closing.simd_gt(zero).select(t + FACING_BIAS, t) } else { t };
        let mut points = self.origins;
        for (point, direction) in points.iter_mut().zip(self.directions) {
            *point += direction * t;
        }
        let mut stopped = t.simd_gt(zero) & ranked.simd_lt(self.reach);
        for edge in quad.edges {
            stopped &= dot(points, edge).simd_ge(-edge.w);
        }
        if quad.needs_filter {
            let lanes = filtered(stopped.to_bitmask() as Mask, quad, t.to_array(), rays, filter);
            stopped = mask32x16::from_bitmask(simd, lanes);
        }
        self.reach = stopped.select(if NEAREST { ranked } else { zero }, self.reach);
        if NEAREST {
            self.quads = stopped.select(u32x16::splat(simd, index), self.quads);
        }
        let lanes = stopped.to_bitmask();
        self.hit |= lanes;
        lanes != 0
    }
}

#[inline(never)]
fn filtered(lanes: Mask, quad: &Quad, t: [f32; LANES], rays: &Rays, filter: &impl Filter) -> u64 {
    each(lanes).filter(|&lane| filter.stops(quad, rays.point(lane, t[lane]))).fold(0, |kept, lane| kept | 1 << lane)
}
