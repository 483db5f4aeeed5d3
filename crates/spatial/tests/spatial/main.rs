//! Every query on every structure, against brute force.

mod triangles;

use fastrand::Rng;
use glam::Vec3;
use portcullis_spatial::Ray;

/// A point within `size` of the origin on each axis.
fn point(random: &mut Rng, size: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| (random.f32() * 2.0 - 1.0) * size))
}

/// Endless rays, segments, and rays along axes from whole coordinates, which graze boxes that lie on the grid.
fn ray(random: &mut Rng, size: f32) -> Ray {
    let origin = point(random, size);
    match random.u8(..3) {
        0 => Ray::new(origin, point(random, 1.0)),
        1 => Ray::between(origin, point(random, size)),
        _ => Ray::new(origin.round(), Vec3::AXES[random.usize(..3)] * if random.bool() { 1.0 } else { -1.0 }),
    }
}
