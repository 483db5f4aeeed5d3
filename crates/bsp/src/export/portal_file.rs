//! The `.prt` that editors show and other compilers' `vis` reads.

use portcullis_format::{CellId, Tree};
use std::fmt::Write;

/// The file's clusters, numbered in the order in which their cells are met.
struct Clusters {
    /// The leaves of each.
    leaves: Vec<Vec<usize>>,
    of_cell: Vec<Option<usize>>,
}

impl Clusters {
    /// The file has no way to leave a leaf out, so each that is in no cell is a cluster of its own, with no portals.
    fn number(&mut self, cell: CellId) -> usize {
        if let Some(&Some(number)) = self.of_cell.get(cell.index()) {
            return number;
        }
        let number = self.leaves.len();
        self.leaves.push(Vec::new());
        if let Some(slot) = self.of_cell.get_mut(cell.index()) {
            *slot = Some(number);
        }
        number
    }
}

/// PRT1 where every cell is one leaf, and PRT2 otherwise. `leaf_cells` has the cell of each of the world's leaves,
/// or for Quake 2 of each cluster.
pub(super) fn write(tree: &Tree, leaf_cells: &[CellId]) -> Vec<u8> {
    let mut clusters = Clusters { leaves: Vec::new(), of_cell: vec![None; tree.cells.len()] };
    for (leaf, &cell) in leaf_cells.iter().enumerate() {
        let cluster = clusters.number(cell);
        clusters.leaves[cluster].push(leaf);
    }
    let mut portals = String::new();
    for portal in tree.portals.iter() {
        let [front, back] = portal.cells.map(|cell| clusters.number(cell));
        let _ = write!(portals, "{} {front} {back} ", portal.points.count);
        for point in portal.points.of(&tree.portal_points).iter().rev() {
            let _ = write!(portals, "({} {} {}) ", point.x, point.y, point.z);
        }
        portals.push('\n');
    }
    let clusters = clusters.leaves;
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
