//! Each room's cells, and their portals.

use super::passages::Passage;
use crate::cells;
use crate::matter::Fill;
use crate::partition::{Bsp, Entry};
use glam::DVec3;
use portcullis_format::{Cell, CellFlags, CellId, LeafId, Run, Tree};

use portcullis_geom::{Aabb, DPlane, polygon};
use std::collections::BTreeMap;

/// A room by its number, and whether the cell meant is the one behind its walls.
type Place = (usize, bool);

/// The ways that lead out of the cells before the walls.
pub(crate) struct Rooms {
    /// By the place in front and the place behind: the plane, and points that the portal must hold.
    doorways: BTreeMap<[Place; 2], (DPlane, Vec<DVec3>)>,
}

impl Rooms {
    /// Also returns `bsp` with only the forks that part rooms, or what is before the walls from what is behind.
    pub(super) fn new(bsp: Bsp, is_behind: &[bool], passages: Vec<Passage>) -> (Bsp, Self) {
        let mut doorways = BTreeMap::new();
        let rooms = bsp.rooms();
        for Passage { leaves, doorway, .. } in passages {
            let Some(doorway) = doorway else { continue };
            let places = leaves.map(|leaf| (rooms[leaf], is_behind[leaf]));
            for (corners, (_, is_behind)) in doorway.corners.into_iter().zip(places) {
                if !is_behind && !corners.is_empty() {
                    doorways.entry(places).or_insert((doorway.plane, Vec::new())).1.extend(corners);
                }
            }
        }
        let outer = bsp.outer;
        let entries = bsp.entries.into_iter().zip(is_behind).map(|(mut entry, &is_behind_walls)| {
            match &mut entry {
                Entry::Fork(fork) => fork.faces = Vec::new(),
                Entry::Leaf(fill) => *fill = Fill { is_behind_walls, ..Fill::default() },
            }
            entry
        });
        (Bsp::pruned(entries.collect(), outer), Self { doorways })
    }

    /// Gives `tree` the world's cells and portals. `leaf_ids` names the leaf of each entry that is one.
    pub fn add_cells(self, tree: &mut Tree, bsp: &Bsp, leaf_ids: &[LeafId]) {
        let rooms = bsp.rooms();
        let leaves_of: Vec<(usize, LeafId, bool)> =
            (0..rooms.len()).filter_map(|at| Some((rooms[at], leaf_ids[at], bsp.fill(at)?.is_behind_walls))).collect();
        let cells = tree.cells.to_mut();
        let leaves = tree.leaves.to_mut();
        let mut ids: Vec<[CellId; 2]> = Vec::new();
        for room in leaves_of.chunk_by(|a, b| a.0 == b.0) {
            let run = Run { first: room[0].1.0, count: room.len() as u32 };
            let mut pair = [CellId::NONE; 2];
            for is_behind in [false, true] {
                let mut own = room.iter().filter(|leaf| leaf.2 == is_behind).peekable();
                if own.peek().is_none() {
                    continue;
                }
                let id = CellId::new(cells.len());
                let mut bounds = Aabb::EMPTY;
                for &(_, leaf, _) in own {
                    leaves[leaf.index()].cell = id;
                    bounds = bounds.union(leaves[leaf.index()].bounds);
                }
                let flags = if is_behind { CellFlags::BEHIND_WALLS } else { CellFlags::empty() };
                cells.push(Cell { leaves: run, flags, bounds });
                pair[usize::from(is_behind)] = id;
            }
            ids.push(pair);
        }
        for (places, (plane, points)) in self.doorways {
            let cells = places.map(|(room, is_behind)| ids[room][usize::from(is_behind)]);
            cells::add_portal(tree, plane, cells, &polygon::hull_in_plane(&points, plane.normal));
        }
    }
}
