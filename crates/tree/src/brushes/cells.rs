//! The cells that structure divides the world into, and the portals between them.

use crate::layout::add_portal;
use crate::partition::{Bsp, Node};
use portcullis_format::{Cell, CellFlags, CellId, Contents, LeafId, Run, Tree};
use portcullis_geom::Aabb;
use portcullis_geom::exact::{ExactPolygon, Planes};
use rayon::prelude::*;

/// Makes a cell of each room that has an open leaf. `leaf_ids` names the leaf of each entry that is one.
pub(crate) fn add_cells(tree: &mut Tree, planes: &Planes, bsp: &Bsp, leaf_ids: &[LeafId]) {
    let cells = tree.cells.to_mut();
    let leaves = tree.leaves.to_mut();
    let rooms = bsp.rooms();
    let mut ids = vec![None; rooms.last().map_or(0, |last| last + 1)];
    // For each cell, whether it has clear leaves and whether it has vis blockers.
    let mut holds: Vec<[bool; 2]> = Vec::new();
    for (at, &room) in rooms.iter().enumerate() {
        let Some(fill) = bsp.fill(at).filter(|fill| !fill.is_opaque()) else { continue };
        let id = *ids[room].get_or_insert_with(|| {
            let leaves = Run { first: leaf_ids[at].0, count: 0 };
            cells.push(Cell { leaves, flags: CellFlags::empty(), bounds: Aabb::EMPTY });
            holds.push([false; 2]);
            CellId::new(cells.len() - 1)
        });
        let cell = &mut cells[id.index()];
        let leaf = &mut leaves[leaf_ids[at].index()];
        leaf.cell = id;
        cell.leaves.count = leaf_ids[at].0 + 1 - cell.leaves.first;
        cell.bounds = cell.bounds.union(leaf.bounds);
        holds[id.index()][usize::from(fill.contents.contains(Contents::VIS_BLOCKER))] = true;
    }
    bsp.outer_faces(planes, |leaf, _| {
        if let Some(cell) = leaves[leaf_ids[leaf].index()].cell.some() {
            cells[cell.index()].flags |= CellFlags::UNBOUNDED;
        }
    });
    let share_a_kind = |[a, b]: [CellId; 2]| (0..2).any(|kind| holds[a.index()][kind] && holds[b.index()][kind]);
    add_portals(tree, planes, bsp, |top| ids[rooms[top]], share_a_kind);
}

/// Adds a portal wherever two rooms meet, if the entry at the top of each has a cell and those cells are `joined`.
fn add_portals(
    tree: &mut Tree,
    planes: &Planes,
    bsp: &Bsp,
    cell_of: impl Fn(usize) -> Option<CellId> + Sync,
    joined: impl Fn([CellId; 2]) -> bool + Sync,
) {
    let of_node = |mut found: Vec<([CellId; 2], ExactPolygon)>, at: usize| {
        let is_structural = |node: &Node| node.is_structural;
        let has_cell = |top: usize| cell_of(top).is_some();
        bsp.openings(planes, at, is_structural, has_cell, |tops, opening| {
            let cells = tops.map(|top| cell_of(top).unwrap_or(CellId::NONE));
            if joined(cells) {
                found.push((cells, opening.clone()));
            }
        });
        found
    };
    let found: Vec<_> = (0..bsp.entries.len()).into_par_iter().fold(Vec::new, of_node).flatten_iter().collect();
    for (cells, opening) in found {
        add_portal(tree, planes.unit(opening.plane()), cells, &opening.points().collect::<Vec<_>>());
    }
}
