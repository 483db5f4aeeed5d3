//! For `cargo xtask bench culling`: what frames of a level draw, what they miss and how long they take.
//!
//! `frames LEVEL.cull VIEWS` prints one JSON object, and writes the triangles and the cameras to VIEWS for a peer.

use glam::{Vec2, Vec3};
use portcullis::format::{Contents, FaceId, ModelId};
use portcullis::runtime::spatial::{Builder, Ray, TriangleBvh};
use portcullis::runtime::{AreaPortals, Camera, Frame, LevelFile, Objects, World};
use std::collections::HashSet;
use std::error::Error;
use std::time::Instant;

const VIEW_COUNT: usize = 240;
const ASPECT: f32 = 16.0 / 9.0;
/// In units, above the floor.
const EYE_HEIGHT: f32 = 47.0;
/// How many rays of each view are held against its draw list.
const RAYS: usize = 20_000;
/// A frame's time is its quickest of this many.
const RUNS: usize = 5;

struct Triangle {
    corners: [Vec3; 3],
    face: FaceId,
    is_opaque: bool,
}

fn triangles(world: &World) -> Vec<Triangle> {
    let level = world.level();
    let mut triangles = Vec::new();
    for piece in world.model_pieces(ModelId::WORLD) {
        let is_opaque = level.scene.materials[piece.material.index()].flags.is_opaque();
        for indices in piece.indices.of(&level.mesh.indices).as_chunks().0 {
            let corners = indices.map(|index| level.mesh.vertices[index as usize].position);
            triangles.push(Triangle { corners, face: piece.face, is_opaque });
        }
    }
    triangles
}

/// Level cameras at eye height, spread evenly over the floors.
fn cameras(world: &World, triangles: &[Triangle], random: &mut fastrand::Rng) -> Vec<Camera> {
    let mut floors = Vec::new();
    let mut total = 0.0;
    for &Triangle { corners: [a, b, c], .. } in triangles {
        let facing = (b - a).cross(c - a);
        if facing.z > 0.7 * facing.length() {
            total += facing.length();
            floors.push((total, [a, b, c]));
        }
    }
    let mut attempt = || {
        let share = random.f32() * total;
        let &(_, [a, b, c]) = floors.get(floors.partition_point(|&(so_far, _)| so_far < share))?;
        let floor = a.lerp(b.lerp(c, random.f32()), random.f32().sqrt());
        let eye = floor + Vec3::Z * EYE_HEIGHT;
        let has_room =
            world.cell_at(eye).is_some() && world.line_of_sight(floor + Vec3::Z, eye, Contents::BLOCKS_PLAYER);
        has_room.then(|| Camera { eye, yaw: random.f32() * 360.0, ..Camera::default() })
    };
    (0..200 * VIEW_COUNT).filter_map(|_| attempt()).take(VIEW_COUNT).collect()
}

/// All `f32`: both counts; each triangle's corners and 1 if it is opaque; each camera's eye, three axes and spread.
fn for_peer(triangles: &[Triangle], cameras: &[Camera]) -> Vec<f32> {
    let mut numbers = vec![triangles.len() as f32, cameras.len() as f32];
    for triangle in triangles {
        numbers.extend_from_slice(bytemuck::cast_slice(&triangle.corners));
        numbers.push(triangle.is_opaque.into());
    }
    for camera in cameras {
        numbers.extend(camera.eye.to_array());
        numbers.extend_from_slice(bytemuck::cast_slice(&camera.axes()));
        numbers.extend(camera.spread(ASPECT).to_array());
    }
    numbers
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [level, views] = &paths[..] else { return Err("usage: frames LEVEL.cull VIEWS".into()) };
    let file = LevelFile::open(level)?;
    let world = file.world();
    let triangles = triangles(&world);
    let walls =
        TriangleBvh::build(&triangles.iter().map(|triangle| triangle.corners).collect::<Vec<_>>(), Builder::Sah)?;
    let mut random = fastrand::Rng::with_seed(1);
    let cameras = cameras(&world, &triangles, &mut random);
    std::fs::write(views, bytemuck::cast_slice(&for_peer(&triangles, &cameras)))?;

    // The peer is given no doors, so there are none here.
    let objects = Objects::default();
    let portals = AreaPortals::new(&world);
    let mut frame = Frame::new(&world);
    let mut rows: Vec<[f64; 4]> = Vec::new();
    let mut missed = 0;
    for camera in &cameras {
        let view = camera.view(ASPECT);
        let mut seconds = f64::MAX;
        for _ in 0..RUNS {
            let start = Instant::now();
            frame.cull(&world, &view, &objects, &portals);
            seconds = seconds.min(start.elapsed().as_secs_f64());
        }
        let drawn: u32 =
            frame.faces().iter().filter_map(|&face| world.piece(face)).map(|piece| piece.indices.count / 3).sum();
        let batched: u32 = frame.batches().iter().map(|batch| batch.indices.count / 3).sum();
        rows.push([
            drawn.into(),
            seconds * 1e6,
            f64::from(batched) / f64::from(drawn.max(1)),
            frame.batches().len() as f64,
        ]);

        let listed: HashSet<FaceId> = frame.faces().iter().copied().collect();
        let [right, up, forward] = camera.axes();
        for _ in 0..RAYS {
            let aside = (Vec2::new(random.f32(), random.f32()) * 2.0 - 1.0) * camera.spread(ASPECT);
            let ray = Ray::new(camera.eye, forward + right * aside.x + up * aside.y);
            let hit = walls.closest_hit_where(ray, |hit| hit.front && triangles[hit.triangle as usize].is_opaque);
            missed += usize::from(hit.is_some_and(|hit| !listed.contains(&triangles[hit.triangle as usize].face)));
        }
    }
    let mean = |column: usize| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64;
    let most = |column: usize| rows.iter().map(|row| row[column]).fold(0.0, f64::max);
    let figures = serde_json::json!({
        "triangles": mean(0), "missed": missed, "microseconds": mean(1), "worst_microseconds": most(1),
        "worst_padding": most(2), "draws": mean(3), "worst_draws": most(3),
    });
    println!("{figures}");
    Ok(())
}
