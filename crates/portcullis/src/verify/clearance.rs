//! How far a shape is from a source brush, by trying every way in which the two can be nearest.

use super::boxes::Boxes;
use super::subject::{Solid, Subject, bounds, distance_to_segment};
use glam::DVec3;
use portcullis_format::{Brush, BrushFlags, Contents, ModelId};
use portcullis_geom::polygon;
use rayon::prelude::*;

/// No [`Probe`] reaches farther than this many units from its centre along any axis.
pub const PROBE_REACH: f64 = 64.0;

/// A shape around the origin.
#[derive(Clone, Copy, Debug)]
pub enum Probe {
    Point,
    /// With three axes at right angles, and half its size along each.
    Box([DVec3; 3], DVec3),
    /// With a radius, and half its axis; a sphere's is zero.
    Capsule(f64, DVec3),
}

impl Probe {
    fn reach(&self, direction: DVec3) -> f64 {
        match *self {
            Self::Point => 0.0,
            Self::Box(axes, half) => DVec3::from(axes.map(|axis| axis.dot(direction))).abs().dot(half),
            Self::Capsule(radius, half_axis) => radius + half_axis.dot(direction).abs(),
        }
    }

    /// Whether one side of `solid` keeps it `gap` away at both centres, and so at all between them.
    pub fn is_kept_out(&self, solid: &Solid, centres: [DVec3; 2], gap: f64) -> bool {
        let mut planes = solid.flanks.iter().map(|flank| flank.plane);
        planes.any(|plane| centres.iter().all(|&centre| plane.distance_to(centre) - self.reach(plane.normal) > gap))
    }

    /// The gap between it and `solid`, or a little less; negative where they overlap.
    pub fn clearance(&self, solid: &Solid, centre: DVec3) -> f64 {
        let sides = solid.flanks.iter().map(|flank| flank.plane.distance_to(centre) - self.reach(flank.plane.normal));
        let along = |axis: DVec3| {
            solid.corners().map(|corner| axis.dot(centre - corner)).fold(f64::MAX, f64::min) - self.reach(axis)
        };
        let edges = || solid.flanks.iter().flat_map(|flank| polygon::edges(&flank.corners));
        // Each edge comes twice, once in each direction.
        let across = |axis: DVec3| edges().filter_map(move |(a, b)| axis.cross(b - a).try_normalize()).map(along);
        let separation = match *self {
            Self::Point => sides.fold(f64::MIN, f64::max),
            Self::Box(axes, _) => {
                let own = axes.into_iter().flat_map(|axis| [along(axis), along(-axis)]);
                sides.chain(own).chain(axes.into_iter().flat_map(across)).fold(f64::MIN, f64::max)
            }
            Self::Capsule(_, half_axis) => sides.chain(across(half_axis)).fold(f64::MIN, f64::max),
        };
        match *self {
            // The capsule's axis is outside the solid.
            Self::Capsule(radius, half_axis) if separation > -radius => {
                let ends = [centre - half_axis, centre + half_axis];
                let to_faces = solid.flanks.iter().flat_map(|flank| {
                    let foot = |end: DVec3| end - flank.plane.normal * flank.plane.distance_to(end);
                    ends.into_iter()
                        .filter(move |&end| solid.clearance(foot(end)) < 1e-6)
                        .map(|end| flank.plane.distance_to(end).abs())
                });
                to_faces.chain(edges().map(|edge| between_segments(ends, edge.into()))).fold(f64::MAX, f64::min)
                    - radius
            }
            _ => separation,
        }
    }

    /// The least [`clearance`](Self::clearance) between two centres. It is convex, so thirds can be ruled out.
    pub fn least_clearance(&self, solid: &Solid, [mut from, mut to]: [DVec3; 2]) -> f64 {
        while from.distance(to) > 1e-3 {
            let (first, second) = (from.lerp(to, 0.49), from.lerp(to, 0.51));
            if self.clearance(solid, first) <= self.clearance(solid, second) { to = second } else { from = first }
        }
        self.clearance(solid, from)
    }
}

fn between_segments([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> f64 {
    let normal = (b - a).cross(d - c);
    let share = ((c - a).cross(d - c).dot(normal) / normal.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let from_first = [a, b, a.lerp(b, share)].map(|point| distance_to_segment(point, c, d));
    from_first.into_iter().chain([c, d].map(|point| distance_to_segment(point, a, b))).fold(f64::MAX, f64::min)
}

/// The brushes that stop a player, model by model.
pub struct Walls<'a> {
    pub solids: Vec<Solid<'a>>,
    /// Grown by [`PROBE_REACH`], so that a probe's centre finds them.
    boxes: Vec<Boxes>,
}

impl<'a> Walls<'a> {
    pub fn new(subject: &Subject<'a>) -> Self {
        let in_no_hull = BrushFlags::NOT_IN_HULL_0 | BrushFlags::NOT_IN_HULL_1;
        let stops =
            |brush: &&Brush| brush.contents.intersects(Contents::BLOCKS_PLAYER) && !brush.flags.contains(in_no_hull);
        let brushes = subject.scene.brushes.par_iter().filter(stops);
        let solids: Vec<_> = brushes.filter_map(|brush| Solid::of_any(subject.scene, brush)).collect();
        let mut by_model = vec![Vec::new(); subject.tree.models.len()];
        for (at, solid) in solids.iter().enumerate() {
            by_model[solid.brush.model.index()].push((at, bounds(solid.corners()).grown(PROBE_REACH as f32)));
        }
        Self { solids, boxes: by_model.into_iter().map(Boxes::new).collect() }
    }

    /// A brush of `model` that `probe` comes nearer to than `gap` as its centre goes along `path`.
    pub fn nearer_than(&self, gap: f64, model: ModelId, probe: &Probe, path: [DVec3; 2]) -> Option<&'a Brush> {
        let (direction, length) = (path[1] - path[0]).normalize_and_length();
        let nearby = self.boxes[model.index()].along(path[0], direction, length).map(|at| &self.solids[at]);
        let mut candidates = nearby.filter(|solid| !probe.is_kept_out(solid, path, gap));
        candidates.find(|solid| probe.least_clearance(solid, path) < gap).map(|solid| solid.brush)
    }
}
