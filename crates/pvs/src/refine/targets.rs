//! The undecided cells that one flow looks for, each a bit of a mask.

use crate::network::Network;
use crate::pairs::{BLOCK, bit_of};
use crate::pass::Corridors;
use crate::simd::{gather_bits, ones};
use fearless_simd::Simd;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// A set of the targets.
pub(super) type Mask = u64;
pub(super) const MOST_TARGETS: usize = Mask::BITS as usize;

/// The targets that lie in one block of cells.
struct Block<'a> {
    /// That block's row of the corridors.
    corridors: &'a [AtomicU32],
    /// Which of its cells they are.
    cells: u32,
    /// The mask bit of the first.
    first: u32,
}

/// Up to [`MOST_TARGETS`] cells, and the portals that lead to each.
pub(super) struct Targets<'a> {
    network: &'a Network,
    corridors: &'a Corridors,
    /// In rising order.
    cells: &'a [u32],
    blocks: Vec<Block<'a>>,
    /// Each cell's mask bit, if it is a target.
    masks: Vec<Mask>,
    /// For each portal: the set of targets for which it was last worked out, and the targets that it leads to.
    leads: Vec<(u32, Mask)>,
    set_number: u32,
    /// Each a target cell, and a portal that it has no lines through.
    dead_ends: Vec<[u32; 2]>,
}

impl<'a> Targets<'a> {
    pub fn new(network: &'a Network, corridors: &'a Corridors) -> Self {
        let masks = vec![0; network.cell_count()];
        let leads = vec![(0, 0); network.portals.len()];
        Self { network, corridors, cells: &[], blocks: Vec::new(), masks, leads, set_number: 0, dead_ends: Vec::new() }
    }

    /// Makes `cells` the targets, and returns the mask of them all.
    pub fn aim_at(&mut self, cells: &'a [u32]) -> Mask {
        for &cell in self.cells.iter() {
            self.masks[cell as usize] = 0;
        }
        self.cells = cells;
        self.set_number += 1;
        self.blocks.clear();
        for (index, &cell) in cells.iter().enumerate() {
            self.masks[cell as usize] = 1 << index;
        }
        for cells in cells.chunk_by(|&a, &b| a as usize / BLOCK == b as usize / BLOCK) {
            self.blocks.push(Block {
                corridors: self.corridors.row(cells[0] as usize / BLOCK),
                cells: cells.iter().map(|&cell| bit_of(cell as usize)).sum(),
                first: self.masks[cells[0] as usize].trailing_zeros(),
            });
        }
        Mask::MAX >> (MOST_TARGETS - cells.len())
    }

    /// The cell of the mask bit at `index`.
    #[inline(always)]
    pub fn cell(&self, index: usize) -> usize {
        self.cells[index] as usize
    }

    /// The mask bit of `cell`, or none.
    #[inline(always)]
    pub fn mask_of(&self, cell: usize) -> Mask {
        self.masks[cell]
    }

    /// No line through `portal` reaches any of `targets`.
    #[inline(always)]
    pub fn note_dead_end(&mut self, portal: usize, targets: Mask) {
        let reverse = self.network.portals[portal].reverse;
        self.dead_ends.extend(ones(targets).map(|target| [self.cells[target], reverse]));
    }

    pub fn close_dead_ends(&mut self) {
        for [cell, portal] in self.dead_ends.drain(..).map(|end| end.map(|index| index as usize)) {
            self.corridors.clear(cell / BLOCK, portal, bit_of(cell));
        }
    }

    /// The targets whose lines came through `portal` the other way in the pass before.
    #[inline(always)]
    pub fn beyond<S: Simd>(&mut self, simd: S, portal: usize) -> Mask {
        let (set_number, mask) = &mut self.leads[portal];
        if *set_number != self.set_number {
            *set_number = self.set_number;
            *mask = 0;
            let reverse = self.network.portals[portal].reverse as usize;
            for block in &self.blocks {
                *mask |=
                    Mask::from(gather_bits(simd, block.corridors[reverse].load(Relaxed), block.cells)) << block.first;
            }
        }
        *mask
    }
}
