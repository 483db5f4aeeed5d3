//! The hierarchy of boxes: eight children a node, divided by the surface area heuristic.

use super::{Hull, add_solid};
use portcullis_format::{BOX_DEPTH_LIMIT, BoxNode, Collision, Contents, LANES, Run};
use portcullis_geom::Aabb;

/// How far a box stands off its solid, in units, so that rounding in the box test loses no hit.
const PADDING: f32 = 1.0 / 32.0;

/// How many places along each axis a division is tried at.
const BINS: usize = 32;

/// A subtree of fewer solids is not worth a task of its own.
const TASK_ITEMS: usize = 512;

#[derive(Clone, Copy)]
struct Item<'h> {
    bounds: Aabb,
    hull: &'h Hull,
}

/// A binary tree, with the cheapest way to fold each part of it into nodes (Ylitie, Karras and Laine 2017).
struct Binary<'h> {
    bounds: Aabb,
    contents: Contents,
    below: Below<'h>,
    /// The summed area of the nodes that it needs, where it may take one lane of its parent, two, and so on.
    costs: [f32; LANES],
}

enum Below<'h> {
    Hull(&'h Hull),
    Halves(Box<[Binary<'h>; 2]>),
}

/// Stores `hulls` and a hierarchy over them, and gives its root.
pub(super) fn add_hierarchy(hulls: &[Hull], collision: &mut Collision) -> u32 {
    if hulls.is_empty() {
        return add_node(&[], collision);
    }
    let mut items: Vec<_> = hulls.iter().map(|hull| Item { bounds: hull.shape.bounds.grown(PADDING), hull }).collect();
    let mut tree = Binary::new(&mut items, false);
    if tree.depth() > BOX_DEPTH_LIMIT {
        tree = Binary::new(&mut items, true);
    }
    add_node(&tree.lanes(), collision)
}

fn add_node(lanes: &[&Binary], collision: &mut Collision) -> u32 {
    let index = Run::append(collision.nodes.to_mut(), [BoxNode::default()]).first;
    for (lane, part) in lanes.iter().enumerate() {
        let child = match part.below {
            Below::Hull(hull) => add_solid(hull, collision) | BoxNode::SOLID,
            Below::Halves(_) => add_node(&part.lanes(), collision),
        };
        collision.nodes.to_mut()[index as usize].set(lane, child, part.bounds, part.contents);
    }
    index
}

impl<'h> Binary<'h> {
    /// An even tree is slow to search but never deep.
    fn new(items: &mut [Item<'h>], is_even: bool) -> Self {
        let count = items.len();
        if let [Item { bounds, hull }] = *items {
            return Self { bounds, contents: hull.contents, below: Below::Hull(hull), costs: [0.0; LANES] };
        }
        let cheapest = if is_even || count == 2 { None } else { partition(items) };
        let (low, high) = items.split_at_mut(cheapest.unwrap_or(count / 2));
        let mut low = || Self::new(low, is_even);
        let mut high = || Self::new(high, is_even);
        let halves: Box<[Self; 2]> =
            Box::new(if count >= TASK_ITEMS { rayon::join(low, high) } else { (low(), high()) }.into());
        let bounds = halves[0].bounds.union(halves[1].bounds);
        let contents = halves[0].contents | halves[1].contents;
        let as_node = if is_even { count as f32 } else { half_area(bounds) } + Self::share(&halves, LANES).0;
        let costs = std::array::from_fn(|more| as_node.min(Self::share(&halves, 1 + more).0));
        Self { bounds, contents, below: Below::Halves(halves), costs }
    }

    /// The least cost of sharing `lanes` between the halves, and how many the first then has.
    fn share([first, second]: &[Self; 2], lanes: usize) -> (f32, usize) {
        let ways = (1..lanes).map(|own| (first.costs[own - 1] + second.costs[lanes - own - 1], own));
        ways.fold((f32::INFINITY, 1), |best, way| if way.0 < best.0 { way } else { best })
    }

    /// The children of the node that it becomes.
    fn lanes(&self) -> Vec<&Self> {
        let mut parts = Vec::with_capacity(LANES);
        self.spread(LANES, &mut parts);
        parts
    }

    fn spread<'b>(&'b self, lanes: usize, parts: &mut Vec<&'b Self>) {
        match &self.below {
            Below::Halves(halves) if lanes == LANES || self.costs[lanes - 1] < self.costs[0] => {
                let (_, own) = Self::share(halves, lanes);
                halves[0].spread(own, parts);
                halves[1].spread(lanes - own, parts);
            }
            _ => parts.push(self),
        }
    }

    /// In nodes.
    fn depth(&self) -> usize {
        match self.below {
            Below::Hull(_) => 0,
            Below::Halves(_) => 1 + self.lanes().into_iter().map(Self::depth).max().unwrap_or(0),
        }
    }
}

/// Moves the low side of the cheapest division to the front and gives its length; `None` if all centres are one.
fn partition(items: &mut [Item]) -> Option<usize> {
    let centres = Aabb::around(items.iter().map(|item| item.bounds.centre()));
    let scale = BINS as f32 / centres.size();
    let bins_of =
        |item: &Item| ((item.bounds.centre() - centres.min) * scale).to_array().map(|at| (at as usize).min(BINS - 1));
    let join = |a: (Aabb, usize), b: (Aabb, usize)| (a.0.union(b.0), a.1 + b.1);

    let mut bins = [[(Aabb::EMPTY, 0); BINS]; 3];
    for item in items.iter() {
        for (bins, bin) in bins.iter_mut().zip(bins_of(item)) {
            bins[bin] = join(bins[bin], (item.bounds, 1));
        }
    }
    let mut cheapest = None;
    let mut least = f32::INFINITY;
    for (axis, bins) in bins.iter().enumerate() {
        let mut above = *bins;
        for bin in (0..BINS - 1).rev() {
            above[bin] = join(above[bin], above[bin + 1]);
        }
        let mut below = (Aabb::EMPTY, 0);
        for bin in (0..BINS - 1).filter(|&bin| bins[bin].1 > 0 && above[bin + 1].1 > 0) {
            below = join(below, bins[bin]);
            let cost = search_cost(below) + search_cost(above[bin + 1]);
            if cost < least {
                cheapest = Some((axis, bin));
                least = cost;
            }
        }
    }

    let (axis, last_low_bin) = cheapest?;
    let mut low = 0;
    for index in 0..items.len() {
        if bins_of(&items[index])[axis] <= last_low_bin {
            items.swap(low, index);
            low += 1;
        }
    }
    Some(low)
}

/// A subtree's cost grows more slowly than its count, as a query visits little of it. The power of ¾ measured best.
fn search_cost((bounds, count): (Aabb, usize)) -> f32 {
    half_area(bounds) * (count as f32 * (count as f32).sqrt()).sqrt()
}

fn half_area(bounds: Aabb) -> f32 {
    let size = bounds.size();
    size.x * size.y + size.y * size.z + size.z * size.x
}
