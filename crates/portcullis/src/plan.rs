//! Lends the tree stage's builder to the parse stage, which needs a 2D map partitioned before it can raise it.

use crate::parse::doom::Divider;
use crate::tree::{Cutting, Fragment, NodeTree, TreeNode};
use glam::DVec2;

/// A [`Partitioner`](crate::parse::doom::Partitioner).
pub fn partition(segments: &[[DVec2; 2]]) -> Vec<Divider> {
    let tree = NodeTree::of_segments(segments, &Cutting::default());
    let part = |fragment: &Fragment| (fragment.source, [0, 1].map(|end| fragment.points[end].truncate()));
    let divider = |node: &TreeNode| Divider {
        plane: node.plane,
        children: node.children,
        parts: tree.fragments[node.fragments.clone()].iter().map(part).collect(),
    };
    tree.nodes.iter().map(divider).collect()
}
