//! Which cells of a mesh reach past a plane. A slanted room's box says little about that.

use glam::{DVec3, Vec3};
use portcullis_format::{COORDINATE_LIMIT, Cell, Child, LeafId, Subtree, Tree};
use portcullis_geom::{DPlane, Plane, Polyhedron};
use rayon::prelude::*;

/// In units. A room that ends at the plane reaches past it by no more than this.
const ROUNDING: f64 = 1e-4;
/// In units, more than rounding has moved any side of a cell's box.
const SLACK: f32 = 0.125;

/// For each cell, the corners of a convex shape that holds it.
pub(crate) struct Hulls(Vec<Vec<DVec3>>);

impl Hulls {
    pub fn new(tree: &Tree) -> Self {
        let last_leaves = last_leaves(tree);
        let corners = |cell: &Cell| {
            let bounds = cell.bounds.grown(SLACK);
            let sides = Vec3::AXES.into_iter().flat_map(|axis| {
                [
                    Plane { normal: axis, distance: axis.dot(bounds.max) },
                    Plane { normal: -axis, distance: -axis.dot(bounds.min) },
                ]
            });
            let walls = sides.map(|side| side.as_dplane()).chain(room_walls(tree, &last_leaves, cell));
            match Polyhedron::behind(walls.map(Some), 4.0 * COORDINATE_LIMIT) {
                Some(hull) => hull.corners,
                None => bounds.corners().map(|corner| corner.as_dvec3()).into(),
            }
        };
        Self(tree.cells.par_iter().map(corners).collect())
    }

    /// A bit for each cell that reaches in front of `plane`.
    pub fn in_front_of(&self, plane: DPlane) -> Vec<u64> {
        let reaches = |corners: &Vec<DVec3>| corners.iter().any(|&corner| plane.distance_to(corner) > ROUNDING);
        let word = |hulls: &[Vec<DVec3>]| hulls.iter().rev().fold(0, |word, hull| word << 1 | u64::from(reaches(hull)));
        self.0.chunks(64).map(word).collect()
    }
}

/// For each node, the highest leaf below it. A mesh's leaves are numbered in the order of a walk, front first.
fn last_leaves(tree: &Tree) -> Vec<LeafId> {
    let mut last = vec![LeafId::SOLID; tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        last[at] = last_leaf(&last, node.children[1]);
    }
    last
}

fn last_leaf(last_leaves: &[LeafId], child: Child) -> LeafId {
    match child.get() {
        Subtree::Node(node) => last_leaves[node.index()],
        Subtree::Leaf(leaf) => leaf,
    }
}

/// The planes above all of the leaves of `cell`, each facing away from them.
fn room_walls(tree: &Tree, last_leaves: &[LeafId], cell: &Cell) -> Vec<DPlane> {
    let leaves = cell.leaves.range();
    let mut walls = Vec::new();
    let mut child = tree.models[0].root;
    while let Subtree::Node(node) = child.get() {
        let node = &tree.nodes[node.index()];
        let first_behind = last_leaf(last_leaves, node.children[0]).index() + 1;
        if leaves.end <= first_behind {
            walls.push(node.plane.as_dplane().flipped());
            child = node.children[0];
        } else if leaves.start >= first_behind {
            walls.push(node.plane.as_dplane());
            child = node.children[1];
        } else {
            break;
        }
    }
    walls
}
