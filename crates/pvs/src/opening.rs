//! The shape of a portal, prepared for the flow: a frame in its plane, and its outline in that frame.

use crate::outline::Outline;
use crate::simd::{Eight, Vectors};
use fearless_simd::{f32x8, prelude::*};
use glam::{DVec2, DVec3, Vec2, Vec3};
use portcullis_geom::{Aabb, polygon};

/// The sine of the least angle between two of an opening's directions.
const LEAST_TURN: f64 = 0.07;
/// Bounds the rounding of the input, as a share of the distance from the origin.
const INPUT_ERROR: f64 = 1.0 / (1 << 23) as f64;
/// Bounds the rounding of planes and of corners placed in space, as a share of the distance from the level's middle.
const PLACING_ERROR: f64 = 1.0 / (1 << 20) as f64;
/// Bounds what repeated clipping and merging wear off a window, as a share of the opening's radius.
const CLIPPING_ERROR: f64 = 1.0 / (1 << 18) as f64;

/// The shape of a portal, shared by the two ways through it.
#[derive(Clone, Debug)]
pub(crate) struct Opening {
    /// Its middle, relative to the middle of the level.
    pub origin: Vec3,
    /// The axes of its plane, turned so that `rectangle` is small.
    pub axes: [Vec3; 2],
    /// In units: how far rounding may have put a true crossing point from a window.
    pub slack: f32,
    /// In units: a difference between two windows that is mere rounding. It is a small part of the slack.
    pub grain: f32,
    /// How far it reaches along its axes, and then against them.
    pub rectangle: [f32; 4],
    /// One bit for each of the directions that belongs to an edge.
    pub edges: u8,
    /// Those of the edges that cut a corner off the rectangle.
    pub slanted: u8,
    /// The two components of eight outward unit directions, counter-clockwise.
    pub directions: [Eight; 2],
    /// How far it reaches along each of them.
    pub reach: Eight,
    /// Its corners, or an octagon around them if there are more.
    pub outline: Outline,
    /// Around it and its slack, relative to the middle of the level.
    pub around: Aabb,
}

impl Opening {
    /// The opening that covers `points`, which lie near one plane that faces along `normal`.
    pub fn new(points: &[Vec3], normal: DVec3, level_middle: DVec3) -> Self {
        let centred = || points.iter().map(|point| point.as_dvec3() - level_middle);
        let origin = (centred().sum::<DVec3>() / points.len() as f64).as_vec3();
        let local = || centred().map(|point| point - origin.as_dvec3());
        let (u, v) = normal.any_orthonormal_pair();
        let mut hull = convex_hull(local().map(|point| DVec2::new(point.dot(u), point.dot(v))).collect());
        let turn = tightest_axis(&hull);
        for corner in hull.iter_mut() {
            *corner = DVec2::new(turn.dot(*corner), turn.perp_dot(*corner));
        }

        let thickness = local().map(|point| point.dot(normal).abs()).fold(0.0, f64::max);
        let radius = local().map(DVec3::length).fold(1.0, f64::max);
        let distance = origin.as_dvec3().length() + radius;
        let rounding = (distance + level_middle.length()) * INPUT_ERROR + distance * PLACING_ERROR;
        let slack = (thickness + rounding + radius * CLIPPING_ERROR) as f32;

        let (directions, edges) = directions(&hull);
        let is_slanted = |index: usize| directions[index].abs().min_element() > 1e-3;
        let reach = directions.map(|direction| reach_along(&hull, direction));
        let corner = |i: usize| match (hull.len(), (i + 1) % 8) {
            (..=8, _) => *hull.get(i).unwrap_or(&hull[0]),
            (_, j) => {
                (directions[j] * reach[i] - directions[i] * reach[j]).perp() / directions[j].perp_dot(directions[i])
            }
        };
        let corners: [_; 8] = std::array::from_fn(corner);
        let lanes = |points: [DVec2; 8]| [0, 1].map(|axis| Eight(points.map(|point| point[axis] as f32)));
        let [x, y] = lanes(corners);
        Self {
            origin,
            axes: [turn, turn.perp()].map(|axis| (u * axis.x + v * axis.y).as_vec3()),
            slack,
            around: Aabb::around(centred().map(|point| point.as_vec3())).grown(slack),
            grain: (radius * CLIPPING_ERROR / 16.0) as f32,
            rectangle: [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y].map(|side| reach_along(&hull, side) as f32),
            edges,
            slanted: edges & (0..8).map(|index| u8::from(is_slanted(index)) << index).sum::<u8>(),
            directions: lanes(directions),
            reach: Eight(reach.map(|reach| reach as f32)),
            outline: Outline { x, y, corners: u8::MAX >> 8_usize.saturating_sub(hull.len()) },
        }
    }

    #[inline(always)]
    pub fn directions<S: Simd>(&self, simd: S) -> [f32x8<S>; 2] {
        [self.directions[0].load(simd), self.directions[1].load(simd)]
    }

    /// One of its directions, and its reach along that.
    #[inline(always)]
    pub fn edge(&self, index: usize) -> (Vec2, f32) {
        (Vec2::new(self.directions[0].0[index], self.directions[1].0[index]), self.reach.0[index])
    }

    /// A point of its plane, in space.
    #[inline(always)]
    pub fn point(&self, point: Vec2) -> Vec3 {
        self.origin + (self.axes[0] * point.x + self.axes[1] * point.y)
    }

    /// The corners of `outline`, in space.
    #[inline(always)]
    pub fn place<S: Simd>(&self, simd: S, outline: &Outline) -> Vectors<S> {
        Vectors::span(self.axes[0], outline.x.load(simd), self.axes[1], outline.y.load(simd)).plus(self.origin)
    }
}

fn reach_along(hull: &[DVec2], direction: DVec2) -> f64 {
    hull.iter().map(|corner| corner.dot(direction)).fold(f64::MIN, f64::max)
}

/// The direction of the edge that the smallest rectangle around `hull` lies along, of those among its first few.
fn tightest_axis(hull: &[DVec2]) -> DVec2 {
    let width = |axis: DVec2| reach_along(hull, axis) + reach_along(hull, -axis);
    let axes = polygon::edges(hull).take(16).filter_map(|(a, b)| (b - a).try_normalize());
    let areas = axes.map(|axis| (width(axis) * width(axis.perp()), axis));
    areas.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(DVec2::X, |(_, axis)| axis)
}

/// Counter-clockwise. It has one or two corners if the points span no area.
fn convex_hull(mut points: Vec<DVec2>) -> Vec<DVec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    points.dedup();
    if points.len() < 3 {
        return points;
    }
    polygon::monotone_chain(points, |[a, b, c]| (b - a).perp_dot(c - a) > 0.0)
}

/// The normals of the longest edges, with the widest gaps halved until there are eight; and which are edges.
fn directions(hull: &[DVec2]) -> ([DVec2; 8], u8) {
    let mut normals: Vec<_> = polygon::edges(hull).map(|(a, b)| (a - b).perp()).collect();
    normals.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
    let mut chosen: Vec<DVec2> = Vec::with_capacity(8);
    for normal in normals.iter().filter_map(|normal| normal.try_normalize()) {
        let is_apart = chosen.iter().all(|other| other.dot(normal) < 0.0 || other.perp_dot(normal).abs() > LEAST_TURN);
        // Two are held back to close any gap that the edges leave.
        if is_apart && chosen.len() < 6 {
            chosen.push(normal);
        }
    }
    let edges = chosen.clone();
    if chosen.is_empty() {
        chosen.push(DVec2::X);
    }
    // Rises with the angle from 0 to 4 over a turn, with no function whose rounding varies between systems.
    let angle = |from: DVec2, to: DVec2| if from.perp_dot(to) >= 0.0 { 1.0 - from.dot(to) } else { 3.0 + from.dot(to) };
    chosen.sort_by(|&a, &b| angle(DVec2::X, a).total_cmp(&angle(DVec2::X, b)));
    if let [only] = chosen[..] {
        chosen.push(-only);
    }
    while chosen.len() < 8 {
        let gaps = polygon::edges(&chosen).enumerate();
        let widest = gaps.max_by(|(_, a), (_, b)| angle(a.0, a.1).total_cmp(&angle(b.0, b.1)));
        let (index, (from, to)) = widest.expect("there are two directions or more");
        chosen.insert(index + 1, (from - to).perp().normalize());
    }
    (std::array::from_fn(|i| chosen[i]), (0..8).map(|i| u8::from(edges.contains(&chosen[i])) << i).sum())
}
