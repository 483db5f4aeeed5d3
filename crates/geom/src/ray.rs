//! Rays and line segments.

use glam::Vec3;

/// The points `origin + t * direction` for `t` from 0 to `reach`. Distances along a ray are values of `t`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Of any length.
    pub direction: Vec3,
    /// Where it ends; may be infinite.
    pub reach: f32,
}

impl Ray {
    /// An endless ray.
    #[inline]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction, reach: f32::INFINITY }
    }

    /// The segment with `from` at distance 0 and `to` at distance 1.
    #[inline]
    pub fn between(from: Vec3, to: Vec3) -> Self {
        Self { origin: from, direction: to - from, reach: 1.0 }
    }

    /// The point at `distance`.
    #[inline]
    pub fn at(self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Whether origin and direction are finite and the reach is not negative or NaN. Other rays hit nothing.
    #[inline]
    pub fn is_valid(self) -> bool {
        self.origin.is_finite() & self.direction.is_finite() & (self.reach >= 0.0)
    }
}
