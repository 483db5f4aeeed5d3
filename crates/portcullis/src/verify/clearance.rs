//! How far a shape is from a source brush or triangle, by trying every way in which the two can be nearest.

use super::boxes::Boxes;
use super::subject::{Solid, Subject, bounds, distance_to_segment};
use glam::DVec3;
use portcullis_format::{
    Brush, BrushFlags, Contents, MaterialFlags, ModelId, Scene, SourceLine, SurfaceFlags, Triangle, TriangleFlags,
};
use portcullis_geom::{DPlane, polygon};
use rayon::prelude::*;

/// How thick a triangle is behind its front, in units.
const BACKING: f64 = 1.0 / 16.0;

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

    /// Whether one side of `wall`, or of its box, keeps it `gap` away at both centres, and so at all between them.
    pub fn is_kept_out(&self, wall: &Wall, centres: [DVec3; 2], gap: f64) -> bool {
        let mut planes = wall.around.iter().chain(wall.sides.iter().map(|side| &side.plane));
        planes.any(|plane| centres.iter().all(|&centre| plane.distance_to(centre) - self.reach(plane.normal) > gap))
    }

    /// The gap between it and `wall`, or a little less; negative where they overlap.
    pub fn clearance(&self, wall: &Wall, centre: DVec3) -> f64 {
        let sides = wall.sides.iter().map(|side| side.plane.distance_to(centre) - self.reach(side.plane.normal));
        // The few corners that lay nearest along earlier axes rule most later ones out.
        let mut nearest = Vec::new();
        let widen = |widest: f64, axis: DVec3| {
            let (reach, gap) = (self.reach(axis), |corner: &DVec3| axis.dot(centre - corner));
            if nearest.iter().any(|corner| gap(corner) - reach <= widest) {
                return widest;
            }
            nearest.extend(wall.corners().min_by(|a, b| gap(a).total_cmp(&gap(b))));
            nearest.last().map_or(widest, |corner| widest.max(gap(corner) - reach))
        };
        let edges = || wall.sides.iter().flat_map(|side| polygon::edges(&side.corners));
        // Each edge comes twice, once in each direction.
        let across = |axis: DVec3| edges().filter_map(move |(a, b)| axis.cross(b - a).try_normalize());
        let by_sides = sides.fold(f64::MIN, f64::max);
        let separation = match *self {
            Self::Point => by_sides,
            Self::Box(axes, _) => {
                axes.into_iter().flat_map(|axis| [axis, -axis].into_iter().chain(across(axis))).fold(by_sides, widen)
            }
            Self::Capsule(_, half_axis) => across(half_axis).fold(by_sides, widen),
        };
        match *self {
            // The capsule's axis is outside the wall.
            Self::Capsule(radius, half_axis) if separation > -radius => {
                let ends = [centre - half_axis, centre + half_axis];
                let to_faces = wall.sides.iter().flat_map(|side| {
                    let foot = |end: DVec3| end - side.plane.normal * side.plane.distance_to(end);
                    ends.into_iter()
                        .filter(move |&end| wall.clearance(foot(end)) < 1e-6)
                        .map(|end| side.plane.distance_to(end).abs())
                });
                to_faces.chain(edges().map(|edge| between_segments(ends, edge.into()))).fold(f64::MAX, f64::min)
                    - radius
            }
            _ => separation,
        }
    }

    /// The least [`clearance`](Self::clearance) between two centres. It is convex, so thirds can be ruled out.
    pub fn least_clearance(&self, wall: &Wall, [mut from, mut to]: [DVec3; 2]) -> f64 {
        while from.distance(to) > 1e-3 {
            let (first, second) = (from.lerp(to, 0.49), from.lerp(to, 0.51));
            if self.clearance(wall, first) <= self.clearance(wall, second) { to = second } else { from = first }
        }
        self.clearance(wall, from)
    }
}

fn between_segments([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> f64 {
    let normal = (b - a).cross(d - c);
    let share = ((c - a).cross(d - c).dot(normal) / normal.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let from_first = [a, b, a.lerp(b, share)].map(|point| distance_to_segment(point, c, d));
    from_first.into_iter().chain([c, d].map(|point| distance_to_segment(point, a, b))).fold(f64::MAX, f64::min)
}

/// A convex thing that stops a player.
pub struct Wall {
    pub model: ModelId,
    pub source: SourceLine,
    pub sides: Vec<Side>,
    around: [DPlane; 6],
}

pub struct Side {
    pub plane: DPlane,
    pub corners: Vec<DVec3>,
}

impl Wall {
    fn new(model: ModelId, source: SourceLine, sides: Vec<Side>) -> Self {
        let corners = || sides.iter().flat_map(|side| &side.corners);
        let around = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z].map(|normal| DPlane {
            normal,
            distance: corners().map(|corner| corner.dot(normal)).fold(f64::MIN, f64::max),
        });
        Self { model, source, sides, around }
    }

    fn of_brush(scene: &Scene, brush: &Brush) -> Option<Self> {
        let in_no_hull = BrushFlags::NOT_IN_HULL_0 | BrushFlags::NOT_IN_HULL_1;
        if !brush.contents.intersects(Contents::BLOCKS_PLAYER) || brush.flags.contains(in_no_hull) {
            return None;
        }
        let flanks = Solid::of_any(scene, brush)?.flanks.into_iter();
        let sides = flanks.map(|flank| Side { plane: flank.plane, corners: flank.corners }).collect();
        Some(Self::new(brush.model, brush.source, sides))
    }

    fn of_triangle(scene: &Scene, triangle: &Triangle) -> Option<Self> {
        let surface = scene.surfaces[triangle.surface.index()];
        let material = scene.materials[surface.material.index()];
        if triangle.flags.contains(TriangleFlags::INTANGIBLE)
            || surface.flags.contains(SurfaceFlags::HINT)
            || material.flags.contains(MaterialFlags::LIQUID)
        {
            return None;
        }
        let (front @ [a, b, c], back) =
            (triangle.corners.map(|corner| corner.as_dvec3()), triangle.plane()?.normal * -BACKING);
        let rims = polygon::edges(&front).map(|(from, to)| vec![to, from, from + back, to + back]);
        let side = |corners: Vec<DVec3>| {
            Some(Side { plane: DPlane::from_clockwise([2, 1, 0].map(|at| corners[at]))?, corners })
        };
        let sides =
            rims.chain([front.to_vec(), vec![c + back, b + back, a + back]]).map(side).collect::<Option<_>>()?;
        Some(Self::new(triangle.model, triangle.source, sides))
    }

    fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.sides.iter().flat_map(|side| side.corners.iter().copied())
    }

    fn clearance(&self, point: DVec3) -> f64 {
        Probe::Point.clearance(self, point)
    }
}

/// All of a level's walls, model by model.
pub struct Walls {
    pub all: Vec<Wall>,

    boxes: Vec<Boxes>,
}

impl Walls {
    pub fn new(Subject { scene, tree, .. }: &Subject) -> Self {
        let brushes = scene.brushes.par_iter().filter_map(|brush| Wall::of_brush(scene, brush));
        let triangles = scene.triangles.par_iter().filter_map(|triangle| Wall::of_triangle(scene, triangle));
        let all: Vec<_> = brushes.chain(triangles).filter(|wall| wall.model.index() < tree.models.len()).collect();
        let mut by_model = vec![Vec::new(); tree.models.len()];
        for (at, wall) in all.iter().enumerate() {
            by_model[wall.model.index()].push((at, bounds(wall.corners())));
        }
        Self { all, boxes: by_model.into_iter().map(Boxes::new).collect() }
    }

    /// A wall of `model` that `probe` comes nearer to than `gap` as its centre goes along `path`.
    pub fn nearer_than(&self, gap: f64, model: ModelId, probe: &Probe, path: [DVec3; 2]) -> Option<&Wall> {
        let (direction, length) = (path[1] - path[0]).normalize_and_length();
        let half = DVec3::from(DVec3::AXES.map(|axis| probe.reach(axis) + gap.max(0.0))).as_vec3();
        let nearby = self.boxes[model.index()].swept(half, path[0], direction, length).map(|at| &self.all[at]);
        nearby.filter(|wall| !probe.is_kept_out(wall, path, gap)).find(|wall| probe.least_clearance(wall, path) < gap)
    }
}
