//! Rows of bits, in the run-length coding of every engine's visibility lump.

use portcullis_format::{CellId, Visibility};
use rustc_hash::FxHashMap;

/// A row of `count` bits, with those of `cells` set.
pub(crate) fn of_cells(cells: impl Iterator<Item = CellId>, count: usize) -> Vec<u64> {
    let mut row = vec![0_u64; count.div_ceil(64)];
    for cell in cells {
        row[cell.index() / 64] |= 1 << (cell.index() % 64);
    }
    row
}

/// The first `count` bits of `row`. A zero byte is followed by the number of zero bytes that it stands for.
pub(super) fn coded(row: &[u64], count: usize) -> Vec<u8> {
    let bytes: &[u8] = &bytemuck::cast_slice(row)[..count.div_ceil(8)];
    let mut coded = Vec::new();
    for run in bytes.chunk_by(|a, b| (*a == 0) == (*b == 0)) {
        match run[0] {
            0 => coded.extend(run.chunks(255).flat_map(|zeros| [0, zeros.len() as u8])),
            _ => coded.extend(run),
        }
    }
    coded
}

/// Coded rows, each stored once.
#[derive(Default)]
pub(super) struct RowLump<'a> {
    pub bytes: Vec<u8>,
    offsets: FxHashMap<&'a [u8], usize>,
}

impl<'a> RowLump<'a> {
    pub fn offset_of(&mut self, row: &'a [u8]) -> usize {
        *self.offsets.entry(row).or_insert_with(|| {
            self.bytes.extend(row);
            self.bytes.len() - row.len()
        })
    }
}

/// The rows at these `offsets` of `lump`, each with a bit for every row. What the lump lacks is visible.
pub(super) fn decoded(lump: &[u8], offsets: &[i32]) -> Visibility<'static> {
    if lump.is_empty() {
        return Visibility::default();
    }
    let mut rows = FxHashMap::default();
    for &offset in offsets {
        let coded = usize::try_from(offset).ok().and_then(|offset| lump.get(offset..));
        rows.entry(offset).or_insert_with(|| decoded_row(coded.unwrap_or_default(), offsets.len()));
    }
    Visibility::from_rows(offsets.iter().map(|offset| &rows[offset][..]))
}

fn decoded_row(coded: &[u8], count: usize) -> Vec<u64> {
    let mut coded = coded.iter().copied();
    let mut row = Vec::new();
    while row.len() < count.div_ceil(8) {
        match coded.next() {
            Some(0) => row.resize(row.len() + usize::from(coded.next().unwrap_or(0)), 0),
            byte => row.push(byte.unwrap_or(0xff)),
        }
    }
    row.truncate(count.div_ceil(8));
    if let Some(last) = row.last_mut() {
        *last &= 0xff >> (count.wrapping_neg() % 8);
    }
    bytemuck::pod_collect_to_vec(&row)
}
