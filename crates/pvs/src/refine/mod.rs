//! The exact passes. From each cell, lines are followed back toward the cells that reached it but were never seen.
//!
//! A flow keeps one state for each gate: a polygon on that gate, a polygon on the source, and the targets that may
//! still lie beyond. It stays inside the corridors of the pass before, and drops a target that falls out of its beam.

mod beam;
mod flow;
mod hull;
mod targets;

use crate::pairs::BLOCK;
use crate::pass::{Corridors, Pass};
use fearless_simd::dispatch;
use flow::Flow;
use glam::Vec3;
use portcullis_format::stage::Error;
use portcullis_geom::Aabb;
use rayon::prelude::*;

/// Decides what it can of the pairs that the pass before left undecided, along the `corridors` of that pass.
pub(crate) fn run(pass: &Pass, corridors: Corridors) -> Result<Corridors, Error> {
    let undecided = pass.pairs.take_undecided();
    let step = if pass.is_last { "checking the last pairs" } else { "checking doubtful pairs" };
    pass.progress.begin(step, undecided.iter().map(|targets| targets.len() as u64).sum());
    let entries: Vec<_> = (0..undecided.len()).into_par_iter().map(|cell| entry_box(pass, cell)).collect();
    let next_corridors = pass.empty_corridors()?;
    pass.share_out(
        (undecided.len(), BLOCK),
        || Flow::new(pass, &corridors, &next_corridors, &entries),
        |flow, cell| {
            dispatch!(pass.level, simd => flow.look_from(simd, cell, &undecided[cell]));
            undecided[cell].len() as u64
        },
    )?;
    Ok(next_corridors)
}

/// The centre and half size of a box around the gates by which this pass can enter `cell`.
fn entry_box(pass: &Pass, cell: usize) -> [Vec3; 2] {
    let exits = pass.network.gates[pass.network.exits(cell as u32)].iter();
    let entries = exits.filter(|exit| (exit.heading.reversed() | pass.sweep).is_possible());
    let bounds = entries.map(|gate| pass.network.opening(gate).around).fold(Aabb::EMPTY, Aabb::union);
    [bounds.centre(), bounds.size() / 2.0]
}
