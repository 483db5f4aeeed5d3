//! Visibility in a mesh, whose one-sided walls stop nothing from behind.
//!
//! A *hole* is a portal to a cell behind the walls. Lines are followed as far as the holes, each of which stands as a
//! cell of its own. All that lies in line with a visible hole may be seen, and from behind the walls everything may.

use crate::shaft::{Shaft, Targets};
use crate::{Graph, Options, compute};
use fearless_simd::dispatch;
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{CellFlags, CellId, Tree, Visibility};
use portcullis_geom::Aabb;
use rayon::prelude::*;

pub(crate) fn is_behind(tree: &Tree, cell: usize) -> bool {
    tree.cells.get(cell).is_some_and(|cell| cell.flags.contains(CellFlags::BEHIND_WALLS))
}

pub(crate) fn see_through(
    tree: &Tree,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Visibility<'static>>, Error> {
    // The flow needs no number for a cell behind the walls, and is quickest when neighbours have near ones.
    let count = tree.cells.len();
    let mut portals = tree.portals.to_vec();
    let mut places: Vec<_> = (0..count).filter(|&cell| !is_behind(tree, cell)).map(|cell| (cell, None)).collect();
    portals.retain(|portal| portal.cells.iter().any(|cell| !is_behind(tree, cell.index())));
    for (index, portal) in portals.iter().enumerate() {
        let behind = portal.cells.iter().position(|cell| is_behind(tree, cell.index()));
        places.extend(behind.map(|side| (portal.cells[1 - side].index(), Some((index, side)))));
    }
    places.sort_unstable();
    let number = |cell: usize| places.binary_search(&(cell, None)).map_or(CellId::NONE, CellId::new);
    for portal in portals.iter_mut() {
        portal.cells = portal.cells.map(|cell| number(cell.index()));
    }
    let mut holes = vec![None; places.len()];
    for (place, (portal, side)) in places.iter().enumerate().filter_map(|(place, (_, hole))| Some((place, (*hole)?))) {
        portals[portal].cells[side] = CellId::new(place);
        holes[place] = Some(Aabb::around(portals[portal].points.of(&tree.portal_points).iter().copied()));
    }
    let graph = Graph { cell_count: places.len(), portals: &portals, points: &tree.portal_points };
    let Built { value: direct, diagnostics } = compute(&graph, options, progress)?;

    let targets = Targets::new(tree.cells.iter().map(|cell| cell.bounds).collect());
    let level = options.simd.detect();
    let mut all = vec![0_u64; count.div_ceil(64)];
    for cell in 0..count {
        all[cell / 64] |= 1 << (cell % 64);
    }
    let row = |eye: usize| {
        let mut hidden = all.clone();
        for place in direct.visible_from(number(eye).some()?, places.len()).map(CellId::index) {
            let cell = places[place].0;
            hidden[cell / 64] &= !(1 << (cell % 64));
            if let Some(hole) = holes[place] {
                let shaft = Shaft::new(tree.cells[eye].bounds, hole);
                dispatch!(level, simd => targets.reveal(simd, &shaft, &mut hidden));
            }
        }
        for (word, all) in hidden.iter_mut().zip(&all) {
            *word ^= all;
        }
        Some(hidden)
    };
    let rows: Vec<_> = (0..count).into_par_iter().map(row).collect();
    Ok(Built { value: Visibility::from_rows(rows.iter().map(|row| row.as_deref().unwrap_or(&all))), diagnostics })
}
