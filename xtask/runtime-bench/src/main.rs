//! Times the runtime beside its peers, on one thread and the same questions.
//!
//! Its arguments are pairs of files: a level as `.cull`, and the same level as a Quake BSP.

#[path = "../../../crates/runtime/tests/runtime/counting.rs"]
mod counting;
mod peers;
mod questions;
mod timing;

use anyhow::{Context, Result, ensure};
use portcullis_runtime::format::AlignedBytes;
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::*;
use questions::{Questions, Segment};
use std::path::{Path, PathBuf};
use timing::{PeerTime, heading, row, time_each};

/// Half the size of the player's box, in units.
const HALF: Vec3 = Vec3::new(16.0, 16.0, 28.0);

fn main() -> Result<()> {
    let files: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    for [cull, bsp] in files.as_chunks().0 {
        measure(cull, bsp).with_context(|| format!("cannot measure {}", cull.display()))?;
    }
    Ok(())
}

fn measure(cull: &Path, bsp: &Path) -> Result<()> {
    let file = LevelFile::open(cull)?;
    let bsp = std::fs::read(bsp)?;
    let world = file.world();
    let questions = Questions::new(&world);
    heading(&cull.file_stem().unwrap_or_default().to_string_lossy());
    sweeps(&world, &questions.moves)?;
    rays(&world, &questions.rays, &peers::parse(&bsp)?)?;
    opening(cull, &file, &bsp)?;
    walking(&world, &questions.moves);
    frames(&world, &questions.moves);
    let allocations = counting::allocations_in_queries(&world);
    println!("Allocations in queries, steps and frames: {allocations}");
    ensure!(allocations == 0, "the runtime allocates");
    Ok(())
}

fn sweeps(world: &World, moves: &[Segment]) -> Result<()> {
    let sweep = |shape, path: &Segment| world.sweep(shape, path.from, path.to, Contents::BLOCKS_PLAYER);
    let time_sweeps = |shape| time_each(moves, |path| sweep(shape, path));
    let player = Shape::Box { half: HALF };
    let ours = time_sweeps(player);
    let parry = peers::Parry::new(world)?;
    for (name, level) in [("parry3d mesh", &parry.mesh), ("parry3d hulls", &parry.hulls)] {
        let seconds = time_each(moves, |path| peers::sweep_box(level, HALF, path));
        row("Box sweep", ours, Some(PeerTime { name, seconds }));
    }
    agree(moves, |path| sweep(player, path).is_some() == peers::sweep_box(&parry.hulls, HALF, path).is_some())?;
    row("Sphere sweep", time_sweeps(Shape::Sphere { radius: 16.0 }), None);
    row("Capsule sweep", time_sweeps(Shape::Capsule { radius: 16.0, half_axis: Vec3::Z * 12.0 }), None);
    Ok(())
}

fn rays(world: &World, rays: &[Segment], bsp: &qbsp::BspData) -> Result<()> {
    let ours = |ray: &Segment| world.cast_ray(ray.from, ray.to, Contents::BLOCKS_SHOT);
    let theirs = |ray: &Segment| bsp.raycast(0, peers::vector(ray.from), peers::vector(ray.to)).impact;
    let peer = Some(PeerTime { name: "qbsp", seconds: time_each(rays, theirs) });
    row("Ray", time_each(rays, ours), peer);
    row("Ray, with its face and material", time_each(rays, |ray| ours(ray)?.material()), peer);
    row("Line of sight", time_each(rays, |ray| world.line_of_sight(ray.from, ray.to, Contents::OPAQUE)), peer);
    agree(rays, |ray| match (ours(ray), theirs(ray)) {
        // qbsp's rays pass through the sky.
        (Some(ours), _) if ours.struck.contents == Contents::SKY => true,
        (Some(ours), Some(theirs)) => peers::vector(ours.point).distance(theirs.position) < 2.0,
        (ours, theirs) => ours.is_none() && theirs.is_none(),
    })
}

fn opening(path: &Path, file: &LevelFile, bsp: &[u8]) -> Result<()> {
    let mut level = file.level();
    level.strip();
    let mut stripped = Vec::new();
    level.write(&mut stripped)?;
    let stripped = AlignedBytes::new(&stripped);
    let whole = AlignedBytes::new(file.bytes());

    let seconds = time_each(&[bsp; 4], |bytes| peers::parse(bytes).expect("it parsed before"));
    let peer = Some(PeerTime { name: "qbsp", seconds });
    for (name, bytes) in [("stripped", &stripped), ("whole", &whole)] {
        let job = format!("Checked open, {name}, {:.1} MB", bytes.len() as f64 / 1e6);
        row(&job, time_each(&[bytes; 4], |bytes| Level::open(bytes).expect("it opened before")), peer);
    }
    row("Checked open, with mapping", time_each(&[path; 4], LevelFile::open), None);
    row("Trusted open", time_each(&[&whole; 1000], |bytes| Level::open_trusted(bytes)), None);
    row("Trusted open, with mapping", time_each(&[path; 100], LevelFile::open_trusted), None);
    Ok(())
}

fn walking(world: &World, moves: &[Segment]) {
    const STEPS: usize = 100;
    let objects = Objects::from_entities(world);
    let controller = Controller::default();
    let walk = |path: &Segment| {
        let mut character = Character::at(path.from);
        let input = Input { wish: path.to - path.from, jump: false };
        for _ in 0..STEPS {
            controller.step(&mut character, world.with(&objects), input, 1.0 / 60.0);
        }
        character
    };
    row("Controller step", time_each(&moves[..1000], walk) / STEPS as f64, None);
    row("Cell at a point", time_each(moves, |path| world.cell_at(path.from)), None);
}

/// Culls a frame from the start of each move, looking along it.
fn frames(world: &World, moves: &[Segment]) {
    let objects = Objects::from_entities(world);
    let portals = AreaPortals::new(world);
    let mut frame = Frame::new(world);
    let mut ranges = 0;
    let mut materials = 0;
    let cull = |path: &Segment| {
        let yaw = (path.to - path.from).truncate().to_angle().to_degrees();
        let camera = Camera { eye: path.from, yaw, ..Camera::default() };
        frame.cull(world, &camera.view(16.0 / 9.0), &objects, &portals);
        ranges += frame.batches().len();
        materials += frame.batches().chunk_by(|a, b| a.material == b.material).count();
    };
    row("Frame, from a new cell", time_each(&moves[..1000], cull), None);
    println!("Ranges for each material in a frame: {:.2}", ranges as f64 / materials as f64);
}

/// Fails unless nearly all the answers are the same. A ratio means nothing if the two sides answer different questions.
fn agree(questions: &[Segment], is_same: impl Fn(&Segment) -> bool) -> Result<()> {
    let share = questions.iter().filter(|question| is_same(question)).count() as f64 / questions.len() as f64;
    ensure!(share > 0.95, "the peer gives the same answer only {:.1}% of the time", share * 100.0);
    Ok(())
}
