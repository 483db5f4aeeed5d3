//! Well-spread random numbers and directions, from arithmetic that is the same on every platform.

use glam::{Vec2, Vec3};
use std::f32::consts::FRAC_PI_4;

/// Mixes the bits of `value`.
#[inline]
pub fn hash(value: u32) -> u32 {
    let value = (value ^ value >> 16).wrapping_mul(0x7FEB_352D);
    let value = (value ^ value >> 15).wrapping_mul(0x846C_A68B);
    value ^ value >> 16
}

/// The same for points that differ only by rounding, so that charts agree where they meet.
#[inline]
pub fn seed_at(point: Vec3) -> u32 {
    let place = (point * 16.0 + 0.37).floor().as_ivec3().as_uvec3();
    hash(place.x ^ hash(place.y ^ hash(place.z)))
}

/// From 0 up to, but not including, 1.
#[inline]
pub fn fraction(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// A point of Sobol's sequence in the unit square, shifted by `seed`. Each run of a power of two is evenly spread.
#[inline]
pub fn point(index: u32, seed: u32) -> Vec2 {
    // The second coordinate's matrix is Pascal's triangle modulo 2, which five folds apply.
    let mut second = index;
    for (shift, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF), (16, 0xFFFF)] {
        second ^= second >> shift & mask;
    }
    Vec2::new(fraction(index.reverse_bits() ^ seed), fraction(second.reverse_bits() ^ hash(seed)))
}

/// The point that is `turns` of the way around the unit circle, from a fixed start.
#[inline]
fn on_circle(turns: f32) -> Vec2 {
    // Taylor's series for a quarter of the angle, which is then doubled twice.
    let angle = (2.0 * turns - 1.0) * FRAC_PI_4;
    let square = angle * angle;
    let sine = angle * (1.0 - square * (1.0 / 6.0 - square * (1.0 / 120.0 - square * (1.0 / 5040.0))));
    let quarter = Vec2::new((1.0 - sine * sine).sqrt(), sine);
    let half = quarter.rotate(quarter);
    half.rotate(half)
}

/// A direction around +z, as likely as its cosine.
#[inline]
pub fn by_cosine(point: Vec2) -> Vec3 {
    (on_circle(point.y) * point.x.sqrt()).extend((1.0 - point.x).sqrt())
}

/// Any direction, each as likely as the next.
#[inline]
pub fn on_sphere(point: Vec2) -> Vec3 {
    let height = 1.0 - 2.0 * point.x;
    (on_circle(point.y) * (1.0 - height * height).sqrt()).extend(height)
}

/// Any point of a triangle, each as likely as the next.
#[inline]
pub fn in_triangle([a, b, c]: [Vec3; 3], point: Vec2) -> Vec3 {
    let depth = point.x.sqrt();
    a + ((b - a) * (1.0 - point.y) + (c - a) * point.y) * depth
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_run_of_points_has_one_in_each_box_of_any_shape() {
        for (seed, first) in [(0, 0), (hash(1), 64), (hash(2), 4032)] {
            for columns in [1, 2, 4, 8, 16, 32, 64] {
                let boxes = Vec2::new(columns as f32, 64.0 / columns as f32);
                let mut met: Vec<_> =
                    (first..first + 64).map(|at| (point(at, seed) * boxes).as_uvec2().to_array()).collect();
                met.sort_unstable();
                met.dedup();
                assert_eq!(met.len(), 64);
            }
        }
    }

    #[test]
    fn directions_have_the_means_that_calculus_gives() {
        let mean = |map: fn(Vec2) -> Vec3| (0..4096).map(|at| map(point(at, hash(7)))).sum::<Vec3>() / 4096.0;
        assert!(mean(by_cosine).distance(Vec3::Z * 2.0 / 3.0) < 1e-3);
        assert!(mean(on_sphere).length() < 1e-3);
        assert!((0..4096).all(|at| (by_cosine(point(at, 5)).length() - 1.0).abs() < 1e-4));
    }
}
