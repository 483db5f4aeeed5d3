//! The sixteen planes that bound every line through two windows, eight to a register.

use crate::opening::Opening;
use crate::outline::Outline;
use crate::separator::{Depth, STEEPEST};
use crate::simd::{Vectors, inlined, ones};
use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

/// A window as lines cross it.
#[derive(Clone, Copy)]
pub(super) struct Crossing<'a, S: Simd> {
    opening: &'a Opening,
    /// The opening's normal, on the side that the lines go on to.
    forward: Vec3,
    /// The normals of the window's edges, and how far it reaches along them.
    normals: [f32x8<S>; 2],
    reach: f32x8<S>,
    corners: Vectors<S>,
    /// The lanes that hold an edge. The planes through the others only touch the beam, so they never narrow it.
    edges: u8,
}

impl<'a, S: Simd> Crossing<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, opening: &'a Opening, forward: Vec3, window: &Outline) -> Self {
        let normals = window.normals(simd, opening.directions(simd));
        Self {
            opening,
            forward,
            normals,
            reach: window.reach(normals),
            corners: opening.place(simd, window),
            edges: window.corners,
        }
    }

    #[inline(always)]
    pub fn whole(simd: S, opening: &'a Opening, forward: Vec3) -> Self {
        let corners = opening.place(simd, &opening.outline);
        Self {
            opening,
            forward,
            normals: opening.directions(simd),
            reach: opening.reach.load(simd),
            corners,
            edges: opening.edges,
        }
    }

    /// The same lines, followed backward.
    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self { forward: -self.forward, ..self }
    }
}

/// The points where `normal · p ≤ distance` in all eight lanes. No normal is longer than 1.
#[derive(Clone, Copy)]
struct Planes<S: Simd> {
    normals: Vectors<S>,
    distances: f32x8<S>,
    edges: u8,
}

/// Through each edge of `edged`, the plane that has it behind and just has `other` in front.
///
/// `toward` is the normal of `edged` on the side of `other`. Where no such plane exists, the lane holds the plane of
/// `edged` itself, which the lines cross that way. `side` is 1 to keep what is behind, and -1 what is in front.
#[inline(always)]
fn separators<S: Simd>(simd: S, edged: &Crossing<S>, toward: Vec3, other: &Crossing<S>, side: f32) -> Planes<S> {
    let Opening { origin, axes: [u, v], slack, .. } = *edged.opening;
    let splat = inlined!(|value: f32| f32x8::splat(simd, value));
    let margin = splat(slack + other.opening.slack);
    let corners = other.corners.plus(-origin);
    let corner_x = corners.dot(u);
    let corner_y = corners.dot(v);
    let depths = Depth::new(simd, corners.dot(toward), margin);
    let [x, y] = edged.normals;
    let reach = edged.reach + margin;
    let inside = inlined!(|corner: usize| reach - (x * corner_x[corner] + y * corner_y[corner]));
    let depth = inlined!(|corner: usize| Depth {
        least: splat(depths.least[corner]),
        per_least: splat(depths.per_least[corner]),
        per_most: splat(depths.per_most[corner]),
    });

    let mut slope = splat(-STEEPEST);
    for corner in 0..8 {
        slope = slope.max(depth(corner).least_slope(inside(corner)));
    }
    let mut exists = slope.simd_le(STEEPEST);
    for corner in ones(depths.is_shallow().to_bitmask()) {
        exists &= depth(corner % 8).allows(slope, inside(corner % 8));
    }

    let across = exists.select(splat(side) / (slope.abs() + 1.0), splat(0.0));
    let lean = exists.select(slope * across, splat(side));
    let normals = Vectors::span(u, x * across, v, y * across).plus_scaled(toward, lean);
    let shift = exists.select(splat(side * slack), splat(slack));
    Planes { normals, distances: normals.dot(origin) + edged.reach * across + shift, edges: edged.edges }
}

/// Where lines may go on to after crossing one window and then another.
#[derive(Clone, Copy)]
pub(super) struct Beam<S: Simd>([Planes<S>; 2]);

impl<S: Simd> Beam<S> {
    #[inline(always)]
    pub fn new(simd: S, first: &Crossing<S>, second: &Crossing<S>) -> Self {
        Self([
            separators(simd, second, -second.forward, first, 1.0),
            separators(simd, first, first.forward, second, -1.0),
        ])
    }

    /// Whether it may touch the box that reaches `extent` each way from `centre`.
    #[inline(always)]
    pub fn touches(&self, centre: Vec3, extent: Vec3) -> bool {
        let excess = inlined!(|planes: &Planes<S>| planes.normals.dot(centre)
            - planes.normals.abs().dot(extent)
            - planes.distances);
        excess(&self.0[0]).max(excess(&self.0[1])).simd_le(0.0).all_true()
    }

    /// The part of `window`, on `opening`, that lies in the beam.
    #[inline(always)]
    pub fn narrow(&self, simd: S, opening: &Opening, window: &Outline) -> Option<Outline> {
        // The planes where they meet the opening's, each as `a·x + b·y ≤ c`.
        let mut sides = [[0.0; 16]; 3];
        let mut missing = 0;
        let mut cutting = 0;
        for (half, planes) in self.0.iter().enumerate() {
            let a = planes.normals.dot(opening.axes[0]);
            let b = planes.normals.dot(opening.axes[1]);
            let c = planes.distances - planes.normals.dot(opening.origin) + opening.slack;
            let at = inlined!(|corner: usize| a * window.x.0[corner] + b * window.y.0[corner]);
            let mut least = at(0);
            let mut most = at(0);
            for corner in 1..8 {
                least = least.min(at(corner));
                most = most.max(at(corner));
            }
            missing |= least.simd_gt(c).to_bitmask();
            cutting |= (most.simd_gt(c).to_bitmask() & u64::from(planes.edges)) << (8 * half);
            for (lanes, side) in [a, b, c].into_iter().zip(&mut sides) {
                lanes.store_slice(&mut side[8 * half..][..8]);
            }
        }
        if missing != 0 {
            return None;
        }
        let mut window = *window;
        for side in ones(cutting) {
            window.clip(simd, [sides[0][side % 16], sides[1][side % 16], sides[2][side % 16]]);
        }
        (window.corners != 0).then_some(window)
    }
}
