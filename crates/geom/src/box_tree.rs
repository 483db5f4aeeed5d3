//! A small hierarchy for finding which of many boxes overlap another.

use crate::Aabb;

/// Boxes tested one by one at the bottom of the hierarchy.
const GROUP: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Branch {
    bounds: Aabb,
    /// The next branch that is not below this one.
    skip: u32,
    /// Its first box; the next branch's first box ends them, so only the lowest branches have any.
    first: u32,
}

/// Boxes, arranged by halving so that overlap queries visit few of them.
#[derive(Clone, Debug)]
pub struct BoxTree {
    branches: Vec<Branch>,
    boxes: Vec<(Aabb, u32)>,
}

impl BoxTree {
    /// Arranges `boxes`, which queries name by their position.
    pub fn new(boxes: impl IntoIterator<Item = Aabb>) -> Self {
        let mut boxes: Vec<(Aabb, u32)> = boxes.into_iter().zip(0..).collect();
        let mut branches = Vec::with_capacity(boxes.len() / 2);
        halve(&mut boxes, 0, &mut branches);
        branches.push(Branch { bounds: Aabb::EMPTY, skip: branches.len() as u32 + 1, first: boxes.len() as u32 });
        Self { branches, boxes }
    }

    /// Calls `found` with the position of each box that shares a point with `query`.
    #[inline]
    pub fn overlapping(&self, query: Aabb, found: impl FnMut(usize)) {
        self.search(|bounds| bounds.overlaps(query), found);
    }

    /// Calls `found` with the position of each box that `matches`, as every box around such a one must.
    #[inline]
    pub fn search(&self, matches: impl Fn(Aabb) -> bool, mut found: impl FnMut(usize)) {
        let mut at = 0;
        while let Some([branch, next]) = self.branches.get(at..at + 2) {
            if !matches(branch.bounds) {
                at = branch.skip as usize;
                continue;
            }
            for &(bounds, index) in &self.boxes[branch.first as usize..next.first as usize] {
                if matches(bounds) {
                    found(index as usize);
                }
            }
            at += 1;
        }
    }
}

fn halve(boxes: &mut [(Aabb, u32)], first: usize, branches: &mut Vec<Branch>) {
    let at = branches.len();
    let bounds = boxes.iter().fold(Aabb::EMPTY, |all, (bounds, _)| all.union(*bounds));
    branches.push(Branch { bounds, skip: 0, first: first as u32 });
    if boxes.len() > GROUP {
        let axis = bounds.size().max_position();
        let half = boxes.len() / 2;
        let middle = |bounds: &Aabb| bounds.min[axis] + bounds.max[axis];
        boxes.select_nth_unstable_by(half, |(a, _), (b, _)| middle(a).total_cmp(&middle(b)));
        let (low, high) = boxes.split_at_mut(half);
        halve(low, first, branches);
        halve(high, first + half, branches);
    }
    branches[at].skip = branches.len() as u32;
}
