//! What the cells behind a mesh's one-sided walls add to the rows.

use portcullis_format::{Cell, CellFlags, CellId, Visibility};
use rayon::prelude::*;

/// From behind the walls everything may be seen, and whoever sees behind a room's walls sees the room.
pub(crate) fn see_through(visibility: Visibility<'static>, cells: &[Cell]) -> Visibility<'static> {
    let is_behind = |cell: &Cell| cell.flags.contains(CellFlags::BEHIND_WALLS);
    if !cells.iter().any(is_behind) {
        return visibility;
    }
    let row = |(index, cell): (usize, &Cell)| {
        let mut row = vec![0_u64; cells.len().div_ceil(64)];
        let mut mark = |cell: usize| row[cell / 64] |= 1 << (cell % 64);
        if is_behind(cell) {
            (0..cells.len()).for_each(mark);
        } else {
            for seen in visibility.visible_from(CellId::new(index), cells.len()) {
                mark(seen.index());
                mark(cells[seen.index()].before_walls.some().unwrap_or(seen).index());
            }
        }
        row
    };
    let rows: Vec<Vec<u64>> = cells.par_iter().enumerate().map(row).collect();
    Visibility::from_rows(rows.iter().map(Vec::as_slice))
}
