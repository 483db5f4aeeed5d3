//! Spheres and cylinders.

use super::boxes::{Obb, likely_axes};
use super::{BoundingVolume, SLACK, Span, measure};
use crate::{Ray, Sphere};
use glam::{Affine3A, Mat3, Vec3};

/// The middle and radius of a ball that is within a few percent of the smallest around `points`: it grows towards
/// the farthest point until none is outside (after Ritter, 1990), unless the one about `guess` is smaller.
fn ball(points: impl Iterator<Item = Vec3> + Clone, guess: Vec3) -> (Vec3, f32) {
    let farthest = |centre: Vec3| {
        let far = points.clone().max_by(|a, b| a.distance_squared(centre).total_cmp(&b.distance_squared(centre)));
        far.map_or((centre, 0.0), |far| (far, far.distance(centre)))
    };
    let (mut centre, reach) = farthest(guess);
    let mut best = (guess, reach);
    let mut radius = 0.0;
    for _ in 0..8 {
        let (far, reach) = farthest(centre);
        best = if reach < best.1 { (centre, reach) } else { best };
        if reach <= radius {
            break;
        }
        centre = centre.lerp(far, 0.5 * (reach - radius) / reach);
        radius = 0.5 * (reach + radius);
    }
    best
}

/// No less than the most that `matrix` lengthens a vector, and equal to it if its columns are at right angles.
fn stretch(matrix: Mat3) -> f32 {
    ((matrix.transpose() * matrix).abs() * Vec3::ONE).max_element().sqrt()
}

impl BoundingVolume for Sphere {
    fn fit(points: &[Vec3]) -> Option<Self> {
        let (bounds, slack) = measure(points)?;
        let (centre, radius) = ball(points.iter().copied(), bounds.centre());
        Some(Self { centre, radius: radius + slack })
    }

    fn transformed(self, transform: Affine3A) -> Self {
        let centre = transform.transform_point3(self.centre);
        let radius = self.radius * stretch(transform.matrix3.into());
        Self { centre, radius: radius + (radius + centre.length()) * SLACK }
    }

    #[inline]
    fn contains(self, point: Vec3) -> bool {
        self.overlaps(Self { centre: point, radius: 0.0 })
    }

    #[inline]
    fn entry(self, ray: Ray) -> Option<f32> {
        Span::of(ray).within_radius(ray.origin - self.centre, ray.direction, self.radius).entry()
    }

    #[inline]
    fn overlaps(self, other: Self) -> bool {
        self.centre.distance_squared(other.centre) <= (self.radius + other.radius) * (self.radius + other.radius)
    }

    #[inline]
    fn farthest(self, direction: Vec3) -> Vec3 {
        self.centre + direction.normalize_or_zero() * self.radius
    }
}

/// A round cylinder with flat ends, along any axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cylinder {
    /// Its middle.
    pub centre: Vec3,
    /// Of unit length.
    pub axis: Vec3,
    /// From the middle to an end.
    pub half_height: f32,
    /// Never negative.
    pub radius: f32,
}

impl BoundingVolume for Cylinder {
    fn fit(points: &[Vec3]) -> Option<Self> {
        let slack = measure(points)?.1;
        let along = |(bounds, at): (Obb, usize)| {
            let axis = bounds.axes.col(at);
            let flat = points.iter().map(|&point| (point - bounds.centre).reject_from_normalized(axis));
            let (offset, radius) = ball(flat, Vec3::ZERO);
            Self { centre: bounds.centre + offset, axis, half_height: bounds.half[at], radius: radius + 2.0 * slack }
        };
        let boxes = likely_axes(points).map(|axes| Obb::along(axes, points, slack));
        let area = |cylinder: &Self| cylinder.radius * (cylinder.radius + 2.0 * cylinder.half_height);
        boxes.flat_map(|bounds| [0, 1, 2].map(|at| (bounds, at))).map(along).min_by(|a, b| area(a).total_cmp(&area(b)))
    }

    fn transformed(self, transform: Affine3A) -> Self {
        let centre = transform.transform_point3(self.centre);
        let spine = transform.transform_vector3(self.axis);
        let axis = spine.normalize_or(self.axis);
        // The image of an end is an ellipse, which may lean.
        let spokes = <[Vec3; 2]>::from(self.axis.any_orthonormal_pair());
        let spokes = spokes.map(|spoke| transform.transform_vector3(spoke * self.radius));
        let [u, v] = spokes.map(|spoke| spoke.reject_from_normalized(axis));
        let half_height = spine.length() * self.half_height + spokes[0].dot(axis).hypot(spokes[1].dot(axis));
        let radius = stretch(Mat3::from_cols(u, v, Vec3::ZERO));
        let slack = (centre.length() + half_height + radius) * SLACK;
        Self { centre, axis, half_height: half_height + slack, radius: radius + slack }
    }

    #[inline]
    fn contains(self, point: Vec3) -> bool {
        let offset = point - self.centre;
        offset.dot(self.axis).abs() <= self.half_height
            && offset.reject_from_normalized(self.axis).length() <= self.radius
    }

    fn entry(self, ray: Ray) -> Option<f32> {
        let offset = ray.origin - self.centre;
        let flat = |vector: Vec3| vector.reject_from_normalized(self.axis);
        Span::of(ray)
            .within(offset.dot(self.axis), ray.direction.dot(self.axis), [-self.half_height, self.half_height])
            .within_radius(flat(offset), flat(ray.direction), self.radius)
            .entry()
    }

    #[inline]
    fn farthest(self, direction: Vec3) -> Vec3 {
        // Crossing twice stays at right angles to the axis even when `direction` nearly lies along it.
        let outwards = self.axis.cross(direction).cross(self.axis).normalize_or_zero();
        self.centre + self.axis * self.half_height.copysign(direction.dot(self.axis)) + outwards * self.radius
    }
}
