//! Building a hierarchy: split the boxes into a binary tree, then gather its forks into eight-way nodes.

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
use widen::Fork;

/// Fewer boxes than this are not worth handing to another thread.
pub(crate) const GRAIN: usize = 4096;
/// Below this many forks the boxes are simply halved, which keeps any input within `MAX_DEPTH`.
const HALVING_DEPTH: usize = 40;

/// How a bounding volume hierarchy is built. Either gives the same tree on any number of threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
        let mut forks = Vec::with_capacity(count / 2);
        let order = match builder {
            Builder::Sah => {
                let mut items = threads::map(count, GRAIN, |index| sah::Item::new(bounds(index), index as u32));
                divide(&sah::Binned(Level::new()), &mut items, 0, 0, &mut forks);
                threads::map(count, 16 * GRAIN, |index| items[index].index())
            }
            Builder::Lbvh => {
                let mut keys = morton::sorted_keys(count, &bounds, centres);
                divide(&morton::ByCode(&bounds), &mut keys, 0, 0, &mut forks);
                threads::map(count, 16 * GRAIN, |index| keys[index] as u32)
            }
        };
        Ok(widen::widen(&forks, order))
    }
}

/// A way to divide boxes in two.
trait Splitter: Sync {
    type Item: Send;

    /// Moves the lower part to the front, and gives its length and the axis. `None` if it cannot part them.
    fn split(&self, items: &mut [Self::Item]) -> Option<(usize, usize)>;

    fn bounds(&self, items: &[Self::Item]) -> Aabb;
}

/// Appends the binary tree over `items`, children before parents. `first` is their position among all items.
fn divide<S: Splitter>(splitter: &S, items: &mut [S::Item], first: usize, depth: usize, forks: &mut Vec<Fork>) {
    let count = items.len();
    if count <= WIDTH {
        return forks.push(Fork::leaf(splitter.bounds(items), first as u32..(first + count) as u32));
    }
    let chosen = if depth < HALVING_DEPTH { splitter.split(items) } else { None };
    let (middle, axis) = chosen.unwrap_or(((count / 2).next_multiple_of(WIDTH), 0));
    let (low, high) = items.split_at_mut(middle);
    let low_end;
    if low.len().min(high.len()) >= GRAIN {
        let mut later = Vec::with_capacity(high.len() / 2);
        threads::join(
            || divide(splitter, low, first, depth + 1, forks),
            || divide(splitter, high, first + middle, depth + 1, &mut later),
        );
        low_end = forks.len();
        forks.append(&mut later);
    } else {
        divide(splitter, low, first, depth + 1, forks);
        low_end = forks.len();
        divide(splitter, high, first + middle, depth + 1, forks);
    }
    forks.push(Fork::above(&forks[low_end - 1], &forks[forks.len() - 1], forks.len() - low_end, axis));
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
