//! The hierarchies and partitions beside each other, on the same boxes and queries.

use crate::scenes::{crowd, direction, point};
use crate::timing::{heading, row, seconds, time};
use anyhow::Result;
use fastrand::Rng;
use glam::{Vec2, Vec3};
use portcullis_geom::BoundingVolume;
use portcullis_spatial::*;
use std::hint::black_box;

const COLUMNS: [&str; 6] = ["Build, ms", "Ray, us", "Overlap, us", "Nearest, us", "Frustum, us", "Pairs, ms"];
const QUERIES: usize = 4000;
/// A frustum holds much of the scene, so fewer are timed.
const FRUSTA: usize = 50;

pub fn measure() -> Result<()> {
    for (name, half) in [("in a cube", Vec3::splat(100.0)), ("over the ground", Vec3::new(700.0, 700.0, 2.0))] {
        heading(&format!("100,000 boxes {name}"), &COLUMNS);
        let boxes = crowd(half);
        let rays = rays_within(half);
        for (name, builder) in [("BVH, SAH", Builder::Sah), ("BVH, LBVH", Builder::Lbvh)] {
            measure_one(name, &boxes, &rays, || Bvh::build(&boxes, builder))?;
        }
        for division in [Division::KdTree, Division::Octree, Division::Quadtree] {
            for straddling in [Straddling::Split, Straddling::Keep] {
                let name = format!("{division:?}, {straddling:?}");
                measure_one(&name, &boxes, &rays, || Partition::build(&boxes, division, straddling))?;
            }
        }
    }
    Ok(())
}

/// Rays from within `half` of the origin. Where that space is flat, they run mostly along it.
fn rays_within(half: Vec3) -> Vec<Ray> {
    let mut random = Rng::with_seed(3);
    let mut rays = Vec::new();
    for _ in 0..QUERIES {
        let origin = point(&mut random, 1.0) * half;
        rays.push(Ray::new(origin, (direction(&mut random) * half).normalize()));
    }
    rays
}

/// Prints the row of the structure that `build` makes of `boxes`. Each query starts at the origin of one of the `rays`.
fn measure_one<I: SpatialIndex>(
    name: &str,
    boxes: &[Aabb],
    rays: &[Ray],
    build: impl Fn() -> Result<I, Error>,
) -> Result<()> {
    let (index, build_seconds) = time(build);
    let index = index?;
    let cast = microseconds_each(rays, |ray| index.closest_hit(ray, |object| boxes[object as usize].entry(ray)));
    let overlap = microseconds_each(rays, |ray| {
        let mut count = 0;
        index.overlapping(Aabb::around([ray.origin]).grown(4.0), |_| count += 1);
        count
    });
    let nearest = microseconds_each(rays, |ray| {
        index.nearest(ray.origin, f32::INFINITY, |object| Some(boxes[object as usize].distance_to(ray.origin)))
    });
    let frustum = microseconds_each(&rays[..FRUSTA], |ray| {
        let up = ray.direction.any_orthonormal_vector();
        let mut count = 0;
        index.in_frustum(&Frustum::perspective(ray.origin, ray.direction, up, Vec2::splat(0.7)), |_| count += 1);
        count
    });
    let mut pairs = Vec::new();
    let pair_seconds = seconds(|| index.overlapping_pairs(&mut pairs));
    row(name, &COLUMNS, &[build_seconds * 1e3, cast, overlap, nearest, frustum, pair_seconds * 1e3]);
    Ok(())
}

fn microseconds_each<A>(rays: &[Ray], query: impl Fn(Ray) -> A) -> f64 {
    let ask_all = || {
        for &ray in rays {
            black_box(query(ray));
        }
    };
    seconds(ask_all) * 1e6 / rays.len() as f64
}
