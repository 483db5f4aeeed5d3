//! Groups faces into rooms: as many as cull well, and as few as draw quickly.

use glam::Vec3;
use portcullis_format::{CellId, FaceId, Level, MaterialId, Piece, Tree};
use portcullis_geom::Aabb;
use std::collections::HashSet;

/// The rooms together take no more draws than this, or than `DRAWS_PER_MATERIAL` for each material if that is more.
const DRAWS: usize = 192;
const DRAWS_PER_MATERIAL: usize = 2;

/// The faces that one cell is the first to list.
struct Home {
    centre: Vec3,
    pieces: Vec<Piece>,
    materials: Vec<MaterialId>,
    index_count: usize,
}

/// Each cell in order, with each face that it lists.
pub fn listings<'a>(tree: &'a Tree) -> impl Iterator<Item = (CellId, FaceId)> + 'a {
    tree.cells.iter().enumerate().flat_map(|(index, cell)| {
        let id = CellId::new(index);
        let leaves = cell.leaves.of(&tree.leaves).iter().filter(move |leaf| leaf.cell == id);
        leaves.flat_map(|leaf| leaf.faces.of(&tree.leaf_faces)).map(move |&face| (id, face))
    })
}

/// `pieces` of the world in rooms, each sorted by material. The largest room is halved until the draws are spent.
pub fn group(level: &Level, pieces: impl Iterator<Item = Piece>) -> Vec<Vec<Piece>> {
    let homes = homes(level, pieces);
    let mut rooms = vec![homes.iter().collect::<Vec<_>>()];
    let mut spent = draws(&rooms[0]);
    let budget = DRAWS.max(DRAWS_PER_MATERIAL * spent);
    let size = |room: &[&Home]| room.iter().map(|home| home.index_count).sum::<usize>();
    while let Some(room) = rooms.iter_mut().filter(|room| room.len() > 1).max_by_key(|room| size(room)) {
        let axis = Aabb::around(room.iter().map(|home| home.centre)).size().max_position();
        room.sort_by(|a, b| a.centre[axis].total_cmp(&b.centre[axis]));
        let half = size(room) / 2;
        let mut passed = 0;
        let mut middle = 0;
        while middle == 0 || middle + 1 < room.len() && passed < half {
            passed += room[middle].index_count;
            middle += 1;
        }
        spent += draws(&room[..middle]) + draws(&room[middle..]) - draws(room);
        if spent > budget {
            break;
        }
        let other = room.split_off(middle);
        rooms.push(other);
    }
    let sorted = |room: Vec<&Home>| {
        let mut pieces: Vec<_> = room.iter().flat_map(|home| home.pieces.iter().copied()).collect();
        pieces.sort_by_key(|piece| (piece.material, piece.indices.first));
        pieces
    };
    rooms.into_iter().filter(|room| !room.is_empty()).map(sorted).collect()
}

fn draws(room: &[&Home]) -> usize {
    room.iter().flat_map(|home| &home.materials).collect::<HashSet<_>>().len()
}

/// Faces that no cell lists make one more.
fn homes(level: &Level, pieces: impl Iterator<Item = Piece>) -> Vec<Home> {
    let tree = &level.tree;
    let mut first_cells = vec![tree.cells.len(); tree.faces.len()];
    for (cell, face) in listings(tree) {
        first_cells[face.index()] = first_cells[face.index()].min(cell.index());
    }
    let mut by_cell = vec![Vec::new(); tree.cells.len() + 1];
    for piece in pieces {
        by_cell[first_cells[piece.face.index()]].push(piece);
    }
    let home = |pieces: Vec<Piece>| {
        let indices = || pieces.iter().flat_map(|piece| piece.indices.of(&level.mesh.indices));
        let bounds = Aabb::around(indices().map(|&index| level.mesh.vertices[index as usize].position));
        let materials = pieces.chunk_by(|a, b| a.material == b.material).map(|alike| alike[0].material).collect();
        Home { centre: bounds.centre(), materials, index_count: indices().count(), pieces }
    };
    by_cell.into_iter().filter(|pieces| !pieces.is_empty()).map(home).collect()
}
