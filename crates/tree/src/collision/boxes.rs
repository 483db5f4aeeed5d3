//! The hierarchy of boxes: eight children a node, divided by the surface area heuristic.

use super::{Hull, add_solid};
use portcullis_format::{BOX_DEPTH_LIMIT, BoxNode, Collision, Contents, LANES};
use portcullis_geom::Aabb;

/// How far a box stands off its solid, in units, so that rounding in the box test loses no hit.
const PADDING: f32 = 1.0 / 32.0;

/// How many places along each axis a division is tried at.
const BINS: usize = 16;

/// From this depth on groups are halved, so that even 2³¹ solids stay within [`BOX_DEPTH_LIMIT`].
const EVEN_DEPTH: usize = BOX_DEPTH_LIMIT - 11;

#[derive(Clone, Copy)]
struct Item<'h> {
    bounds: Aabb,
    hull: &'h Hull,
}

/// Stores `hulls` and a hierarchy over them, and gives its root.
pub(super) fn add_hierarchy(hulls: &[Hull], collision: &mut Collision) -> u32 {
    let mut items: Vec<_> = hulls.iter().map(|hull| Item { bounds: hull.bounds.grown(PADDING), hull }).collect();
    add_node(&mut items, 0, collision)
}

fn add_node(items: &mut [Item], depth: usize, collision: &mut Collision) -> u32 {
    let index = collision.nodes.len();
    let mut node = BoxNode::default();
    collision.nodes.to_mut().push(node);
    for (lane, (bounds, group)) in divide(items, depth >= EVEN_DEPTH).into_iter().enumerate() {
        let contents = group.iter().map(|item| item.hull.contents).collect::<Contents>();
        let child = match group {
            [] => break,
            [item] => add_solid(item.hull, collision) | BoxNode::SOLID,
            _ => add_node(group, depth + 1, collision),
        };
        node.set(lane, child, bounds, contents);
    }
    collision.nodes.to_mut()[index] = node;
    index as u32
}

/// Splits the largest group in two until there is one for each lane, or none can be split.
fn divide<'i, 'h>(items: &'i mut [Item<'h>], evenly: bool) -> Vec<(Aabb, &'i mut [Item<'h>])> {
    let group = |items: &'i mut [Item<'h>]| (items.iter().fold(Aabb::EMPTY, |all, item| all.union(item.bounds)), items);
    let size = |(bounds, items): &(Aabb, &mut [Item])| if evenly { items.len() as f32 } else { half_area(*bounds) };
    let mut groups = vec![group(items)];
    while groups.len() < LANES {
        let divisible = (0..groups.len()).filter(|&index| groups[index].1.len() > 1);
        let Some(largest) = divisible.max_by(|&a, &b| size(&groups[a]).total_cmp(&size(&groups[b]))) else { break };
        let (_, items) = groups.remove(largest);
        let cheapest = if evenly { None } else { partition(items) };
        let (low, high) = items.split_at_mut(cheapest.unwrap_or(items.len() / 2));
        groups.extend([group(low), group(high)]);
    }
    groups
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
    let (mut cheapest, mut least) = (None, f32::INFINITY);
    for (axis, bins) in bins.iter().enumerate() {
        let mut above = *bins;
        (0..BINS - 1).rev().for_each(|bin| above[bin] = join(above[bin], above[bin + 1]));
        let mut below = (Aabb::EMPTY, 0);
        for bin in (0..BINS - 1).filter(|&bin| bins[bin].1 > 0 && above[bin + 1].1 > 0) {
            below = join(below, bins[bin]);
            let cost = [below, above[bin + 1]].map(|(bounds, count)| half_area(bounds) * count as f32).iter().sum();
            if cost < least {
                (cheapest, least) = (Some((axis, bin)), cost);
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

fn half_area(bounds: Aabb) -> f32 {
    let size = bounds.size();
    size.x * size.y + size.y * size.z + size.z * size.x
}
