//! Finds the leaves that a face can be seen from.

use super::Outline;
use crate::tolerance::WELD;
use portcullis_format::{Contents, LeafId, Subtree, Tree, TriangleId};
use portcullis_geom::polygon;
use smallvec::SmallVec;
use std::borrow::Cow;

/// The open leaves that touch the front of `outline`.
pub(super) fn leaves_before(tree: &Tree, outline: &Outline) -> SmallVec<[LeafId; 4]> {
    let own = &tree.nodes[outline.node.index()];
    let faces_back = own.plane.normal.dot(outline.plane.normal) < 0.0;
    let mut leaves = SmallVec::new();
    let mut stack: SmallVec<[_; 4]> = SmallVec::new();
    let is_loose = outline.triangle != TriangleId::NONE;
    let top = if is_loose { outline.node.into() } else { own.children[usize::from(faces_back)] };
    stack.push((top, Cow::Borrowed(&outline.points[..])));
    while let Some((child, part)) = stack.pop() {
        let node = match child.get() {
            Subtree::Node(node) => &tree.nodes[node.index()],
            Subtree::Leaf(leaf) => {
                leaves.extend((!tree.leaves[leaf.index()].contents.intersects(Contents::OPAQUE)).then_some(leaf));
                continue;
            }
        };
        let (plane, [front, back]) = (node.plane.as_dplane(), node.children);
        let heights = part.iter().map(|&point| plane.distance_to(point));
        let (low, high) = heights.fold((0.0, 0.0), |(low, high), height| (height.min(low), height.max(high)));
        // An overhang within rounding does not count, unless the planes are so near parallel that it may be wide.
        let facing = plane.normal.dot(outline.plane.normal.as_dvec3());
        let is_parallel = facing.abs() > 0.99;
        let (reaches_front, reaches_back) = (high > WELD, low < -WELD);
        if reaches_front && reaches_back {
            stack.push((back, Cow::Owned(polygon::clip(&part, plane))));
            stack.push((front, Cow::Owned(polygon::clip(&part, plane.flipped()))));
        } else if !reaches_front && !reaches_back && is_loose && is_parallel {
            stack.push((if facing > 0.0 { front } else { back }, part));
        } else if !reaches_front && !reaches_back {
            stack.extend([(back, part.clone()), (front, part)]);
        } else {
            let (near, far, wall) = if reaches_front { (front, back, plane) } else { (back, front, plane.flipped()) };
            if is_parallel && low < 0.0 && high > 0.0 {
                let overhang = polygon::clip(&part, wall);
                if !overhang.is_empty() && !crate::tolerance::is_thin_polygon(&overhang) {
                    stack.push((far, Cow::Owned(overhang)));
                }
            }
            stack.push((near, part));
        }
    }
    leaves
}
