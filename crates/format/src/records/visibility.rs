//! The potentially visible set: for each cell, the cells that may be seen from it.

use crate::{CellId, Run, Table};
use portcullis_geom::simd::ones;
use std::collections::HashMap;

/// Cells in one word, and words in one block.
const BITS: usize = u32::BITS as usize;

/// The visibility stage's result: a bit matrix without its zero words.
///
/// With no rows everything is visible, as it is from a cell that has no row.
///
/// ```
/// use portcullis_format::{CellId, Visibility};
///
/// let visibility = Visibility::from_rows([&[0b011][..], &[0b111], &[0b110]]);
/// assert!(!visibility.sees(CellId(0), CellId(2)));
/// assert!(visibility.visible_from(CellId(2), 3).eq([CellId(1), CellId(2)]));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Visibility<'a> {
    /// One for each cell, or none.
    pub rows: Table<'a, VisibilityRow>,
    /// The rows' blocks. Equal rows share theirs.
    pub blocks: Table<'a, VisibilityBlock>,
    /// One bit for each of 32 consecutive cells, the lowest bit first.
    pub words: Table<'a, u32>,
}

record! {
    /// What one cell may see.
    pub struct VisibilityRow {
        /// How many blocks' worth of hidden cells come before the first stored block.
        pub skipped: u32,
        /// In [`Visibility::blocks`]. Cells past the last are hidden.
        pub blocks: Run,
    }

    /// A row's part for 1,024 consecutive cells.
    pub struct VisibilityBlock {
        /// Which of its 32 words are stored; the others are zero.
        pub stored: u32,
        /// In [`Visibility::words`]: where they begin.
        pub first_word: u32,
    }
}

impl Visibility<'_> {
    /// Packs one plain bit set for each cell, in which bit `i % 64` of word `i / 64` stands for cell `i`.
    pub fn from_rows<'r>(plain_rows: impl IntoIterator<Item = &'r [u64]>) -> Visibility<'static> {
        let mut visibility = Visibility::default();
        let mut packed = HashMap::new();
        for plain in plain_rows {
            let row = *packed.entry(plain).or_insert_with(|| visibility.pack(plain));
            visibility.rows.to_mut().push(row);
        }
        visibility
    }

    /// Stores the blocks and words of one plain row.
    fn pack(&mut self, plain: &[u64]) -> VisibilityRow {
        let parts = || plain.chunks(BITS / 2);
        let is_used = |part: &[u64]| part.iter().any(|&pair| pair != 0);
        let skipped = parts().position(is_used).unwrap_or(0);
        let end = parts().rposition(is_used).map_or(0, |last| last + 1);
        let blocks = self.blocks.to_mut();
        let words = self.words.to_mut();
        let first_block = blocks.len();
        for part in parts().take(end).skip(skipped) {
            let mut block = VisibilityBlock { stored: 0, first_word: words.len() as u32 };
            let halves = part.iter().flat_map(|&pair| [pair as u32, (pair >> 32) as u32]);
            for (position, word) in halves.enumerate().filter(|&(_, word)| word != 0) {
                block.stored |= 1 << position;
                words.push(word);
            }
            blocks.push(block);
        }
        VisibilityRow { skipped: skipped as u32, blocks: (first_block..blocks.len()).into() }
    }

    /// Whether it has no rows, so that everything is visible.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The bytes that its tables take.
    pub fn byte_size(&self) -> usize {
        size_of_val(&*self.rows) + size_of_val(&*self.blocks) + size_of_val(&*self.words)
    }

    /// Whether anything in `to` may be seen from anywhere in `from`. It takes constant time.
    #[inline]
    pub fn sees(&self, from: CellId, to: CellId) -> bool {
        let Some(row) = self.rows.get(from.index()) else { return true };
        let word = to.index() / BITS;
        let bit = to.index() % BITS;
        let Some(block) = row.blocks.of(&self.blocks).get((word / BITS).wrapping_sub(row.skipped as usize)) else {
            return false;
        };
        let mask = 1 << (word % BITS);
        let at = block.first_word.wrapping_add((block.stored & (mask - 1)).count_ones());
        block.stored & mask != 0 && self.words.get(at as usize).is_some_and(|word| word >> bit & 1 != 0)
    }

    /// The cells that `from` may see, in order, in a level of `cell_count` cells.
    #[inline]
    pub fn visible_from(&self, from: CellId, cell_count: usize) -> impl Iterator<Item = CellId> {
        let row = self.rows.get(from.index());
        let everything = 0..if row.is_none() { cell_count } else { 0 };
        let VisibilityRow { skipped, blocks } = row.copied().unwrap_or_default();
        let blocks = (skipped as usize..cell_count.div_ceil(BITS * BITS)).zip(blocks.of(&self.blocks));
        let words = blocks.flat_map(|(index, block)| {
            let stored = self.words.get(block.first_word as usize..).unwrap_or_default();
            ones(block.stored.into()).map(move |word| index * BITS + word).zip(stored)
        });
        let cells = words.flat_map(|(index, &word)| ones(word.into()).map(move |bit| index * BITS + bit));
        cells.filter(move |&cell| cell < cell_count).chain(everything).map(CellId::new)
    }

    /// Says what is wrong if it does not fit a level of `cell_count` cells, or points outside its own tables.
    pub fn check(&self, cell_count: usize) -> Result<(), &'static str> {
        let row_fits = |row: &VisibilityRow| {
            row.blocks.range().end <= self.blocks.len()
                && u64::from(row.skipped) + u64::from(row.blocks.count) <= cell_count.div_ceil(BITS * BITS) as u64
        };
        let block_fits = |block: &VisibilityBlock| {
            u64::from(block.first_word) + u64::from(block.stored.count_ones()) <= self.words.len() as u64
        };
        if !self.is_empty() && self.rows.len() != cell_count {
            Err("the number of visibility rows is not the number of cells")
        } else if !self.rows.iter().all(row_fits) {
            Err("a visibility row reaches past the last block or the last cell")
        } else if !self.blocks.iter().all(block_fits) {
            Err("a visibility block reaches past the last word")
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CELLS: usize = 2100;

    fn random_rows(random: &mut fastrand::Rng) -> Vec<Vec<u64>> {
        let row = |_| {
            let mut row = vec![0; CELLS.div_ceil(64)];
            for _ in 0..random.usize(..4) {
                let first = random.usize(..CELLS);
                for cell in (first..CELLS).take(random.usize(..100)) {
                    row[cell / 64] |= 1 << (cell % 64);
                }
            }
            row
        };
        (0..CELLS).map(row).collect()
    }

    #[test]
    fn packed_rows_answer_as_plain_ones_do() {
        let rows = random_rows(&mut fastrand::Rng::with_seed(1));
        let visibility = Visibility::from_rows(rows.iter().map(Vec::as_slice));
        assert_eq!(visibility.check(CELLS), Ok(()));
        for (from, row) in rows.iter().enumerate().step_by(7) {
            let from = CellId::new(from);
            let cells = || (0..CELLS).map(CellId::new);
            let expected: Vec<_> = cells().filter(|to| row[to.index() / 64] >> (to.index() % 64) & 1 != 0).collect();
            assert_eq!(cells().filter(|&to| visibility.sees(from, to)).collect::<Vec<_>>(), expected);
            assert_eq!(visibility.visible_from(from, CELLS).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn without_a_row_everything_is_visible() {
        assert!(Visibility::default().sees(CellId(0), CellId(5)));
        assert_eq!(Visibility::default().visible_from(CellId(0), 9).count(), 9);
        assert_eq!(Visibility::from_rows([&[1][..], &[2]]).visible_from(CellId::NONE, 2).count(), 2);
    }

    #[test]
    fn garbage_fails_the_check_and_names_no_cell_out_of_range() {
        let random = &mut fastrand::Rng::with_seed(2);
        let rows = random_rows(random);
        let mut visibility = Visibility::from_rows(rows.iter().map(Vec::as_slice));
        let mut spoil = |fields: &mut [u32]| {
            for field in fields.iter_mut().step_by(5) {
                *field = random.u32(..) >> random.u32(..32);
            }
        };
        spoil(bytemuck::cast_slice_mut(visibility.blocks.to_mut()));
        assert!(visibility.check(CELLS).is_err());
        spoil(bytemuck::cast_slice_mut(visibility.rows.to_mut()));
        for from in (0..CELLS).map(CellId::new) {
            assert!(visibility.visible_from(from, CELLS).all(|to| to.index() < CELLS && visibility.sees(from, to)));
        }
    }
}
