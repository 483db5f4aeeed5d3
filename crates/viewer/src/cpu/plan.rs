//! The view from above, which shows what the PVS leaves.

use super::raster::{BAND, Corner, Triangle};
use super::{Shot, narrow};
use crate::look;
use glam::{DVec3, Vec2, Vec3};
use portcullis_format::{CellId, MaterialFlags, ModelId};
use portcullis_runtime::{Aabb, Frame, World};
use rayon::prelude::*;

/// A face is a floor if its normal has at least this many 127ths upward.
const FLOOR: i8 = 40;

/// A drop of this many units between two pixels is drawn as a line.
const LEDGE: f32 = 24.0;

/// The floor that shows at a pixel. Those in visible cells go over all others, and then the highest wins.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Floor {
    is_visible: bool,
    /// Above the lowest vertex, in units.
    height: f32,
    cell: CellId,
}

/// Fits the level into the picture.
struct Sheet {
    bounds: Aabb,
    size: [usize; 2],
    pixels_per_unit: f32,
}

impl Sheet {
    fn new(bounds: Aabb, size: [usize; 2]) -> Self {
        let fit = Vec2::from_array(size.map(|side| side as f32)) / bounds.size().truncate();
        Self { bounds, size, pixels_per_unit: fit.min_element() * 0.94 }
    }

    fn pixel(&self, point: Vec3) -> Vec2 {
        let offset = (point - self.bounds.centre()).truncate() * Vec2::new(1.0, -1.0);
        offset * self.pixels_per_unit + Vec2::from_array(self.size.map(|side| side as f32)) / 2.0
    }
}

pub(super) fn draw(world: &World, frame: &Frame, shot: &Shot) -> Vec<[u8; 3]> {
    let floors = floor_triangles(world);
    let sheet = Sheet::new(Aabb::around(floors.iter().flatten().copied()), shot.sampled_size());
    let shown = shown_floors(world, frame, &sheet, &floors);
    let [width, _] = sheet.size;
    let line = shot.samples.max(1) as usize;
    let eye = sheet.pixel(shot.camera.eye);
    let heading = Vec2::from_angle(-shot.camera.yaw.to_radians());
    let colour = |at: usize| {
        // An arrowhead at the eye, white with a black rim.
        let offset = (Vec2::new((at % width) as f32, (at / width) as f32) - eye) / line as f32;
        let outside = (offset.perp_dot(heading).abs() * 0.92 + (offset.dot(heading) - 9.0) * 0.38)
            .max(-offset.dot(heading) - 4.0);
        if outside < 1.5 {
            return Vec3::splat(f32::from(outside < 0.0));
        }
        let Some(floor) = shown[at] else { return look::BACKGROUND };
        let differs =
            |other: Floor| (other.height - floor.height).abs() > LEDGE || floor.is_visible && other.cell != floor.cell;
        let is_edge =
            [line, line * width].iter().any(|step| shown.get(at + step).is_some_and(|other| other.is_none_or(differs)));
        let rise = floor.height / (sheet.bounds.size().z + 1.0);
        let fill = if floor.is_visible { look::cell_colour(floor.cell) } else { Vec3::splat(0.24 + 0.2 * rise) };
        fill * if is_edge { 0.55 } else { 1.0 }
    };
    (0..shown.len()).into_par_iter().map(|at| narrow(colour(at) * 255.0)).collect()
}

fn floor_triangles(world: &World) -> Vec<[Vec3; 3]> {
    let level = world.level();
    let is_sky = |material: usize| {
        level.scene.materials.get(material).is_some_and(|found| found.flags.contains(MaterialFlags::SKY))
    };
    let batches = world.model_batches(ModelId::WORLD).filter(|batch| !is_sky(batch.material.index()));
    let floor = |indices: &[u32; 3]| {
        let [a, b, c] = indices.map(|index| level.mesh.vertices.get(index as usize));
        (a?.normal[2] >= FLOOR).then_some([a?, b?, c?].map(|vertex| vertex.position))
    };
    batches.flat_map(|batch| batch.indices.of(&level.mesh.indices).as_chunks().0).filter_map(floor).collect()
}

fn shown_floors(world: &World, frame: &Frame, sheet: &Sheet, floors: &[[Vec3; 3]]) -> Vec<Option<Floor>> {
    let [width, height] = sheet.size;
    let bottom = sheet.bounds.min.z;
    let corner = |point: Vec3| Corner {
        place: DVec3::from((sheet.pixel(point).as_dvec2() - super::raster::SAMPLE, 1.0)),
        nearness: (point.z - bottom).into(),
        uv: point.truncate(),
    };
    let triangles: Vec<_> =
        floors.iter().filter_map(|floor| Triangle::new(floor.map(corner), sheet.size, false)).collect();
    let mut shown = vec![None; width * height];
    shown.par_chunks_mut(width.max(1) * BAND).enumerate().for_each(|(band, shown)| {
        for triangle in &triangles {
            triangle.cover(band * BAND..(band + 1) * BAND, width, |x, y| {
                let height = triangle.nearness(x, y);
                let cell = world.cell_at(triangle.uv(x, y)[0].extend(bottom + height + 0.5));
                let floor = cell.map(|cell| Floor { is_visible: frame.may_see(cell), height, cell });
                let shown = &mut shown[y % BAND * width + x];
                if floor > *shown {
                    *shown = floor;
                }
            });
        }
    });
    shown
}
