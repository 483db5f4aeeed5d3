//! The trees that players and monsters collide with.

use super::planes::PlaneLump;
use crate::lumps::{Bsp, ClipNode, contents};
use portcullis_format::target::{Hull, HullChild};
use rustc_hash::FxHashMap;

/// Fills the clip node lump and the models' heads. Subtrees that are alike are stored once.
pub(super) fn add(bsp: &mut Bsp, planes: &mut PlaneLump, hulls: &[Hull]) {
    let count = bsp.engine.hulls().len();
    for model in &mut bsp.models {
        model.heads[1..=count].fill(contents::EMPTY);
    }
    // Children are added before their parents and the lump is then reversed: engines refuse a node below its head.
    let mut nodes = Vec::new();
    let mut known = FxHashMap::default();
    for (number, hull) in hulls.iter().enumerate().rev() {
        let mut stored = vec![0; hull.nodes.len()];
        let reference = |child, stored: &[i32]| match child {
            HullChild::Node(node) => stored[node as usize],
            HullChild::Open => contents::EMPTY,
            HullChild::Solid => contents::SOLID,
        };
        for (index, node) in hull.nodes.iter().enumerate().rev() {
            let plane = planes.index(node.plane);
            let children = node.children.map(|child| reference(child, &stored));
            stored[index] = if children[0] == children[1] {
                children[0]
            } else {
                *known.entry((plane, children)).or_insert_with(|| {
                    nodes.push(ClipNode { plane, children });
                    nodes.len() as i32 - 1
                })
            };
        }
        for (model, &root) in bsp.models.iter_mut().zip(&hull.roots) {
            model.heads[1 + number] = reference(root, &stored);
        }
    }
    nodes.reverse();
    let last = nodes.len() as i32 - 1;
    let heads = bsp.models.iter_mut().flat_map(|model| &mut model.heads[1..=hulls.len()]);
    for reference in nodes.iter_mut().flat_map(|node| &mut node.children).chain(heads).filter(|at| **at >= 0) {
        *reference = last - *reference;
    }
    bsp.clip_nodes = nodes;
}
