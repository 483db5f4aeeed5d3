//! A fixed set of boxes that is quick to arrange, for finding those that overlap another.

use crate::node::{LEAF, WIDTH};
use crate::{Builder, Hierarchy};
use portcullis_geom::Aabb;
use portcullis_geom::simd::ones;

/// Up to this many boxes are simply tested in turn.
const FEW: usize = 2 * WIDTH;

/// Boxes that do not move, named by their position in the list that was given.
#[derive(Clone, Debug)]
pub struct BoxTree {
    /// Each box with its position, in the order of the hierarchy's leaves.
    boxes: Vec<(Aabb, u32)>,
    hierarchy: Option<Hierarchy>,
}

impl BoxTree {
    /// Arranges `boxes`. No query finds one that is empty or not finite.
    pub fn new(boxes: impl IntoIterator<Item = Aabb>) -> Self {
        let mut boxes: Vec<(Aabb, u32)> = boxes.into_iter().zip(0..).collect();
        boxes.retain(|(bounds, _)| !bounds.is_empty() && bounds.centre().is_finite());
        if boxes.len() <= FEW {
            return Self { boxes, hierarchy: None };
        }
        let hierarchy = Hierarchy::build(boxes.len(), |at| boxes[at].0, Builder::Lbvh).expect("the boxes are sound");
        Self { boxes: hierarchy.order.iter().map(|&at| boxes[at as usize]).collect(), hierarchy: Some(hierarchy) }
    }

    /// Calls `found` with the position of each box that shares a point with `query`.
    #[inline]
    pub fn overlapping(&self, query: Aabb, mut found: impl FnMut(usize)) {
        let lanes = |node: &crate::Node| node.overlapping_lanes(query);
        self.search_below(0, &lanes, &|bounds| bounds.overlaps(query), &mut found);
    }

    /// Calls `found` with the position of each box that `matches`, as every box around such a one must.
    pub fn search(&self, matches: impl Fn(Aabb) -> bool, mut found: impl FnMut(usize)) {
        let lanes = |node: &crate::Node| {
            node.used().fold(0, |lanes, (lane, _)| lanes | u64::from(matches(node.child_bounds(lane))) << lane)
        };
        self.search_below(0, &lanes, &matches, &mut found);
    }

    /// `lanes` gives a bit for each child of a node that is worth entering.
    fn search_below(
        &self,
        child: u32,
        lanes: &impl Fn(&crate::Node) -> u64,
        matches: &impl Fn(Aabb) -> bool,
        found: &mut impl FnMut(usize),
    ) {
        let boxes = match &self.hierarchy {
            None => &self.boxes[..],
            Some(hierarchy) if child >= LEAF => {
                // An unused lane passes the test of an endless query, and names no leaf.
                let Some(leaf) = hierarchy.leaves.get((child - LEAF) as usize) else { return };
                &self.boxes[leaf.start as usize..leaf.end as usize]
            }
            Some(hierarchy) => {
                let node = &hierarchy.nodes[child as usize];
                for lane in ones(lanes(node)) {
                    self.search_below(node.children[lane % WIDTH], lanes, matches, found);
                }
                return;
            }
        };
        for &(bounds, index) in boxes {
            if matches(bounds) {
                found(index as usize);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::Vec3;

    #[test]
    fn it_finds_what_testing_every_box_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut some_box =
            || Aabb::around([Vec3::from([(); 3].map(|()| random.f32()))]).grown(random.f32() * 0.3 - 0.05);
        for count in [0, FEW, 500] {
            let boxes: Vec<Aabb> = (0..count).map(|_| some_box()).collect();
            let tree = BoxTree::new(boxes.iter().copied());
            for query in (0..50).map(|_| some_box().grown(0.05)) {
                let mut found = [Vec::new(), Vec::new()];
                tree.overlapping(query, |index| found[0].push(index));
                tree.search(|bounds| bounds.overlaps(query), |index| found[1].push(index));
                let wanted: Vec<_> =
                    (0..count).filter(|&at| !boxes[at].is_empty() && boxes[at].overlaps(query)).collect();
                for mut found in found {
                    found.sort_unstable();
                    assert_eq!(found, wanted);
                }
            }
        }
    }
}
