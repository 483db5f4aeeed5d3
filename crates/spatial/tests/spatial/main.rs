//! Every query on every structure, against brute force.

mod objects;
mod occlusion;
mod scene;
mod triangles;

use fastrand::Rng;
use glam::{Quat, Vec3};
use portcullis_spatial::{Aabb, Ray, Transform};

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

/// The surface of a box, facing outwards.
fn box_triangles(bounds: Aabb) -> Vec<[Vec3; 3]> {
    let sides = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    sides
        .into_iter()
        .flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])
        .map(|side| side.map(|at| bounds.corners()[at]))
        .collect()
}

fn transform(random: &mut Rng, size: f32) -> Transform {
    let rotation = Quat::from_scaled_axis(point(random, 3.0));
    Transform { position: point(random, size), rotation, scale: point(random, 0.4) + 1.0 }
}
