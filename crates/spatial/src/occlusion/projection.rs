//! From the world to the buffer's pixels.

use super::{EightPoints, Outline};
use fearless_simd::{f32x8, prelude::*};
use glam::{Mat3, Quat, Vec2, Vec3};
use portcullis_geom::{Frustum, Plane};

/// The buffer takes in this much more than the frustum, for a renderer that jitters its picture.
const OVERSCAN: f32 = 1.004;
/// Where in a pixel it is sampled, from its centre. This keeps a level's round numbers from landing on a sample.
const SAMPLE: Vec2 = Vec2::new(0.004_142, 0.006_180);
/// An occluder must be at least this share of its reach above the eye, or rounding would move its edges too far.
const GRAZING: f32 = 1.0 / 2048.0;

/// A perspective camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Perspective {
    /// Where it is.
    pub eye: Vec3,
    /// Of unit length.
    pub forward: Vec3,
    /// Of unit length, at right angles to `forward`.
    pub up: Vec3,
    /// The tangents of half the horizontal and half the vertical field of view.
    pub spread: Vec2,
    /// The renderer draws nothing nearer than this, so nothing nearer occludes. Above zero.
    pub near: f32,
}

impl Perspective {
    /// What it takes in.
    pub fn frustum(&self) -> Frustum {
        Frustum::perspective(self.eye, self.forward, self.up, self.spread)
    }
}

/// How an [`OcclusionBuffer`](super::OcclusionBuffer) sees the world, or one model.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    pub(super) eye: Vec3,
    /// From an offset from the eye to a column and a row, both counted from the middle and times depth; and to depth.
    pub(super) rows: [Vec3; 3],
    /// From a column, a row and 1 to the offset at a depth of one.
    pub(super) rays: Mat3,
    /// The column and row of the picture's middle. Pixels have their centres at whole numbers.
    pub(super) middle: Vec2,
    /// The last column and row.
    pub(super) last: Vec2,
    /// Nothing at a lesser depth occludes.
    pub(super) near: f32,
    /// One over the depth of the far plane, or zero.
    pub(super) least_closeness: f32,
    /// The greatest distance from the eye of a point in the picture, for each unit of its depth.
    pub(super) longest_ray: f32,
}

impl Projection {
    pub(super) fn of_camera(camera: &Perspective, size: [usize; 2]) -> Option<Self> {
        let right = camera.forward.cross(camera.up);
        Self::new(
            camera.eye,
            [right / camera.spread.x, -camera.up / camera.spread.y, camera.forward],
            camera.near,
            size,
        )
    }

    pub(super) fn of_frustum(eye: Vec3, frustum: &Frustum, near: f32, size: [usize; 2]) -> Option<Self> {
        let mut planes = frustum.planes();
        let sides = [planes.next()?, planes.next()?, planes.next()?, planes.next()?];
        let rounding = 0.125 + 1e-5 * eye.length();
        if !sides.iter().all(|side| side.distance_to(eye).abs() <= rounding) {
            return None;
        }
        // Scaled rightly, the normals of each pair of opposite sides add up to twice the direction of view.
        let [left, right, top, bottom] = sides.map(|side| side.normal);
        let volume = |a: Vec3, b: Vec3, c: Vec3| a.dot(b.cross(c)).abs();
        let [left, right, top, bottom] = [
            left * volume(right, top, bottom),
            right * volume(left, top, bottom),
            top * volume(left, right, bottom),
            bottom * volume(left, right, top),
        ];
        let scale = (left + right).length().recip();
        let rows = [left - right, top - bottom, left + right].map(|row| row * scale);
        let mut projection = Self::new(eye, [rows[0] / OVERSCAN, rows[1] / OVERSCAN, rows[2]], near, size)?;
        for plane in planes {
            if plane.distance_to(eye) < -rounding {
                projection.near = projection.near.max(projection.depth_past(plane));
            } else if plane.distance_to(eye) > rounding {
                projection.least_closeness = projection.depth_past(plane.flipped()).recip();
            }
        }
        projection.near.is_finite().then_some(projection)
    }

    /// `rows` give the place in the picture, from -1 to 1, times depth; and the depth.
    fn new(eye: Vec3, [across, down, forward]: [Vec3; 3], near: f32, size: [usize; 2]) -> Option<Self> {
        let half = Vec2::new(size[0] as f32, size[1] as f32) / 2.0;
        // Outlines are told inside from outside by the way they run, which a mirrored picture would reverse.
        let handedness = across.cross(down).dot(forward).signum();
        let rows = [across * half.x, down * (half.y * handedness), forward];
        let rays = Mat3::from_cols(rows[0], rows[1], rows[2]).transpose().inverse();
        let middle = half - 0.5 - SAMPLE;
        let last = 2.0 * half - 1.0;
        let mut projection =
            Self { eye, rows, rays, middle, last, near: near.max(1e-3), least_closeness: 0.0, longest_ray: 0.0 };
        projection.longest_ray = projection.corner_rays().map(Vec3::length).into_iter().fold(0.0, f32::max);
        (rays.is_finite() && eye.is_finite()).then_some(projection)
    }

    /// Through the corners of the picture, with a tile to spare.
    fn corner_rays(&self) -> [Vec3; 4] {
        let Vec2 { x, y } = self.middle + 1.0 + super::TILE as f32;
        [(x, y), (x, -y), (-x, y), (-x, -y)].map(|(x, y)| self.rays * Vec3::new(x, y, 1.0))
    }

    /// The depth from which all of the picture is in front of `plane`, which the eye is behind.
    fn depth_past(&self, plane: Plane) -> f32 {
        let slowest = self.corner_rays().map(|ray| ray.dot(plane.normal)).into_iter().fold(f32::MAX, f32::min);
        -plane.distance_to(self.eye) / slowest.max(0.0)
    }

    /// The same view, in the coordinates of a model that is turned by `rotation` and then moved to `position`.
    #[must_use]
    pub fn of_model(&self, rotation: Quat, position: Vec3) -> Self {
        let back = Mat3::from_quat(rotation.conjugate());
        Self {
            eye: back * (self.eye - position),
            rows: self.rows.map(|row| back * row),
            rays: back * self.rays,
            ..*self
        }
    }

    /// Where the eye is.
    #[inline]
    pub fn eye(&self) -> Vec3 {
        self.eye
    }

    /// Whether `outline` faces the eye, and all of it that is in the picture is past the near plane.
    #[inline]
    pub fn accepts(&self, outline: &Outline) -> bool {
        let height = outline.plane.distance_to(self.eye) - outline.thickness;
        let reach = (outline.bounds.centre() - self.eye).abs() + outline.bounds.size() * 0.5;
        let clearance = self.near * self.longest_ray;
        height > GRAZING * reach.max_element()
            && (height > clearance || outline.bounds.distance_to(self.eye) > clearance)
    }

    /// The three [`rows`](Self::rows) applied to eight points.
    #[inline(always)]
    pub(super) fn transform<S: Simd>(&self, simd: S, points: &EightPoints) -> [f32x8<S>; 3] {
        let offsets = self.offsets(simd, points);
        [dot(offsets, self.rows[0]), dot(offsets, self.rows[1]), dot(offsets, self.rows[2])]
    }

    /// From the eye to eight points.
    #[inline(always)]
    pub(super) fn offsets<S: Simd>(&self, simd: S, [x, y, z]: &EightPoints) -> [f32x8<S>; 3] {
        [
            f32x8::load_array_ref(simd, x) - self.eye.x,
            f32x8::load_array_ref(simd, y) - self.eye.y,
            f32x8::load_array_ref(simd, z) - self.eye.z,
        ]
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>([x, y, z]: [f32x8<S>; 3], row: Vec3) -> f32x8<S> {
    x * row.x + y * row.y + z * row.z
}
