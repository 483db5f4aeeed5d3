//! The `.prt` that editors show and other compilers' `vis` reads.

use portcullis_format::{CellId, Tree};
use std::fmt::Write;

/// PRT1 where every cell is one leaf, and PRT2 otherwise. `leaf_cells` has the cell of each of the world's leaves.
pub(super) fn write(tree: &Tree, leaf_cells: &[CellId]) -> Vec<u8> {
    // The file has no way to leave a leaf out, so each sky leaf is a cluster of its own, with no portals.
    let mut clusters = Vec::<Vec<usize>>::new();
    let mut cluster_of = vec![None; tree.cells.len()];
    let mut number = |cell: CellId, clusters: &mut Vec<Vec<usize>>| {
        let mut no_cell = None;
        *cluster_of.get_mut(cell.index()).unwrap_or(&mut no_cell).get_or_insert_with(|| {
            clusters.push(Vec::new());
            clusters.len() - 1
        })
    };
    for (leaf, &cell) in leaf_cells.iter().enumerate() {
        let cluster = number(cell, &mut clusters);
        clusters[cluster].push(leaf);
    }
    let mut portals = String::new();
    for portal in tree.portals.iter() {
        let [front, back] = portal.cells.map(|cell| number(cell, &mut clusters));
        let _ = write!(portals, "{} {front} {back} ", portal.points.count);
        for point in portal.points.of(&tree.portal_points).iter().rev() {
            let _ = write!(portals, "({} {} {}) ", point.x, point.y, point.z);
        }
        portals.push('\n');
    }
    let leaf_count = leaf_cells.len();
    let portal_count = tree.portals.len();
    if clusters.iter().all(|leaves| leaves.len() == 1) {
        return format!("PRT1\n{leaf_count}\n{portal_count}\n{portals}").into_bytes();
    }
    let mut text = format!("PRT2\n{leaf_count}\n{}\n{portal_count}\n{portals}", clusters.len());
    for leaves in clusters {
        for leaf in leaves {
            let _ = write!(text, "{leaf} ");
        }
        text.push_str("-1\n");
    }
    text.into_bytes()
}
