//! The exact passes. From each cell, lines are followed back toward the cells that reached it but were never seen.
//!
//! A flow keeps one state for each portal: a polygon on that portal, a polygon on the source, and the targets that may
//! still lie beyond. It stays inside the corridors of the pass before, and drops a target that falls out of its beam.
//!
//! A portal from which no line reaches a target is no way there for anyone, and leaves that target's corridor. Cells go
//! in waves, against the sweep, so that most of a flow's way has been narrowed already.

mod beam;
mod flow;
mod hull;
mod targets;

use crate::pass::{Corridors, Pass, workers};
use fearless_simd::dispatch;
use flow::Flow;
use glam::Vec3;
use portcullis_format::stage::Error;
use portcullis_geom::Aabb;
use rayon::prelude::*;
use std::cmp::Reverse;
use targets::MOST_TARGETS;

/// More waves narrow the corridors sooner, but threads wait for each other at the end of each.
const WAVES: usize = 64;
const LEAST_SEARCHES_IN_WAVE: usize = 512;

/// One cell's look for some of the cells that are undecided for it.
struct Search<'a> {
    cell: u32,
    targets: &'a [u32],
    /// A guess at its cost: flows are as long as their targets are far.
    effort: u64,
}

/// Decides what it can of the pairs that the pass before left undecided, along the `corridors` of that pass.
pub(crate) fn run(pass: &Pass, corridors: Corridors) -> Result<Corridors, Error> {
    let undecided = pass.pairs.take_undecided();
    let mut searches = searches(pass, &undecided);
    let step = if pass.is_last { "checking the last pairs" } else { "checking doubtful pairs" };
    pass.progress.begin(step, searches.iter().map(|search| search.effort).sum());
    let entries: Vec<_> = (0..undecided.len()).into_par_iter().map(|cell| entry_box(pass, cell)).collect();
    let next_corridors = pass.empty_corridors()?;
    let mut flows = workers(searches.len(), || Flow::new(pass, &corridors, &next_corridors, &entries));

    let wave_length = (searches.len() / WAVES).max(LEAST_SEARCHES_IN_WAVE);
    for wave in searches.chunks_mut(wave_length) {
        wave.sort_by_key(|search| Reverse(search.effort));
        pass.share_out(wave, &mut flows, |flow, search| {
            dispatch!(pass.level, simd => flow.look_from(simd, search.cell as usize, search.targets));
            search.effort
        })?;
        flows.iter_mut().for_each(Flow::close_dead_ends);
    }

    drop(flows);
    Ok(next_corridors)
}

/// Those of the cell that lies farthest along the sweep come first.
fn searches<'a>(pass: &Pass, undecided: &'a [Vec<u32>]) -> Vec<Search<'a>> {
    let network = pass.network;
    let middle = |cell: u32| {
        Aabb::around(network.portals[network.exits(cell)].iter().map(|portal| network.opening(portal).origin)).centre()
    };
    let middles: Vec<Vec3> = (0..undecided.len() as u32).map(middle).collect();
    let mut cells: Vec<_> = (0..undecided.len()).filter(|&cell| !undecided[cell].is_empty()).collect();
    let lead = |cell: usize| middles[cell].dot(pass.sweep.direction());
    cells.sort_by(|&a, &b| lead(b).total_cmp(&lead(a)));
    let search = |cell: usize, targets: &'a [u32]| {
        let distance = middles[cell].distance(middles[targets[targets.len() / 2] as usize]);
        Search {
            cell: cell as u32,
            targets,
            effort: (targets.len() * network.exits(cell as u32).len()) as u64 * (distance as u64 + 1),
        }
    };
    cells
        .into_iter()
        .flat_map(|cell| undecided[cell].chunks(MOST_TARGETS).map(move |targets| search(cell, targets)))
        .collect()
}

/// The centre and half size of a box around the portals by which this pass can enter `cell`.
fn entry_box(pass: &Pass, cell: usize) -> [Vec3; 2] {
    let exits = pass.network.portals[pass.network.exits(cell as u32)].iter();
    let entries = exits.filter(|exit| (exit.heading.reversed() | pass.sweep).is_possible());
    let bounds = entries.map(|portal| pass.network.opening(portal).around).fold(Aabb::EMPTY, Aabb::union);
    [bounds.centre(), bounds.size() / 2.0]
}
