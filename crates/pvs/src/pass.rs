//! One pass over the level: its inputs, what it hands to the next pass, and how it shares work among threads.

use crate::heading::Heading;
use crate::network::Network;
use crate::pairs::{BLOCK, BitMatrix, Pairs};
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

/// For each block of cells and each portal: the cells whose lines may cross that portal on the way to an undecided cell.
pub(crate) type Corridors = BitMatrix;

impl Pass<'_> {
    /// For this pass to fill in. The last pass leaves none.
    pub fn empty_corridors(&self) -> Result<Corridors, Error> {
        BitMatrix::new(
            if self.is_last { 0 } else { self.network.cell_count().div_ceil(BLOCK) },
            self.network.portals.len(),
        )
    }

    /// Does `jobs` in their order on all threads, each with one of `workers`. A job returns the progress that it made.
    pub fn share_out<J: Sync, W: Send>(
        &self,
        jobs: &[J],
        workers: &mut [W],
        work: impl Fn(&mut W, &J) -> u64 + Sync,
    ) -> Result<(), Error> {
        let next = AtomicUsize::new(0);
        workers.par_iter_mut().with_max_len(1).try_for_each(|worker| {
            while let Some(job) = jobs.get(next.fetch_add(1, Relaxed)) {
                self.progress.checkpoint()?;
                self.progress.advance(work(worker, job));
            }
            Ok(())
        })
    }
}

/// One for each thread that can be kept busy by this many jobs.
pub(crate) fn workers<W>(jobs: usize, new: impl Fn() -> W) -> Vec<W> {
    std::iter::repeat_with(new).take(rayon::current_num_threads().min(jobs)).collect()
}
