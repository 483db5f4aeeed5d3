//! The volume that a camera sees.

use crate::{Aabb, Plane};
use glam::{Mat4, Vec2, Vec3, Vec4};

/// How far outside a frustum a box must be to count as outside, in units. It covers the planes' rounding.
const MARGIN: f32 = 0.25;

/// The space in front of up to six planes.
///
/// ```
/// use glam::{Vec2, Vec3};
/// use portcullis_geom::{Aabb, Frustum};
///
/// let frustum = Frustum::perspective(Vec3::ZERO, Vec3::X, Vec3::Z, Vec2::ONE);
/// assert!(frustum.touches(Aabb::around([Vec3::X * 100.0])));
/// assert!(!frustum.touches(Aabb::around([Vec3::X * -100.0])));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    planes: [Plane; 6],
    used: Crossed,
}

/// Those of a frustum's planes that pass through a box. What is inside the box need be tested against no others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Crossed(u8);

impl Default for Frustum {
    fn default() -> Self {
        Self::EVERYTHING
    }
}

impl Frustum {
    /// All of space.
    pub const EVERYTHING: Self = Self { planes: [Plane { normal: Vec3::Z, distance: 0.0 }; 6], used: Crossed(0) };

    /// An endless pyramid from `eye`. `forward` and `up` are unit vectors at right angles, and `spread` holds the
    /// tangents of half the horizontal and half the vertical field of view.
    pub fn perspective(eye: Vec3, forward: Vec3, up: Vec3, spread: Vec2) -> Self {
        let right = forward.cross(up);
        let wide = forward * spread.x;
        let tall = forward * spread.y;
        let normals = [wide + right, wide - right, tall + up, tall - up, forward];
        Self::from_equations(normals.map(|normal| normal.extend(-normal.dot(eye))))
    }

    /// What `matrix` takes to clip space, with depth from 0 to 1. Depth may be reversed or endless.
    pub fn from_view_projection(matrix: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
        Self::from_equations([w + x, w - x, w + y, w - y, z, w - z])
    }

    /// The space in front of `planes`, each as `normal · point + w ≥ 0`. Any without a normal is left out.
    ///
    /// For occlusion culling, the first four are the sides, in opposite pairs.
    ///
    /// # Panics
    /// If there are more than six.
    pub fn from_equations<const N: usize>(planes: [Vec4; N]) -> Self {
        let mut frustum = Self::EVERYTHING;
        for (index, equation) in planes.into_iter().enumerate() {
            let unit = equation / equation.truncate().length();
            if unit.is_finite() {
                frustum.planes[index] = Plane { normal: unit.truncate(), distance: -unit.w };
                frustum.used.0 |= 1 << index;
            }
        }
        frustum
    }

    /// All of its planes, to start [`narrow`](Self::narrow) with.
    #[inline]
    pub fn all_planes(&self) -> Crossed {
        self.used
    }

    /// The planes themselves, facing inwards.
    pub fn planes(&self) -> impl Iterator<Item = Plane> {
        crate::simd::ones(self.used.0.into()).map(|index| self.planes[index])
    }

    /// Which of `planes` pass through `bounds`; `None` if it lies wholly outside one of them.
    #[inline]
    pub fn narrow(&self, bounds: Aabb, planes: Crossed) -> Option<Crossed> {
        let centre = bounds.centre();
        let half = bounds.size() * 0.5;
        let mut untested = planes.0;
        let mut crossed = 0;
        while untested != 0 {
            let index = untested.trailing_zeros();
            untested &= untested - 1;
            let plane = self.planes[index as usize];
            let distance = plane.distance_to(centre);
            let reach = plane.normal.abs().dot(half);
            if distance + reach < -MARGIN {
                return None;
            }
            crossed |= u8::from(distance < reach) << index;
        }
        Some(Crossed(crossed))
    }

    /// Whether `bounds` may reach into it. A box just outside an edge can pass.
    #[inline]
    pub fn touches(&self, bounds: Aabb) -> bool {
        self.narrow(bounds, self.used).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_constructors_keep_the_points_that_project_into_view() {
        // Looking down -Z, with a right angle across and endless, reversed depth.
        let matrix = Mat4::from_cols(Vec4::X, Vec4::Y * 2.0, -Vec4::W, Vec4::Z * 0.01);
        let pyramid = Frustum::perspective(Vec3::ZERO, -Vec3::Z, Vec3::Y, Vec2::new(1.0, 0.5));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let point = Vec3::from_array([(); 3].map(|()| random.f32() * 2000.0 - 1000.0));
            let slack = (-point.z - point.x.abs()).min(-point.z - 2.0 * point.y.abs());
            for frustum in [pyramid, Frustum::from_view_projection(matrix)] {
                assert!(slack.abs() < 1.0 || frustum.touches(Aabb::around([point])) == (slack > 0.0));
            }
        }
    }
}
