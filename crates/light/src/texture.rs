//! What light needs to know of a material.

use glam::{Vec2, Vec3};
use portcullis_format::lights::Projection;
use portcullis_format::{MaterialFlags, MaterialId, Scene};

/// The palette index of a hole.
const HOLE: u8 = 255;

pub const GREY: Vec3 = Vec3::splat(0.5);

/// Red, green, blue and alpha at a place in texels. The image repeats.
pub fn texel(scene: &Scene, material: MaterialId, at: Vec2) -> [u8; 4] {
    let image = &scene.images[scene.materials[material.index()].image.index()];
    let wrap = |at: f32, size: u32| (at.floor() as i64).rem_euclid(size.into()) as usize;
    let index = wrap(at.y, image.height) * image.width as usize + wrap(at.x, image.width);
    let pixels = image.pixels.of(&scene.pixels);
    let Some(palette) = scene.palettes.get(image.palette.index()) else { return pixels.as_chunks().0[index] };
    let [red, green, blue] = palette[usize::from(pixels[index])];
    [red, green, blue, if pixels[index] == HOLE { 0 } else { 255 }]
}

/// From 0 to 1.
pub fn colour([red, green, blue, _]: [u8; 4]) -> Vec3 {
    Vec3::new(red.into(), green.into(), blue.into()) / 255.0
}

/// The colour that a lamp throws along `way`; black outside its picture.
pub fn projected(scene: &Scene, Projection { material, axes }: &Projection, way: Vec3) -> Vec3 {
    let [right, down, forward] = axes.map(|axis| axis.dot(way));
    if right.abs().max(down.abs()) >= forward {
        return Vec3::ZERO;
    }
    let image = &scene.images[scene.materials[material.index()].image.index()];
    let place = (Vec2::new(right, down) / forward + 1.0) / 2.0 * Vec2::new(image.width as f32, image.height as f32);
    colour(texel(scene, *material, place))
}

/// From 0 to 1, over a scattering of the texels that are not holes. A missing texture is grey.
pub fn mean_colour(scene: &Scene, material: MaterialId) -> Vec3 {
    if scene.materials[material.index()].flags.contains(MaterialFlags::MISSING) {
        return GREY;
    }
    let image = &scene.images[scene.materials[material.index()].image.index()];
    let size = Vec2::new(image.width as f32, image.height as f32);
    let places = (0..377).map(|index| Vec2::new(index as f32, (index * 233 % 377) as f32) / 377.0 * size);
    let solid = places.map(|at| texel(scene, material, at)).filter(|texel| texel[3] >= 128);
    let (sum, count) = solid.fold((Vec3::ZERO, 0.0), |(sum, count), [red, green, blue, _]| {
        (sum + Vec3::new(red.into(), green.into(), blue.into()), count + 255.0)
    });
    sum / f32::max(count, 1.0)
}
