//! Triangles to cast rays at, and the rays.

use anyhow::{Context, Result};
use fastrand::Rng;
use glam::{Quat, Vec3};
use portcullis_spatial::{Aabb, Ray};
use std::path::Path;

pub type Triangle = [Vec3; 3];

const RAYS: usize = 1 << 18;

pub fn point(random: &mut Rng, size: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| (random.f32() * 2.0 - 1.0) * size))
}

pub fn direction(random: &mut Rng) -> Vec3 {
    std::iter::repeat_with(|| point(random, 1.0)).find(|at| (0.1..1.0).contains(&at.length())).unwrap().normalize()
}

/// The triangles of a Quake BSP or an OBJ file that have an area, counter-clockwise from the front.
pub fn read(path: &Path) -> Result<Vec<Triangle>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut triangles = Vec::new();
    if path.extension().is_some_and(|extension| extension == "bsp") {
        let bsp = qbsp::BspData::parse(qbsp::BspParseInput { bsp: &bytes, lit: None, settings: Default::default() })?;
        for face in &bsp.faces {
            let corners: Vec<Vec3> = face.vertices(&bsp).map(|corner| corner.to_array().into()).collect();
            triangles.extend(corners.windows(2).skip(1).map(|edge| [corners[0], edge[1], edge[0]]));
        }
    } else {
        let options = tobj::LoadOptions { triangulate: true, ..Default::default() };
        for tobj::Model { mesh, .. } in tobj::load_obj_buf(&mut &bytes[..], &options, |_| Ok(Default::default()))?.0 {
            let corner = |index: u32| Vec3::from_slice(&mesh.positions[3 * index as usize..]);
            triangles.extend(mesh.indices.as_chunks().0.iter().map(|indices| indices.map(corner)));
        }
    }
    triangles.retain(|&[a, b, c]| (b - a).cross(c - a).length() > 1e-4 * (b - a).length() * (c - a).length());
    Ok(triangles)
}

/// A million triangles: half of them hills, and half boulders of many sizes on and above those.
pub fn million() -> Vec<Triangle> {
    fn sheet(side: usize, corner: impl Fn(f32, f32) -> Vec3) -> impl Iterator<Item = Triangle> {
        (0..side * side).flat_map(move |cell| {
            let at = |x, y| corner((cell % side + x) as f32 / side as f32, (cell / side + y) as f32 / side as f32);
            [[at(0, 0), at(1, 0), at(1, 1)], [at(0, 0), at(1, 1), at(0, 1)]]
        })
    }
    let ground = |x: f32, y: f32| {
        let wave = |pace: f32| (x * pace + (y * pace).cos()).sin() * (y * pace * 1.3).sin() * 4000.0 / pace;
        Vec3::new(x * 8000.0, y * 8000.0, wave(9.0) + wave(37.0) + wave(151.0))
    };
let mut triangles = sheet(500, ground).collect::<Vec<_>>();
let mut random = Rng::with_seed(1);
    for _ in 0..2500 {
        let centre = ground(random.f32(), random.f32()) + Vec3::Z * random.f32().powi(2) * 900.0;
        let size = (point(&mut random, 0.5) + 1.0) * (20.0 + random.f32().powi(3) * 150.0);
        let turn = Quat::from_scaled_axis(point(&mut random, 3.0));
        triangles.extend(sheet(10, |around, up| {
            let (ring, height) = (up * std::f32::consts::PI).sin_cos();
            centre + turn * (size * (glam::Vec2::from_angle(around * std::f32::consts::TAU) * ring).extend(-height))
        }));
    }
    triangles
}

/// A point a little in front of a random triangle, and the triangle's normal.
fn spot(triangles: &[Triangle], random: &mut Rng, size: f32) -> (Vec3, Vec3) {
    let [a, b, c] = triangles[random.usize(..triangles.len())];
    let normal = (b - a).cross(c - a).normalize_or(Vec3::Z);
    (a.lerp(b.lerp(c, random.f32()), random.f32().sqrt()) + normal * size * 1e-4, normal)
}

fn size(triangles: &[Triangle]) -> f32 {
    Aabb::around(triangles.iter().flatten().copied()).size().max_element()
}

/// From just in front of random triangles, in random directions.
pub fn scattered_rays(triangles: &[Triangle]) -> Vec<Ray> {
let mut random = Rng::with_seed(2);
let size = size(triangles);
    (0..RAYS).map(|_| Ray::new(spot(triangles, &mut random, size).0, direction(&mut random))).collect()
}

/// From lamps to tiles of four by four samples in front of random triangles, as for a lightmap.
pub fn shadow_rays(triangles: &[Triangle]) -> Vec<Ray> {
let mut random = Rng::with_seed(3);
let size = size(triangles);
    let tile = |_| {
        let (centre, normal) = spot(triangles, &mut random, size);
let lamp = centre + (normal + direction(&mut random)) * size / 30.0;
let (u, v) = normal.any_orthonormal_pair();
        (0..16_u8)
            .map(move |at| Ray::between(lamp, centre + (u * f32::from(at % 4) + v * f32::from(at / 4)) * size / 1000.0))
    };
    (0..RAYS / 16).flat_map(tile).collect()
}
