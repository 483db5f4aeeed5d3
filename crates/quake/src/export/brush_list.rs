//! The BSPX lump `BRUSHLIST`: each model's brushes, for engines that collide boxes of any size with them.

use super::nodes::quake_contents;
use crate::bsp::contents;
use portcullis_format::{Contents, Scene};
use portcullis_tree::collision::Shape;

const VERSION: u32 = 1;
/// The lump's contents for a clip brush.
const CLIP: i32 = -8;

pub(super) fn lump(scene: &Scene, model_count: usize) -> Vec<u8> {
    let mut models = vec![(0_u32, 0_u32, Vec::new()); model_count];
    for brush in scene.brushes.iter() {
        let kind = if brush.contents.contains(Contents::PLAYER_CLIP) { CLIP } else { quake_contents(brush.contents) };
        let shape = (kind != contents::EMPTY).then(|| Shape::of_brush(scene, brush)).flatten();
        let Some(Shape { bounds, mut planes, .. }) = shape else { continue };
        // The box stands for the axial planes.
        planes.retain(|plane| plane.normal.cmpne(glam::Vec3::ZERO).bitmask().count_ones() > 1);
        let (brush_count, plane_count, bytes) = &mut models[brush.model.index()];
        *brush_count = *brush_count + 1;
        *plane_count = *plane_count + planes.len() as u32;
        bytes.extend(bytemuck::bytes_of(&bounds));
        bytes.extend(bytemuck::bytes_of(&[kind as u16, planes.len() as u16]));
        bytes.extend(bytemuck::cast_slice(&planes));
    }
    let mut lump = Vec::new();
    for (number, (brush_count, plane_count, bytes)) in (0..).zip(models) {
        lump.extend(bytemuck::bytes_of(&[VERSION, number, brush_count, plane_count]));
        lump.extend::<Vec<u8>>(bytes);
    }
    lump
}
