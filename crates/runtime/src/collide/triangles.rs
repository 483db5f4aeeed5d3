//! A mesh's triangles, each a thin plate whose planes are worked out when something comes near it.
//!
//! Planes here are relative to the start of the query, which keeps them precise far from the origin.

use super::TOUCH;
use super::boxes::Path;
use super::instances::Place;
use super::planes::{Vectors, dot, load};
use fearless_simd::{f32x8, mask32x8, prelude::*};
use glam::Vec3;
use portcullis_format::{CollisionTriangle, LANES, PlaneGroup, TRIANGLE_BACKING};
use portcullis_geom::Plane;

/// In units, how far past its edges a triangle stops a ray, so that none slips between two.
const OVERLAP: f32 = 1.0 / 256.0;

/// In units, more than a plate reaches past its triangle, with room for rounding.
pub(super) const MARGIN: f32 = TRIANGLE_BACKING + 1.0 / 32.0;

/// Up to eight triangles, side by side.
pub(super) struct Group<S: Simd> {
    /// For each of the three corners, relative to the start of the path.
    corners: [Vectors<S>; 3],
}

impl<S: Simd> Group<S> {
    #[inline(always)]
    pub fn load(simd: S, triangles: &[CollisionTriangle], points: &[Vec3], place: &impl Place) -> Self {
        let mut rows = [[[0.0; LANES]; 3]; 3];
        for (lane, triangle) in triangles.iter().take(LANES).enumerate() {
            for (corner, point) in corners(triangle, points).into_iter().enumerate() {
                for axis in 0..3 {
                    rows[corner][axis][lane] = point[axis];
                }
            }
        }
        let [a, b, c] = &rows;
        Self { corners: [place.points(load(simd, a)), place.points(load(simd, b)), place.points(load(simd, c))] }
    }

    /// The lowest and the highest corners of the boxes around the plates.
    #[inline(always)]
    pub fn bounds(&self) -> [Vectors<S>; 2] {
        let [a, b, c] = self.corners;
        let mut bounds = [a, a];
        for axis in 0..3 {
            bounds[0][axis] = a[axis].min(b[axis]).min(c[axis]) - MARGIN;
            bounds[1][axis] = a[axis].max(b[axis]).max(c[axis]) + MARGIN;
        }
        bounds
    }

    /// Which plates may reach in front of `plane` by more than a touch. The path starts at `from`.
    #[inline(always)]
    pub fn reaches_past(&self, plane: Plane, from: Vec3) -> mask32x8<S> {
        let [a, b, c] = self.corners;
        let highest = dot(a, plane.normal).max(dot(b, plane.normal)).max(dot(c, plane.normal));

        // The backing stands out as far as the triangle faces away, which rounding leaves in doubt for a sliver.
        let edges = [difference(b, a), difference(c, a)];
        let normal = cross(edges[0], edges[1]);
        let rounding = TOUCH / 4.0 + from.abs().max_element() * 2.0 * f32::EPSILON;
        let doubt = (lane_dot(edges[0], edges[0]) + lane_dot(edges[1], edges[1])).sqrt() * rounding;
        let away = (doubt - dot(normal, plane.normal)) / (lane_dot(normal, normal).sqrt() + 1e-20);
        (highest + away.max(0.0).min(1.0) * TRIANGLE_BACKING).simd_gt(plane.distance + TOUCH)
    }

    /// Which plates `path` may meet by time `limit`: it must cross the plane, and pass inside each edge.
    #[inline(always)]
    pub fn may_meet(&self, simd: S, path: Path, limit: f32) -> mask32x8<S> {
        let [a, b, c] = self.corners;
        let way = path.motion * limit;
        let ways = splat(simd, way);
        let half = path.half + MARGIN;
        let edges = [difference(b, a), difference(c, b), difference(a, c)];
        let mut may_meet = self.overlaps_along(cross(edges[0], edges[1]), way, half);
        for edge in edges {
            may_meet &= self.overlaps_along(cross(edge, ways), way, half);
        }
        may_meet
    }

    /// Whether, seen along its `axis`, each triangle overlaps a box that moves from the origin by `way`.
    #[inline(always)]
    fn overlaps_along(&self, axis: Vectors<S>, way: Vec3, half: Vec3) -> mask32x8<S> {
        let [a, b, c] = self.corners;
        let heights = [lane_dot(axis, a), lane_dot(axis, b), lane_dot(axis, c)];
        let reach = dot([axis[0].abs(), axis[1].abs(), axis[2].abs()], half);
        let travel = dot(axis, way);
        (heights[0].min(heights[1]).min(heights[2]) - reach).simd_le(travel.max(0.0))
            & (heights[0].max(heights[1]).max(heights[2]) + reach).simd_ge(travel.min(0.0))
    }
}

/// One triangle with its backing, in its model's coordinates.
#[derive(Clone, Copy)]
pub(super) struct Plate {
    corners: [Vec3; 3],
    normal: Vec3,
}

impl Plate {
    #[inline(always)]
    pub fn new(triangle: &CollisionTriangle, points: &[Vec3], place: &impl Place) -> Self {
        let corners = place.corners(corners(triangle, points));
        // Single precision would give a sliver almost any normal.
        let [a, b, c] = corners.map(|corner| corner.as_dvec3());
        Self { corners, normal: (b - a).cross(c - a).normalize_or_zero().as_vec3() + 0.0 }
    }

    /// Those of its front, and then those of its back.
    pub fn all_corners(&self) -> [Vec3; 6] {
        let [a, b, c] = self.corners;
        let depth = self.normal * TRIANGLE_BACKING;
        [a, b, c, a - depth, b - depth, c - depth]
    }

    #[inline(always)]
    fn edges(&self) -> [Vec3; 3] {
        let [a, b, c] = self.corners;
        [b - a, c - b, a - c]
    }

    /// Its front, its back and its three rims, relative to `from`. They are all that a ray needs.
    #[inline(always)]
    pub fn sides(&self, from: Vec3) -> PlaneGroup {
        let front = Plane { normal: self.normal, distance: self.normal.dot(self.corners[0] - from) };
        let back = Plane { normal: Vec3::ZERO - self.normal, distance: TRIANGLE_BACKING - front.distance };
        let edges = self.edges();
        let rim = |at: usize| {
            let normal = edges[at].cross(self.normal).normalize() + 0.0;
            Plane { normal, distance: normal.dot(self.corners[at] - from) + OVERLAP }
        };
        PlaneGroup::new(&[front, back, rim(0), rim(1), rim(2)])
    }

    /// Its sides and bevels, relative to `from`: the planes that touch it across each axis that can part it from a box.
    #[inline(always)]
    pub fn bevelled_sides<S: Simd>(&self, simd: S, from: Vec3) -> [PlaneGroup; 4] {
        let [p, q, r] = self.edges();
        let normal = self.normal;
        let [x, y, z] = Vec3::AXES;
        let first = [normal, p.cross(normal), q.cross(normal), r.cross(normal), x, y, z, p.cross(x)];
        let second = [p.cross(y), p.cross(z), q.cross(x), q.cross(y), q.cross(z), r.cross(x), r.cross(y), r.cross(z)];
        let [a, b] = self.touching_planes(simd, first, from);
        let [c, d] = self.touching_planes(simd, second, from);
        [a, b, c, d]
    }

    /// The planes that touch it and face along `axes`, and those that face the other way.
    #[inline(always)]
    fn touching_planes<S: Simd>(&self, simd: S, axes: [Vec3; LANES], from: Vec3) -> [PlaneGroup; 2] {
        let mut rows = [[0.0; LANES]; 3];
        for (lane, axis) in axes.iter().enumerate() {
            for row in 0..3 {
                rows[row][lane] = axis[row];
            }
        }
        let mut normals = load(simd, &rows);
        let squared_length = lane_dot(normals, normals);
        // An edge that runs along a coordinate axis gives no direction.
        let has_direction = squared_length.simd_gt(1e-20);
        let length = squared_length.sqrt();
        for (row, part) in normals.iter_mut().enumerate() {
            *part = has_direction.select(*part / length + 0.0, f32x8::splat(simd, self.normal[row]));
        }

        let [a, b, c] = self.corners;
        let heights = [dot(normals, a - from), dot(normals, b - from), dot(normals, c - from)];
        let backing = dot(normals, self.normal * -TRIANGLE_BACKING);
        let highest = heights[0].max(heights[1]).max(heights[2]) + backing.max(0.0);
        let lowest = heights[0].min(heights[1]).min(heights[2]) + backing.min(0.0);
        [plane_group(normals, highest), plane_group(difference(splat(simd, Vec3::ZERO), normals), -lowest)]
    }
}

#[inline(always)]
fn corners(triangle: &CollisionTriangle, points: &[Vec3]) -> [Vec3; 3] {
    let point = |corner: usize| points.get(triangle.corners[corner] as usize).copied().unwrap_or_default();
    [point(0), point(1), point(2)]
}

#[inline(always)]
fn plane_group<S: Simd>([x, y, z]: Vectors<S>, distances: f32x8<S>) -> PlaneGroup {
    PlaneGroup { normals: [x.into(), y.into(), z.into()], distances: distances.into() }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, vector: Vec3) -> Vectors<S> {
    [f32x8::splat(simd, vector.x), f32x8::splat(simd, vector.y), f32x8::splat(simd, vector.z)]
}

#[inline(always)]
fn difference<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// The dot product in each lane.
#[inline(always)]
fn lane_dot<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> f32x8<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn cross<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
