//! The triangles, boxes and rays that the structures are timed on.

use anyhow::{Context, Result};
use fastrand::Rng;
use glam::{Quat, Vec2, Vec3};
use portcullis_spatial::{Aabb, Ray};
use std::f32::consts::{PI, TAU};
use std::path::Path;

pub type Triangle = [Vec3; 3];

const RAYS: usize = 1 << 18;
const BOXES: usize = 100_000;

/// A random point within `size` of the origin along each axis.
pub fn point(random: &mut Rng, size: f32) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|_| (random.f32() * 2.0 - 1.0) * size))
}

/// A random vector of unit length.
pub fn direction(random: &mut Rng) -> Vec3 {
    loop {
        let candidate = point(random, 1.0);
        if (0.1..1.0).contains(&candidate.length()) {
            return candidate.normalize();
        }
    }
}

/// Boxes from one to three units across, within `half` of the origin.
pub fn crowd(half: Vec3) -> Vec<Aabb> {
    let mut random = Rng::with_seed(1);
    let mut boxes = Vec::new();
    for _ in 0..BOXES {
        let centre = point(&mut random, 1.0) * half;
        let reach = point(&mut random, 0.5) + 1.0;
        boxes.push(Aabb { min: centre - reach, max: centre + reach });
    }
    boxes
}

/// The triangles of a Quake BSP or an OBJ file that have an area, counter-clockwise from the front.
pub fn read(path: &Path) -> Result<Vec<Triangle>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let is_bsp = path.extension().is_some_and(|extension| extension == "bsp");
    let mut triangles = if is_bsp { read_bsp(&bytes)? } else { read_obj(&bytes)? };
    triangles.retain(|&[a, b, c]| (b - a).cross(c - a).length() > 1e-4 * (b - a).length() * (c - a).length());
    Ok(triangles)
}

fn read_bsp(bytes: &[u8]) -> Result<Vec<Triangle>> {
    let bsp = qbsp::BspData::parse(qbsp::BspParseInput { bsp: bytes, lit: None, settings: Default::default() })?;
    let mut triangles = Vec::new();
    for face in &bsp.faces {
        let corners: Vec<Vec3> = face.vertices(&bsp).map(|corner| corner.to_array().into()).collect();
        // A fan, turned over because Quake's faces run clockwise.
        triangles.extend(corners.windows(2).skip(1).map(|edge| [corners[0], edge[1], edge[0]]));
    }
    Ok(triangles)
}

fn read_obj(mut bytes: &[u8]) -> Result<Vec<Triangle>> {
    let options = tobj::LoadOptions { triangulate: true, ..Default::default() };
    let (models, _) = tobj::load_obj_buf(&mut bytes, &options, |_| Ok(Default::default()))?;
    let mut triangles = Vec::new();
    for tobj::Model { mesh, .. } in models {
        let corner = |index: u32| Vec3::from_slice(&mesh.positions[3 * index as usize..]);
        triangles.extend(mesh.indices.as_chunks().0.iter().map(|indices| indices.map(corner)));
    }
    Ok(triangles)
}

/// A million triangles: half of them hills, and half boulders of many sizes on and above those.
pub fn million() -> Vec<Triangle> {
    let mut triangles = grid(500, hills);
    let mut random = Rng::with_seed(1);
    for _ in 0..2500 {
        let centre = hills(random.f32(), random.f32()) + Vec3::Z * random.f32().powi(2) * 900.0;
        let size = (point(&mut random, 0.5) + 1.0) * (20.0 + random.f32().powi(3) * 150.0);
        let turn = Quat::from_scaled_axis(point(&mut random, 3.0));
        triangles.extend(grid(10, |around, up| centre + turn * (size * sphere(around, up))));
    }
    triangles
}

/// Two triangles for each of `side` by `side` cells of a `surface`, whose two parameters run from 0 to 1.
fn grid(side: usize, surface: impl Fn(f32, f32) -> Vec3) -> Vec<Triangle> {
    let at = |column: usize, row: usize| surface(column as f32 / side as f32, row as f32 / side as f32);
    let mut triangles = Vec::new();
    for row in 0..side {
        for column in 0..side {
            triangles.push([at(column, row), at(column + 1, row), at(column + 1, row + 1)]);
            triangles.push([at(column, row), at(column + 1, row + 1), at(column, row + 1)]);
        }
    }
    triangles
}

fn hills(x: f32, y: f32) -> Vec3 {
    let wave = |pace: f32| (x * pace + (y * pace).cos()).sin() * (y * pace * 1.3).sin() * 4000.0 / pace;
    Vec3::new(x * 8000.0, y * 8000.0, wave(9.0) + wave(37.0) + wave(151.0))
}

fn sphere(around: f32, up: f32) -> Vec3 {
    let (radius, depth) = (up * PI).sin_cos();
    (Vec2::from_angle(around * TAU) * radius).extend(-depth)
}

/// A point a little in front of a triangle.
struct Spot {
    position: Vec3,
    normal: Vec3,
}

impl Spot {
    fn random(triangles: &[Triangle], scene_size: f32, random: &mut Rng) -> Self {
        let [a, b, c] = triangles[random.usize(..triangles.len())];
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Z);
        let on_triangle = a.lerp(b.lerp(c, random.f32()), random.f32().sqrt());
        Self { position: on_triangle + normal * scene_size * 1e-4, normal }
    }
}

fn scene_size(triangles: &[Triangle]) -> f32 {
    Aabb::around(triangles.iter().flatten().copied()).size().max_element()
}

/// From just in front of random triangles, in random directions.
pub fn scattered_rays(triangles: &[Triangle]) -> Vec<Ray> {
    let mut random = Rng::with_seed(2);
    let size = scene_size(triangles);
    let mut rays = Vec::new();
    for _ in 0..RAYS {
        let spot = Spot::random(triangles, size, &mut random);
        rays.push(Ray::new(spot.position, direction(&mut random)));
    }
    rays
}

/// From lamps to tiles of four by four samples in front of random triangles, as for a lightmap.
pub fn shadow_rays(triangles: &[Triangle]) -> Vec<Ray> {
    let mut random = Rng::with_seed(3);
    let size = scene_size(triangles);
    let mut rays = Vec::new();
    while rays.len() < RAYS {
        let Spot { position, normal } = Spot::random(triangles, size, &mut random);
        let lamp = position + (normal + direction(&mut random)) * size / 30.0;
        let (across, down) = normal.any_orthonormal_pair();
        for sample in 0..16_u8 {
            let offset = across * f32::from(sample % 4) + down * f32::from(sample / 4);
            rays.push(Ray::between(lamp, position + offset * size / 1000.0));
        }
    }
    rays
}
