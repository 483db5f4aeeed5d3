//! The rough pass. It follows lines from sixteen gates at once, keeping only a rectangle on each gate that they cross.
//!
//! It finds every pair that may be visible, and the corridors between them. Rays then prove most of those pairs.

mod flow;
mod packet;

use crate::pairs::BLOCK;
use crate::pass::{Corridors, Pass};
use fearless_simd::dispatch;
use flow::Flow;
use portcullis_format::stage::Error;

/// Records the cells that each cell may reach.
pub(crate) fn run(pass: &Pass) -> Result<Corridors, Error> {
    let blocks = pass.network.cell_count().div_ceil(BLOCK);
    pass.progress.begin("surveying", pass.network.gates.len() as u64);
    let corridors = pass.empty_corridors()?;
    pass.share_out(
        (blocks, 1),
        || Flow::new(pass, &corridors),
        |flow, block| dispatch!(pass.level, simd => flow.look_from(simd, block)),
    )?;
    Ok(corridors)
}
