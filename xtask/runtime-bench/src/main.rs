//! Times the runtime beside its peers, on one thread and the same questions.
//!
//! Its arguments are pairs of files: a level as `.cull`, and the same level as a Quake BSP.

#[path = "../../../crates/runtime/tests/runtime/counting.rs"]
mod counting;
mod peers;
mod questions;

use anyhow::{Context, Result, ensure};
use portcullis_runtime::format::AlignedBytes;
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::*;
use questions::Questions;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Each figure is the best of this many runs.
const RUNS: usize = 5;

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
    println!("\n{}", cull.file_stem().unwrap_or_default().display());
    println!("| {:<32} | {:>10} | {:<16} | {:>10} | {:>6} |", "Job", "Portcullis", "Peer", "Its time", "Ratio");
    println!("|{:-<34}|{:->12}|{:-<18}|{:->12}|{:->8}|", "", ":", "", ":", ":");
    sweeps(&world, &questions)?;
    rays(&world, &questions, &peers::parse(&bsp)?)?;
    opening(cull, &file, &bsp)?;
    playing(&world, &questions);
    let allocations = counting::allocations_in_queries(&world);
    println!("Allocations in queries, steps and frames: {allocations}");
    ensure!(allocations == 0, "the runtime allocates");
    Ok(())
}

fn sweeps(world: &World, Questions { moves, .. }: &Questions) -> Result<()> {
    let ours = |shape| time_each(moves, |&[from, to]| world.sweep(shape, from, to, Contents::BLOCKS_PLAYER));
let boxes = ours(Shape::Box { half: HALF });
let parry = peers::Parry::new(world)?;
    for (name, level) in [("parry3d mesh", &parry.mesh), ("parry3d hulls", &parry.hulls)] {
        row("Box sweep", boxes, Some((name, time_each(moves, |&path| peers::sweep_box(level, HALF, path)))));
    }
    let stops = |&[from, to]: &[Vec3; 2]| world.sweep(Shape::Box { half: HALF }, from, to, Contents::BLOCKS_PLAYER);
    agree(moves, |path| stops(path).is_some() == peers::sweep_box(&parry.hulls, HALF, *path).is_some())?;
    row("Sphere sweep", ours(Shape::Sphere { radius: 16.0 }), None);
    row("Capsule sweep", ours(Shape::Capsule { radius: 16.0, half_axis: Vec3::Z * 12.0 }), None);
    Ok(())
}

fn rays(world: &World, Questions { rays, .. }: &Questions, bsp: &qbsp::BspData) -> Result<()> {
    // qbsp's rays pass through the sky.
    let ours = |&[from, to]: &[Vec3; 2]| world.cast_ray(from, to, Contents::BLOCKS_SHOT);
    let theirs = |&[from, to]: &[Vec3; 2]| bsp.raycast(0, from, to).impact;
    let peer = Some(("qbsp", time_each(rays, theirs)));
    row("Ray", time_each(rays, ours), peer);
    row("Ray, with its face and material", time_each(rays, |ray| ours(ray)?.material()), peer);
    row("Line of sight", time_each(rays, |&[from, to]| world.line_of_sight(from, to, Contents::OPAQUE)), peer);
    agree(rays, |ray| match (ours(ray), theirs(ray)) {
        (Some(ours), _) if ours.struck.contents == Contents::SKY => true,
        (Some(ours), Some(theirs)) => ours.point.distance(theirs.position) < 2.0,
        (ours, theirs) => ours.is_none() && theirs.is_none(),
    })
}

fn opening(path: &Path, file: &LevelFile, bsp: &[u8]) -> Result<()> {
let mut level = file.level();
let mut stripped = Vec::new();
    level.strip();
    level.write(&mut stripped)?;
let whole = AlignedBytes::new(file.bytes());
let stripped = AlignedBytes::new(&stripped);
    let peer = Some(("qbsp", time_each(&[bsp; 4], |bytes| peers::parse(bytes).expect("it parsed before"))));
    for (name, bytes) in [("stripped", &stripped), ("whole", &whole)] {
        let job = format!("Checked open, {name}, {:.1} MB", bytes.len() as f64 / 1e6);
        row(&job, time_each(&[bytes; 4], |bytes| Level::open(bytes).expect("it opened before")), peer);
    }
    row("Checked open, with mapping", time_each(&[path; 4], |path| LevelFile::open(path)), None);
    row("Trusted open", time_each(&[&whole; 1000], |bytes| Level::open_trusted(bytes)), None);
    row("Trusted open, with mapping", time_each(&[path; 100], |path| LevelFile::open_trusted(path)), None);
    Ok(())
}

fn playing(world: &World, Questions { moves, .. }: &Questions) {
    const STEPS: usize = 100;
let objects = Objects::from_entities(world);
let portals = AreaPortals::new(world);
let controller = Controller::default();
    let walk = |&[from, to]: &[Vec3; 2]| {
let mut character = Character::at(from);
let input = Input { wish: to - from, jump: false };
        for _ in 0..STEPS { controller.step(&mut character, world.with(&objects), input, 1.0 / 60.0); }
        character
    };
    row("Controller step", time_each(&moves[..1000], walk) / STEPS as f64, None);
    row("Cell at a point", time_each(moves, |&[from, _]| world.cell_at(from)), None);

let mut frame = Frame::new(world);
let mut batches = Vec::new();
    let cull = |&[eye, to]: &[Vec3; 2]| {
        let camera = Camera { eye, yaw: (to - eye).truncate().to_angle().to_degrees(), ..Camera::default() };
        frame.cull(world, &camera.view(16.0 / 9.0), &objects, &portals);
        batches.push([frame.batches().len(), frame.batches().chunk_by(|a, b| a.material == b.material).count()]);
    };
    row("Frame, from a new cell", time_each(&moves[..1000], cull), None);
    let [ranges, materials] = [0, 1].map(|part| batches.iter().map(|counts| counts[part]).sum::<usize>() as f64);
    println!("Ranges for each material in a frame: {:.2}", ranges / materials);
}

/// A ratio means nothing unless both sides answer the same question.
fn agree<Q>(questions: &[Q], is_same: impl Fn(&Q) -> bool) -> Result<()> {
    let share = questions.iter().filter(|question| is_same(question)).count() as f64 / questions.len() as f64;
    ensure!(share > 0.95, "the peer gives the same answer only {:.1}% of the time", share * 100.0);
    Ok(())
}

/// Seconds for one question.
fn time_each<'q, Q, A>(questions: &'q [Q], mut answer: impl FnMut(&'q Q) -> A) -> f64 {
    let run = |_| {
        let start = Instant::now();
        for question in questions.iter() { drop(black_box(answer(black_box(question)))); }
        start.elapsed().as_secs_f64() / questions.len() as f64
    };
    (0..RUNS).map(run).fold(f64::MAX, f64::min)
}

fn row(job: &str, ours: f64, peer: Option<(&str, f64)>) {
    let time = |seconds: f64| match seconds {
        ..1e-5 => format!("{:.0} ns", seconds * 1e9),
        _ => format!("{:.0} µs", seconds * 1e6),
    };
    let (name, theirs, ratio) =
        peer.map_or_else(Default::default, |(name, theirs)| (name, time(theirs), format!("{:.1}×", theirs / ours)));
    println!("| {job:<32} | {:>10} | {name:<16} | {theirs:>10} | {ratio:>6} |", time(ours));
}
