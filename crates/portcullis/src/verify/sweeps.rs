//! The runtime's rays and sweeps, against the source brushes.

use super::clearance::{Probe, Walls};
use super::report::{Check, Sampler, Verdict, in_cube, on_polygon};
use super::subject::Subject;
use fastrand::Rng;
use glam::{DQuat, DVec3};
use portcullis_format::Contents;
use portcullis_format::stage::Error;
use portcullis_runtime::{Pose, SKIN, Shape, World};

/// One ray or sweep stands for this many of the other checks' samples.
const SAMPLES_PER_SWEEP: usize = 20;

/// No shape reaches farther than this many units from its centre along any axis.
const PROBE_REACH: f64 = 64.0;

/// How many units deep anything may get into a brush. It is the rounding of single precision far from the origin.
pub const DEPTH: f64 = 1.0 / 32.0;

/// Each ray, box, sphere and capsule stops before it enters a brush, and only when it has come to one.
pub fn stops(subject: &Subject, walls: &Walls, world: &World, sampler: &Sampler) -> Result<Check, Error> {
    sampler.check("rays and sweeps", sampler.options.samples.div_ceil(SAMPLES_PER_SWEEP), |_, random| {
        let Some(wall) = random.choice(&walls.all) else { return Verdict::Skipped };
        let (model, side) = (wall.model, &wall.sides[random.usize(..wall.sides.len())]);
        let target = on_polygon(&side.corners, random);
        let mut start = target + (side.plane.normal + in_cube(random)) * (2.0 * PROBE_REACH * random.f64());
        let mut end = target + (target - start) * random.f64() + in_cube(random) * 32.0;
        if random.u8(..4) == 0 {
            // Along the grid, which is where shapes graze brushes and rays run in seams.
            (start, end) = ((start / 8.0).round() * 8.0, (end / 8.0).round() * 8.0);
            let axis = random.usize(..3);
            end[axis] = start[axis];
        }

        // The model is moved and turned about the target, and the question is put in the world's coordinates.
        let rotation =
            if random.u8(..3) == 0 { DQuat::from_scaled_axis(in_cube(random) * 2.0) } else { DQuat::IDENTITY };
        let position =
            if rotation == DQuat::IDENTITY { DVec3::ZERO } else { in_cube(random) * 500.0 - rotation * target };
        let pose = Pose { position: position.as_vec3(), rotation: rotation.as_quat() };
        let [from, to] = [start, end].map(|point| (rotation * point + position).as_vec3());
        let (shape, space) = (random_shape(random), world.model_at(model, &pose));
        let stop = match shape {
            Some(shape) => {
                space.sweep(shape, from, to, Contents::BLOCKS_PLAYER).map(|hit| (hit.fraction, hit.starts_inside))
            }
            None => (space.cast_ray(from, to, Contents::BLOCKS_PLAYER))
                .map(|hit| (hit.distance / from.distance(to).max(1e-9), hit.starts_inside)),
        };

        let (probe, (fraction, starts_inside)) = (probe(shape, rotation.inverse()), stop.unwrap_or((1.0, false)));
        let reached = start.lerp(end, fraction.into());
        let what =
            || format!("{} from {start:.3} to {end:.3}", shape.map_or("a ray".into(), |shape| format!("{shape:?}")));
        if !starts_inside && let Some(wall) = walls.nearer_than(-DEPTH, model, &probe, [start, reached]) {
            return Verdict::wrong(
                reached,
                format!("{} goes into this wall", what()),
                Some(subject.scene.place(wall.source)),
            );
        }
        let (gap, ahead) = match shape {
            Some(_) if !starts_inside => (f64::from(SKIN) + DEPTH, reached.move_towards(end, 0.5)),
            _ => (DEPTH, reached),
        };
        if stop.is_some() && walls.nearer_than(gap, model, &probe, [reached, ahead]).is_none() {
            return Verdict::wrong(reached, format!("{} stops here in the open", what()), None);
        }
        Verdict::Right
    })
}

/// `None` is a ray.
fn random_shape(random: &mut Rng) -> Option<Shape> {
    let size = (in_cube(random).abs() * PROBE_REACH / 2.0).ceil().as_vec3();
    let half_axis = if random.bool() { DVec3::Z } else { in_cube(random) }.as_vec3() * size.y;
    let shapes =
        [Shape::Box { half: size }, Shape::Sphere { radius: size.x }, Shape::Capsule { radius: size.x, half_axis }];
    shapes.get(random.usize(..=shapes.len())).copied()
}

/// `shape`, turned by `rotation`.
pub fn probe(shape: Option<Shape>, rotation: DQuat) -> Probe {
    match shape {
        None => Probe::Point,
        Some(Shape::Box { half }) => Probe::Box(DVec3::AXES.map(|axis| rotation * axis), half.as_dvec3()),
        Some(Shape::Sphere { radius }) => Probe::Capsule(radius.into(), DVec3::ZERO),
        Some(Shape::Capsule { radius, half_axis }) => Probe::Capsule(radius.into(), rotation * half_axis.as_dvec3()),
    }
}
