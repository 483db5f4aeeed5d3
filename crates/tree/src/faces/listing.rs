//! Finds the leaves that a polygon can be seen from, in floating point and erring toward more.

use super::Leaves;
use crate::tolerance::{self, THIN, WELD};
use glam::DVec3;
use portcullis_format::{Child, Contents, Subtree, Tree};
use portcullis_geom::polygon;
use smallvec::SmallVec;
use std::borrow::Cow;

/// Planes whose normals have a larger dot product than this can stay within rounding of each other over a wide area.
const PARALLEL: f64 = 0.99;

/// The open leaves below `top` that touch the front of a polygon with these `corners` and this `normal`.
pub(super) fn leaves_before(tree: &Tree, top: Child, corners: &[DVec3], normal: DVec3) -> Leaves {
    let mut leaves = Leaves::new();
    let mut stack: SmallVec<_, 4> = SmallVec::new();
    stack.push((top, Cow::Borrowed(corners)));
    while let Some((child, part)) = stack.pop() {
        let node = match child.get() {
            Subtree::Node(node) => &tree.nodes[node.index()],
            Subtree::Leaf(leaf) => {
                if !tree.leaves[leaf.index()].contents.intersects(Contents::OPAQUE) {
                    leaves.push(leaf);
                }
                continue;
            }
        };
        let plane = node.plane.as_dplane();
        let [front, back] = node.children;
        let heights = part.iter().map(|&point| plane.distance_to(point));
        let (low, high) = heights.fold((0.0, 0.0), |(low, high), height| (height.min(low), height.max(high)));
        let facing = plane.normal.dot(normal);
        let is_parallel = facing.abs() > PARALLEL;
        match (high > WELD, low < -WELD) {
            (true, true) => {
                stack.push((back, Cow::Owned(polygon::clip(&part, plane))));
                stack.push((front, Cow::Owned(polygon::clip(&part, plane.flipped()))));
            }
            (false, false) if is_parallel => stack.push((if facing > 0.0 { front } else { back }, part)),
            (false, false) => stack.extend([(back, part.clone()), (front, part)]),
            (is_in_front, _) => {
                let (near, far, wall) = if is_in_front { (front, back, plane) } else { (back, front, plane.flipped()) };
                // An overhang within rounding does not count, unless it is wide.
                if is_parallel && low < 0.0 && high > 0.0 {
                    let overhang = polygon::clip(&part, wall);
                    if !overhang.is_empty() && tolerance::polygon_width(&overhang) > THIN {
                        stack.push((far, Cow::Owned(overhang)));
                    }
                }
                stack.push((near, part));
            }
        }
    }
    leaves
}
