//! Moving boxes and their overlapping pairs, beside parry3d.

use crate::scenes::{crowd, direction};
use crate::timing::{heading, row};
use anyhow::{Result, ensure};
use fastrand::Rng;
use glam::Vec3;
use parry3d::bounding_volume::Aabb as ParryAabb;
use parry3d::partitioning::{Bvh as ParryBvh, BvhBuildStrategy, BvhWorkspace};
use portcullis_spatial::{Aabb, Builder, Bvh, SpatialIndex};
use std::time::Instant;

const COLUMNS: [&str; 2] = ["Slow, ms a frame", "Fast, ms a frame"];
/// For each column, the most units that a box moves in a frame.
const SPEEDS: [f32; 2] = [0.05, 0.5];
const FRAMES: usize = 40;

/// The result of one run through the frames.
#[derive(Clone, Copy)]
struct Outcome {
    /// The mean for a frame.
    milliseconds: f64,
    /// In all the frames together.
    pairs: usize,
}

/// What parry3d does each frame, besides refitting, to keep its hierarchy tight.
#[derive(Clone, Copy)]
enum Upkeep {
    None,
    Optimise,
    Rebuild,
}

pub fn measure() -> Result<()> {
    heading("100,000 moving boxes: update and all overlapping pairs", &COLUMNS);
    let start = crowd(Vec3::splat(75.0));
    let bvh = Bvh::build(&start, Builder::Lbvh)?;
    let ours = SPEEDS.map(|speed| play_ours(bvh.clone(), &start, speed));
    row("Portcullis", &COLUMNS, &ours.map(|outcome| outcome.milliseconds));

    for (name, upkeep) in [
        ("parry3d, refit only", Upkeep::None),
        ("parry3d, optimise", Upkeep::Optimise),
        ("parry3d, rebuild", Upkeep::Rebuild),
    ] {
        let theirs = SPEEDS.map(|speed| play_parry(upkeep, &start, speed));
        ensure!(theirs.map(|outcome| outcome.pairs) == ours.map(|outcome| outcome.pairs), "{name} finds other pairs");
        row(name, &COLUMNS, &theirs.map(|outcome| outcome.milliseconds));
    }
    Ok(())
}

/// Lets the boxes drift from `start`, and times `count_pairs` on each frame.
fn play(start: &[Aabb], speed: f32, mut count_pairs: impl FnMut(&[Aabb]) -> usize) -> Outcome {
    let mut boxes = start.to_vec();
    let mut random = Rng::with_seed(2);
    let steps: Vec<Vec3> = boxes.iter().map(|_| direction(&mut random) * random.f32() * speed).collect();
    let mut seconds = 0.0;
    let mut pairs = 0;
    for _ in 0..FRAMES {
        for (bounds, &step) in boxes.iter_mut().zip(&steps) {
            bounds.min += step;
            bounds.max += step;
        }
        let began = Instant::now();
        pairs += count_pairs(&boxes);
        seconds += began.elapsed().as_secs_f64();
    }
    Outcome { milliseconds: seconds * 1e3 / FRAMES as f64, pairs }
}

fn play_ours(mut bvh: Bvh, start: &[Aabb], speed: f32) -> Outcome {
    let mut pairs = Vec::new();
    play(start, speed, |boxes| {
        bvh.refit(boxes).expect("the boxes are finite");
        bvh.overlapping_pairs(&mut pairs);
        pairs.len()
    })
}

fn play_parry(upkeep: Upkeep, start: &[Aabb], speed: f32) -> Outcome {
    let convert = |bounds: &Aabb| ParryAabb::new(bounds.min.to_array().into(), bounds.max.to_array().into());
    let mut bvh = ParryBvh::from_iter(BvhBuildStrategy::Binned, start.iter().map(convert).enumerate());
    let mut workspace = BvhWorkspace::default();
    let mut pairs = Vec::new();
    play(start, speed, |boxes| {
        for (bounds, index) in boxes.iter().zip(0..) {
            bvh.insert_or_update_partially(convert(bounds), index, 0.0);
        }
        match upkeep {
            Upkeep::None => {}
            Upkeep::Optimise => bvh.optimize_incremental(&mut workspace),
            Upkeep::Rebuild => bvh.rebuild(&mut workspace, BvhBuildStrategy::Binned),
        }
        if rayon::current_num_threads() > 1 {
            bvh.refit_parallel(&mut workspace);
            return bvh.traverse_bvtt_single_tree_parallel::<false>().len();
        }
        bvh.refit(&mut workspace);
        pairs.clear();
        bvh.traverse_bvtt_single_tree::<false>(&mut workspace, &mut |a, b| pairs.push([a, b]));
        pairs.len()
    })
}
