//! Random walks of the character controller, against the source brushes.

use super::boxes::Boxes;
use super::report::{Check, Sampler, Verdict, in_cube};
use super::subject::{Solid, Subject, bounds};
use fastrand::Rng;
use glam::DVec3;
use portcullis_format::stage::Error;
use portcullis_format::{Brush, BrushFlags, CellFlags, Contents, ModelId};
use portcullis_geom::{Aabb, polygon};
use portcullis_runtime::{Character, Controller, Input, Shape, World};
use rayon::prelude::*;

/// Steps in one walk.
const STEPS: usize = 1000;

/// One walk stands for this many of the other checks' samples.
const SAMPLES_PER_WALK: usize = 200;

/// How many units deep a character may be in a brush. It is the rounding of single precision far from the origin.
const TOLERANCE: f64 = 1.0 / 64.0;

/// No step ends inside a brush or leaves a sealed level.
pub fn steps(subject: &Subject, world: &World, sampler: &Sampler) -> Result<Check, Error> {
    let walls = Walls::new(subject);
    let is_sealed = !subject.tree.cells.iter().any(|cell| cell.flags.contains(CellFlags::UNBOUNDED));
    let check = sampler.check("walking steps", sampler.options.samples.div_ceil(SAMPLES_PER_WALK), |_, random| {
        let controller = Controller::default();
        let Some(mut character) = start(subject, world, &controller, random) else { return Verdict::Skipped };
        let mut input = Input::default();
        for _ in 0..STEPS {
            let (from, seconds) = (character.position, steer(&mut input, &mut character, random));
            controller.step(&mut character, world, input, seconds);
            let (to, half) = (character.position.as_dvec3(), controller.shape.half().as_dvec3());
            if let Some(brush) = walls.holding(to, half) {
                let message = format!("a step from {from} ends inside this brush");
                return Verdict::wrong(to, message, Some(subject.scene.place(brush.source)));
            }
            if is_sealed && world.cell_at(character.position).is_none() {
                return Verdict::wrong(to, format!("a step from {from} leaves the level"), None);
            }
            if !subject.tree.models[0].bounds.contains(character.position) {
                character = start(subject, world, &controller, random).unwrap_or(Character::at(from));
            }
        }
        Verdict::Right
    })?;
    Ok(Check { samples: check.samples * STEPS, ..check })
}

/// A character at a place where it fits.
fn start(subject: &Subject, world: &World, controller: &Controller, random: &mut Rng) -> Option<Character> {
    let roomy = Shape::Box { half: controller.shape.half() + 1.0 };
    let places = (0..1000).filter_map(|_| {
        let bounds = random.choice(&*subject.tree.cells)?.bounds;
        Some(bounds.centre() + bounds.size() * in_cube(random).as_vec3() / 2.0)
    });
    let mut open = places.filter(|&place| world.cell_at(place).is_some());
    open.find(|&place| world.overlap(roomy, place, controller.mask).is_none()).map(Character::at)
}

/// Now and then turns, jumps or is thrown hard. Gives the step's length in seconds, which is now and then long.
fn steer(input: &mut Input, character: &mut Character, random: &mut Rng) -> f32 {
    if random.u8(..30) == 0 || input.wish == glam::Vec3::ZERO {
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

/// The world's brushes that stop a player.
struct Walls<'a> {
    solids: Vec<Solid<'a>>,
    boxes: Boxes,
}

impl<'a> Walls<'a> {
    fn new(subject: &Subject<'a>) -> Self {
        let stops = |brush: &&Brush| {
            brush.model == ModelId::WORLD
                && brush.contents.intersects(Contents::BLOCKS_PLAYER)
                && !brush.flags.contains(BrushFlags::NOT_IN_HULL_1)
        };
        let brushes = subject.scene.brushes.par_iter().filter(stops);
        let solids: Vec<_> = brushes.filter_map(|brush| Solid::of_any(subject.scene, brush)).collect();
        // Grown by the character, a box is found by the character's centre.
        let half = Controller::default().shape.half();
        let grown = |Aabb { min, max }| Aabb { min: min - half, max: max + half };
        let boxes = Boxes::new(solids.iter().map(|solid| grown(bounds(solid.corners()))).enumerate());
        Self { solids, boxes }
    }

    /// A brush that no side, axis or pair of edges separates from the box.
    fn holding(&self, centre: DVec3, half: DVec3) -> Option<&'a Brush> {
        let overlaps = |solid: &&Solid| {
            let reach = |axis: DVec3| axis.abs().dot(half) - TOLERANCE;
            let separates = |axis: DVec3| solid.corners().all(|corner| axis.dot(centre - corner) >= reach(axis));
            let edges = solid.flanks.iter().flat_map(|flank| polygon::edges(&flank.corners));
            let crossed = edges.flat_map(|(a, b)| DVec3::AXES.map(|axis| axis.cross(b - a).try_normalize())).flatten();
            !solid.flanks.iter().any(|flank| flank.plane.distance_to(centre) >= reach(flank.plane.normal))
                && !DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).chain(crossed).any(separates)
        };
        self.boxes.at(centre).map(|at| &self.solids[at]).find(overlaps).map(|solid| solid.brush)
    }
}
