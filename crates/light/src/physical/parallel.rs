//! Shares out work on arrays among threads, in parts that do not depend on their number.

use super::luxels::Luxels;
use super::samples::Sample;
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;
use std::ops::Range;

/// `range` in runs of at most `longest`.
pub fn spans(range: Range<usize>, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(longest).map(move |start| start..end.min(start + longest))
}

/// `values` in runs of these `lengths`.
pub fn in_parts<T>(mut values: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map_while(|length| values.split_off_mut(..length)).collect()
}

/// Does `work` on all threads for each block, given its place among the samples, its samples and their `values`.
pub fn each_block<T: Send, R: Send>(
    step: &'static str,
    luxels: &Luxels,
    values: &mut [T],
    progress: &dyn Progress,
    work: impl Fn(Range<usize>, &[Sample], &mut [T]) -> R + Sync,
) -> Result<Vec<R>, Error> {
    progress.begin(step, luxels.samples.len() as u64);
    let parts = in_parts(values, luxels.blocks.iter().map(Range::len));
    let run = |(block, values): (&Range<usize>, &mut [T])| {
        let result = work(block.clone(), &luxels.samples[block.clone()], values);
        progress.advance(block.len() as u64);
        progress.checkpoint().map(|()| result)
    };
    luxels.blocks.par_iter().zip(parts).with_max_len(64).map(run).collect()
}
