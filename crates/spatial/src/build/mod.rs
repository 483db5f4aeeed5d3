//! Building a hierarchy: split the boxes into a binary tree, then gather its branches into eight-way nodes.

mod morton;
pub(crate) mod sah;
mod widen;

use crate::error::{MAX_OBJECTS, check};
use crate::node::{Node, WIDTH};
use crate::{Error, threads};
use fearless_simd::Level;
use glam::{Vec3, Vec4, Vec4Swizzles};
use portcullis_geom::Aabb;
use std::ops::Range;
use widen::Subtree;

/// Fewer boxes than this are not worth handing to another thread.
pub(crate) const GRAIN: usize = 4096;
/// Below this many branches the boxes are simply halved, which keeps any input within `MAX_DEPTH`.
const HALVING_DEPTH: usize = 40;

/// How a bounding volume hierarchy is built. Either gives the same tree on any number of threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builder {
    /// By the surface area heuristic, over bins: the faster tree.
    #[default]
    Sah,
    /// By sorting Morton codes (LBVH): the faster build.
    Lbvh,
}

/// A bare hierarchy whose leaves are runs of up to eight boxes, for callers with shapes and a traversal of their own.
#[derive(Clone, Debug)]
pub struct Hierarchy {
    /// The root comes first, and parents before their children.
    pub nodes: Vec<Node>,
    /// Each leaf's part of `order`.
    pub leaves: Vec<Range<u32>>,
    /// The boxes' indices, leaf after leaf.
    pub order: Vec<u32>,
    /// The most nodes from the root to a leaf; at most 72.
    pub depth: usize,
}

impl Hierarchy {
    /// The indices of the boxes in a leaf.
    pub fn leaf(&self, index: usize) -> &[u32] {
        &self.order[self.leaves[index].start as usize..self.leaves[index].end as usize]
    }

    /// Arranges the boxes that `bounds` gives for `0..count`. One that is empty or not finite is an error.
    pub fn build(count: usize, bounds: impl Fn(usize) -> Aabb + Sync, builder: Builder) -> Result<Self, Error> {
        Self::shaped(count, bounds, builder, Rules { leaf_size: WIDTH, is_even: false })
    }

    /// As [`build`](Self::build), with one box in each leaf, for shapes that are slow to test.
    ///
    /// It is no deeper than `depth_limit`, if an even tree can be.
    pub fn of_single_boxes(
        count: usize,
        bounds: impl Fn(usize) -> Aabb + Sync,
        depth_limit: usize,
    ) -> Result<Self, Error> {
        let best = Self::shaped(count, &bounds, Builder::Sah, Rules { leaf_size: 1, is_even: false })?;
        if best.depth <= depth_limit {
            return Ok(best);
        }
        Self::shaped(count, &bounds, Builder::Lbvh, Rules { leaf_size: 1, is_even: true })
    }

    fn shaped(
        count: usize,
        bounds: impl Fn(usize) -> Aabb + Sync,
        builder: Builder,
        rules: Rules,
    ) -> Result<Self, Error> {
        if count > MAX_OBJECTS {
            return Err(Error::TooMany(count));
        }
        let centres = threads::map(count.div_ceil(GRAIN), 1, |chunk| {
            (chunk * GRAIN..count.min((chunk + 1) * GRAIN)).try_fold(Aabb::EMPTY, |centres, index| {
                let bounds = bounds(index);
                check(index, bounds).map(|()| centres.union(Aabb { min: bounds.centre(), max: bounds.centre() }))
            })
        });
        let centres = centres.into_iter().try_fold(Aabb::EMPTY, |all, part| Ok(all.union(part?)))?;
        let mut subtrees = Vec::with_capacity(count / 2);
        let order = match builder {
            Builder::Sah => {
                let mut items = threads::map(count, GRAIN, |index| sah::Item::new(bounds(index), index as u32));
                let splitter = sah::Binned { level: Level::new(), leaf_size: rules.leaf_size };
                rules.divide(&splitter, &mut items, 0, 0, &mut subtrees);
                threads::map(count, 16 * GRAIN, |index| items[index].index())
            }
            Builder::Lbvh => {
                let mut keys = morton::sorted_keys(count, &bounds, centres);
                rules.divide(&morton::ByCode(&bounds), &mut keys, 0, 0, &mut subtrees);
                threads::map(count, 16 * GRAIN, |index| keys[index] as u32)
            }
        };
        Ok(widen::widen(&subtrees, order))
    }
}

/// A way to divide boxes in two.
trait Splitter: Sync {
    type Item: Send;

    /// Moves the lower part to the front, and gives its length and the axis. `None` if it cannot part them.
    fn split(&self, items: &mut [Self::Item]) -> Option<(usize, usize)>;

    fn bounds(&self, items: &[Self::Item]) -> Aabb;
}

/// The shape that a hierarchy is to have.
#[derive(Clone, Copy)]
struct Rules {
    /// The most boxes in a leaf.
    leaf_size: usize,
    /// Whether to halve the boxes and fill every node, which makes a tree that is slow to search but never deep.
    is_even: bool,
}

impl Rules {
    /// Appends the binary tree over `items`, children before parents. `first` is their position among all items.
    fn divide<S: Splitter>(
        self,
        splitter: &S,
        items: &mut [S::Item],
        first: usize,
        depth: usize,
        subtrees: &mut Vec<Subtree>,
    ) {
        let count = items.len();
        if count <= self.leaf_size {
            return subtrees.push(Subtree::leaf(splitter.bounds(items), first as u32..(first + count) as u32));
        }
        let chosen = if depth < HALVING_DEPTH && !self.is_even && count > 2 { splitter.split(items) } else { None };
        let (middle, axis) = chosen.unwrap_or(((count / 2).next_multiple_of(self.leaf_size), 0));
        let (low, high) = items.split_at_mut(middle);
        let low_end;
        if low.len().min(high.len()) >= GRAIN {
            let mut later = Vec::with_capacity(high.len() / 2);
            threads::join(
                || self.divide(splitter, low, first, depth + 1, subtrees),
                || self.divide(splitter, high, first + middle, depth + 1, &mut later),
            );
            low_end = subtrees.len();
            subtrees.append(&mut later);
        } else {
            self.divide(splitter, low, first, depth + 1, subtrees);
            low_end = subtrees.len();
            self.divide(splitter, high, first + middle, depth + 1, subtrees);
        }
        let halves = [&subtrees[low_end - 1], &subtrees[subtrees.len() - 1]];
        let weight = self.is_even.then_some(count as f32);
        subtrees.push(Subtree::above(halves, subtrees.len() - low_end, axis, weight));
    }
}

/// The box around a triangle; NaN if a corner is not finite.
#[inline(always)]
pub(crate) fn triangle_bounds(corners: &[Vec3; 3]) -> Aabb {
    // Three overlapping loads of four numbers each.
    let load = |at: usize| Vec4::from_slice(&bytemuck::cast_ref::<_, [f32; 9]>(corners)[at..]);
    let a = load(0);
    let b = load(3);
    let c = load(5).yzww();
    Aabb { min: (a.min(b).min(c) + (a + b + c) * 0.0).truncate(), max: a.max(b).max(c).truncate() }
}
