//! The first step of culling: what the PVS and the area portals leave. It is kept while they leave the same cells.

use super::bits::Bits;
use crate::{AreaPortals, World};
use portcullis_format::{CellId, Tree};

#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    pub cells: Bits,
    pub faces: Bits,
    pub face_count: usize,
    /// Counts the changes, so that what is derived from the faces can be kept too.
    pub version: u64,
    fresh_cells: Bits,
}

impl Marks {
    pub fn new(tree: &Tree) -> Self {
        let cells = Bits::new(tree.cells.len());
        Self { fresh_cells: cells.clone(), cells, faces: Bits::new(tree.faces.len()), face_count: 0, version: 0 }
    }

    /// Marks what any of `eyes` may see.
    pub fn update(&mut self, world: &World, eyes: &[CellId], portals: &AreaPortals) {
        let tree = &world.level.tree;
        self.fresh_cells.reset(tree.cells.len());
        let has_portals = !world.level.areas.areas.is_empty();
        for &eye in eyes {
            world.visible_cells(eye).for_each(|cell| {
                if !has_portals || portals.joins(world, eye, cell) {
                    self.fresh_cells.insert(cell.index());
                }
            });
        }
        if self.fresh_cells == self.cells {
            return;
        }
        std::mem::swap(&mut self.cells, &mut self.fresh_cells);

        self.faces.reset(tree.faces.len());
        for cell in self.cells.iter() {
            for leaf in tree.cells[cell].leaves.of(&tree.leaves).iter().filter(|leaf| leaf.cell.index() == cell) {
                for face in leaf.faces.of(&tree.leaf_faces) {
                    self.faces.insert(face.index());
                }
            }
        }
        self.face_count = self.faces.count();
        self.version += 1;
    }
}
