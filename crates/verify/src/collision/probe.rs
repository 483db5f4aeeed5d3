//! How far a shape is from a wall, by trying every way in which the two can be nearest.

use super::walls::Wall;
use crate::geometry::{distance_between_segments, edges};
use glam::{DQuat, DVec3};
use portcullis_runtime::Shape;

/// A shape around the origin.
#[derive(Clone, Copy, Debug)]
pub enum Probe {
    Point,
    /// A box with three axes at right angles, and half its size along each.
    Box {
        axes: [DVec3; 3],
        half: DVec3,
    },
    /// A sphere has no axis.
    Capsule {
        radius: f64,
        half_axis: DVec3,
    },
}

impl Probe {
    /// `shape`, turned by `rotation`. `None` is a ray's point.
    pub fn new(shape: Option<Shape>, rotation: DQuat) -> Self {
        match shape {
            None => Self::Point,
            Some(Shape::Box { half }) => {
                Self::Box { axes: DVec3::AXES.map(|axis| rotation * axis), half: half.as_dvec3() }
            }
            Some(Shape::Sphere { radius }) => Self::Capsule { radius: radius.into(), half_axis: DVec3::ZERO },
            Some(Shape::Capsule { radius, half_axis }) => {
                Self::Capsule { radius: radius.into(), half_axis: rotation * half_axis.as_dvec3() }
            }
        }
    }

    /// How far it extends along `direction`.
    pub fn reach(&self, direction: DVec3) -> f64 {
        match *self {
            Self::Point => 0.0,
            Self::Box { axes, half } => DVec3::from(axes.map(|axis| axis.dot(direction))).abs().dot(half),
            Self::Capsule { radius, half_axis } => radius + half_axis.dot(direction).abs(),
        }
    }

    /// Whether one side of `wall`, or of its box, keeps it `gap` away at both centres, and so at all between them.
    pub fn is_kept_out(&self, wall: &Wall, centres: [DVec3; 2], gap: f64) -> bool {
        let mut planes = wall.box_sides.iter().chain(wall.sides.iter().map(|side| &side.plane));
        planes.any(|plane| centres.iter().all(|&centre| plane.height(centre) - self.reach(plane.normal) > gap))
    }

    /// The least [`clearance`](Self::clearance) between two centres. It is convex, so halves can be ruled out.
    pub fn least_clearance(&self, wall: &Wall, [mut from, mut to]: [DVec3; 2]) -> f64 {
        while from.distance(to) > 1e-3 {
            let [first, second] = [0.49, 0.51].map(|share| from.lerp(to, share));
            if self.clearance(wall, first) <= self.clearance(wall, second) { to = second } else { from = first }
        }
        self.clearance(wall, from)
    }

    /// The gap between it and `wall`, or a little less; negative where they overlap.
    fn clearance(&self, wall: &Wall, centre: DVec3) -> f64 {
        let separation = self.separation(wall, centre);
        match *self {
            Self::Capsule { radius, half_axis } if separation > -radius => {
                distance_from_outside(wall, [centre - half_axis, centre + half_axis]) - radius
            }
            _ => separation,
        }
    }

    /// The widest gap between it and `wall` along any axis that could separate them.
    fn separation(&self, wall: &Wall, centre: DVec3) -> f64 {
        let gaps = wall.sides.iter().map(|side| side.plane.height(centre) - self.reach(side.plane.normal));
        let mut widest = gaps.fold(f64::MIN, f64::max);
        // Each edge comes twice, once in each direction.
        let across = |own: DVec3| wall.edges().filter_map(move |[from, to]| own.cross(to - from).try_normalize());
        let axes: Vec<DVec3> = match *self {
            Self::Point => Vec::new(),
            Self::Box { axes, .. } => {
                axes.into_iter().flat_map(|own| [own, -own].into_iter().chain(across(own))).collect()
            }
            Self::Capsule { half_axis, .. } => across(half_axis).collect(),
        };
        // The few corners that lay nearest along earlier axes rule most later ones out.
        let mut nearest: Vec<DVec3> = Vec::new();
        for axis in axes {
            let reach = self.reach(axis);
            let gap = |corner: &DVec3| axis.dot(centre - corner) - reach;
            if nearest.iter().all(|corner| gap(corner) > widest)
                && let Some(corner) = wall.corners().min_by(|a, b| gap(a).total_cmp(&gap(b)))
            {
                widest = widest.max(gap(&corner));
                nearest.push(corner);
            }
        }
        widest
    }
}

/// The distance to `wall` from a segment that lies outside it.
fn distance_from_outside(wall: &Wall, segment: [DVec3; 2]) -> f64 {
    let mut least = f64::MAX;
    for side in &wall.sides {
        for end in segment {
            let height = side.plane.height(end);
            if Probe::Point.clearance(wall, end - side.plane.normal * height) < 1e-6 {
                least = least.min(height.abs());
            }
        }
        for edge in edges(&side.corners) {
            least = least.min(distance_between_segments(segment, edge.into()));
        }
    }
    least
}
