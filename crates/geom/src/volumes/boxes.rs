//! Axis-aligned and oriented boxes.

use super::{BoundingVolume, Span, measure, slack};
use crate::{Aabb, Ray};
use glam::{Affine3A, Mat3, Vec3};

impl BoundingVolume for Aabb {
    fn fit(points: &[Vec3]) -> Option<Self> {
        Some(measure(points)?.0)
    }

    #[inline]
    fn transformed(self, transform: Affine3A) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let centre = transform.transform_point3(self.centre());
        let half = transform.matrix3.abs() * (self.size() * 0.5);
        let moved = Self { min: centre - half, max: centre + half };
        moved.grown(slack(moved))
    }

    fn contains(self, point: Vec3) -> bool {
        Aabb::contains(self, point)
    }

    #[inline]
    fn entry(self, ray: Ray) -> Option<f32> {
        let clip = |span: Span, at: usize| span.within(ray.origin[at], ray.direction[at], [self.min[at], self.max[at]]);
        (0..3).fold(Span::of(ray), clip).entry()
    }

    fn overlaps(self, other: Self) -> bool {
        Aabb::overlaps(self, other)
    }

    #[inline]
    fn farthest(self, direction: Vec3) -> Vec3 {
        Vec3::select(direction.cmplt(Vec3::ZERO), self.min, self.max)
    }
}

/// An oriented box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obb {
    /// Its middle.
    pub centre: Vec3,
    /// Its axes, as columns of unit length at right angles.
    pub axes: Mat3,
    /// From the middle to a side, along each axis.
    pub half: Vec3,
}

impl Obb {
    /// The smallest with these axes around `points`, and `slack` more.
    pub(super) fn along(axes: Mat3, points: &[Vec3], slack: f32) -> Self {
        let local = Aabb::around(points.iter().map(|&point| axes.transpose() * (point - points[0])));
        Self { centre: points[0] + axes * local.centre(), axes, half: local.size() * 0.5 + 2.0 * slack }
    }

    /// Its corners, in the order of [`Aabb::corners`].
    pub fn corners(self) -> [Vec3; 8] {
        self.local().corners().map(|corner| self.centre + self.axes * corner)
    }

    fn local(self) -> Aabb {
        Aabb { min: -self.half, max: self.half }
    }
}

impl From<Aabb> for Obb {
    fn from(bounds: Aabb) -> Self {
        Self { centre: bounds.centre(), axes: Mat3::IDENTITY, half: bounds.size() * 0.5 }
    }
}

/// Axes of which the first runs along `first`, and the second as near to `second` as it can.
fn frame(first: Vec3, second: Vec3) -> Mat3 {
    let x = first.normalize_or(Vec3::X);
    // Twice, because the first result is mostly rounding when the two are nearly parallel.
    let y = second.reject_from_normalized(x).normalize_or_zero().reject_from_normalized(x);
    let y = if y.length_squared() > 0.25 { y.normalize() } else { x.any_orthonormal_vector() };
    Mat3::from_cols(x, y, x.cross(y))
}

/// Likely axes for a volume around `points`: the world's, and those of each edge of each face of a large
/// tetrahedron among them (after Larsson and Källberg, 2011).
pub(super) fn likely_axes(points: &[Vec3]) -> impl Iterator<Item = Mat3> {
    let most = |score: &dyn Fn(Vec3) -> f32| {
        points.iter().copied().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or_default()
    };
    let a = most(&|point| point.distance_squared(points[0]));
    let b = most(&|point| point.distance_squared(a));
    let c = most(&|point| (point - a).cross(b - a).length_squared());
    let d = most(&|point| (point - a).dot((b - a).cross(c - a)).abs());
    let of_face = |[a, b, c]: [Vec3; 3]| [frame(b - a, c - a), frame(c - b, a - b), frame(a - c, b - c)];
    std::iter::once(Mat3::IDENTITY).chain([[a, b, c], [a, b, d], [a, c, d], [b, c, d]].into_iter().flat_map(of_face))
}

impl BoundingVolume for Obb {
    fn fit(points: &[Vec3]) -> Option<Self> {
        let slack = measure(points)?.1;
        let boxes = likely_axes(points).map(|axes| Self::along(axes, points, slack));
        boxes.min_by(|a, b| a.local().half_area().total_cmp(&b.local().half_area()))
    }

    fn transformed(self, transform: Affine3A) -> Self {
        let axes = Mat3::from(transform.matrix3) * self.axes;
        let corners = self.corners();
        let corners = corners.map(|corner| transform.transform_point3(corner));
        Self::along(frame(axes.x_axis, axes.y_axis), &corners, slack(Aabb::around(corners)))
    }

    #[inline]
    fn contains(self, point: Vec3) -> bool {
        self.local().contains(self.axes.transpose() * (point - self.centre))
    }

    fn entry(self, ray: Ray) -> Option<f32> {
        let to_local = self.axes.transpose();
        self.local().entry(Ray {
            origin: to_local * (ray.origin - self.centre),
            direction: to_local * ray.direction,
            ..ray
        })
    }

    /// By the fifteen axes that can separate two boxes.
    fn overlaps(self, other: Self) -> bool {
        let offset = self.axes.transpose() * (other.centre - self.centre);
        let turn = self.axes.transpose() * other.axes;
        let theirs = [turn.x_axis, turn.y_axis, turn.z_axis];
        let parts = |axis: Vec3| {
            axis.dot(offset).abs() > axis.abs().dot(self.half) + (turn.transpose() * axis).abs().dot(other.half)
        };
        let crossed = Vec3::AXES.into_iter().flat_map(|ours| theirs.map(|theirs| ours.cross(theirs)));
        !Vec3::AXES.into_iter().chain(theirs).chain(crossed).any(parts)
    }

    #[inline]
    fn farthest(self, direction: Vec3) -> Vec3 {
        self.centre + self.axes * self.half.copysign(self.axes.transpose() * direction)
    }
}
