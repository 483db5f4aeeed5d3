//! Chooses the brush side that paints a part of the boundary where no side lies exactly.

use crate::brushes::{Solid, SolidSet};
use crate::partition::Fill;
use crate::tolerance::SHAVING;
use portcullis_format::{BrushFlags, COORDINATE_LIMIT, SideId, SurfaceFlags};
use portcullis_geom::Aabb;
use portcullis_geom::exact::ExactPolygon;

/// In units, how far a side is looked for at first.
const NEARBY: f64 = 0.5;
/// A side at right angles to the polygon counts as this many units farther than one that faces its way.
const TURN_COST: f64 = 0.25;

/// A polygon that is turned to face its viewer, and its paint.
pub(super) struct Painted {
    pub polygon: ExactPolygon,
    pub side: SideId,
    pub is_two_sided: bool,
}

/// Paints `polygon`, which has `fills` in front and behind, as the nearest side of a brush that could part those.
///
/// `None` if that side is not drawn.
pub(super) fn nearest_side(set: &SolidSet, polygon: ExactPolygon, [front, back]: [Fill; 2]) -> Option<Painted> {
    let centre = polygon.centre();
    let normal = set.planes.unit(polygon.plane()).normal;
    let fills = |solid: &Solid, inside: Fill, outside: Fill| {
        if inside.is_opaque() || outside.is_opaque() {
            inside.is_opaque() && solid.kind.is_opaque()
        } else {
            (inside.contents - outside.contents).intersects(solid.kind.contents)
        }
    };

    // The opaque surface must close, however far that takes. Between other contents, no side nearby means no face.
    let farthest = if front.is_opaque() || back.is_opaque() { 16.0 * COORDINATE_LIMIT } else { NEARBY };
    let mut best = None;
    let mut least_cost = farthest;
    let mut reach = NEARBY;
    while best.is_none() && reach <= farthest {
        for solid in
            set.near(Aabb::around([centre.as_vec3()]).grown(reach as f32)).into_iter().map(|at| &set.solids[at])
        {
            let is_behind = fills(solid, back, front);
            if !is_behind && !fills(solid, front, back) {
                continue;
            }
            let facing = if is_behind { normal } else { -normal };
            // From just outside, a side that is buried under a shaving is farther than the shaving's own.
            let eye = centre + facing * SHAVING;
            let heights = solid.sides.iter().map(|side| set.planes.unit(side.plane).distance_to(eye));
            let clearance = heights.fold(0.0, f64::max);
            for side in &solid.sides {
                let plane = set.planes.unit(side.plane);
                let cost = clearance + plane.distance_to(eye).abs() + TURN_COST * (1.0 - plane.normal.dot(facing));
                if cost <= least_cost {
                    least_cost = cost;
                    best = Some((solid, side, is_behind));
                }
            }
        }
        reach *= 8.0;
    }

    let (solid, side, is_behind) = best.filter(|(_, side, _)| !side.flags.contains(SurfaceFlags::NO_DRAW))?;
    Some(Painted {
        polygon: if is_behind { polygon } else { polygon.reversed() },
        side: side.source,
        is_two_sided: solid.kind.flags.contains(BrushFlags::MIRROR_INSIDE),
    })
}
