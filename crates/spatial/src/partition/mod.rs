//! Trees that divide space rather than objects: the k-d tree, the octree and the quadtree.

mod cuts;
mod query;

use crate::build::GRAIN;
use crate::error::check;
use crate::{Error, threads};
use glam::Vec3;
use portcullis_geom::Aabb;
use smallvec::SmallVec;
use std::ops::Range;

/// No cell is deeper. It ends the division of objects that no plane can part.
const MAX_DEPTH: usize = 40;

/// With [`Straddling::Split`], the most entries for each object, on average. Beyond it they are kept whole.
const MAX_COPIES: f32 = 8.0;

/// How a cell is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Division {
    /// In two, by the axis-aligned plane that the surface area heuristic likes best.
    KdTree,
    /// In eight, at its middle. A side less than half as long as the longest is not cut.
    Octree,
    /// In four, at its middle in x and y. For what is spread over the ground, with z up.
    Quadtree,
}

/// What becomes of an object that lies on both sides of a dividing plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Straddling {
    /// Each side gets its part of the object's box: tighter cells, and more memory.
    Split,
    /// It stays whole, in the cell that was divided: one entry for each object.
    Keep,
}

/// Boxes in a k-d tree, an octree or a quadtree. Its queries are those of [`SpatialIndex`](crate::SpatialIndex).
///
/// ```
/// use glam::Vec3;
/// use portcullis_spatial::{Aabb, Division, Partition, SpatialIndex, Straddling};
///
/// let trees: Vec<_> = (0..100).map(|x| Aabb::around([Vec3::X * x as f32]).grown(0.25)).collect();
/// let forest = Partition::build(&trees, Division::Quadtree, Straddling::Keep)?;
/// let walker = Vec3::new(41.8, 3.0, 0.0);
/// let nearest = forest.nearest(walker, 10.0, |tree| Some(trees[tree as usize].distance_to(walker)));
/// assert_eq!(nearest.unwrap().object, 42);
/// # Ok::<(), portcullis_spatial::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Partition {
    root: Cell,
    /// The largest magnitude of any coordinate.
    extent: f32,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    bounds: Aabb,
    object: u32,
}

#[derive(Clone, Debug)]
struct Cell {
    /// Around the parts of objects in and below it.
    filled: Aabb,
    /// The space that it answers for, with the lower sides and without the higher. The root's is endless.
    region: Range<Vec3>,
    /// Around the whole of each object in and below it whose lowest corner is in the region.
    owned: Aabb,
    entries: Box<[Entry]>,
    children: Box<[Cell]>,
}

impl Cell {
    /// A point is in only one of the cells that a split object is in, which is how each answer is given once.
    #[inline]
    fn answers_for(&self, point: Vec3) -> bool {
        (self.region.start.cmple(point) & point.cmplt(self.region.end)).all()
    }
}

/// A plane across an axis.
#[derive(Clone, Copy)]
struct Cut {
    axis: usize,
    at: f32,
}

impl Cut {
    /// Whether `bounds` reaches the lower side, and the higher.
    #[inline]
    fn sides(self, bounds: &Aabb) -> [bool; 2] {
        [bounds.min[self.axis] < self.at, bounds.max[self.axis] >= self.at]
    }
}

/// A cell that is yet to be divided.
struct Draft {
    region: Range<Vec3>,
    entries: Vec<Entry>,
}

impl Draft {
    fn halves(self, cut: Cut) -> [Self; 2] {
        let mut regions = [self.region.clone(), self.region];
        regions[0].end[cut.axis] = cut.at;
        regions[1].start[cut.axis] = cut.at;
        [0, 1].map(|side| {
            let mut entries = Vec::with_capacity(self.entries.len() * 2 / 3);
            entries.extend(self.entries.iter().filter(|entry| cut.sides(&entry.bounds)[side]));
            Self { region: regions[side].clone(), entries }
        })
    }
}

impl Partition {
    /// Arranges `boxes`, numbered by their position. The tree is the same on any number of threads.
    pub fn build(boxes: &[Aabb], division: Division, straddling: Straddling) -> Result<Self, Error> {
        boxes.iter().enumerate().try_for_each(|(index, &bounds)| check(index, bounds))?;
        let entries = boxes.iter().zip(0..).map(|(&bounds, object)| Entry { bounds, object }).collect();
        let draft = Draft { region: Vec3::NEG_INFINITY..Vec3::INFINITY, entries };
        let root = divide(draft, division, straddling, 0, MAX_COPIES);
        Ok(Self { extent: (-root.filled.min).max(root.filled.max).max_element().max(0.0), root })
    }
}

/// `copies` is the factor by which the entries may still multiply.
fn divide(mut draft: Draft, division: Division, straddling: Straddling, depth: usize, copies: f32) -> Cell {
    let region = draft.region.clone();
    let count = draft.entries.len();
    let mut filled = Aabb::EMPTY;
    let mut owned = Aabb::EMPTY;
    for entry in &draft.entries {
        filled = filled.union(entry.bounds);
        owned = if entry.bounds.min.cmpge(region.start).all() { owned.union(entry.bounds) } else { owned };
    }
    let filled = filled.intersection(Aabb { min: region.start, max: region.end });
    let cuts =
        if depth < MAX_DEPTH { cuts::choose(division, straddling, filled, &draft.entries) } else { SmallVec::from([]) };

    let pieces = |entry: &Entry| 1 << cuts.iter().filter(|cut| cut.sides(&entry.bounds) == [true; 2]).count();
    let growth = draft.entries.iter().map(pieces).sum::<usize>() as f32 / count as f32;
    let splits = straddling == Straddling::Split && growth <= copies;
    if cuts.is_empty() {
        return Cell { filled, region, owned, entries: draft.entries.into(), children: Box::new([]) };
    }
    let kept = draft.entries.extract_if(.., |entry| !splits && pieces(entry) > 1).collect();
    let mut drafts: SmallVec<Draft, 8> = SmallVec::from([draft]);
    for &cut in &cuts {
        drafts =
            drafts.into_iter().flat_map(|draft| draft.halves(cut)).filter(|half| !half.entries.is_empty()).collect();
    }
    let below = |draft| divide(draft, division, straddling, depth + 1, if splits { copies / growth } else { copies });
    let children = threads::map_owned(drafts.into_vec(), count > GRAIN, below).into();
    Cell { filled, region, owned, entries: kept, children }
}
