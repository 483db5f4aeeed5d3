//! The PVS of a level that is open to the void.

use crate::lumps::rows;
use portcullis_format::{CellFlags, CellId, Tree, Visibility};
use std::borrow::Cow;

/// An engine takes a cell's row even far past the level's bounds, where the portals stop. So each cell that reaches
/// out there is given all that any of them sees.
pub(super) fn seen_from_the_void<'a>(tree: &Tree, visibility: &'a Visibility<'a>) -> Cow<'a, Visibility<'a>> {
    let count = tree.cells.len();
    let is_unbounded = |cell: usize| tree.cells[cell].flags.contains(CellFlags::UNBOUNDED);
    let unbounded: Vec<usize> = (0..count).filter(|&cell| is_unbounded(cell)).collect();
    if unbounded.is_empty() {
        return Cow::Borrowed(visibility);
    }
    let seen_from = |cells: &[usize]| {
        rows::of_cells(cells.iter().flat_map(|&cell| visibility.visible_from(CellId::new(cell), count)), count)
    };
    let outside = seen_from(&unbounded);
    let row = |cell: usize| if is_unbounded(cell) { outside.clone() } else { seen_from(&[cell]) };
    let rows: Vec<Vec<u64>> = (0..count).map(row).collect();
    Cow::Owned(Visibility::from_rows(rows.iter().map(Vec::as_slice)))
}
