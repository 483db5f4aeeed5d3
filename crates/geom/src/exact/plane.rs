//! Planes with integer coefficients, and how measured planes become them.

use crate::DPlane;
use glam::{DVec3, I64Vec3};

/// The largest component of a normal. With more, the cross product of two normals overflows an `i64`.
const NORMAL_LIMIT: i64 = 1 << 30;
/// Points on this grid, in steps per unit, give their plane with no rounding.
const GRID: f64 = 8.0;
/// The farthest such point, in grid steps. With more, the plane's distance overflows an `i64`.
const GRID_REACH: f64 = (1 << 19) as f64;
/// The largest denominator that is recovered from a decimal.
const DENOMINATOR_LIMIT: f64 = 16384.0;
/// A fraction `p/q` counts as meant if it is within this much of `1/q²`, which chance seldom achieves.
const COINCIDENCE: f64 = 1.0 / 256.0;

/// The points where `normal · p = distance`, in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExactPlane {
    normal: I64Vec3,
    distance: i64,
}

impl ExactPlane {
    pub(super) fn in_lowest_terms(normal: I64Vec3, distance: i64) -> Self {
        Self { normal, distance }
    }

    fn reduced(normal: I64Vec3, distance: i64) -> Self {
        let divisor = [normal.x, normal.y, normal.z, distance].into_iter().fold(0, gcd);
        Self { normal: normal / divisor, distance: distance / divisor }
    }

    /// The plane at `distance` along `axis`, facing along it.
    pub fn axial(axis: usize, distance: i64) -> Self {
        Self { normal: I64Vec3::AXES[axis], distance }
    }

    /// The plane from whose front the points run clockwise; `None` if they lie on one line.
    ///
    /// Points on an eighth-unit grid give their plane exactly. Others are not rounded themselves: their plane is.
    pub fn from_clockwise(points: [DVec3; 3]) -> Option<Self> {
        let on_grid = |point: DVec3| {
            let steps = (point * GRID).as_i64vec3();
            (steps.as_dvec3() == point * GRID && point.abs().max_element() * GRID <= GRID_REACH).then_some(steps)
        };
        if let [Some(a), Some(b), Some(c)] = points.map(on_grid) {
            let normal = (a - b).cross(c - b);
            if normal == I64Vec3::ZERO {
                return None;
            }
            let normal = Self::reduced(normal, 0).normal;
            if normal.abs().max_element() <= NORMAL_LIMIT / GRID as i64 {
                return Some(Self::reduced(normal * GRID as i64, normal.dot(b)));
            }
        }
        Some(Self::rounded(DPlane::from_clockwise(points)?.normal, points[1]))
    }

    /// The plane through `anchor`, for a normal that is good to double precision.
    pub fn rounded(normal: DVec3, anchor: DVec3) -> Self {
        Self::simplest(normal, anchor, 1e-9, 1e-7)
    }

    /// The plane with the smallest coefficients that tilts by at most `tilt` radians and passes within `shift` of
    /// `anchor`. Where there is no simple one, the coefficients are rounded to 30 bits.
    pub fn simplest(normal: DVec3, anchor: DVec3, tilt: f64, shift: f64) -> Self {
        let slopes = normal / normal.abs().max_element();
        let simple = slopes.to_array().into_iter().try_fold(1, |common: i64, slope| {
            let denominator = denominator(slope, tilt)?;
            Some(common / gcd(common, denominator) * denominator).filter(|&common| common <= NORMAL_LIMIT)
        });
        let scale = simple.unwrap_or(NORMAL_LIMIT);
        let normal = (slopes * scale as f64).round();
        let distance = normal.dot(anchor);
        let room = NORMAL_LIMIT / scale;
        let steps = denominator(distance, shift * normal.length()).filter(|&steps| steps <= room).unwrap_or(room);
        Self::reduced(normal.as_i64vec3() * steps, (distance * steps as f64).round() as i64)
    }

    /// The same plane, facing the other way.
    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, distance: -self.distance }
    }

    /// The plane moved by `offset`.
    pub fn translated(self, offset: I64Vec3) -> Self {
        Self { normal: self.normal, distance: self.distance + self.normal.dot(offset) }
    }

    /// Its normal, which is not of unit length.
    pub fn normal(self) -> I64Vec3 {
        self.normal
    }

    /// Its distance from the origin, times the normal's length.
    pub fn distance(self) -> i64 {
        self.distance
    }

    /// The nearest floating-point plane.
    pub fn as_dplane(self) -> DPlane {
        let normal = self.normal.as_dvec3();
        let length = normal.length();
        DPlane { normal: normal / length, distance: self.distance as f64 / length }
    }
}

fn gcd(a: i64, b: i64) -> i64 {
    let mut a = a.abs();
    let mut b = b.abs();
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// The denominator of the fraction that `value` was meant to be, found among its continued fractions.
fn denominator(value: f64, tolerance: f64) -> Option<i64> {
    let fraction = value - value.floor();
    let mut rest = fraction;
    let mut previous = 0.0;
    let mut current = 1.0;
    while current <= DENOMINATOR_LIMIT {
        let error = (fraction - (fraction * current).round() / current).abs();
        if error <= tolerance.min(COINCIDENCE / (current * current)) {
            return Some(current as i64);
        }
        rest = rest.recip();
        (previous, current) = (current, rest.floor() * current + previous);
        rest -= rest.floor();
    }
    None
}
