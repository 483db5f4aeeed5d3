//! The brush and brush side lumps.

use crate::export::planes::PlaneLump;
use crate::lumps::quake2::{self, BrushSide, Lumps, contents};
use portcullis_format::target::BevelledBrush;
use portcullis_format::{BrushFlags, BrushId, Contents, MaterialFlags, Run, Scene, Side};
use portcullis_geom::Plane;

pub(super) fn add(
    lumps: &mut Lumps,
    planes: &mut PlaneLump,
    scene: &Scene,
    brushes: &[BevelledBrush],
    side_tex_infos: &[i32],
) {
    for brush in brushes {
        let first = lumps.brush_sides.len();
        for &(Plane { normal, distance }, side) in &brush.sides {
            // Adding zero turns a negative zero positive, so that equal planes have equal bytes.
            let plane = planes.index(Plane { normal: normal + 0.0, distance: distance + 0.0 });
            lumps.brush_sides.push(BrushSide { plane, tex_info: side_tex_infos[side.index()] });
        }
        let sides = Run::from(first..lumps.brush_sides.len());
        lumps.brushes.push(quake2::Brush { sides, contents: flags(scene, brush.brush) });
    }
}

/// What the compiler took the brush for, and the flags written on it that mean something only to the game.
fn flags(scene: &Scene, id: BrushId) -> u32 {
    let brush = &scene.brushes[id.index()];
    let written = scene.game_contents.get(id.index()).copied().unwrap_or(0);
    let mut flags = contents::of(brush.contents) | written & !(contents::VISIBLE | contents::DETAIL);
    // Mist that stops players was taken for a fence, but shots pass through it.
    let clipped_mist = contents::MIST | contents::PLAYER_CLIP;
    if brush.contents == Contents::FENCE && written & contents::MIST != 0 {
        flags |= contents::MIST;
        if written & (clipped_mist | contents::WINDOW) == clipped_mist {
            flags &= !contents::WINDOW;
        }
    }
    let is_see_through = |side: &Side| scene.material_of(side.surface).flags.intersects(MaterialFlags::SEE_THROUGH);
    if brush.sides.of(&scene.sides).iter().any(is_see_through) {
        flags |= contents::TRANSLUCENT;
    }
    if brush.flags.contains(BrushFlags::DETAIL) {
        flags |= contents::DETAIL;
    }
    flags
}
