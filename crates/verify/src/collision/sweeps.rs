//! The runtime's rays and sweeps, against the source.

use super::DEPTH;
use super::probe::Probe;
use super::walls::{Wall, Walls};
use crate::Check;
use crate::sampler::{Sampler, Verdict, in_cube, on_polygon};
use crate::subject::Subject;
use fastrand::Rng;
use glam::{DQuat, DVec3};
use portcullis_format::stage::Error;
use portcullis_format::{Contents, ModelId};
use portcullis_runtime::{Pose, SKIN, Shape, World};

/// One ray or sweep stands for this many of the other checks' samples.
const SAMPLES_PER_SWEEP: usize = 20;

/// No shape reaches farther than this many units from its centre along any axis.
const PROBE_REACH: f64 = 64.0;

/// One ray or sweep at a model, in the model's coordinates.
struct Question {
    model: ModelId,
    /// `None` is a ray.
    shape: Option<Shape>,
    start: DVec3,
    end: DVec3,
    /// Where the model is put for the runtime, which is asked in the world's coordinates.
    rotation: DQuat,
    position: DVec3,
}

/// Where the runtime stopped it.
struct Stop {
    fraction: f32,
    starts_inside: bool,
}

/// Each ray, box, sphere and capsule stops before it enters a wall, and only when it has come to one.
pub fn sweeps(subject: &Subject, walls: &Walls, world: &World, sampler: &Sampler) -> Result<Check, Error> {
    let count = if walls.all.is_empty() { 0 } else { sampler.options.samples.div_ceil(SAMPLES_PER_SWEEP) };
    sampler.check("rays and sweeps", count, |_, random| {
        let question = Question::new(&walls.all[random.usize(..walls.all.len())], random);
        let Question { model, shape, start, end, .. } = question;
        let stop = question.ask(world);
        let starts_inside = stop.as_ref().is_some_and(|stop| stop.starts_inside);
        let reached = start.lerp(end, stop.as_ref().map_or(1.0, |stop| stop.fraction.into()));
        let probe = Probe::new(shape, question.rotation.inverse());
        let wrong = |problem: &str, place| {
            let what = shape.map_or("a ray".into(), |shape| format!("{shape:?}"));
            Verdict::wrong(reached, format!("{what} from {start:.3} to {end:.3} {problem}"), place)
        };

        if !starts_inside && let Some(wall) = walls.nearer_than(-DEPTH, model, &probe, [start, reached]) {
            return wrong("goes into this wall", Some(subject.scene.place(wall.source)));
        }
        // A shape stops a skin short of the wall.
        let is_held_off = shape.is_some() && !starts_inside;
        let gap = if is_held_off { f64::from(SKIN) + DEPTH } else { DEPTH };
        let ahead = if is_held_off { reached.move_towards(end, 0.5) } else { reached };
        if stop.is_some() && walls.nearer_than(gap, model, &probe, [reached, ahead]).is_none() {
            return wrong("stops here in the open", None);
        }
        Verdict::Right
    })
}

impl Question {
    /// A random one that is aimed at `wall`.
    fn new(wall: &Wall, random: &mut Rng) -> Self {
        let side = &wall.sides[random.usize(..wall.sides.len())];
        let target = on_polygon(&side.corners, random);
        let mut start = target + (side.plane.normal + in_cube(random)) * (2.0 * PROBE_REACH * random.f64());
        let mut end = target + (target - start) * random.f64() + in_cube(random) * 32.0;
        if random.u8(..4) == 0 {
            // Along the grid, which is where shapes graze brushes and rays run in seams.
            start = (start / 8.0).round() * 8.0;
            end = (end / 8.0).round() * 8.0;
            let axis = random.usize(..3);
            end[axis] = start[axis];
        }
        let mut rotation = DQuat::IDENTITY;
        let mut position = DVec3::ZERO;
        if random.u8(..3) == 0 {
            rotation = DQuat::from_scaled_axis(in_cube(random) * 2.0);
            position = in_cube(random) * 500.0 - rotation * target;
        }
        Self { model: wall.model, shape: random_shape(random), start, end, rotation, position }
    }

    fn ask(&self, world: &World) -> Option<Stop> {
        let pose = Pose { position: self.position.as_vec3(), rotation: self.rotation.as_quat() };
        let [from, to] = [self.start, self.end].map(|point| (self.rotation * point + self.position).as_vec3());
        let space = world.model_at(self.model, &pose);
        let Some(shape) = self.shape else {
            let hit = space.cast_ray(from, to, Contents::BLOCKS_PLAYER)?;
            return Some(Stop {
                fraction: hit.distance / from.distance(to).max(1e-9),
                starts_inside: hit.starts_inside,
            });
        };
        let hit = space.sweep(shape, from, to, Contents::BLOCKS_PLAYER)?;
        Some(Stop { fraction: hit.fraction, starts_inside: hit.starts_inside })
    }
}

/// `None` is a ray.
fn random_shape(random: &mut Rng) -> Option<Shape> {
    let size = (in_cube(random).abs() * PROBE_REACH / 2.0).ceil().as_vec3();
    let half_axis = if random.bool() { DVec3::Z } else { in_cube(random) }.as_vec3() * size.y;
    let shapes =
        [Shape::Box { half: size }, Shape::Sphere { radius: size.x }, Shape::Capsule { radius: size.x, half_axis }];
    shapes.get(random.usize(..=shapes.len())).copied()
}
