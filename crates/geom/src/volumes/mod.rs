//! What every bounding volume can do.

mod boxes;
mod dop;
mod round;
mod separate;
#[cfg(test)]
mod tests;

pub use boxes::Obb;
pub use dop::{Dop, Dop14, Dop18, Dop26};
pub use round::Cylinder;

use crate::{Aabb, Frustum, Plane, Ray};
use glam::{Affine3A, Vec3};

/// A fitted volume is larger than its points by this share of their coordinates, so that rounding leaves none out.
const SLACK: f32 = 2e-6;

/// Where a volume lies relative to a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Wholly in front.
    Front,
    /// Wholly behind.
    Back,
    /// Touching or crossing it.
    Both,
}

/// A convex solid that stands in for something more detailed. It includes its surface.
///
/// Tests are exact up to rounding unless they say that they are conservative: then they may report contact where
/// there is none, and never the reverse.
///
/// ```
/// use glam::Vec3;
/// use portcullis_geom::{BoundingVolume, Cylinder, Obb, Ray, Sphere};
///
/// let plank = Obb::fit(&[Vec3::ZERO, Vec3::new(9.0, 9.0, 0.0), Vec3::Z]).unwrap();
/// assert!(!plank.meets(Sphere { centre: Vec3::X * 9.0, radius: 1.0 }));
///
/// let post = Cylinder { centre: Vec3::ZERO, axis: Vec3::Z, half_height: 4.0, radius: 1.0 };
/// assert_eq!(post.entry(Ray::new(Vec3::X * 3.0, -Vec3::X)), Some(2.0));
/// ```
pub trait BoundingVolume: Copy {
    /// One around `points`, though not always the smallest. `None` if there are none, or one is not finite.
    fn fit(points: &[Vec3]) -> Option<Self>;

    /// One around this one's image under `transform`, which may scale and shear.
    fn transformed(self, transform: Affine3A) -> Self;

    /// Whether `point` is inside or on it.
    fn contains(self, point: Vec3) -> bool;

    /// The distance at which `ray` enters it; zero if it starts inside.
    fn entry(self, ray: Ray) -> Option<f32>;

    /// Whether it shares a point with another of its kind. Conservative for a k-DOP.
    fn overlaps(self, other: Self) -> bool {
        self.meets(other)
    }

    /// A point of it that is farthest along `direction`. A k-DOP gives a corner of its box.
    fn farthest(self, direction: Vec3) -> Vec3;

    /// The greatest `direction · p` of its points. Conservative for a k-DOP, except along its own directions.
    #[inline]
    fn extent_along(self, direction: Vec3) -> f32 {
        direction.dot(self.farthest(direction))
    }

    /// The smallest axis-aligned box around it.
    #[inline]
    fn bounds(self) -> Aabb {
        let along = |sign: f32| Vec3::from_array(Vec3::AXES.map(|axis| self.extent_along(axis * sign) * sign));
        Aabb { min: along(-1.0), max: along(1.0) }
    }

    /// Where it lies relative to `plane`. Conservative for a k-DOP.
    #[inline]
    fn side(self, plane: Plane) -> Side {
        match (self.extent_along(plane.normal) < plane.distance, self.extent_along(-plane.normal) < -plane.distance) {
            (true, _) => Side::Back,
            (_, true) => Side::Front,
            _ => Side::Both,
        }
    }

    /// Whether it reaches into `frustum`. Conservative just outside the frustum's edges.
    #[inline]
    fn in_frustum(self, frustum: &Frustum) -> bool {
        frustum.planes().all(|plane| self.extent_along(plane.normal) >= plane.distance)
    }

    /// Whether it shares a point with a volume of any kind. Conservative if either is a k-DOP.
    fn meets<V: BoundingVolume>(self, other: V) -> bool {
        let parted = |direction: Vec3| self.extent_along(direction) + other.extent_along(-direction) < 0.0;
        !Self::LOOSE_DIRECTIONS.iter().chain(V::LOOSE_DIRECTIONS).any(|&axis| parted(axis) || parted(-axis))
            && !separate::can_separate(|direction| self.farthest(direction) - other.farthest(-direction))
    }

    /// The directions along which [`extent_along`](Self::extent_along) knows better than [`farthest`](Self::farthest).
    const LOOSE_DIRECTIONS: &'static [Vec3] = &[];
}

/// The box around `points` and the slack that they need, if they can be fitted.
fn measure(points: &[Vec3]) -> Option<(Aabb, f32)> {
    let bounds = Aabb::around(points.iter().copied());
    (!points.is_empty() && points.iter().all(|point| point.is_finite())).then(|| (bounds, slack(bounds)))
}

fn slack(bounds: Aabb) -> f32 {
    (-bounds.min).max(bounds.max).max_element() * SLACK
}

/// The part of a ray that is left after clipping.
struct Span {
    from: f32,
    to: f32,
}

impl Span {
    fn of(ray: Ray) -> Self {
        Self { from: 0.0, to: if ray.is_valid() { ray.reach } else { -1.0 } }
    }

    /// Keeps the distances `t` where `start + t * rate` is from `low` to `high`.
    fn within(self, start: f32, rate: f32, [low, high]: [f32; 2]) -> Self {
        if rate == 0.0 {
            return if (low..=high).contains(&start) { self } else { Self { to: -1.0, ..self } };
        }
        let [first, last] = if rate > 0.0 { [low, high] } else { [high, low] }.map(|side| (side - start) / rate);
        Self { from: self.from.max(first), to: self.to.min(last) }
    }

    /// Keeps the distances `t` where `start + t * rate` is no longer than `radius`.
    fn within_radius(self, start: Vec3, rate: Vec3, radius: f32) -> Self {
        let speed = rate.length();
        let along = if speed > 0.0 { start.dot(rate) / speed } else { 0.0 };
        let aside = if speed > 0.0 { start - rate * (along / speed) } else { start };
        match radius * radius - aside.length_squared() {
            square @ 0.0.. => self.within(along, speed, [-square.sqrt(), square.sqrt()]),
            _ => Self { to: -1.0, ..self },
        }
    }

    fn entry(self) -> Option<f32> {
        (self.from <= self.to).then_some(self.from)
    }
}
