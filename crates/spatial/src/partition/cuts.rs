//! Where a cell is cut.

use super::{Cut, Division, Entry, Straddling};
use crate::build::sah::cost;
use glam::Vec3;
use portcullis_geom::Aabb;
use smallvec::SmallVec;

/// A k-d tree's cut lies between two of this many slices of the cell.
const BINS: usize = 32;
/// Entering a cell costs about as much as testing this many boxes.
const CELL_COST: f32 = 4.0;
/// An octree or quadtree does not divide a cell with this few objects.
const FEW: usize = 16;

/// The planes that divide a cell whose objects fill `filled`; none for a leaf.
pub(super) fn choose(division: Division, straddling: Straddling, filled: Aabb, entries: &[Entry]) -> SmallVec<Cut, 3> {
    let axes = match division {
        Division::KdTree => return cheapest(straddling, filled, entries).into_iter().collect(),
        _ if entries.len() <= FEW => 0,
        Division::Octree => 3,
        Division::Quadtree => 2,
    };
    // Leaving the short axes uncut keeps cells near to cubes, and a flat layer from being sliced along its length.
    let longest = filled.size().to_array()[..axes].iter().copied().fold(0.0, f32::max);
    let spares_some =
        |cut: &Cut| entries.iter().filter(|entry| cut.sides(&entry.bounds) != [true; 2]).nth(FEW / 2).is_some();
    let cuts = (0..axes)
        .filter(|&axis| 2.0 * filled.size()[axis] >= longest)
        .map(|axis| Cut { axis, at: filled.centre()[axis] });
    cuts.filter(|cut| cut.at > filled.min[cut.axis] && spares_some(cut)).collect()
}

/// The cut with the least cost by the surface area heuristic, if that is less than a leaf's.
fn cheapest(straddling: Straddling, filled: Aabb, entries: &[Entry]) -> Option<Cut> {
    let count = entries.len() as f32;
    if count <= CELL_COST {
        return None;
    }
    let mut starts = [[0_u32; BINS]; 3];
    let mut ends = [[0_u32; BINS]; 3];
    let scale = BINS as f32 / filled.size().max(Vec3::splat(1e-30));
    let bin = |corner: Vec3| ((corner - filled.min) * scale).as_uvec3().min(glam::UVec3::splat(BINS as u32 - 1));
    for entry in entries {
        let start = bin(entry.bounds.min);
        let end = bin(entry.bounds.max);
        for axis in 0..3 {
            starts[axis][start[axis] as usize] += 1;
            ends[axis][end[axis] as usize] += 1;
        }
    }
    // Points on a line have no area, but are still worth parting.
    let area = |bounds: Aabb| bounds.grown(filled.size().max_element() / 256.0).half_area();
    let mut least = cost(area(filled), count - CELL_COST);
    let mut best = None;
    for axis in 0..3 {
        let mut started = 0;
        let mut ended = 0;
        for bin in 1..BINS {
            started += starts[axis][bin - 1];
            ended += ends[axis][bin - 1];
            let at = filled.min[axis] + bin as f32 / scale[axis];
            let mut low = filled;
            let mut high = filled;
            low.max[axis] = at;
            high.min[axis] = at;
            let across = if straddling == Straddling::Split { area(low) + area(high) } else { area(filled) };
            let total = cost(area(low), ended as f32)
                + cost(area(high), count - started as f32)
                + cost(across, (started - ended) as f32);
            if total < least && at > filled.min[axis] && at <= filled.max[axis] {
                least = total;
                best = Some(Cut { axis, at });
            }
        }
    }
    best
}
