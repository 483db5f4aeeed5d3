//! Detail that keeps the void out, as Quake 2's may. Only the brushes that are needed for that become structure.

use super::SolidSet;
use super::flood::{Leak, RoughTree};
use super::solids::Solid;
use crate::partition::piece::Piece;
use portcullis_format::{BrushFlags, Occupant};
use portcullis_geom::exact::ExactPolygon;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::ops::ControlFlow;

pub(super) fn may_seal(solid: &Solid) -> bool {
    solid.kind.flags.contains(BrushFlags::MAY_SEAL)
}

/// The solids of a leaking `set`, with the detail through which it leaks made structure.
///
/// `rough_tree` was built from its `pieces`. The error is a leak that passes through no detail.
pub(super) fn promote(
    set: &SolidSet,
    pieces: &[Piece],
    rough_tree: &RoughTree,
    occupants: &[Occupant],
) -> Result<Vec<Solid>, Leak> {
    let regions = rough_tree.void_and_inside(occupants)?;
    let reaches = |polygon: &ExactPolygon, is_wanted: &dyn Fn(usize, &ExactPolygon) -> bool| {
        let visit = |leaf, part: &ExactPolygon| {
            if is_wanted(leaf, part) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        rough_tree.bsp.descend(set.planes, 0, polygon, |_| true, visit).is_break()
    };
    let backs_on_inside = |part: &ExactPolygon| reaches(&part.reversed(), &|leaf, _| regions.is_inside[leaf]);
    let is_way_out =
        |piece: &&Piece| reaches(&piece.polygon, &|leaf, part| regions.is_void[leaf] && backs_on_inside(part));
    let ways_out: FxHashSet<u32> = pieces.par_iter().filter(is_way_out).map(|piece| piece.role.source).collect();

    let mut solids = set.solids.to_vec();
    for solid in &mut solids {
        if may_seal(solid) && solid.sides.iter().any(|side| ways_out.contains(&side.source.0)) {
            solid.kind.flags -= BrushFlags::DETAIL | BrushFlags::DETAIL_WALL | BrushFlags::MAY_SEAL;
        }
    }
    Ok(solids)
}
