//! The rough pass. It follows lines from sixteen portals at once, keeping only a rectangle on each portal that they cross.
//!
//! It finds every pair that may be visible, and the corridors between them. Rays then prove most of those pairs.

mod flow;
mod packet;

use crate::pairs::BLOCK;
use crate::pass::{Corridors, Pass, workers};
use fearless_simd::dispatch;
use flow::Flow;
use portcullis_format::stage::Error;

/// Records the cells that each cell may reach.
pub(crate) fn run(pass: &Pass) -> Result<Corridors, Error> {
    // Blocks are taken from all over the level in turn, so the pace so far predicts the rest.
    let mut blocks: Vec<_> = (0..pass.network.cell_count().div_ceil(BLOCK)).collect();
    blocks.sort_unstable_by_key(|block| block.reverse_bits());
    pass.progress.begin("surveying", pass.network.portals.len() as u64);
    let corridors = pass.empty_corridors()?;
    let mut flows = workers(blocks.len(), || Flow::new(pass, &corridors));
    pass.share_out(&blocks, &mut flows, |flow, &block| dispatch!(pass.level, simd => flow.look_from(simd, block)))?;
    drop(flows);
    Ok(corridors)
}
