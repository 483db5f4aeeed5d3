//! Moving boxes beside parry3d, and the structures beside each other.

use crate::scenes::{direction, point};
use crate::{heading, row, time};
use anyhow::{Result, ensure};
use fastrand::Rng;
use glam::{Vec2, Vec3};
use parry3d::partitioning::{Bvh as ParryBvh, BvhBuildStrategy, BvhWorkspace};
use portcullis_geom::BoundingVolume;
use portcullis_spatial::*;
use std::time::Instant;

const OBJECTS: usize = 100_000;
const FRAMES: usize = 40;

/// Boxes from one to three units across, within `half` of the origin.
fn crowd(half: Vec3) -> Vec<Aabb> {
    let mut random = Rng::with_seed(1);
    let object = |_| {
let centre = point(&mut random, 1.0) * half;
let size = point(&mut random, 0.5) + 1.0;
        Aabb { min: centre - size, max: centre + size }
    };
    (0..OBJECTS).map(object).collect()
}

/// The mean milliseconds that `frame` takes as every box drifts at up to `speed` a frame, and the pairs it counts.
fn play(speed: f32, mut frame: impl FnMut(&[Aabb]) -> usize) -> (f64, usize) {
let mut boxes = crowd(Vec3::splat(75.0));
let mut random = Rng::with_seed(2);
    let steps: Vec<Vec3> = boxes.iter().map(|_| direction(&mut random) * random.f32() * speed).collect();
let mut seconds = 0.0;
let mut pairs = 0;
    for _ in 0..FRAMES {
        for (old, &step) in boxes.iter_mut().zip(&steps) { *old = Aabb { min: old.min + step, max: old.max + step }; }
        let start = Instant::now();
        pairs += frame(&boxes);
        seconds += start.elapsed().as_secs_f64();
    }
    (seconds * 1e3 / FRAMES as f64, pairs)
}

pub fn moving() -> Result<()> {
    const COLUMNS: [&str; 2] = ["Slow, ms a frame", "Fast, ms a frame"];
    heading("100,000 moving boxes: update and all overlapping pairs", &COLUMNS);
let start = crowd(Vec3::splat(75.0));
let speeds = [0.05, 0.5];
    let first = Bvh::build(&start, Builder::Lbvh)?;
    let ours = speeds.map(|speed| {
let mut bvh = first.clone();
let mut pairs = Vec::new();
        play(speed, |boxes| {
            bvh.refit(boxes).expect("the boxes are finite");
            bvh.overlapping_pairs(&mut pairs);
            pairs.len()
        })
    });
    row("Portcullis", &COLUMNS, &ours.map(|result| result.0));

    let convert =
        |Aabb { min, max }: &Aabb| parry3d::bounding_volume::Aabb::new(min.to_array().into(), max.to_array().into());
    let upkeeps: [(&str, fn(&mut ParryBvh, &mut BvhWorkspace)); 3] = [
        ("parry3d, refit only", |_, _| ()),
        ("parry3d, optimise", ParryBvh::optimize_incremental),
        ("parry3d, rebuild", |bvh, workspace| bvh.rebuild(workspace, BvhBuildStrategy::Binned)),
    ];
    for (name, upkeep) in upkeeps {
        let theirs = speeds.map(|speed| {
            let mut bvh = ParryBvh::from_iter(BvhBuildStrategy::Binned, start.iter().map(convert).enumerate());
let mut workspace = BvhWorkspace::default();
let mut pairs = Vec::new();
            play(speed, |boxes| {
                for (bounds, index) in boxes.iter().zip(0..) {
                    bvh.insert_or_update_partially(convert(bounds), index, 0.0);
                }
                upkeep(&mut bvh, &mut workspace);
                if rayon::current_num_threads() > 1 {
                    bvh.refit_parallel(&mut workspace);
                    return bvh.traverse_bvtt_single_tree_parallel::<false>().len();
                }
                bvh.refit(&mut workspace);
                pairs.clear();
                bvh.traverse_bvtt_single_tree::<false>(&mut workspace, &mut |a, b| pairs.push([a, b]));
                pairs.len()
            })
        });
        ensure!(theirs.map(|result| result.1) == ours.map(|result| result.1), "{name} finds other pairs");
        row(name, &COLUMNS, &theirs.map(|result| result.0));
    }
    Ok(())
}

const JOBS: [&str; 6] = ["Build, ms", "Ray, us", "Overlap, us", "Nearest, us", "Frustum, us", "Pairs, ms"];

pub fn structures() -> Result<()> {
    for (name, half) in [("in a cube", Vec3::splat(100.0)), ("over the ground", Vec3::new(700.0, 700.0, 2.0))] {
        heading(&format!("100,000 boxes {name}"), &JOBS);
        let boxes = crowd(half);
        for (name, builder) in [("BVH, SAH", Builder::Sah), ("BVH, LBVH", Builder::Lbvh)] {
            jobs(name, &boxes, half, || Bvh::build(&boxes, builder))?;
        }
        for division in [Division::KdTree, Division::Octree, Division::Quadtree] {
            for straddling in [Straddling::Split, Straddling::Keep] {
                jobs(&format!("{division:?}, {straddling:?}"), &boxes, half, || {
                    Partition::build(&boxes, division, straddling)
                })?;
            }
        }
    }
    Ok(())
}

fn jobs<I: SpatialIndex>(name: &str, boxes: &[Aabb], half: Vec3, build: impl Fn() -> Result<I, Error>) -> Result<()> {
    let (index, building) = time(build);
let index = index?;
let mut random = Rng::with_seed(3);
let mut pairs = Vec::new();
    let ray = |_| Ray::new(point(&mut random, 1.0) * half, (direction(&mut random) * half).normalize());
    let rays: Vec<Ray> = (0..4000).map(ray).collect();
    let micros = |count: usize, query: &dyn Fn(Ray, &mut u32)| {
        let all = || rays[..count].iter().for_each(|&ray| query(ray, std::hint::black_box(&mut 0)));
        time(all).1 * 1e6 / count as f64
    };
    let number = |found: Option<Found>| found.map_or(0, |found| found.object);
    let figures = [
        building * 1e3,
        micros(4000, &|ray, sink| *sink = number(index.closest_hit(ray, |at| boxes[at as usize].entry(ray)))),
        micros(4000, &|ray, sink| index.overlapping(Aabb::around([ray.origin]).grown(4.0), |_| *sink += 1)),
        micros(4000, &|Ray { origin, .. }, sink| {
            *sink = number(index.nearest(origin, f32::INFINITY, |at| Some(boxes[at as usize].distance_to(origin))));
        }),
        micros(50, &|Ray { origin, direction, .. }, sink| {
            let frustum = Frustum::perspective(origin, direction, direction.any_orthonormal_vector(), Vec2::splat(0.7));
            index.in_frustum(&frustum, |_| *sink += 1);
        }),
        time(|| index.overlapping_pairs(&mut pairs)).1 * 1e3,
    ];
    row(name, &JOBS, &figures);
    Ok(())
}
