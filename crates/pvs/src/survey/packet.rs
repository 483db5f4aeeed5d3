//! Sixteen source portals, one to a lane, and the rough beams that they send through a shared portal.

use crate::heading::Heading;
use crate::network::{DirectedPortal, Network, OPPOSITE};
use crate::opening::Opening;
use crate::separator::{Depth, STEEPEST};
use crate::simd::{inlined, ones};
use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
use glam::{Vec2, Vec3};
use portcullis_geom::Aabb;

pub(super) const LANES: usize = 16;

/// In each lane a rectangle on an opening, as in [`Opening::rectangle`].
pub(super) type Rectangles<S> = [f32x16<S>; 4];

/// The outward normals of a rectangle's sides.
const SIDES: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];

/// Stands in for a factor of zero, which could not be divided by.
const TINY: f32 = 1e-9;
/// In units: beyond any opening.
pub(super) const FAR: f32 = 1e20;

#[inline(always)]
fn dot<S: Simd>([x, y, z]: &[f32x16<S>; 3], other: Vec3) -> f32x16<S> {
    *x * other.x + *y * other.y + *z * other.z
}

/// Orders `sources` so that each packet's lie close together. They then see much the same, in much the same order.
pub(super) fn cluster(network: &Network, sources: &mut [&DirectedPortal]) {
    if sources.len() > LANES {
        let middle = |source: &DirectedPortal| network.opening(source).origin;
        let axis = Aabb::around(sources.iter().map(|source| middle(source))).size().max_position();
        sources.sort_by(|a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
        let (low, high) = sources.split_at_mut(sources.len().div_ceil(LANES) / 2 * LANES);
        cluster(network, low);
        cluster(network, high);
    }
}

/// The sources.
pub(super) struct Packet<S: Simd> {
    /// A quadrilateral around each.
    corners: [[f32x16<S>; 3]; 4],
    slack: f32x16<S>,
    forward: [f32x16<S>; 3],
    /// Of each one's plane, less its slack.
    distance: f32x16<S>,
    bounds: [[f32x16<S>; 3]; 2],
    headings: u32x16<S>,
}

impl<S: Simd> Packet<S> {
    /// Spare lanes repeat the last of `sources`.
    #[inline(always)]
    pub fn new(simd: S, network: &Network, sources: &[&DirectedPortal]) -> Self {
        let portal = |lane: usize| sources[lane.min(sources.len() - 1)];
        let opening = |lane: usize| network.opening(portal(lane));
        let scalars = |value: &dyn Fn(usize) -> f32| f32x16::load_array(simd, std::array::from_fn(value));
        let vectors = |value: &dyn Fn(usize) -> Vec3| {
            let values: [_; LANES] = std::array::from_fn(value);
            [0, 1, 2].map(|axis| scalars(&|lane| values[lane][axis]))
        };
        let quad = |opening: &Opening, index: usize| {
            let [right, top, left, bottom] = opening.rectangle;
            let rectangle = [[right, top], [-left, top], [-left, -bottom], [right, -bottom]];
            opening.point(if opening.outline.corners < 1 << 4 {
                opening.outline.corner(index)
            } else {
                rectangle[index].into()
            })
        };
        Self {
            corners: [0, 1, 2, 3].map(|index| vectors(&|lane| quad(opening(lane), index))),
            slack: scalars(&|lane| opening(lane).slack),
            forward: vectors(&|lane| portal(lane).forward),
            distance: scalars(&|lane| portal(lane).forward.dot(opening(lane).origin) - opening(lane).slack),
            bounds: [vectors(&|lane| portal(lane).bounds[0].into()), vectors(&|lane| portal(lane).bounds[1].into())],
            headings: u32x16::from_fn(simd, |lane| portal(lane).heading.0.into()),
        }
    }

    /// The lanes whose lines may run with `heading` and still cross `portal`.
    #[inline(always)]
    pub fn facing(&self, simd: S, heading: Heading, portal: &DirectedPortal, opening: &Opening) -> u16 {
        // `Heading::between` and `Heading::is_possible` in every lane.
        let mut headings = self.headings | u32::from(heading.0);
        let mut gap = f32x16::splat(simd, 0.0);
        for axis in 0..3 {
            let up = self.bounds[1][axis].simd_le(portal.bounds[0][axis]);
            let down = self.bounds[0][axis].simd_ge(portal.bounds[1][axis]);
            headings = (up & !down).select(headings | 1 << axis, (down & !up).select(headings | 8 << axis, headings));
            gap = gap.max((self.forward[axis] + portal.forward[axis]).abs());
        }
        let [right, top, left, bottom] = opening.rectangle;
        let u = dot(&self.forward, opening.axes[0]);
        let v = dot(&self.forward, opening.axes[1]);
        let farthest = dot(&self.forward, opening.origin) + (u * right).max(u * -left) + (v * top).max(v * -bottom);
        let is_ahead = (farthest + opening.slack).simd_ge(self.distance);
        ((headings & headings >> 3).simd_eq(0) & gap.simd_gt(OPPOSITE) & is_ahead).to_bitmask() as u16
    }
}

/// A plane through an edge of the windows, in their opening's frame: `normal · (x, y) - slope · z ≤ reach`.
#[derive(Clone, Copy)]
struct Side<S: Simd> {
    normal: Vec2,
    slope: f32x16<S>,
    reach: f32x16<S>,
}

/// One corner of each source, in the frame of the opening that its beam goes through.
struct SourceCorner<S: Simd> {
    x: f32x16<S>,
    y: f32x16<S>,
    depth: Depth<f32x16<S>>,
}

/// Where each source's lines may go on to after its window on one portal.
pub(super) struct Beams<S: Simd> {
    sides: [Side<S>; 12],
    count: usize,
}

impl<S: Simd> Beams<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        Self { sides: [Side { normal: Vec2::ZERO, slope: zero, reach: zero }; 12], count: 0 }
    }

    /// Sends them from `packet` through `windows` on `portal`.
    #[inline(always)]
    pub fn aim(
        &mut self,
        simd: S,
        packet: &Packet<S>,
        portal: &DirectedPortal,
        opening: &Opening,
        windows: &Rectangles<S>,
    ) {
        let margin = packet.slack + opening.slack;
        let corner = inlined!(|index: usize| {
            let [x, y, z] = packet.corners[index];
            let offset = [x - opening.origin.x, y - opening.origin.y, z - opening.origin.z];
            let depth = Depth::new(simd, dot(&offset, -portal.forward), margin);
            SourceCorner { x: dot(&offset, opening.axes[0]), y: dot(&offset, opening.axes[1]), depth }
        });
        let corners = [corner(0), corner(1), corner(2), corner(3)];
        let side = inlined!(|normal: Vec2, reach: f32x16<S>, along: [f32x16<S>; 4]| {
            let inside = inlined!(|index: usize| reach + margin - along[index]);
            let mut slope = f32x16::splat(simd, -STEEPEST);
            for (index, SourceCorner { depth, .. }) in corners.iter().enumerate() {
                slope = slope.max(depth.least_slope(inside(index)));
            }
            let mut exists = slope.simd_le(STEEPEST);
            for (index, SourceCorner { depth, .. }) in corners.iter().enumerate() {
                exists &= depth.allows(slope, inside(index)) | !depth.is_shallow();
            }
            let splat = inlined!(|value| f32x16::splat(simd, value));
            Side { normal, slope: exists.select(slope, splat(0.0)), reach: exists.select(reach, splat(FAR)) }
        });
        let [a, b, c, d] = &corners;
        self.sides[0] = side(SIDES[0], windows[0], [a.x, b.x, c.x, d.x]);
        self.sides[1] = side(SIDES[2], windows[2], [-a.x, -b.x, -c.x, -d.x]);
        self.sides[2] = side(SIDES[1], windows[1], [a.y, b.y, c.y, d.y]);
        self.sides[3] = side(SIDES[3], windows[3], [-a.y, -b.y, -c.y, -d.y]);
        self.count = 4;
        for edge in ones(opening.slanted.into()) {
            let (normal @ Vec2 { x, y }, reach) = opening.edge(edge);
            let corner =
                windows[if x > 0.0 { 0 } else { 2 }] * x.abs() + windows[if y > 0.0 { 1 } else { 3 }] * y.abs();
            let along = [a.x * x + a.y * y, b.x * x + b.y * y, c.x * x + c.y * y, d.x * x + d.y * y];
            self.sides[self.count] = side(normal, corner.min(reach), along);
            self.count += 1;
        }
    }

    /// The rectangles around the parts of `next` that lie in the beams, and the lanes that have such a part.
    ///
    /// The beams were aimed through `portal` and its `opening`.
    #[inline(always)]
    pub fn narrow(
        &self,
        simd: S,
        portal: &DirectedPortal,
        opening: &Opening,
        next: &Opening,
    ) -> (Rectangles<S>, mask32x16<S>) {
        let splat = inlined!(|value: f32| f32x16::splat(simd, value));
        let local = |vector: Vec3| {
            Vec3::new(vector.dot(opening.axes[0]), vector.dot(opening.axes[1]), vector.dot(portal.forward))
        };
        let u = local(next.axes[0]);
        let v = local(next.axes[1]);
        let origin = local(next.origin - opening.origin);
        let slack = opening.slack + next.slack;
        let line = inlined!(|&Side { normal, slope, reach }: &Side<S>| {
            let along = inlined!(|vector: Vec3| splat(normal.dot(vector.truncate())) - slope * vector.z);
            Line::new(along(u), along(v), reach + (slope.abs() + 1.0) * slack - along(origin))
        });

        let [right, top, left, bottom] = next.rectangle;
        let mut windows = [splat(right), splat(top), splat(left), splat(bottom)];
        let first = [line(&self.sides[0]), line(&self.sides[1])];
        first[0].trim(&mut windows);
        first[1].trim(&mut windows);
        for side in &self.sides[2..self.count] {
            line(side).trim(&mut windows);
        }
        for edge in ones(next.slanted.into()) {
            let (normal, reach) = next.edge(edge);
            Line::new(splat(normal.x), splat(normal.y), splat(reach + next.slack)).trim(&mut windows);
        }
        // A slanted line trims more once the others have.
        first[0].trim(&mut windows);
        first[1].trim(&mut windows);
        (windows, (windows[0] + windows[2]).min(windows[1] + windows[3]).simd_ge(-next.slack))
    }
}

/// The half-plane `a·x + b·y ≤ c`, with its two factors split into size and sign.
struct Line<S: Simd> {
    sizes: [f32x16<S>; 2],
    inverses: [f32x16<S>; 2],
    are_positive: [mask32x16<S>; 2],
    c: f32x16<S>,
}

impl<S: Simd> Line<S> {
    #[inline(always)]
    fn new(a: f32x16<S>, b: f32x16<S>, c: f32x16<S>) -> Self {
        let sizes = [a.abs().max(TINY), b.abs().max(TINY)];
        Self {
            sizes,
            inverses: [sizes[0].recip(), sizes[1].recip()],
            are_positive: [a.simd_gt(0.0), b.simd_gt(0.0)],
            c,
        }
    }

    /// Shrinks each rectangle to the smallest around its part in the half-plane. It turns inside out if there is none.
    #[inline(always)]
    fn trim(&self, windows: &mut Rectangles<S>) {
        let [right, top, left, bottom] = *windows;
        let [is_right, is_top] = self.are_positive;
        let x = (self.c + self.sizes[1] * is_top.select(bottom, top)) * self.inverses[0];
        let y = (self.c + self.sizes[0] * is_right.select(left, right)) * self.inverses[1];
        *windows = [
            is_right.select(right.min(x), right),
            is_top.select(top.min(y), top),
            is_right.select(left, left.min(x)),
            is_top.select(bottom, bottom.min(y)),
        ];
    }
}
