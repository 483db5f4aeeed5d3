//! Gathering a binary tree into eight-way nodes of the least total area (Ylitie, Karras and Laine, 2017).

use super::Hierarchy;
use crate::node::{LEAF, Node, WIDTH};
use portcullis_geom::Aabb;
use std::ops::Range;

/// A branch or leaf of the binary tree. A branch's higher child lies just before it.
#[derive(Clone)]
pub(super) struct Subtree {
    bounds: Aabb,
    /// Entry `i`: the least area of nodes needed below when this takes at most `i + 1` lanes.
    costs: [f32; WIDTH - 1],
    shape: Shape,
}

#[derive(Clone)]
enum Shape {
    Leaf(Range<u32>),
    Branch {
        /// How far before the higher child the lower one lies.
        gap: u32,
        axis: u8,
        /// Entry `i`: how many of `i + 2` lanes go to the lower child; 0 if a node of its own is better.
        shares: [u8; WIDTH - 1],
    },
}

impl Subtree {
    pub fn leaf(bounds: Aabb, items: Range<u32>) -> Self {
        Self { bounds, costs: [0.0; WIDTH - 1], shape: Shape::Leaf(items) }
    }

    /// The branch over two halves. A node here costs `weight`, or by default its area.
    #[inline]
    pub fn above([low, high]: [&Self; 2], gap: usize, axis: usize, weight: Option<f32>) -> Self {
        let mut spread = [f32::INFINITY; WIDTH - 1];
        let mut shares = [1; WIDTH - 1];
        for lanes in 0..WIDTH - 1 {
            for share in 0..=lanes {
                let cost = low.costs[share] + high.costs[lanes - share];
                shares[lanes] = if cost < spread[lanes] { share as u8 + 1 } else { shares[lanes] };
                spread[lanes] = if cost < spread[lanes] { cost } else { spread[lanes] };
            }
        }
        let bounds = low.bounds.union(high.bounds);
        let mut costs = [weight.unwrap_or(bounds.half_area()) + spread[WIDTH - 2]; WIDTH - 1];
        for lanes in 0..WIDTH - 2 {
            let spreads = spread[lanes] <= costs[0];
            costs[lanes + 1] = if spreads { spread[lanes] } else { costs[0] };
            shares[lanes] *= u8::from(spreads);
        }
        Self { bounds, costs, shape: Shape::Branch { gap: gap as u32, axis: axis as u8, shares } }
    }
}

pub(super) fn widen(subtrees: &[Subtree], order: Vec<u32>) -> Hierarchy {
    let nodes = Vec::with_capacity(subtrees.len() / 8 + 1);
    let leaves = Vec::with_capacity(subtrees.len() / 2 + 1);
    let mut built = Hierarchy { nodes, leaves, order, depth: 1 };
    if built.order.is_empty() {
        built.nodes.push(Node::EMPTY);
    } else {
        add_node(subtrees, subtrees.len() - 1, 1, &mut built);
    }
    built
}

fn add_node(subtrees: &[Subtree], subtree: usize, depth: usize, built: &mut Hierarchy) -> u32 {
    let index = built.nodes.len();
    let mut node = Node::EMPTY;
    let mut used = 0;
    let orders = fill_lanes(subtrees, subtree, WIDTH, &mut node, &mut used);
    let unused = (0x7654_3210_u64 >> (4 * used) << (4 * used)) as u32;
    node.orders = orders.map(|order| order | unused);
    built.nodes.push(node);
    built.depth = built.depth.max(depth);
    for (lane, &child) in node.children[..used].iter().enumerate() {
        built.nodes[index].children[lane] = match &subtrees[child as usize].shape {
            Shape::Leaf(items) => {
                built.leaves.push(items.clone());
                LEAF | (built.leaves.len() as u32 - 1)
            }
            Shape::Branch { .. } => add_node(subtrees, child as usize, depth + 1, built),
        };
    }
    index as u32
}

/// For each axis and octant, all ones if rays run down the axis.
const BACKWARDS: [[u32; 8]; 3] =
    [[0, !0, 0, !0, 0, !0, 0, !0], [0, 0, !0, !0, 0, 0, !0, !0], [0, 0, 0, 0, !0, !0, !0, !0]];

/// Spreads `subtree` over at most `lanes` lanes of `node`, and gives their order for each octant.
fn fill_lanes(subtrees: &[Subtree], subtree: usize, lanes: usize, node: &mut Node, used: &mut usize) -> [u32; 8] {
    let start = *used;
    if let Shape::Branch { gap, axis, shares } = subtrees[subtree].shape
        && lanes > 1
        && let share @ 1.. = usize::from(shares[lanes - 2])
    {
        let low = fill_lanes(subtrees, subtree - 1 - gap as usize, share, node, used);
        let middle = *used;
        let high = fill_lanes(subtrees, subtree - 1, lanes - share, node, used);
        let low_bits = 4 * (middle - start);
        let high_bits = 4 * (*used - middle);
        let backwards = &BACKWARDS[usize::from(axis)];
        return std::array::from_fn(|octant| {
            let low = low[octant];
            let high = high[octant];
            (high | low << high_bits) & !backwards[octant] | (low | high << low_bits) & backwards[octant]
        });
    }
    node.set_bounds(start, subtrees[subtree].bounds);
    node.children[start] = subtree as u32;
    *used += 1;
    [start as u32; 8]
}
