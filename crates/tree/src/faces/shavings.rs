//! Leaves out the nodes that cut only a shaving off their region, for engines that rebuild a level's portals.
//!
//! Such an engine counts a point within [`SHAVING`] of a plane as on it, and so loses the node's portal. The node's
//! other child takes the shaving in. No face changes: each is hung on the node that the shaving lay along.

use super::FaceMesh;
use crate::tolerance::{self, SHAVING};
use glam::DVec3;
use portcullis_format::{COORDINATE_LIMIT, CellId, Child, Contents, LeafId, NodeId, Subtree, Tree};
use portcullis_geom::{DPlane, polygon};
use rustc_hash::FxHashMap;

/// In units, farther than any region reaches.
const REACH: f64 = 4.0 * COORDINATE_LIMIT;
/// In units. A shaving that is also narrower than this is too small for a shot to tell what fills it.
const STRIP: f64 = 4.0;

/// A plane that a region lies behind, and the node that it belongs to.
#[derive(Clone, Copy)]
struct Wall {
    plane: DPlane,
    node: NodeId,
}

/// What takes the place of the nodes and leaves that are left out.
#[derive(Default)]
struct Heirs {
    nodes: FxHashMap<NodeId, NodeId>,
    leaves: FxHashMap<LeafId, LeafId>,
}

/// Makes the world's nodes in `tree` bypass its shavings, which stay in the tables with no faces.
pub(super) fn bypass(tree: &mut Tree, mesh: &mut FaceMesh) {
    let mut heirs = Heirs::default();
    let mut walls: Vec<Wall> = Vec::new();
    // Each child still to visit: its parent, its side, and how many walls are above that parent.
    let mut pending: Vec<(NodeId, usize, usize)> = Vec::new();
    if let Subtree::Node(root) = tree.models[0].root.get() {
        pending.extend([(root, 1, 0), (root, 0, 0)]);
    }
    while let Some((parent, side, depth)) = pending.pop() {
        walls.truncate(depth);
        walls.push(wall_of(tree, parent, side));
        while let Subtree::Node(node) = tree.nodes[parent.index()].children[side].get() {
            let Some(rest) = bypass_node(tree, node, &walls, &mut heirs) else {
                pending.extend([(node, 1, depth + 1), (node, 0, depth + 1)]);
                break;
            };
            tree.nodes.to_mut()[parent.index()].children[side] = rest;
        }
    }

    for face in mesh.faces.iter_mut().filter(|_| !heirs.nodes.is_empty()) {
        face.info.node = heirs.nodes.get(&face.info.node).copied().unwrap_or(face.info.node);
        let leaves = &mut face.info.leaves[0];
        for leaf in leaves.iter_mut() {
            while let Some(&heir) = heirs.leaves.get(leaf) {
                *leaf = heir;
            }
        }
        leaves.sort_unstable();
        leaves.dedup();
    }
}

fn wall_of(tree: &Tree, node: NodeId, side: usize) -> Wall {
    let plane = tree.nodes[node.index()].plane.as_dplane();
    Wall { plane: if side == 0 { plane.flipped() } else { plane }, node }
}

/// If `node` cuts a shaving off the region behind `walls`, finds heirs for what is in that and gives its other child.
fn bypass_node(tree: &mut Tree, node: NodeId, walls: &[Wall], heirs: &mut Heirs) -> Option<Child> {
    let record = tree.nodes[node.index()];
    let hugs = |wall: &Wall, corners: &[DVec3]| corners.iter().all(|&corner| wall.plane.distance_to(corner) > -SHAVING);
    // Most nodes have a face, which shows at little cost that they are clear of every wall.
    if let Some(face) = record.faces.of(&tree.faces).first() {
        let corners = face.corners.of(&tree.corners).iter().map(|vertex| tree.vertices[vertex.index()].as_dvec3());
        let corners: Vec<DVec3> = corners.collect();
        walls.iter().find(|wall| hugs(wall, &corners))?;
    }
    let mut planes: Vec<DPlane> = walls.iter().map(|wall| wall.plane).collect();
    let cut = polygon::section(record.plane.as_dplane(), &planes, REACH);
    walls.iter().find(|wall| hugs(wall, &cut))?;

    for side in 0..2 {
        planes.truncate(walls.len());
        planes.push(wall_of(tree, node, side).plane);
        let others = |at: usize| planes[..at].iter().chain(&planes[at + 1..]);
        let faces: Vec<Vec<DVec3>> =
            (0..planes.len()).map(|at| polygon::section(planes[at], others(at), REACH)).collect();
        let corners = faces.concat();
        let Some(base) = walls.iter().rfind(|wall| hugs(wall, &corners)) else { continue };
        let [shaving, rest] = [side, 1 - side].map(|side| record.children[side]);
        let directions = [base.plane.normal, record.plane.normal.as_dvec3()];
        let is_strip = faces.iter().all(|face| tolerance::polygon_width(face) < STRIP);
        if !is_strip && !samples(&faces).all(|point| only_moves_a_surface(tree, [shaving, rest], point, directions)) {
            continue;
        }
        let (nodes, leaves) = below(tree, shaving);
        let is_free = |leaf: &LeafId| !leaves.contains(leaf);
        let Some(hosts) = leaves.iter().map(|&leaf| host(tree, leaf, is_free)).collect::<Option<Vec<_>>>() else {
            continue;
        };
        for (leaf, host) in leaves.into_iter().zip(hosts) {
            heirs.leaves.insert(leaf, host);
            tree.leaves.to_mut()[leaf.index()].cell = CellId::NONE;
        }
        heirs.nodes.extend(nodes.into_iter().chain([node]).map(|node| (node, base.node)));
        return Some(rest);
    }
    None
}

/// Points inside the convex solid that has these `faces`, spread toward each corner.
fn samples(faces: &[Vec<DVec3>]) -> impl Iterator<Item = DVec3> {
    let corners = faces.concat();
    let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
    corners.into_iter().flat_map(move |corner| [0.125, 0.5, 1.0].map(|share| corner.lerp(middle, share)))
}

/// Whether, if `point` passes from the `old` subtree to the `new`, both contents are still close by along `directions`.
fn only_moves_a_surface(tree: &Tree, [old, new]: [Child; 2], point: DVec3, directions: [DVec3; 2]) -> bool {
    let contents = |top: Child, point: DVec3| tree.leaves[tree.leaf_below(top, point.as_vec3()).index()].contents;
    let is_close_by = |wanted: Contents| {
        let mut steps = directions.into_iter().flat_map(|direction| [direction, -direction]);
        steps.any(|step| contents(tree.models[0].root, point + step * 2.0 * SHAVING) == wanted)
    };
    let [before, after] = [old, new].map(|top| contents(top, point));
    before == after || (is_close_by(after) && (before.is_empty() || is_close_by(before)))
}

/// The nodes below `top`, and the leaves there that are in a cell.
fn below(tree: &Tree, top: Child) -> (Vec<NodeId>, Vec<LeafId>) {
    let mut nodes = Vec::new();
    let mut leaves = Vec::new();
    let mut pending = vec![top];
    while let Some(child) = pending.pop() {
        match child.get() {
            Subtree::Node(node) => {
                nodes.push(node);
                pending.extend(tree.nodes[node.index()].children);
            }
            Subtree::Leaf(leaf) if tree.leaves[leaf.index()].cell != CellId::NONE => leaves.push(leaf),
            Subtree::Leaf(_) => {}
        }
    }
    (nodes, leaves)
}

/// The nearest leaf that `is_free` in the cell of `leaf`, and so is visible whenever that is.
fn host(tree: &Tree, leaf: LeafId, is_free: impl Fn(&LeafId) -> bool) -> Option<LeafId> {
    let cell = tree.leaves[leaf.index()].cell;
    let others = tree.cells[cell.index()].leaves.range().filter(|&other| tree.leaves[other].cell == cell);
    others.map(LeafId::new).filter(is_free).min_by_key(|other| other.0.abs_diff(leaf.0))
}
