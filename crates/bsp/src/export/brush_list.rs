//! The BSPX lump `BRUSHLIST`: each model's brushes, for engines that collide boxes of any size with them.

use crate::Engine;
use crate::lumps::contents;
use portcullis_format::{Contents, Scene};
use portcullis_geom::{DPlane, Plane};

const VERSION: u32 = 1;
/// The lump's contents for a clip brush.
const CLIP: i32 = -8;

/// One model's part of the lump.
#[derive(Clone, Default)]
struct ModelBrushes {
    brush_count: u32,
    plane_count: u32,
    bytes: Vec<u8>,
}

pub(super) fn lump(scene: &Scene, engine: Engine) -> Vec<u8> {
    let mut models = vec![ModelBrushes::default(); scene.model_count()];
    for brush in scene.brushes.iter() {
        let kind =
            if brush.contents.contains(Contents::PLAYER_CLIP) { CLIP } else { engine.leaf_contents(brush.contents) };
        if kind == contents::EMPTY {
            continue;
        }
        let Some(solid) = scene.polyhedron(brush) else { continue };
        // The box stands for the axial planes.
        let is_slanted = |plane: &Plane| plane.normal.cmpne(glam::Vec3::ZERO).bitmask().count_ones() > 1;
        let planes: Vec<Plane> = solid.bevelled_planes().into_iter().map(DPlane::as_plane).filter(is_slanted).collect();
        let model = &mut models[brush.model.index()];
        model.brush_count += 1;
        model.plane_count += planes.len() as u32;
        model.bytes.extend(bytemuck::bytes_of(&solid.bounds()));
        model.bytes.extend(bytemuck::bytes_of(&[kind as u16, planes.len() as u16]));
        model.bytes.extend(bytemuck::cast_slice(&planes));
    }
    let mut lump = Vec::new();
    for (number, model) in (0..).zip(models) {
        lump.extend(bytemuck::bytes_of(&[VERSION, number, model.brush_count, model.plane_count]));
        lump.extend(model.bytes);
    }
    lump
}
