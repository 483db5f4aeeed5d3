//! Walls that stop sight but show nothing, such as caulk where a mapper expected a model to stand.
//!
//! The PVS hides what is beyond them. They are drawn as the void, so that a picture does not depend on the culling.

use glam::DVec3;
use portcullis_format::{
    Brush, BrushFlags, COORDINATE_LIMIT, Contents, MaterialFlags, ModelId, Scene, Side, SurfaceFlags,
};
use portcullis_geom::polygon;
use rayon::prelude::*;

/// A blind hides only what is this many units behind it, and so never a face that it is flush with.
pub const SETBACK: f32 = 0.5;

/// The triangles of the world's structural sides that are undrawn or can be seen through. A stripped level has none.
pub fn triangles(scene: &Scene) -> Vec<[DVec3; 3]> {
    let is_structure = |brush: &&Brush| {
        brush.model == ModelId::WORLD
            && brush.contents.intersects(Contents::OPAQUE)
            && !brush.flags.intersects(BrushFlags::DETAIL | BrushFlags::NOT_IN_HULL_0)
    };
    let is_blind = |side: &Side| {
        let Some(surface) = scene.surfaces.get(side.surface.index()) else { return false };
        let flags = scene.materials.get(surface.material.index()).map(|material| material.flags).unwrap_or_default();
        surface.flags.contains(SurfaceFlags::NO_DRAW)
            || flags.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT)
    };
    let of_brush = |sides: &[Side]| {
        let (planes, blind): (Vec<_>, Vec<_>) =
            sides.iter().filter_map(|side| Some((side.plane()?, is_blind(side)))).unzip();
        let faces = polygon::solid_faces(&planes, 4.0 * COORDINATE_LIMIT);
        let is_bounded = faces.iter().flatten().all(|corner| corner.abs().max_element() <= COORDINATE_LIMIT + 1.0);
        let blinds = faces.into_iter().zip(blind).filter(move |&(_, is_blind)| is_blind && is_bounded);
        blinds.flat_map(|(corners, _)| (2..corners.len()).map(move |at| [corners[0], corners[at - 1], corners[at]]))
    };
    let brushes = scene.brushes.par_iter().filter(is_structure).map(|brush| brush.sides.of(&scene.sides));
    brushes.filter(|sides| sides.iter().any(is_blind)).flat_map_iter(of_brush).collect()
}
