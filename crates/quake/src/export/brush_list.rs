//! The BSPX lump `BRUSHLIST`: each model's brushes, for engines that collide boxes of any size with them.

use super::nodes::quake_contents;
use crate::bsp::contents;
use portcullis_format::{Brush, COORDINATE_LIMIT, Contents, Scene, Side};
use portcullis_geom::{Aabb, DPlane, Plane, bevel, polygon};
use portcullis_tree::SIDE_LIMIT;

const VERSION: u32 = 1;
/// The lump's contents for a clip brush.
const CLIP: i32 = -8;

pub(super) fn lump(scene: &Scene, model_count: usize) -> Vec<u8> {
    let mut models = vec![(0_u32, 0_u32, Vec::new()); model_count];
    for brush in scene.brushes.iter() {
        let kind = if brush.contents.contains(Contents::PLAYER_CLIP) { CLIP } else { quake_contents(brush.contents) };
        let Some((bounds, planes)) = (kind != contents::EMPTY).then(|| shape(scene, brush)).flatten() else { continue };
        let (brush_count, plane_count, bytes) = &mut models[brush.model.index()];
        (*brush_count, *plane_count) = (*brush_count + 1, *plane_count + planes.len() as u32);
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

/// The brush's box and its planes that are not axial, bevels included; `None` if it is degenerate.
fn shape(scene: &Scene, brush: &Brush) -> Option<(Aabb, Vec<Plane>)> {
    let sides = Some(brush.sides.of(&scene.sides)).filter(|sides| sides.len() <= SIDE_LIMIT)?;
    let planes: Vec<DPlane> = sides.iter().filter_map(Side::plane).collect();
    let faces = polygon::solid_faces(&planes, 4.0 * COORDINATE_LIMIT);
    let bounds = Aabb::around(faces.iter().flatten().map(|corner| corner.as_vec3()));
    let reach = bounds.min.abs().max(bounds.max.abs()).max_element();
    if bounds.size().min_element() <= 0.0 || f64::from(reach) > COORDINATE_LIMIT {
        return None;
    }
    let bevels = bevel::box_bevels(&planes, &faces);
    let slanted = planes.into_iter().chain(bevels).filter(|plane| plane.normal.abs().max_element() < 1.0);
    Some((bounds, slanted.map(DPlane::as_plane).collect()))
}
