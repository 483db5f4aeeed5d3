//! Where a mesh's triangles are: in their model's coordinates already, or placed by an instance.

use super::boxes::Path;
use super::planes::{Vectors, dot, load};
use super::triangles::MARGIN;
use fearless_simd::prelude::*;
use glam::{DAffine3, Mat3, Vec3};
use portcullis_format::{CollisionInstance, LANES, TriangleId};

/// More than the share of a length that is lost in taking it to an instance's coordinates, and testing it there.
const ROUNDING: f32 = 1.0 / (1 << 20) as f32;

/// Takes stored triangles to their model.
pub(super) trait Place {
    /// Eight points, relative to the start of the path. They may be off by some rounding.
    fn points<S: Simd>(&self, points: Vectors<S>) -> Vectors<S>;

    /// The corners of a triangle, just as the level has them.
    fn corners(&self, corners: [Vec3; 3]) -> [Vec3; 3];

    /// The number that the level has for a triangle; `None` if it has no area here.
    fn triangle(&self, stored: TriangleId) -> Option<TriangleId>;
}

/// For triangles that are stored in their model's coordinates.
pub(super) struct InModel {
    /// The start of the path.
    pub from: Vec3,
}

impl Place for InModel {
    #[inline(always)]
    fn points<S: Simd>(&self, [x, y, z]: Vectors<S>) -> Vectors<S> {
        [x - self.from.x, y - self.from.y, z - self.from.z]
    }

    #[inline(always)]
    fn corners(&self, corners: [Vec3; 3]) -> [Vec3; 3] {
        corners
    }

    #[inline(always)]
    fn triangle(&self, stored: TriangleId) -> Option<TriangleId> {
        Some(stored)
    }
}

/// For the triangles below an instance.
pub(super) struct InInstance<'c> {
    instance: &'c CollisionInstance,
    gaps: &'c [u32],
    matrix: Mat3,
    /// The instance's, relative to the start of the path.
    origin: Vec3,
}

impl<'c> InInstance<'c> {
    /// Also gives a path in the instance's coordinates that meets all the boxes whose plates `path` may meet.
    #[inline(always)]
    pub fn enter(instance: &'c CollisionInstance, gaps: &'c [u32], path: Path) -> (Self, Path) {
        let placement = DAffine3::from(instance.placement);
        let origin = (placement.translation - path.from.as_dvec3()).as_vec3();
        let half = path.half + MARGIN + (origin.abs() + path.motion.abs()) * ROUNDING;
        let inverse = instance.inverse;
        let within = Path { from: inverse * -origin, motion: inverse * path.motion, half: inverse.abs() * half };
        (Self { instance, gaps, matrix: placement.matrix3.as_mat3(), origin }, within)
    }

    /// The lowest and highest corners of boxes around the plates in these, relative to the start of the path.
    #[inline(always)]
    pub fn boxes<S: Simd>(&self, simd: S, [low, high]: &[[[f32; LANES]; 3]; 2]) -> [Vectors<S>; 2] {
        let low = load(simd, low);
        let high = load(simd, high);
        let size = [high[0] - low[0], high[1] - low[1], high[2] - low[2]];
        let mut boxes = [self.points(low); 2];
        for axis in 0..3 {
            let row = self.matrix.row(axis);
            boxes[0][axis] += dot(size, row.min(Vec3::ZERO)) - MARGIN;
            boxes[1][axis] += dot(size, row.max(Vec3::ZERO)) + MARGIN;
        }
        boxes
    }
}

impl Place for InInstance<'_> {
    #[inline(always)]
    fn points<S: Simd>(&self, [x, y, z]: Vectors<S>) -> Vectors<S> {
        let Mat3 { x_axis, y_axis, z_axis } = self.matrix;
        [
            x * x_axis.x + y * y_axis.x + z * z_axis.x + self.origin.x,
            x * x_axis.y + y * y_axis.y + z * z_axis.y + self.origin.y,
            x * x_axis.z + y * y_axis.z + z * z_axis.z + self.origin.z,
        ]
    }

    #[inline(always)]
    fn corners(&self, [a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
        let placement = &self.instance.placement;
        let [b, c] = if self.instance.is_mirrored == 0 { [b, c] } else { [c, b] };
        [placement.point(a), placement.point(b), placement.point(c)]
    }

    #[inline(always)]
    fn triangle(&self, stored: TriangleId) -> Option<TriangleId> {
        self.instance.triangle(stored.0, self.gaps)
    }
}
