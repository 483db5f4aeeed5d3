//! The watertight ray and triangle test (Woop, Benthin and Wald, 2013), for many triangles or many rays at once.

use crate::node::{NONE, WIDTH};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{SimdFloat, f32x8, prelude::*};
use glam::Vec3;
use portcullis_geom::{Aabb, Ray};

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The triangle's position in the list that the hierarchy was built from.
    pub triangle: u32,
    /// Along the ray, in lengths of its direction.
    pub distance: f32,
    /// The weight of the second corner at the point hit.
    pub u: f32,
    /// The weight of the third corner.
    pub v: f32,
    /// Whether the corners run counter-clockwise as seen from the ray's origin.
    pub front: bool,
}

/// A leaf of up to eight triangles, in 320 bytes of plain data.
#[repr(C, align(64))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct TriangleBlock {
    /// By axis, corner and lane. NaN in an unused lane.
    pub corners: [[[f32; WIDTH]; 3]; 3],
    /// Each triangle's index. All ones in an unused lane; those come last.
    pub triangles: [u32; WIDTH],
}

impl TriangleBlock {
    #[inline]
    pub(super) fn new(indices: &[u32], triangles: &[[Vec3; 3]]) -> Self {
        // Whole rows are written at once, with no branch on the number of triangles.
        let indices: [u32; WIDTH] = std::array::from_fn(|lane| *indices.get(lane).unwrap_or(&NONE));
        let sources = indices.map(|index| triangles.get(index as usize).unwrap_or(&[Vec3::NAN; 3]));
        let mut corners = [[[0.0; WIDTH]; 3]; 3];
        for (axis, corner) in (0..9).map(|at| (at / 3, at % 3)) {
            corners[axis][corner] = sources.map(|triangle| triangle[corner][axis]);
        }
        Self { corners, triangles: indices }
    }

    /// Takes its triangles' corners anew, and gives the box around them.
    pub(super) fn refill(&mut self, triangles: &[[Vec3; 3]]) -> Aabb {
        let indices = self.triangles;
        let indices = &indices[..indices.partition_point(|&index| index != NONE)];
        *self = Self::new(indices, triangles);
        Aabb::around(indices.iter().flat_map(|&index| triangles[index as usize]))
    }
}

/// An axis of space.
#[derive(Clone, Copy)]
pub(super) enum Axis {
    X,
    Y,
    Z,
}

/// The axes, ending with the one given.
pub(super) const AXES_ENDING: [[Axis; 3]; 3] =
    [[Axis::Y, Axis::Z, Axis::X], [Axis::Z, Axis::X, Axis::Y], [Axis::X, Axis::Y, Axis::Z]];

/// The shear that lays a ray along its longest axis, which comes last. `T` is a number, or one for each of many rays.
#[derive(Clone, Copy)]
pub(super) struct Shear<T> {
    pub axes: [Axis; 3],
    pub origin: [T; 3],
    /// The first two parts of the direction, and 1, each divided by the last part.
    pub slopes: [T; 3],
}

impl Shear<f32> {
    #[inline(always)]
    pub fn new(ray: &Ray) -> Self {
        let size = ray.direction.abs();
        let longest = if size.z > size.x.max(size.y) { 2 } else { usize::from(size.y > size.x) };
        let axes @ [x, y, z] = AXES_ENDING[longest];
        let origin: &[f32; 3] = ray.origin.as_ref();
        let direction: &[f32; 3] = ray.direction.as_ref();
        let scale = 1.0 / direction[z as usize];
        Self {
            axes,
            origin: [origin[x as usize], origin[y as usize], origin[z as usize]],
            slopes: [direction[x as usize] * scale, direction[y as usize] * scale, scale],
        }
    }

    /// Tests the ray against every triangle of `block`.
    #[inline(always)]
    pub fn cross_block<S: Simd>(&self, simd: S, block: &TriangleBlock, reach: f32) -> Crossings<f32x8<S>> {
        let zero = f32x8::splat(simd, 0.0);
        let mut corners = [[zero; 3]; 3];
        let mut slopes = [zero; 3];
        for axis in 0..3 {
            slopes[axis] = f32x8::splat(simd, self.slopes[axis]);
            for (corner, lanes) in corners.iter_mut().zip(&block.corners[self.axes[axis] as usize]) {
                corner[axis] = f32x8::load_array_ref(simd, lanes) - self.origin[axis];
            }
        }
        cross(simd, corners, slopes, f32x8::splat(simd, reach))
    }
}

/// The outcome of the test in each lane.
pub(super) struct Crossings<V> {
    /// A bit for each lane that hit.
    pub lanes: u64,
    pub distance: V,
    /// The weights of the second and third corner, and the sum of all three.
    weights: [V; 3],
}

/// Tests triangles whose `corners` are relative to the ray's origin and in the order of its axes.
///
/// Two triangles that share an edge compute the same products for it, so no ray passes between them.
#[inline(always)]
pub(super) fn cross<S: Simd, V: SimdFloat<S, Element = f32>>(
    simd: S,
    [a, b, c]: [[V; 3]; 3],
    [slope_x, slope_y, scale]: [V; 3],
    reach: V,
) -> Crossings<V> {
    let ax = a[0] - slope_x * a[2];
    let bx = b[0] - slope_x * b[2];
    let cx = c[0] - slope_x * c[2];
    let ay = a[1] - slope_y * a[2];
    let by = b[1] - slope_y * b[2];
    let cy = c[1] - slope_y * c[2];
    let first = cx * by - cy * bx;
    let second = ax * cy - ay * cx;
    let third = bx * ay - by * ax;
    let zero = V::splat(simd, 0.0);
    let sum = first + second + third;
    let inside = first.min(second).min(third).simd_ge(zero) | first.max(second).max(third).simd_le(zero);
    // NaN, and so a miss, for an unused lane and for a triangle seen edge on.
    let distance = (first * a[2] + second * b[2] + third * c[2]) / sum * scale;
    let lanes = (inside & distance.simd_ge(zero) & distance.simd_le(reach)).to_bitmask();
    Crossings { lanes, distance, weights: [second, third, sum] }
}

impl<V> Crossings<V> {
    /// The hit in `lane`, for a ray whose last slope is `scale`.
    #[inline(always)]
    pub fn hit<S: Simd>(&self, lane: usize, triangle: u32, scale: f32) -> Hit
    where
        V: SimdFloat<S, Element = f32>,
    {
        let [second, third, sum] = &self.weights;
        let second = second.as_slice()[lane];
        let third = third.as_slice()[lane];
        let sum = sum.as_slice()[lane];
        let distance = self.distance.as_slice()[lane];
        let front = (sum > 0.0) == (scale > 0.0);
        Hit { triangle, distance, u: second / sum, v: third / sum, front }
    }
}
