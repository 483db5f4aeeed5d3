//! Engines draw nothing from a solid leaf, and a fence's leaves are solid to them. So the faces that are seen through
//! a fence go to open leaves that are visible whenever the fence is.

use super::nodes::is_solid;
use glam::Vec3;
use portcullis_format::{CellId, FaceId, Leaf, Tree};
use portcullis_geom::Aabb;

/// Faces that a leaf lists on behalf of others.
#[derive(Clone, Default)]
pub(super) struct Adopted {
    pub faces: Vec<FaceId>,
    pub bounds: Aabb,
}

/// For each leaf, what it adopts.
pub(super) fn adopted_faces(tree: &Tree) -> Vec<Adopted> {
    let mut neighbours = vec![Vec::new(); tree.cells.len()];
    for [a, b] in tree.portals.iter().map(|portal| portal.cells) {
        neighbours[a.index()].push(b);
        neighbours[b.index()].push(a);
    }
    let mut adopted = vec![Adopted::default(); tree.leaves.len()];
    for fence in tree.leaves.iter().filter(|leaf| is_solid(leaf) && leaf.cell != CellId::NONE && leaf.faces.count > 0) {
        for host in hosts(tree, fence, &neighbours) {
            let own = tree.leaves[host].faces.of(&tree.leaf_faces);
            let extra = &mut adopted[host];
            for face in fence.faces.of(&tree.leaf_faces) {
                if !own.contains(face) && !extra.faces.contains(face) {
                    extra.faces.push(*face);
                }
            }
            extra.bounds = extra.bounds.union(fence.bounds);
        }
    }
    adopted
}

/// The open leaf nearest to `fence` in its cell, or else in each cell around.
fn hosts(tree: &Tree, fence: &Leaf, neighbours: &[Vec<CellId>]) -> Vec<usize> {
    let distance = |&leaf: &usize| {
        let bounds = tree.leaves[leaf].bounds;
        let gap = (bounds.min - fence.bounds.max).max(fence.bounds.min - bounds.max).max(Vec3::ZERO);
        (gap.length().to_bits(), bounds.centre().distance(fence.bounds.centre()).to_bits())
    };
    let mut hosts = Vec::new();
    let mut cells = vec![fence.cell];
    let mut next = 0;
    while let Some(&cell) = cells.get(next) {
        next += 1;
        let is_open = |&leaf: &usize| tree.leaves[leaf].cell == cell && !is_solid(&tree.leaves[leaf]);
        if let Some(host) = tree.cells[cell.index()].leaves.range().filter(is_open).min_by_key(distance) {
            hosts.push(host);
            continue;
        }
        for &neighbour in &neighbours[cell.index()] {
            if !cells.contains(&neighbour) {
                cells.push(neighbour);
            }
        }
    }
    hosts
}
