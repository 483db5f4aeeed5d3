//! Each room's cells, and their portals.

use super::passages::Passage;
use crate::layout::add_portal;
use crate::partition::{Bsp, Entry, Zone};
use glam::DVec3;
use portcullis_format::{Cell, CellFlags, CellId, LeafId, Run, Tree};
use portcullis_geom::{Aabb, DPlane, polygon};
use std::collections::BTreeMap;

/// A part of a room that portals lead to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RoomCell {
    room: usize,
    zone: Zone,
}

/// In units. Openings between two cells that are farther apart than this get a portal each, up to a number.
const PORTAL_GAP: f32 = 16.0;
const MOST_PORTALS: usize = 6;

/// The openings between two cells.
struct Openings {
    plane: DPlane,
    /// The points that each portal must hold, and a box around them.
    portals: Vec<(Aabb, Vec<DVec3>)>,
}

impl Openings {
    fn add(&mut self, mut points: Vec<DVec3>) {
        let mut bounds = Aabb::around(points.iter().map(|point| point.as_vec3()));
        while let Some(near) = self.portals.iter().position(|(other, _)| other.grown(PORTAL_GAP).overlaps(bounds)) {
            let (other_bounds, mut others) = self.portals.swap_remove(near);
            bounds = bounds.union(other_bounds);
            others.append(&mut points);
            points = others;
        }
        self.portals.push((bounds, points));
    }

    fn outlines(self) -> Vec<Vec<DVec3>> {
        let mut groups: Vec<_> = self.portals.into_iter().map(|(_, points)| points).collect();
        if groups.len() > MOST_PORTALS {
            groups = vec![groups.concat()];
        }
        groups.iter().map(|points| polygon::hull_in_plane(points, self.plane.normal)).collect()
    }
}

/// The ways that lead out of the cells before the walls.
pub(crate) struct Rooms {
    /// By the cell in front and the cell behind.
    portals: BTreeMap<[RoomCell; 2], Openings>,
}

impl Rooms {
    /// Also returns `bsp` with only the nodes that part cells.
    pub(super) fn new(mut bsp: Bsp, zones: &[Zone], passages: Vec<Passage>) -> (Bsp, Self) {
        let mut portals = BTreeMap::new();
        let rooms = bsp.rooms();
        for Passage { leaves, doorway, .. } in passages {
            let Some(doorway) = doorway else { continue };
            let cells = leaves.map(|leaf| RoomCell { room: rooms[leaf], zone: zones[leaf] });
            for (parts, _) in doorway.parts.into_iter().zip(cells).filter(|(_, cell)| cell.zone != Zone::Behind) {
                for corners in parts {
                    let empty = Openings { plane: doorway.plane, portals: Vec::new() };
                    portals.entry(cells).or_insert(empty).add(corners);
                }
            }
        }
        for (entry, &zone) in bsp.entries.iter_mut().zip(zones) {
            match entry {
                Entry::Node(node) => node.faces = Vec::new(),
                Entry::Leaf(fill) => {
                    fill.zone = zone;
                    fill.is_in_slab &= zone != Zone::Behind;
                }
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
            // Each zone's leaves: those in the open, and those in the box of a slab.
            let mut zones: BTreeMap<Zone, [Vec<LeafId>; 2]> = BTreeMap::new();
            for (fill, leaf) in entries.iter().filter_map(|&at| Some((bsp.fill(at)?, leaf_ids[at]))) {
                zones.entry(fill.zone).or_default()[usize::from(fill.is_in_slab)].push(leaf);
            }
            for (zone, [open, in_slabs]) in zones {
                ids.insert(RoomCell { room: rooms[entries[0]], zone }, CellId::new(tree.cells.len()));
                let flags = if zone == Zone::Behind { CellFlags::BEHIND_WALLS } else { CellFlags::empty() };
                add_cell(tree, run, flags, &open);
                if !in_slabs.is_empty() {
                    add_cell(tree, run, CellFlags::BEHIND_WALLS | CellFlags::LINING, &in_slabs);
                }
            }
        }
        for (cells, openings) in self.portals {
            let plane = openings.plane;
            for outline in openings.outlines() {
                add_portal(tree, plane, cells.map(|cell| ids[&cell]), &outline);
            }
        }
        // A cell with no leaf of its own only passes sight on.
        let cells = tree.cells.to_mut();
        for at in 1..cells.len() {
            if cells[at - 1].bounds.is_empty() {
                cells[at - 1].bounds = cells[at].bounds;
            }
        }
    }
}

/// Adds the cell of `leaves`, which are among the `run` of its room.
fn add_cell(tree: &mut Tree, run: Run, flags: CellFlags, leaves: &[LeafId]) {
    let id = CellId::new(tree.cells.len());
    let mut bounds = Aabb::EMPTY;
    for leaf in leaves {
        let leaf = &mut tree.leaves.to_mut()[leaf.index()];
        leaf.cell = id;
        bounds = bounds.union(leaf.bounds);
    }
    tree.cells.to_mut().push(Cell { leaves: run, flags, bounds });
}
