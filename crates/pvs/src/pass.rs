//! What the passes have in common: their setting, what one hands to the next, and how they share out work.

use crate::heading::Heading;
use crate::network::Network;
use crate::pairs::{BLOCK, Grid, Pairs};
use crate::ray::Tracer;
use fearless_simd::Level;
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One sweep over the level.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub network: &'a Network,
    pub tracer: &'a Tracer<'a>,
    pub pairs: &'a Pairs,
    /// The way that its lines run.
    pub sweep: Heading,
    /// Whether every pair that it reaches is settled, with no ray to prove it.
    pub is_last: bool,
    pub level: Level,
    pub progress: &'a dyn Progress,
}

/// For each block of cells and each gate: the cells whose lines may cross that gate on the way to an undecided cell.
pub(crate) type Corridors = Grid;

impl Pass<'_> {
    /// For this pass to fill in. The last pass leaves none.
    pub fn empty_corridors(&self) -> Result<Corridors, Error> {
        Grid::new(if self.is_last { 0 } else { self.network.cell_count().div_ceil(BLOCK) }, self.network.gates.len())
    }

    /// Does jobs `0..count` on all threads, each with a worker of its own. A job returns the progress that it made.
    ///
    /// Runs of `run_length` jobs are taken from all over the level in turn, so the pace so far predicts the rest.
    pub fn share_out<W>(
        &self,
        (count, run_length): (usize, usize),
        new_worker: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, usize) -> u64 + Sync,
    ) -> Result<(), Error> {
        let runs = count.div_ceil(run_length).next_power_of_two();
        let scattered = |run: usize| run.reverse_bits().unbounded_shr(usize::BITS - runs.ilog2());
        let next = AtomicUsize::new(0);
        (0..rayon::current_num_threads().min(count)).into_par_iter().with_max_len(1).try_for_each(|_| {
            let mut worker = new_worker();
            let tickets =
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&at| at < runs * run_length);
            for job in tickets.map(|at| scattered(at / run_length) * run_length + at % run_length) {
                if job < count {
                    self.progress.checkpoint()?;
                    self.progress.advance(work(&mut worker, job));
                }
            }
            Ok(())
        })
    }
}
