//! Random walks of the character controller, against the source brushes.

use super::DEPTH;
use super::probe::Probe;
use super::walls::Walls;
use crate::Check;
use crate::sampler::{Sampler, Verdict, in_cube};
use crate::subject::{Subject, is_open};
use fastrand::Rng;
use glam::{DQuat, Vec3};
use portcullis_format::stage::Error;
use portcullis_format::{Cell, CellFlags, ModelId};
use portcullis_runtime::{Character, Controller, Input, Shape, World};

/// Steps in one walk.
const STEPS: usize = 1000;

/// One walk stands for this many of the other checks' samples.
const SAMPLES_PER_WALK: usize = 200;

/// No step ends inside a brush or leaves a sealed level.
pub fn walks(subject: &Subject, walls: &Walls, world: &World, sampler: &Sampler) -> Result<Check, Error> {
    // Only brushes seal a level.
    let is_outside = |cell: &Cell| cell.flags.intersects(CellFlags::UNBOUNDED | CellFlags::BEHIND_WALLS);
    let is_sealed = !subject.brushes.is_empty() && !subject.tree.cells.iter().any(is_outside);
    let check = sampler.check("walking steps", sampler.options.samples.div_ceil(SAMPLES_PER_WALK), |_, random| {
        let mut controller = Controller::default();
        if random.u8(..4) == 0 {
            controller.shape = Shape::Capsule { radius: 16.0, half_axis: Vec3::Z * 12.0 };
        }
        let mut character = start(subject, world, &controller, random);
        if character.is_none() {
            // The level has no room for a player.
            controller.shape = Shape::Box { half: Vec3::ONE };
            character = start(subject, world, &controller, random);
        }
        let Some(mut character) = character else { return Verdict::Skipped };
        let probe = Probe::new(Some(controller.shape), DQuat::IDENTITY);
        let mut input = Input::default();
        for _ in 0..STEPS {
            let from = character.position;
            let seconds = steer(&mut input, &mut character, random);
            controller.step(&mut character, world, input, seconds);
            let to = character.position.as_dvec3();
            if let Some(wall) = walls.nearer_than(-DEPTH, ModelId::WORLD, &probe, [to, to]) {
                let message = format!("a step from {from} ends inside this wall");
                return Verdict::wrong(to, message, Some(subject.scene.place(wall.source)));
            }
            if is_sealed && world.cell_at(character.position).is_none() {
                return Verdict::wrong(to, format!("a step from {from} leaves the level"), None);
            }
            if !subject.space.contains(character.position) {
                character = start(subject, world, &controller, random).unwrap_or(Character::at(from));
            }
        }
        Verdict::Right
    })?;
    Ok(Check { samples: check.samples * STEPS, skipped: check.skipped * STEPS, ..check })
}

/// A character at a place where it fits.
fn start(subject: &Subject, world: &World, controller: &Controller, random: &mut Rng) -> Option<Character> {
    let roomy = Shape::Box { half: controller.shape.half() + 1.0 };
    let places = (0..1000).filter_map(|_| {
        let bounds = random.choice(&*subject.tree.cells)?.bounds;
        Some(bounds.centre() + bounds.size() * in_cube(random).as_vec3() / 2.0)
    });
    let mut open = places.filter(|&place| is_open(subject.leaf_at(ModelId::WORLD, place.as_dvec3())));
    open.find(|&place| world.overlap(roomy, place, controller.mask).is_none()).map(Character::at)
}

/// Now and then turns, jumps or is thrown hard. Gives the step's length in seconds, which is now and then long.
fn steer(input: &mut Input, character: &mut Character, random: &mut Rng) -> f32 {
    if random.u8(..30) == 0 || input.wish == Vec3::ZERO {
        // Walls mostly run along the axes, and so some walks do too.
        let direction = in_cube(random).as_vec3();
        input.wish = if random.bool() { direction.round() } else { direction.normalize_or_zero() * 2.0 };
    }
    input.jump = random.u8(..40) == 0;
    if random.u8(..200) == 0 {
        character.velocity = in_cube(random).as_vec3() * 5000.0;
    }
    if random.u8(..100) == 0 { 0.25 } else { 1.0 / 60.0 }
}
