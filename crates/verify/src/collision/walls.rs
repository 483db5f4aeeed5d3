//! The convex things in the source that stop a player.

use super::probe::Probe;
use crate::geometry::{Line, Lookup, Plane, bounds, edges};
use crate::source::SourceBrush;
use crate::subject::Subject;
use glam::DVec3;
use portcullis_format::{
    Brush, BrushFlags, Contents, MaterialFlags, ModelId, Scene, SourceLine, SurfaceFlags, Triangle, TriangleFlags,
};
use rayon::prelude::*;

/// How thick a triangle is behind its front, in units.
const BACKING: f64 = 1.0 / 16.0;

/// A brush, or the plate behind a triangle.
pub struct Wall {
    pub model: ModelId,
    pub source: SourceLine,
    pub sides: Vec<WallSide>,
    /// The sides of the box around it.
    pub box_sides: [Plane; 6],
}

pub struct WallSide {
    pub plane: Plane,
    pub corners: Vec<DVec3>,
}

impl Wall {
    fn new(model: ModelId, source: SourceLine, sides: Vec<WallSide>) -> Self {
        let corners = || sides.iter().flat_map(|side| &side.corners);
        let box_sides = [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z].map(|normal| Plane {
            normal,
            distance: corners().map(|corner| corner.dot(normal)).fold(f64::MIN, f64::max),
        });
        Self { model, source, sides, box_sides }
    }

    fn of_brush(scene: &Scene, brush: &Brush) -> Option<Self> {
        let in_no_hull = BrushFlags::NOT_IN_HULL_0 | BrushFlags::NOT_IN_HULL_1;
        if !brush.contents.intersects(Contents::BLOCKS_PLAYER) || brush.flags.contains(in_no_hull) {
            return None;
        }
        let sides = SourceBrush::new(scene, brush)?.sides.into_iter();
        let sides = sides.map(|side| WallSide { plane: side.plane, corners: side.corners }).collect();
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
        let front = triangle.corners.map(|corner| corner.as_dvec3());
        let depth = Plane::through(front)?.normal * -BACKING;
        let back = front.iter().rev().map(|corner| corner + depth).collect();
        let rims = edges(&front).map(|(from, to)| vec![to, from, from + depth, to + depth]);
        let side = |corners: Vec<DVec3>| {
            Some(WallSide { plane: Plane::through([corners[0], corners[1], corners[2]])?, corners })
        };
        let sides = rims.chain([front.to_vec(), back]).map(side).collect::<Option<_>>()?;
        Some(Self::new(triangle.model, triangle.source, sides))
    }

    pub fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.sides.iter().flat_map(|side| side.corners.iter().copied())
    }

    pub fn edges(&self) -> impl Iterator<Item = [DVec3; 2]> {
        self.sides.iter().flat_map(|side| edges(&side.corners)).map(Into::into)
    }
}

/// All of a level's walls.
pub struct Walls {
    pub all: Vec<Wall>,
    /// One for each model.
    lookups: Vec<Lookup>,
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
        Self { all, lookups: by_model.into_iter().map(Lookup::new).collect() }
    }

    /// A wall of `model` that `probe` comes nearer to than `gap` as its centre goes along `path`.
    pub fn nearer_than(&self, gap: f64, model: ModelId, probe: &Probe, path: [DVec3; 2]) -> Option<&Wall> {
        let (direction, length) = (path[1] - path[0]).normalize_and_length();
        let half = DVec3::from(DVec3::AXES.map(|axis| probe.reach(axis) + gap.max(0.0))).as_vec3();
        let nearby = self.lookups[model.index()].swept(half, Line { start: path[0], direction }, length);
        let mut close = nearby.into_iter().map(|at| &self.all[at]).filter(|wall| !probe.is_kept_out(wall, path, gap));
        close.find(|wall| probe.least_clearance(wall, path) < gap)
    }
}
