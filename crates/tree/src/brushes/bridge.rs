//! Fills the narrow cracks between structural brushes, in a level that would otherwise leak.

use super::kind::BrushKind;
use super::solids::{Side, Solid, SolidSet};
use crate::tolerance::CRACK;
use portcullis_format::{Contents, SurfaceFlags};
use portcullis_geom::exact::PlaneBox;
use rayon::prelude::*;

/// The cosine of 172°: sides that face each other at least this squarely can make a crack.
const FACING: f64 = -0.99;

/// A solid for each place where two sides face each other less than [`CRACK`] apart throughout.
pub(crate) fn across_cracks(set: &SolidSet, outer: &PlaneBox) -> Vec<Solid> {
    let from_solid = |(index, first): (usize, &Solid)| {
        let mut bridges = Vec::new();
        let later = set.near(first.bounds.grown(CRACK as f32)).into_iter().filter(|&other| other > index);
        for second in later.map(|other| &set.solids[other]).filter(|solid| solid.kind.seals()) {
            let pairs = first.sides.iter().flat_map(|a| second.sides.iter().map(move |b| [a, b]));
            let faces_other = |[a, b]: &[&Side; 2]| {
                a.plane != b.plane.flipped()
                    && set.planes.unit(a.plane).normal.dot(set.planes.unit(b.plane).normal) < FACING
            };
            bridges.extend(pairs.filter(faces_other).filter_map(|sides| bridge(set, [first, second], sides, outer)));
        }
        bridges
    };
    set.solids.par_iter().enumerate().filter(|(_, solid)| solid.kind.seals()).flat_map_iter(from_solid).collect()
}

/// The space in front of both `sides` and behind the solids' other sides, if it is a crack.
fn bridge(set: &SolidSet, solids: [&Solid; 2], sides: [&Side; 2], outer: &PlaneBox) -> Option<Solid> {
    let planes = sides.map(|side| set.planes.unit(side.plane));
    // Most facing sides are the far sides of two brushes, or have a corridor between them.
    let comes_close = |solid: &Solid, plane: portcullis_geom::DPlane| {
        let heights = solid.faces.iter().flat_map(|face| face.points()).map(|point| plane.distance_to(point));
        let (low, high) = heights.fold((f64::MAX, f64::MIN), |(low, high), at| (at.min(low), at.max(high)));
        low < CRACK && high > 0.0
    };
    if !comes_close(solids[1], planes[0]) || !comes_close(solids[0], planes[1]) {
        return None;
    }
    let turned = sides.map(|side| Side { plane: side.plane.flipped(), flags: SurfaceFlags::NO_DRAW, ..*side });
    let others =
        (0..2).flat_map(|which| solids[which].sides.iter().filter(move |other| other.plane != sides[which].plane));
    let is_sky = solids.iter().all(|solid| solid.kind.contents == Contents::SKY);
    let kind = if is_sky { solids[0].kind } else { BrushKind::SOLID };
    let mut bridge =
        Solid::unshaped(solids[0].brush, solids[0].model, kind, turned.into_iter().chain(others.copied()).collect());
    bridge.shape(set.planes, outer);
    let mut corners = bridge.faces.iter().flat_map(|face| face.points());
    let is_narrow = corners.all(|point| planes.iter().all(|plane| plane.distance_to(point) < CRACK));
    drop(corners);
    (is_narrow && !bridge.faces.is_empty()).then_some(bridge)
}
