//! The cells that structure divides the world into, and the portals between them.

use crate::partition::{Bsp, Fork};
use glam::Vec3;
use portcullis_format::{Cell, CellFlags, CellId, Contents, LeafId, Portal, Run, Tree};
use portcullis_geom::Aabb;
use portcullis_geom::exact::Planes;
use rayon::prelude::*;

/// Gives `tree` the world's cells and portals. `leaf_ids` names the leaf of each entry that is one.
pub(crate) fn add_cells(tree: &mut Tree, planes: &Planes, bsp: &Bsp, leaf_ids: &[LeafId]) {
    let is_structural = |fork: &Fork| fork.is_structural;
    let (cells, leaves) = (tree.cells.to_mut(), tree.leaves.to_mut());
    // Indexed by the entry at the top of each cell.
    let mut cell_ids = vec![CellId::NONE; bsp.entries.len()];
    let mut blocks_sight = Vec::new();
    let mut top = 0;
    for at in 0..bsp.entries.len() {
        if bsp.parent(at).and_then(|parent| bsp.fork(parent)).is_some_and(is_structural) {
            top = at;
        }
        let Some(fill) = bsp.fill(at).filter(|fill| !fill.is_opaque()) else { continue };
        if cell_ids[top] == CellId::NONE {
            cell_ids[top] = CellId::new(cells.len());
            let leaves = Run { first: leaf_ids[at].0, count: 0 };
            cells.push(Cell { leaves, flags: CellFlags::empty(), before_walls: CellId::NONE, bounds: Aabb::EMPTY });
            blocks_sight.push(fill.contents.contains(Contents::VIS_BLOCKER));
        }
        let (cell, leaf) = (&mut cells[cell_ids[top].index()], &mut leaves[leaf_ids[at].index()]);
        leaf.cell = cell_ids[top];
        cell.leaves.count = leaf_ids[at].0 + 1 - cell.leaves.first;
        cell.bounds = cell.bounds.union(leaf.bounds);
    }
    let unbounded = |&(at, id): &(usize, &CellId)| {
        *id != CellId::NONE && bsp.region(planes, at).face_on(planes, &bsp.outer).is_some()
    };
    for (_, id) in cell_ids.iter().enumerate().filter(unbounded) {
        cells[id.index()].flags |= CellFlags::UNBOUNDED;
    }

    let portals_of_fork = |at: usize| {
        let mut portals: Vec<(Portal, Vec<Vec3>)> = Vec::new();
        bsp.openings(
            planes,
            at,
            is_structural,
            |top| cell_ids[top] != CellId::NONE,
            |tops, opening| {
                let cells = tops.map(|top| cell_ids[top]);
                if blocks_sight[cells[0].index()] == blocks_sight[cells[1].index()] {
                    let portal =
                        Portal { plane: planes.unit(opening.plane()).as_plane(), cells, points: Run::default() };
                    portals.push((portal, opening.points().map(|point| point.as_vec3() + 0.0).collect()));
                }
            },
        );
        portals
    };
    let portals: Vec<_> = (0..bsp.entries.len()).into_par_iter().flat_map_iter(portals_of_fork).collect();
    let points = tree.portal_points.to_mut();
    let stored = portals.into_iter().map(|(portal, corners)| Portal { points: Run::append(points, corners), ..portal });
    tree.portals = stored.collect();
}
