//! Fills the narrow cracks between structural brushes, in a level that would otherwise leak.

use crate::matter::Matter;
use crate::solids::{Solid, SolidSet, Wall};
use crate::tolerance::CRACK;
use portcullis_format::{Contents, SurfaceFlags};
use portcullis_geom::exact::PlaneBox;
use rayon::prelude::*;

/// The cosine of 172°: sides that face each other at least this squarely can make a crack.
const FACING: f64 = -0.99;

/// A solid for each place where two sides face each other less than [`CRACK`] apart throughout.
pub(crate) fn across_cracks(set: &SolidSet, outer: &PlaneBox) -> Vec<Solid> {
    let seals = |solid: &Solid| solid.matter.is_opaque() && !solid.matter.is_detail();
    let from_solid = |(index, first): (usize, &Solid)| {
        let mut bridges = Vec::new();
        let later = set.near(first.bounds.grown(CRACK as f32)).into_iter().filter(|&other| other > index);
        for second in later.map(|other| &set.solids[other]).filter(|solid| seals(solid)) {
            let pairs = first.walls.iter().flat_map(|a| second.walls.iter().map(move |b| [a, b]));
            let faces_other = |[a, b]: &[&Wall; 2]| {
                a.plane != b.plane.flipped()
                    && set.planes.unit(a.plane).normal.dot(set.planes.unit(b.plane).normal) < FACING
            };
            bridges.extend(pairs.filter(faces_other).filter_map(|sides| bridge(set, [first, second], sides, outer)));
        }
        bridges
    };
    set.solids.par_iter().enumerate().filter(|(_, solid)| seals(solid)).flat_map_iter(from_solid).collect()
}

/// The space in front of both `sides` and behind the solids' other walls, if it is a crack.
fn bridge(set: &SolidSet, solids: [&Solid; 2], sides: [&Wall; 2], outer: &PlaneBox) -> Option<Solid> {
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
    let turned = sides.map(|side| Wall { plane: side.plane.flipped(), flags: SurfaceFlags::NO_DRAW, ..*side });
    let others =
        (0..2).flat_map(|which| solids[which].walls.iter().filter(move |wall| wall.plane != sides[which].plane));
    let is_sky = solids.iter().all(|solid| solid.matter.contents == Contents::SKY);
    let matter = if is_sky { solids[0].matter } else { Matter::SOLID };
    let mut bridge =
        Solid::unshaped(solids[0].brush, solids[0].model, matter, turned.into_iter().chain(others.copied()).collect());
    bridge.shape(set.planes, outer);
    let mut corners = bridge.faces.iter().flat_map(|face| face.points());
    let is_narrow = corners.all(|point| planes.iter().all(|plane| plane.distance_to(point) < CRACK));
    drop(corners);
    (is_narrow && !bridge.faces.is_empty()).then_some(bridge)
}
