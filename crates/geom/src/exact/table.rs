//! A table of distinct planes, and the predicates on them.

use super::ExactPlane;
use crate::DPlane;
use glam::{DVec3, I64Vec3};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

/// More than the error, in units, of a floating-point distance between a plane and a corner within 2²⁰ units.
const FILTER: f64 = 1e-8;

/// Indexes [`Planes`]. A plane and its reverse differ only in the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlaneId(u32);

impl PlaneId {
    /// The same plane, facing the other way.
    #[inline]
    pub fn flipped(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// Of this plane and its reverse, the one whose normal's largest component is positive.
    #[inline]
    pub fn positive(self) -> Self {
        Self(self.0 & !1)
    }

    /// Whether its normal's largest component is negative.
    #[inline]
    pub fn is_negative(self) -> bool {
        self.0 & 1 == 1
    }

    /// A number below [`Planes::pair_count`] that it shares with its reverse.
    #[inline]
    pub fn pair(self) -> usize {
        self.0 as usize / 2
    }
}

/// A box of axial planes, each facing out: for each axis, the low side and the high side.
pub type PlaneBox = [[PlaneId; 2]; 3];

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The integer coefficients, which a double holds exactly.
    normal: DVec3,
    distance: f64,
    /// [`FILTER`], scaled by the normal's length.
    doubt: f64,
    /// Small enough for three such planes to be intersected in doubles with no rounding.
    is_small: bool,
    axis: Option<u8>,
}

/// Distinct planes, so that being coplanar is a comparison of indices.
#[derive(Clone, Debug, Default)]
pub struct Planes {
    entries: Vec<Entry>,
    units: Vec<DPlane>,
    ids: FxHashMap<ExactPlane, PlaneId>,
}

impl Planes {
    /// The id of `plane`, which is added if it is new.
    pub fn insert(&mut self, plane: ExactPlane) -> PlaneId {
        let largest = plane.normal().abs().max_position();
        if plane.normal()[largest] < 0 {
            return self.insert(plane.flipped()).flipped();
        }
        *self.ids.entry(plane).or_insert_with(|| {
            let size = plane.normal()[largest];
            let is_axial = plane.normal().abs().element_sum() == size;
            for facing in [plane, plane.flipped()] {
                let normal = facing.normal().as_dvec3();
                self.units.push(facing.as_dplane());
                self.entries.push(Entry {
                    normal,
                    distance: facing.distance() as f64,
                    doubt: FILTER * normal.length(),
                    is_small: size <= 1 << 10 && plane.distance().abs() <= 1 << 30,
                    axis: is_axial.then_some(largest as u8),
                });
            }
            PlaneId(self.entries.len() as u32 - 2)
        })
    }

    /// The box between two corners.
    pub fn insert_box(&mut self, min: I64Vec3, max: I64Vec3) -> PlaneBox {
        [0, 1, 2].map(|axis| {
            let [low, high] = [min, max].map(|corner| self.insert(ExactPlane::axial(axis, corner[axis])));
            [low.flipped(), high]
        })
    }

    /// How many planes there are, counting a plane and its reverse as one.
    pub fn pair_count(&self) -> usize {
        self.entries.len() / 2
    }

    /// The plane's integer coefficients.
    pub fn exact(&self, id: PlaneId) -> ExactPlane {
        let (normal, distance) = self.integers(id);
        ExactPlane::in_lowest_terms(normal, distance)
    }

    /// The plane in floating point.
    #[inline]
    pub fn unit(&self, id: PlaneId) -> DPlane {
        self.units[id.0 as usize]
    }

    /// The axis that the plane is perpendicular to, if any.
    #[inline]
    pub fn axis(&self, id: PlaneId) -> Option<usize> {
        self.entry(id).axis.map(usize::from)
    }

    /// Whether `plane` lies strictly behind `other`; both are axial and face the same way.
    #[inline]
    pub fn is_behind_parallel(&self, plane: PlaneId, other: PlaneId) -> bool {
        let gap = self.unit(other).distance - self.unit(plane).distance;
        if gap.abs() > FILTER {
            return gap > 0.0;
        }
        let [(a, p), (b, q)] = [plane, other].map(|id| self.integers(id));
        i128::from(p) * i128::from(b.abs().max_element()) < i128::from(q) * i128::from(a.abs().max_element())
    }

    #[inline]
    fn entry(&self, id: PlaneId) -> &Entry {
        &self.entries[id.0 as usize]
    }

    fn integers(&self, id: PlaneId) -> (I64Vec3, i64) {
        (self.entry(id).normal.as_i64vec3(), self.entry(id).distance as i64)
    }

    /// Where three planes meet, as whole numbers over a common denominator (Cramer's rule).
    fn homogeneous(&self, ids: [PlaneId; 3]) -> ([i128; 3], i128) {
        let [(a, p), (b, q), (c, r)] = ids.map(|id| self.integers(id));
        let bc = b.cross(c);
        let ca = c.cross(a);
        let ab = a.cross(b);
        let times = |x: i64, y: i64| i128::from(x) * i128::from(y);
        let numerators = [0, 1, 2].map(|axis| times(p, bc[axis]) + times(q, ca[axis]) + times(r, ab[axis]));
        (numerators, times(a.x, bc.x) + times(a.y, bc.y) + times(a.z, bc.z))
    }

    /// Where three planes meet, good to the last few bits, and the denominator of the exact coordinates.
    #[inline]
    pub(super) fn meet(&self, ids: [PlaneId; 3]) -> (DVec3, f32) {
        let [a, b, c] = ids.map(|id| self.entry(id));
        let (numerators, denominator) = if a.is_small & b.is_small & c.is_small {
            let bc = b.normal.cross(c.normal);
            let ca = c.normal.cross(a.normal);
            let ab = a.normal.cross(b.normal);
            (bc * a.distance + ca * b.distance + ab * c.distance, a.normal.dot(bc))
        } else {
            let (numerators, denominator) = self.homogeneous(ids);
            (DVec3::from_array(numerators.map(|n| n as f64)), denominator as f64)
        };
        (numerators / denominator, denominator.abs() as f32)
    }

    /// A test of points against `id`, which gives `None` where only [`Self::exact_side`] can tell.
    #[inline]
    pub(super) fn filtered_side(&self, id: PlaneId) -> impl Fn(DVec3, f32) -> Option<i8> {
        let Entry { normal, distance, doubt, .. } = *self.entry(id);
        move |point, denominator| {
            let height = normal.dot(point) - distance;
            // The height times the denominator is a whole number, so if it is below 1 it is 0.
            let is_certain = (height.abs() > doubt) | (doubt * f64::from(denominator) < 0.25);
            is_certain.then_some(i8::from(height > doubt) - i8::from(height < -doubt))
        }
    }

    /// The side of `id` on which three planes meet, for a point that [`Self::filtered_side`] could not place.
    #[cold]
    pub(super) fn exact_side(&self, id: PlaneId, corner: [PlaneId; 3]) -> Ordering {
        if corner.iter().any(|plane| plane.pair() == id.pair()) {
            return Ordering::Equal;
        }
        let (numerators, denominator) = self.homogeneous(corner);
        let (normal, distance) = self.integers(id);
        // The terms may overflow, but the filter has shown that their sum is below 2¹⁰⁰, so wrapping is exact.
        let start = denominator.wrapping_mul(-i128::from(distance));
        let sum = (0..3).fold(start, |sum, axis| sum.wrapping_add(numerators[axis].wrapping_mul(normal[axis].into())));
        (sum.signum() * denominator.signum()).cmp(&0)
    }
}
