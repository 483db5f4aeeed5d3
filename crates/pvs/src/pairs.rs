//! What the passes have found out about each pair of cells, as bits that any thread may set.
//!
//! Bits are only set during a pass and only read after it, so the order of the threads cannot matter.

use crate::simd::ones;
use portcullis_format::Visibility;
use portcullis_format::stage::{Diagnostic, Error};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// How many consecutive cells share a word of bits.
pub(crate) const BLOCK: usize = u32::BITS as usize;

/// The bit of `cell` in its block's word.
#[inline(always)]
pub(crate) fn bit_of(cell: usize) -> u32 {
    1 << (cell % BLOCK)
}

/// Rows of words. The system provides memory only for the pages that are touched.
pub(crate) struct BitMatrix {
    words: Vec<AtomicU32>,
    width: usize,
}

impl BitMatrix {
    pub fn new(height: usize, width: usize) -> Result<Self, Error> {
        let words = height.checked_mul(width).and_then(|length| bytemuck::allocation::try_zeroed_vec(length).ok());
        let words = words.ok_or_else(|| {
            Diagnostic::error("there is not enough memory for the visibility of so many cells")
                .remedy("make small brushes func_detail")
        })?;
        Ok(Self { words, width })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[AtomicU32] {
        &self.words[row * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn set(&self, row: usize, word: usize, bits: u32) {
        let word = &self.row(row)[word];
        if word.load(Relaxed) & bits != bits {
            word.fetch_or(bits, Relaxed);
        }
    }

    #[inline(always)]
    pub fn clear(&self, row: usize, word: usize, bits: u32) {
        self.row(row)[word].fetch_and(!bits, Relaxed);
    }

    /// As [`Self::set`], but cheaper, in a row that no other thread writes to.
    #[inline(always)]
    pub fn add_alone(&self, row: usize, word: usize, bits: u32) {
        let word = &self.row(row)[word];
        word.store(word.load(Relaxed) | bits, Relaxed);
    }
}

/// For each cell, a row with a bit for each other cell.
pub(crate) struct Pairs {
    cell_count: usize,
    /// Marked visible for good. A pair may be marked in the row of either cell.
    settled: BitMatrix,
    /// In the row of the cell that a pass reached: the cells that it set out from.
    reached: BitMatrix,
}

impl Pairs {
    pub fn new(cell_count: usize) -> Result<Self, Error> {
        let grid = || BitMatrix::new(cell_count, 2 * cell_count.div_ceil(2 * BLOCK));
        Ok(Self { cell_count, settled: grid()?, reached: grid()? })
    }

    /// Marks `cell` as visible from some of the cells of `block`.
    #[inline(always)]
    pub fn settle(&self, cell: usize, block: usize, sources: u32) {
        self.settled.set(cell, block, sources);
    }

    /// Notes that lines may reach `cell` from some of the cells of `block`.
    #[inline(always)]
    pub fn reach(&self, cell: usize, block: usize, sources: u32) {
        self.reached.set(cell, block, sources);
    }

    /// For each cell, the cells from which the last pass reached it without settling the pair.
    pub fn take_undecided(&self) -> Vec<Vec<u32>> {
        let row = |cell: usize| {
            let mut sources = Vec::new();
            for (block, (reached, settled)) in self.reached.row(cell).iter().zip(self.settled.row(cell)).enumerate() {
                if reached.load(Relaxed) != 0 {
                    let open = ones((reached.load(Relaxed) & !settled.load(Relaxed)).into());
                    let is_open =
                        |&source: &usize| self.settled.row(source)[cell / BLOCK].load(Relaxed) & bit_of(cell) == 0;
                    sources.extend(open.map(|bit| block * BLOCK + bit).filter(is_open).map(|source| source as u32));
                    reached.store(0, Relaxed);
                }
            }
            sources
        };
        (0..self.cell_count).into_par_iter().map(row).collect()
    }

    /// The settled pairs, both ways, and each cell with itself.
    pub fn into_visibility(self) -> Visibility<'static> {
        let Self { cell_count, settled, reached } = self;
        drop(reached);
        let width = settled.width / 2;
        let mut rows = vec![0_u64; cell_count * width];
        // One band of 64 rows is one word of every other row.
        rows.par_chunks_mut(64 * width.max(1)).enumerate().for_each(|(band, rows)| {
            let word = |cell: usize, index: usize| {
                let [low, high] = [0, 1].map(|half| u64::from(settled.row(cell)[2 * index + half].load(Relaxed)));
                low | high << 32
            };
            for (offset, row) in rows.chunks_mut(width).enumerate() {
                for (index, bits) in row.iter_mut().enumerate() {
                    *bits = word(64 * band + offset, index);
                }
                row[band] |= 1 << offset;
            }
            for other in 0..cell_count {
                for offset in ones(word(other, band)) {
                    rows[offset * width + other / 64] |= 1 << (other % 64);
                }
            }
        });
        Visibility::from_rows(rows.chunks(width.max(1)))
    }
}
