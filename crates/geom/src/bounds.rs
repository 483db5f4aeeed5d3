//! Bounding volumes.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// An axis-aligned box. It includes its surface.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Aabb {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Aabb {
    /// The box that holds nothing; a union with it changes nothing.
    pub const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };

    /// The smallest box around `points`.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// Whether it holds no point.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// The smallest box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box with every side moved out by `margin`.
    #[inline]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Its middle.
    #[inline]
    pub fn centre(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// Its extent along each axis.
    #[inline]
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// Half the area of its surface.
    #[inline]
    pub fn half_area(self) -> f32 {
        let size = self.size();
        size.x * (size.y + size.z) + size.y * size.z
    }

    /// Whether `point` is inside or on it.
    #[inline]
    pub fn contains(self, point: Vec3) -> bool {
        (self.min.cmple(point) & point.cmple(self.max)).all()
    }

    /// Whether all of `other` is inside or on it.
    #[inline]
    pub fn encloses(self, other: Self) -> bool {
        (self.min.cmple(other.min) & other.max.cmple(self.max)).all()
    }

    /// What the two have in common; it may be empty.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// How far `point` is from it; zero inside.
    #[inline]
    pub fn distance_to(self, point: Vec3) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3::ZERO).length()
    }

    /// Its corners. Bit 0 of the index is set for the higher x, bit 1 for y and bit 2 for z.
    #[inline]
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|at| Vec3::select([at & 1 != 0, at & 2 != 0, at & 4 != 0].into(), self.max, self.min))
    }

    /// Whether the two share a point.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }
}

impl Default for Aabb {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// A ball. It includes its surface.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Sphere {
    /// Its middle.
    pub centre: Vec3,
    /// Never negative.
    pub radius: f32,
}
