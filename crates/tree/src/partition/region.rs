//! The convex volume of a node or a leaf.

use crate::tolerance::{SHAVING, THIN};
use glam::DVec3;
use portcullis_geom::exact::{ExactPolygon, PlaneBox, PlaneId, Planes};
use portcullis_geom::{Aabb, DPlane};
use smallvec::SmallVec;

/// The space behind a box of axial planes and any number of others.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    axial: PlaneBox,
    slanted: SmallVec<PlaneId, 12>,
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

    /// The planes that it lies behind. Not all of them need touch it.
    pub fn walls(&self) -> impl Iterator<Item = PlaneId> {
        self.axial.as_flattened().iter().chain(&self.slanted).copied()
    }

    /// The part of `plane` in or on it.
    pub fn section(&self, planes: &Planes, plane: PlaneId) -> Option<ExactPolygon> {
        let others = self.slanted.iter().copied().filter(|wall| wall.pair() != plane.pair());
        ExactPolygon::in_box(planes, plane, &self.axial)?.behind_all(planes, others)
    }

    /// `first`, which is one of its faces, and then the others, nearest first, up to `most` in all.
    pub fn faces_around(&self, planes: &Planes, first: ExactPolygon, most: usize) -> Vec<ExactPolygon> {
        let mut faces = vec![first];
        let mut next = 0;
        while let Some(face) = faces.get(next) {
            next += 1;
            let neighbours: SmallVec<PlaneId, 8> = face.edge_planes().collect();
            for wall in neighbours {
                if faces.len() < most && faces.iter().all(|known| known.plane() != wall) {
                    faces.extend(self.section(planes, wall));
                }
            }
        }
        faces
    }

    /// The smallest box around it along the columns of `axes`, rounded to the nearest.
    pub fn bounds_along(&self, planes: &Planes, axes: glam::DMat3) -> Aabb {
        let faces: Vec<_> = self.walls().filter_map(|wall| self.section(planes, wall)).collect();
        Aabb::around(faces.iter().flat_map(ExactPolygon::points).map(|point| axes.transpose_mul_vec3(point).as_vec3()))
    }

    /// Whether it has volume on both sides of `plane`.
    pub fn is_crossed_by(&self, planes: &Planes, plane: PlaneId) -> bool {
        self.walls().all(|wall| wall.pair() != plane.pair()) && self.section(planes, plane).is_some()
    }

    /// Whether two walls that face each other both pass close to `polygon`, so that even a sliver may close the gap.
    pub fn pinches(&self, planes: &Planes, polygon: &ExactPolygon) -> bool {
        /// The cosine of 155°. Between walls that meet more bluntly, a sliver only shaves off an edge.
        const FACING: f64 = -0.9;
        let is_close = |wall: &DPlane| polygon.points().any(|point| wall.distance_to(point) > -2.0 * SHAVING);
        let close: SmallVec<DPlane, 8> = self.walls().map(|wall| planes.unit(wall)).filter(is_close).collect();
        close.iter().any(|a| close.iter().any(|b| a.normal.dot(b.normal) < FACING))
    }

    /// A point well inside it or, where it is too thin to have one, several. `start` is any point on its surface.
    pub fn inner_points(&self, planes: &Planes, start: DVec3) -> SmallVec<DVec3, { FACES + 1 }> {
        let walls: SmallVec<DPlane, 24> = self.walls().map(|wall| planes.unit(wall)).collect();
        let stepped = step_inward(&walls, start);
        if clearance(&walls, stepped) > SHAVING {
            return SmallVec::from([stepped]);
        }
        // The steps may have stuck in a sharp corner. The mean of a face and its neighbours is clear of that.
        let mut nearest: SmallVec<PlaneId, 24> = self.walls().collect();
        nearest.sort_by(|&a, &b| planes.unit(b).distance_to(start).total_cmp(&planes.unit(a).distance_to(start)));
        let Some(face) = nearest.into_iter().find_map(|wall| self.section(planes, wall)) else {
            return SmallVec::from([stepped]);
        };
        let faces = self.faces_around(planes, face, FACES);
        let middle = faces.iter().map(ExactPolygon::centre).sum::<DVec3>() / faces.len() as f64;
        let restarted = step_inward(&walls, middle);
        if clearance(&walls, restarted) > SHAVING {
            return SmallVec::from([restarted]);
        }
        faces.iter().map(|face| face.centre().lerp(middle, 0.5)).chain([middle]).collect()
    }
}

/// In units: far enough from every wall to be clear of any sliver that was passed over.
const CLEAR: f64 = 32.0 * THIN;
/// The most steps inward.
const STEPS: usize = 12;
/// How many faces give a fresh start.
const FACES: usize = 6;

/// How far `point` is behind the nearest of `walls`.
fn clearance(walls: &[DPlane], point: DVec3) -> f64 {
    walls.iter().map(|wall| -wall.distance_to(point)).fold(f64::MAX, f64::min)
}

/// Steps from `start` to the middle of one chord after another, and gives the point with the most clearance.
fn step_inward(walls: &[DPlane], start: DVec3) -> DVec3 {
    /// Off the middle, so as not to land on the grid, where slivers lie.
    const ALONG: f64 = 0.471_393_7;
    let depth = |wall: &DPlane, point| (-wall.distance_to(point)).max(1e-12);
    let mut point = start;
    let mut best = start;
    for step in 0..STEPS {
        let inward = || walls.iter().map(|wall| wall.normal / -depth(wall, point)).sum::<DVec3>().try_normalize();
        let direction = (step % 2 == 0).then(inward).flatten().unwrap_or(DVec3::AXES[step % 3]);
        let mut behind = f64::MIN;
        let mut ahead = f64::MAX;
        for wall in walls {
            let rate = wall.normal.dot(direction);
            if rate > 0.0 {
                ahead = ahead.min(depth(wall, point) / rate);
            } else if rate < 0.0 {
                behind = behind.max(depth(wall, point) / rate);
            }
        }
        point += direction * (behind + (ahead - behind) * ALONG);
        let reached = clearance(walls, point);
        if reached > CLEAR {
            return point;
        } else if reached > clearance(walls, best) {
            best = point;
        }
    }
    best
}
