//! What is known exactly about the direction of a line: the signs of its components.
//!
//! Levels are built on a grid, so many chains of portals admit only lines that graze along one axial plane. The flow's
//! margins would let those through. Comparing the portals' bounds takes no arithmetic, and so needs no margin.

use glam::{Vec3, Vec3A};
use std::ops::{BitAnd, BitOr};

/// The ways in which lines must run: bits 0 to 2 for up the X, Y and Z axes, and 3 to 5 for down them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Heading(pub u8);

impl Heading {
    fn new(up: u32, down: u32) -> Self {
        Self((up | down << 3) as u8)
    }

    /// Up the axis of this index.
    pub fn along(axis: usize) -> Self {
        Self(1 << axis)
    }

    /// The sum of the unit vectors that it runs along.
    pub fn direction(self) -> Vec3 {
        Vec3::from_array([0, 1, 2].map(|axis| f32::from(self.0 >> axis & 1) - f32::from(self.0 >> (axis + 3) & 1)))
    }

    /// That of the same lines, followed backward.
    pub fn reversed(self) -> Self {
        Self((self.0 >> 3 | self.0 << 3) & 0b111_111)
    }

    /// That of lines which cross a plane toward `normal`.
    pub fn across(normal: Vec3) -> Self {
        let is_axial = normal.cmpne(Vec3::ZERO).bitmask().count_ones() == 1;
        let axis = if is_axial { normal } else { Vec3::ZERO };
        Self::new(axis.cmpgt(Vec3::ZERO).bitmask(), axis.cmplt(Vec3::ZERO).bitmask())
    }

    /// That of lines which pass through the inside of the box `from` and then of `to`.
    #[inline(always)]
    pub fn between(from: &[Vec3A; 2], to: &[Vec3A; 2]) -> Self {
        let up = from[1].cmple(to[0]).bitmask();
        let down = to[1].cmple(from[0]).bitmask();
        // Both hold only for two flat boxes in one plane: the sides of a cell too thin for an `f32`.
        Self::new(up & !down, down & !up)
    }

    /// Whether some line can run this way.
    #[inline(always)]
    pub fn is_possible(self) -> bool {
        self.0 & self.0 >> 3 == 0
    }
}

/// The demands of both.
impl BitOr for Heading {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The demands that they share.
impl BitAnd for Heading {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
