//! What the holes in a mesh's one-sided walls add to the rows.

use glam::{DVec3, Vec3};
use portcullis_format::{CellFlags, CellId, Tree, Visibility};
use portcullis_geom::Aabb;
use rayon::prelude::*;

/// In units, more than rounding has moved any box's side.
const SLACK: f32 = 0.125;

/// A portal from a cell before the walls to one behind them.
struct Hole {
    cells: [CellId; 2],
    bounds: Aabb,
}

/// From behind the walls everything may be seen. So may everything that lies in line with a hole that leads there.
pub(crate) fn see_through(visibility: Visibility<'static>, tree: &Tree) -> Visibility<'static> {
    let count = tree.cells.len();
    let is_behind = |cell: usize| tree.cells[cell].flags.contains(CellFlags::BEHIND_WALLS);
    if !(0..count).any(is_behind) {
        return visibility;
    }
    let holes = tree.portals.iter().filter(|portal| portal.cells.iter().any(|cell| is_behind(cell.index())));
    let holes: Vec<Hole> = holes
        .map(|portal| Hole {
            cells: portal.cells,
            bounds: Aabb::around(portal.points.of(&tree.portal_points).iter().copied()),
        })
        .collect();
    let row = |from: usize| {
        let eye = CellId::new(from);
        let mut hidden: Vec<usize> =
            (0..count).filter(|&to| !is_behind(from) && !visibility.sees(eye, CellId::new(to))).collect();
        for hole in holes.iter().filter(|hole| hole.cells.iter().all(|&cell| visibility.sees(eye, cell))) {
            let shaft = Shaft::new(tree.cells[from].bounds.grown(SLACK), hole.bounds.grown(SLACK));
            hidden.retain(|&to| !shaft.reaches(tree.cells[to].bounds));
        }
        let mut row = vec![0_u64; count.div_ceil(64)];
        (0..count).chain(hidden).for_each(|cell| row[cell / 64] ^= 1 << (cell % 64));
        row
    };
    let rows: Vec<Vec<u64>> = (0..count).into_par_iter().map(row).collect();
    Visibility::from_rows(rows.iter().map(Vec::as_slice))
}

/// Where lines from one box go on to after passing through another: the second box, with each side moving outward
/// at the greatest rate that such a line can.
struct Shaft {
    start: Aabb,
    /// Of the low sides and of the high sides, outward.
    rates: [DVec3; 2],
}

impl Shaft {
    fn new(from: Aabb, through: Aabb) -> Self {
        Self { start: through, rates: [from.max - through.min, through.max - from.min].map(|rate| rate.as_dvec3()) }
    }

    fn reaches(&self, target: Aabb) -> bool {
        let gaps = [self.start.min - target.max, target.min - self.start.max].map(|gap: Vec3| gap.as_dvec3());
        let (mut earliest, mut latest) = (0.0, f64::MAX);
        for (gaps, rates) in gaps.into_iter().zip(self.rates) {
            for (gap, rate) in gaps.to_array().into_iter().zip(rates.to_array()) {
                if rate > 0.0 {
                    earliest = (gap / rate).max(earliest);
                } else if gap > 0.0 {
                    return false;
                } else if rate < 0.0 {
                    latest = (gap / rate).min(latest);
                }
            }
        }
        earliest <= latest
    }
}
