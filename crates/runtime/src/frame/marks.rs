//! The first step of culling: what the PVS and the area portals leave. It is kept while they leave the same cells.

use super::bits::Bits;
use crate::{AreaPortals, World};
use portcullis_format::{CellId, NodeId, Tree};

#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    pub cells: Bits,
    pub faces: Bits,
    /// The nodes with a marked face on or below them.
    pub nodes: Bits,
    fresh_cells: Bits,
    parents: Vec<NodeId>,
    face_nodes: Vec<NodeId>,
}

impl Marks {
    pub fn new(tree: &Tree) -> Self {
        let mut parents = vec![NodeId::NONE; tree.nodes.len()];
        let mut face_nodes = vec![NodeId::NONE; tree.faces.len()];
        for (node, id) in tree.nodes.iter().zip((0..).map(NodeId)) {
            face_nodes.get_mut(node.faces.range()).unwrap_or_default().fill(id);
            for child in node.children {
                if let Some(parent) = parents.get_mut(child.0 as usize) {
                    *parent = id;
                }
            }
        }
        let cells = Bits::new(tree.cells.len());
        let faces = Bits::new(face_nodes.len());
        let nodes = Bits::new(parents.len());
        Self { fresh_cells: cells.clone(), cells, faces, nodes, parents, face_nodes }
    }

    pub fn update(&mut self, world: &World, eye: CellId, portals: &AreaPortals) {
        let tree = &world.level.tree;
        self.fresh_cells.reset(tree.cells.len());
        for cell in world.visible_cells(eye).filter(|&cell| portals.joins(world, eye, cell)) {
            self.fresh_cells.insert(cell.index());
        }
        if self.fresh_cells == self.cells {
            return;
        }
        std::mem::swap(&mut self.cells, &mut self.fresh_cells);

        self.faces.reset(self.face_nodes.len());
        for cell in self.cells.iter() {
            for leaf in tree.cells[cell].leaves.of(&tree.leaves).iter().filter(|leaf| leaf.cell.index() == cell) {
                for face in leaf.faces.of(&tree.leaf_faces) {
                    self.faces.insert(face.index());
                }
            }
        }
        self.nodes.reset(self.parents.len());
        for mut node in self.faces.iter().filter_map(|face| self.face_nodes.get(face).copied()) {
            while let Some(&parent) = self.parents.get(node.index()).filter(|_| self.nodes.insert(node.index())) {
                node = parent;
            }
        }
    }
}
