//! Groups the world's faces by room.

use portcullis_format::{CellId, ModelId, Piece};
use portcullis_runtime::World;

/// Faces that are drawn together.
#[derive(Clone, Default)]
pub struct Room {
    /// Sorted by material.
    pub pieces: Vec<Piece>,
    /// In order: every cell that lists one of the faces. The room is drawn when any of them is visible.
    pub cells: Vec<CellId>,
}

/// Each face goes with the first cell that lists it, and those that none lists go last.
pub fn rooms(world: &World) -> Vec<Room> {
    let tree = &world.level().tree;
    let mut rooms = vec![Room::default(); tree.cells.len() + 1];
    let mut homes = vec![None; tree.faces.len()];
    for (index, cell) in tree.cells.iter().enumerate() {
        let id = CellId::new(index);
        let leaves = cell.leaves.of(&tree.leaves).iter().filter(|leaf| leaf.cell == id);
        for face in leaves.flat_map(|leaf| leaf.faces.of(&tree.leaf_faces)) {
            let cells = &mut rooms[*homes[face.index()].get_or_insert(index)].cells;
            if cells.last() != Some(&id) {
                cells.push(id);
            }
        }
    }
    for piece in world.model_pieces(ModelId::WORLD) {
        rooms[homes[piece.face.index()].unwrap_or(tree.cells.len())].pieces.push(*piece);
    }
    rooms.retain(|room| !room.pieces.is_empty());
    rooms
}
