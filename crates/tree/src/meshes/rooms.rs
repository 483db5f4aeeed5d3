//! Each room's cells, and their portals.

use super::passages::Passage;
use crate::layout::add_portal;
use crate::partition::{Bsp, Entry, Fill};
use glam::DVec3;
use portcullis_format::{Cell, CellFlags, CellId, LeafId, Run, Tree};
use portcullis_geom::{Aabb, DPlane, polygon};
use std::collections::BTreeMap;

/// One of the two cells that a room may have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RoomCell {
    room: usize,
    is_behind_walls: bool,
}

/// The points that a portal must hold.
struct PortalOutline {
    plane: DPlane,
    points: Vec<DVec3>,
}

/// The ways that lead out of the cells before the walls.
pub(crate) struct Rooms {
    /// By the cell in front and the cell behind.
    portals: BTreeMap<[RoomCell; 2], PortalOutline>,
}

impl Rooms {
    /// Also returns `bsp` with only the nodes that part rooms, or what is before the walls from what is behind.
    pub(super) fn new(mut bsp: Bsp, is_behind: &[bool], passages: Vec<Passage>) -> (Bsp, Self) {
        let mut portals = BTreeMap::new();
        let rooms = bsp.rooms();
        for Passage { leaves, doorway, .. } in passages {
            let Some(doorway) = doorway else { continue };
            let cells = leaves.map(|leaf| RoomCell { room: rooms[leaf], is_behind_walls: is_behind[leaf] });
            for (corners, cell) in doorway.corners.into_iter().zip(cells) {
                if !cell.is_behind_walls && !corners.is_empty() {
                    let empty = PortalOutline { plane: doorway.plane, points: Vec::new() };
                    portals.entry(cells).or_insert(empty).points.extend(corners);
                }
            }
        }
        for (entry, &is_behind_walls) in bsp.entries.iter_mut().zip(is_behind) {
            match entry {
                Entry::Node(node) => node.faces = Vec::new(),
                Entry::Leaf(fill) => *fill = Fill { is_behind_walls, ..Fill::default() },
            }
        }
        (Bsp::pruned(bsp.entries, bsp.outer), Self { portals })
    }

    /// Gives `tree` the world's cells and portals. `leaf_ids` names the leaf of each entry that is one.
    pub fn add_cells(self, tree: &mut Tree, bsp: &Bsp, leaf_ids: &[LeafId]) {
        let rooms = bsp.rooms();
        let leaf_entries: Vec<usize> = (0..rooms.len()).filter(|&at| bsp.fill(at).is_some()).collect();
        let mut ids = BTreeMap::new();
        for entries in leaf_entries.chunk_by(|&a, &b| rooms[a] == rooms[b]) {
            let run = Run { first: leaf_ids[entries[0]].0, count: entries.len() as u32 };
            for is_behind_walls in [false, true] {
                let id = CellId::new(tree.cells.len());
                let is_own = |&&at: &&usize| bsp.fill(at).is_some_and(|fill| fill.is_behind_walls == is_behind_walls);
                let mut bounds = None;
                for &at in entries.iter().filter(is_own) {
                    let leaf = &mut tree.leaves.to_mut()[leaf_ids[at].index()];
                    leaf.cell = id;
                    bounds = Some(bounds.unwrap_or(Aabb::EMPTY).union(leaf.bounds));
                }
                if let Some(bounds) = bounds {
                    let flags = if is_behind_walls { CellFlags::BEHIND_WALLS } else { CellFlags::empty() };
                    tree.cells.to_mut().push(Cell { leaves: run, flags, bounds });
                    ids.insert(RoomCell { room: rooms[entries[0]], is_behind_walls }, id);
                }
            }
        }
        for (cells, PortalOutline { plane, points }) in self.portals {
            add_portal(tree, plane, cells.map(|cell| ids[&cell]), &polygon::hull_in_plane(&points, plane.normal));
        }
    }
}
