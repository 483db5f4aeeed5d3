//! The convex volume of a node or a leaf.

use crate::tolerance::THIN;
use glam::DVec3;
use portcullis_geom::exact::{ExactPolygon, PlaneBox, PlaneId, Planes};
use portcullis_geom::{Aabb, DPlane};
use smallvec::SmallVec;

/// The space behind a box of axial planes and any number of others.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    axial: PlaneBox,
    slanted: SmallVec<[PlaneId; 12]>,
}

impl Region {
    pub fn new(axial: PlaneBox) -> Self {
        Self { axial, slanted: SmallVec::new() }
    }

    /// Keeps what is behind `wall`. Returns false if that leaves its box empty.
    pub fn tighten(&mut self, planes: &Planes, wall: PlaneId) -> bool {
        let Some(axis) = planes.axis(wall) else {
            self.slanted.push(wall);
            return true;
        };
        let pair = &mut self.axial[axis];
        let known = &mut pair[usize::from(!wall.is_negative())];
        if planes.is_behind_parallel(wall, *known) {
            *known = wall;
        }
        planes.is_behind_parallel(pair[0].flipped(), pair[1])
    }

    /// What is in front of `plane`, and what is behind.
    pub fn halves(self, planes: &Planes, plane: PlaneId) -> [Self; 2] {
        let mut halves = [self.clone(), self];
        halves[0].tighten(planes, plane.flipped());
        halves[1].tighten(planes, plane);
        halves
    }

    fn walls(&self) -> impl Iterator<Item = PlaneId> {
        self.axial.as_flattened().iter().chain(&self.slanted).copied()
    }

    /// The part of `plane` in or on it.
    pub fn section(&self, planes: &Planes, plane: PlaneId) -> Option<ExactPolygon> {
        let others = self.slanted.iter().copied().filter(|wall| wall.pair() != plane.pair());
        ExactPolygon::in_box(planes, plane, &self.axial)?.behind_all(planes, others)
    }

    /// The smallest box around it, rounded to the nearest.
    pub fn bounds(&self, planes: &Planes) -> Aabb {
        let faces = self.walls().filter_map(|wall| self.section(planes, wall));
        faces.fold(Aabb::EMPTY, |bounds, face| bounds.union(face.bounds()))
    }

    /// Whether it has volume on both sides of `plane`.
    pub fn is_crossed_by(&self, planes: &Planes, plane: PlaneId) -> bool {
        self.walls().all(|wall| wall.pair() != plane.pair()) && self.section(planes, plane).is_some()
    }

    /// Whether two walls that face each other both pass close to `polygon`, so that even a sliver may close the gap.
    pub fn pinches(&self, planes: &Planes, polygon: &ExactPolygon) -> bool {
        /// The cosine of 155°. Between walls that meet more bluntly, a sliver only shaves off an edge.
        const FACING: f64 = -0.9;
        let is_close = |wall: &DPlane| polygon.points().any(|point| wall.distance_to(point) > -2.0 * THIN);
        let close: SmallVec<[DPlane; 8]> = self.walls().map(|wall| planes.unit(wall)).filter(is_close).collect();
        close.iter().any(|a| close.iter().any(|b| a.normal.dot(b.normal) < FACING))
    }

    /// A point well inside, reached from `start` on its surface by stepping to the middle of one chord after another.
    pub fn inner_point(&self, planes: &Planes, start: DVec3) -> DVec3 {
        /// In units: far enough from every wall to be clear of any sliver that was passed over.
        const CLEAR: f64 = 32.0 * THIN;
        /// Off the middle, so as not to land on the grid, where slivers lie.
        const ALONG: f64 = 0.471_393_7;
        const STEPS: usize = 24;
        let walls: SmallVec<[DPlane; 24]> = self.walls().map(|wall| planes.unit(wall)).collect();
        let depth = |wall: &DPlane, point| (-wall.distance_to(point)).max(1e-12);
        let (mut point, mut best) = (start, (0.0, start));
        for step in 0..STEPS {
            let inward = || walls.iter().map(|wall| wall.normal / -depth(wall, point)).sum::<DVec3>().try_normalize();
            let direction = (step % 2 == 0).then(inward).flatten().unwrap_or(DVec3::AXES[step % 3]);
            let (mut behind, mut ahead) = (f64::MIN, f64::MAX);
            for wall in &walls {
                let rate = wall.normal.dot(direction);
                if rate > 0.0 {
                    ahead = ahead.min(depth(wall, point) / rate);
                } else if rate < 0.0 {
                    behind = behind.max(depth(wall, point) / rate);
                }
            }
            point += direction * (behind + (ahead - behind) * ALONG);
            let clearance = walls.iter().map(|wall| depth(wall, point)).fold(f64::MAX, f64::min);
            if clearance > CLEAR {
                return point;
            } else if clearance > best.0 {
                best = (clearance, point);
            }
        }
        best.1
    }
}
