//! Convex polygons that are cut with no rounding.

use super::{PlaneBox, PlaneId, Planes};
use crate::Aabb;
use glam::DVec3;
use smallvec::SmallVec;

/// A corner of an [`ExactPolygon`].
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    /// Where it is, good to the last few bits.
    pub point: DVec3,
    /// The plane along the edge to the next corner, facing out.
    pub edge: PlaneId,
    denominator: f32,
}

impl Corner {
    #[inline]
    fn new(planes: &Planes, face: PlaneId, arriving: PlaneId, edge: PlaneId) -> Self {
        let (point, denominator) = planes.meet([face, arriving, edge]);
        Self { point, edge, denominator }
    }
}

/// A point where three planes meet.
#[derive(Clone, Copy, Debug)]
pub struct ExactPoint {
    /// Where it is, good to the last few bits.
    pub position: DVec3,
    planes: [PlaneId; 3],
    denominator: f32,
}

impl ExactPoint {
    /// Whether it lies exactly in `plane`.
    #[inline]
    pub fn lies_in(&self, planes: &Planes, plane: PlaneId) -> bool {
        match planes.filtered_side(plane)(self.position, self.denominator) {
            Some(side) => side == 0,
            None => planes.exact_side(plane, self.planes).is_eq(),
        }
    }

    /// Whether it is exactly the same point as `other`, which other planes may define.
    #[inline]
    pub fn coincides(&self, planes: &Planes, other: &Self) -> bool {
        other.planes.iter().all(|&plane| self.lies_in(planes, plane))
    }
}

/// Where a polygon lies, seen from a plane. It may touch the plane from either side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// In front.
    Front,
    /// Behind.
    Back,
    /// In the plane.
    On,
    /// On both sides.
    Across,
}

/// What a plane makes of a polygon.
#[derive(Clone, Debug)]
pub enum Split {
    /// It lies in front.
    Front,
    /// It lies behind.
    Back,
    /// It lies in the plane.
    On,
    /// The part in front and the part behind.
    Across([ExactPolygon; 2]),
}

/// A convex polygon with an area, however small, and no three corners on a line.
#[derive(Clone, Debug)]
pub struct ExactPolygon {
    plane: PlaneId,
    corners: Vec<Corner>,
}

type Sides = SmallVec<i8, 16>;

impl ExactPolygon {
    /// The part of `plane` inside a box that is not flat.
    pub fn in_box(planes: &Planes, plane: PlaneId, walls: &PlaneBox) -> Option<Self> {
        let axis = planes.axis(plane).unwrap_or_else(|| planes.exact(plane).normal().abs().max_position());
        let u = walls[(axis + 1) % 3];
        let v = walls[(axis + 2) % 3];
        let edges = if plane.is_negative() { [u[0], v[1], u[1], v[0]] } else { [v[0], u[1], v[1], u[0]] };
        let corners = (0..4).map(|index| Corner::new(planes, plane, edges[(index + 3) % 4], edges[index])).collect();
        Self { plane, corners }.behind_all(planes, walls[axis])
    }

    /// The same polygon, facing the other way.
    pub fn reversed(&self) -> Self {
        let edges = crate::polygon::edges(&self.corners).map(|(from, to)| Corner { edge: from.edge, ..to });
        let mut corners: Vec<Corner> = edges.collect();
        corners.reverse();
        Self { plane: self.plane.flipped(), corners }
    }

    /// The plane it lies in.
    #[inline]
    pub fn plane(&self) -> PlaneId {
        self.plane
    }

    /// Counter-clockwise from the front.
    #[inline]
    pub fn corners(&self) -> &[Corner] {
        &self.corners
    }

    /// Where its corners are.
    #[inline]
    pub fn points(&self) -> impl ExactSizeIterator<Item = DVec3> + Clone {
        self.corners.iter().map(|corner| corner.point)
    }

    /// Its corners, each with the three planes that define it.
    pub fn exact_points(&self) -> impl Iterator<Item = ExactPoint> {
        let arriving = self.corners.last().into_iter().chain(&self.corners);
        self.corners.iter().zip(arriving).map(|(corner, before)| ExactPoint {
            position: corner.point,
            planes: [self.plane, before.edge, corner.edge],
            denominator: corner.denominator,
        })
    }

    /// The planes along its edges, facing out.
    pub fn edge_planes(&self) -> impl Iterator<Item = PlaneId> {
        self.corners.iter().map(|corner| corner.edge)
    }

    /// Whether it shares any area with `other`, which lies in the same plane.
    pub fn overlaps(&self, planes: &Planes, other: &Self) -> bool {
        let separates = |a: &Self, b: &Self| a.edge_planes().any(|edge| b.position(planes, edge) == Position::Front);
        !separates(self, other) && !separates(other, self)
    }

    /// The box around it, rounded to the nearest.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.points().map(|point| point.as_vec3()))
    }

    /// The mean of its corners.
    pub fn centre(&self) -> DVec3 {
        self.points().sum::<DVec3>() / self.corners.len() as f64
    }

    /// Its area.
    pub fn area(&self) -> f64 {
        let first = self.corners[0].point;
        let fan = self.corners[1..].windows(2).map(|pair| (pair[0].point - first).cross(pair[1].point - first));
        fan.sum::<DVec3>().length() * 0.5
    }

    #[inline]
    fn sides(&self, planes: &Planes, plane: PlaneId, mut each: impl FnMut(i8)) -> Position {
        let filtered = planes.filtered_side(plane);
        let mut arriving = self.corners[self.corners.len() - 1].edge;
        let mut front = false;
        let mut back = false;
        for corner in &self.corners {
            let side = filtered(corner.point, corner.denominator)
                .unwrap_or_else(|| planes.exact_side(plane, [self.plane, arriving, corner.edge]) as i8);
            front |= side > 0;
            back |= side < 0;
            arriving = corner.edge;
            each(side);
        }
        match (front, back) {
            (true, false) => Position::Front,
            (false, true) => Position::Back,
            (false, false) => Position::On,
            (true, true) => Position::Across,
        }
    }

    /// Where it lies, seen from `plane`.
    #[inline]
    pub fn position(&self, planes: &Planes, plane: PlaneId) -> Position {
        self.sides(planes, plane, |_| ())
    }

    /// Cuts it along `plane`.
    #[inline]
    pub fn split(&self, planes: &Planes, plane: PlaneId) -> Split {
        match self.position(planes, plane) {
            Position::Front => Split::Front,
            Position::Back => Split::Back,
            Position::On => Split::On,
            Position::Across => Split::Across(self.parts(planes, plane, [1, -1])),
        }
    }

    /// The part on or behind `plane`, if it has an area.
    #[inline]
    pub fn behind(self, planes: &Planes, plane: PlaneId) -> Option<Self> {
        match self.position(planes, plane) {
            Position::Front => None,
            Position::Back | Position::On => Some(self),
            Position::Across => self.parts(planes, plane, [-1]).into_iter().next(),
        }
    }

    /// The part on or behind every one of `walls`, if it has an area.
    pub fn behind_all(self, planes: &Planes, walls: impl IntoIterator<Item = PlaneId>) -> Option<Self> {
        walls.into_iter().try_fold(self, |polygon, wall| polygon.behind(planes, wall))
    }

    /// The parts outside the convex space behind `walls`, and the part inside; `None` if no area is inside.
    pub fn carved(
        &self,
        planes: &Planes,
        walls: impl IntoIterator<Item = PlaneId>,
    ) -> Option<(SmallVec<Self, 4>, Self)> {
        let mut crossing: SmallVec<PlaneId, 8> = SmallVec::new();
        for wall in walls {
            match self.position(planes, wall) {
                Position::Front => return None,
                Position::Across => crossing.push(wall),
                Position::Back | Position::On => {}
            }
        }
        let mut outside = SmallVec::new();
        let mut inside = None::<Self>;
        for wall in crossing {
            match inside.as_ref().unwrap_or(self).split(planes, wall) {
                Split::Front => return None,
                Split::Back | Split::On => {}
                Split::Across([out, rest]) => {
                    outside.push(out);
                    inside = Some(rest);
                }
            }
        }
        Some((outside, inside.unwrap_or_else(|| self.clone())))
    }

    /// The parts on the `wanted` sides of a plane that crosses it.
    fn parts<const N: usize>(&self, planes: &Planes, plane: PlaneId, wanted: [i8; N]) -> [Self; N] {
        let mut sides = Sides::new();
        self.sides(planes, plane, |side| sides.push(side));
        let capacity = |wanted| sides.iter().filter(|&&side| side == wanted).count() + 2;
        let mut parts = wanted.map(|wanted| Self { plane: self.plane, corners: Vec::with_capacity(capacity(wanted)) });
        sides.push(sides[0]);
        for (&corner, pair) in self.corners.iter().zip(sides.windows(2)) {
            let crossing = (pair[0] * pair[1] < 0).then(|| Corner::new(planes, self.plane, corner.edge, plane));
            for (part, wanted) in parts.iter_mut().zip(wanted) {
                let here = pair[0] * wanted;
                let next = pair[1] * wanted;
                let edge = if wanted > 0 { plane.flipped() } else { plane };
                if here >= 0 {
                    part.corners.push(if here == 0 && next < 0 { Corner { edge, ..corner } } else { corner });
                }
                if let Some(crossing) = crossing {
                    part.corners.push(Corner { edge: if here > 0 { edge } else { corner.edge }, ..crossing });
                }
            }
        }
        parts
    }
}
