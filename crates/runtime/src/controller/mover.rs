//! The sweeps that a character's step is made of. Every change of position is swept.

use super::{Character, Controller, Ground};
use crate::{SKIN, Shape, Space, SweepHit};
use glam::Vec3;
use portcullis_format::{Contents, ModelId};

/// The most surfaces that one move slides along.
const SLIDES: usize = 5;

/// A character nearer than this many units to a brush is moved back out to [`SKIN`], before rounding adds up.
const TOO_NEAR: f32 = SKIN * 0.75;

/// How far below a falling character, in units, ground counts as reached.
const LANDING: f32 = 0.25;

/// What holds a character up during a move.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Footing {
    /// It follows slopes at an even horizontal speed, and cannot go up those that are too steep.
    Ground,
    /// It cannot push itself up slopes that are too steep.
    Air,
    /// It slides along everything alike.
    Liquid,
}

/// Where a move ends.
#[derive(Clone, Copy)]
struct Slid {
    position: Vec3,
    velocity: Vec3,
    /// The last thing met that is too steep to stand on.
    wall: Option<SweepHit>,
}

#[derive(Clone, Copy)]
pub(super) struct Mover<'c, 'w> {
    controller: &'c Controller,
    space: Space<'w>,
    /// The least upward part of a normal that can be stood on.
    level_enough: f32,
}

impl<'c, 'w> Mover<'c, 'w> {
    pub fn new(controller: &'c Controller, space: Space<'w>) -> Self {
        Self { controller, space, level_enough: controller.slope_limit.clamp(0.0, 89.0).to_radians().cos() }
    }

    pub fn liquid_at(&self, point: Vec3) -> Contents {
        self.space.world.leaf_contents(ModelId::WORLD, point) & Contents::LIQUID
    }

    /// Carries the character as far as the object under it has moved.
    pub fn ride(&self, character: &mut Character) {
        let Some(Ground { struck, pose: Some(before), .. }) = character.ground else { return };
        let Some((id, object)) = struck.object.and_then(|id| Some((id, self.space.objects?.get(id)?))) else { return };
        if object.pose != before {
            let motion = object.pose.to_world(before.to_local(character.position)) - character.position;
            let others = Self { space: self.space.without(id), ..*self };
            character.position = others.slide(character.position, motion, 1.0, Footing::Liquid).position;
        }
    }

    /// Moves the character out of whatever has moved into it, or it has drifted too near. Says whether that worked.
    pub fn keep_clear(&self, character: &mut Character) -> bool {
        let Controller { shape, mask, .. } = *self.controller;
        character.crushed = false;
        for _ in 0..4 {
            let Some(near) = self.space.closer_than(TOO_NEAR, shape, character.position, mask) else { return true };
            let motion = near.normal * (near.depth + SKIN);
            character.position = self.slide(character.position, motion, 1.0, Footing::Liquid).position;
        }
        character.crushed = self.space.overlap(shape, character.position, mask).is_some();
        false
    }

    /// How deep the shape is in the level's own brushes at `position`.
    pub fn depth_in_level(&self, position: Vec3) -> f32 {
        let Controller { shape, mask, .. } = *self.controller;
        self.space.world.overlap(shape, position, mask).map_or(0.0, |overlap| overlap.depth)
    }

    /// Moves along the ground or through liquid, up a step where that gets farther. Says whether a wall stopped it.
    pub fn walk(&self, character: &mut Character, seconds: f32, footing: Footing) -> bool {
        let start = character.position;
        let step_height = self.controller.step_height;
        let mut slid = self.slide(start, character.velocity, seconds, footing);
        if slid.wall.is_some() {
            let progress = |slid: &Slid| (slid.position - start).truncate().dot(character.velocity.truncate());
            let stepped = self.step_up(start, character.velocity, seconds);
            slid = stepped.filter(|stepped| progress(stepped) > progress(&slid)).unwrap_or(slid);
        }
        character.position = slid.position;
        character.velocity = slid.velocity;
        character.ground = None;
        if footing == Footing::Ground {
            character.velocity.z = 0.0;
            // On a slope the ground falls away by as much as the slope limit allows.
            let slope = (1.0 - self.level_enough.powi(2)).sqrt() / self.level_enough;
            let fall = (slid.position - start).truncate().length() * slope;
            self.land(character, step_height.max(fall.min(4.0 * step_height)) + LANDING);
        }
        slid.wall.is_some()
    }

    /// Moves through the air, and lands if it can.
    pub fn fall(&self, character: &mut Character, seconds: f32) {
        let was_falling = character.velocity.z <= 0.0;
        let slid = self.slide(character.position, character.velocity, seconds, Footing::Air);
        character.position = slid.position;
        character.velocity = slid.velocity;
        character.ground = None;
        if was_falling {
            self.land(character, LANDING);
            // Wedged between steep slopes, it must still be able to jump out.
            let wedge = slid.wall.filter(|wall| wall.normal.z > 0.0 && slid.velocity.z.abs() < 1e-3);
            character.ground = character.ground.or(wedge.map(|wall| self.ground(&wall, Vec3::Z)));
        }
    }

    /// Whether the shape can go `up` from `from` and then `ahead`.
    pub fn has_room(&self, from: Vec3, up: Vec3, ahead: Vec3) -> bool {
        self.push(from, up).is_none() && self.push(from + up, ahead).is_none()
    }

    /// Puts the character on the ground, if there is any within `depth`.
    fn land(&self, character: &mut Character, depth: f32) {
        if let Some((hit, normal, _)) = self.support(character.position, depth) {
            character.position = hit.position;
            character.velocity.z = 0.0;
            character.ground = Some(self.ground(&hit, normal));
        }
    }

    fn ground(&self, hit: &SweepHit, normal: Vec3) -> Ground {
        let object = hit.struck.object.and_then(|id| self.space.objects?.get(id));
        Ground { normal, struck: hit.struck, pose: object.map(|object| object.pose) }
    }

    /// Goes up, along and down again; `None` unless that ends on ground no higher than a step.
    fn step_up(&self, start: Vec3, velocity: Vec3, seconds: f32) -> Option<Slid> {
        let up = Vec3::Z * (self.controller.step_height + SKIN);
        let raised = self.push(start, up).map_or(start + up, |hit| hit.position);
        let slid = self.slide(raised, velocity.with_z(0.0), seconds, Footing::Ground);
        let (hit, _, height) = self.support(slid.position, slid.position.z - start.z + LANDING)?;
        let climbed = slid.position.z - raised.z + up.z;
        (height <= start.z + climbed).then_some(Slid { position: hit.position, ..slid })
    }

    /// What can be stood on within `depth` below, the normal of its surface, and how high the centre is when level with it.
    fn support(&self, from: Vec3, depth: f32) -> Option<(SweepHit, Vec3, f32)> {
        let hit = self.push(from, Vec3::NEG_Z * depth)?;
        let (radius, axis) = match self.controller.shape {
            Shape::Box { .. } => (0.0, 0.0),
            Shape::Sphere { radius } => (radius, 0.0),
            Shape::Capsule { radius, half_axis } => (radius, half_axis.z.abs()),
        };
        let height = hit.position.z + radius * (1.0 - hit.normal.z);
        if hit.normal.z >= self.level_enough {
            return Some((hit, hit.normal, height));
        }
        // A round foot on a stair's edge is pushed aside, though the tread just past the edge is level.
        let past_edge =
            hit.position - Vec3::Z * axis - hit.normal * radius - hit.normal.with_z(0.0).normalize_or_zero() * LANDING;
        let tread = (radius > 0.0)
            .then(|| self.space.cast_ray(past_edge + Vec3::Z, past_edge - Vec3::Z, self.controller.mask))??;
        (!tread.starts_inside && tread.normal.z >= self.level_enough).then_some((hit, tread.normal, height))
    }

    /// Moves for `seconds`, along whatever is in the way.
    fn slide(&self, position: Vec3, mut wanted: Vec3, mut seconds: f32, footing: Footing) -> Slid {
        let mut slid = Slid { position, velocity: wanted, wall: None };
        let mut normals = [Vec3::ZERO; SLIDES];
        for count in 1..=SLIDES {
            let motion = slid.velocity * seconds;
            if motion == Vec3::ZERO {
                break;
            }
            let Some(hit) = self.push(slid.position, motion) else {
                slid.position += motion;
                break;
            };
            slid.position = hit.position;
            seconds *= 1.0 - hit.fraction;
            normals[count - 1] = hit.normal;
            let sideways = hit.normal.with_z(0.0);
            if hit.normal.z < self.level_enough {
                slid.wall = Some(hit);
                if footing != Footing::Liquid && hit.normal.z > 0.0 {
                    let away = sideways.normalize_or_zero();
                    wanted -= away * wanted.dot(away).min(0.0);
                }
            } else if footing == Footing::Ground {
                wanted.z = wanted.z.max(-sideways.dot(slid.velocity) / hit.normal.z);
            } else if footing == Footing::Air {
                // Landing on a slope turns none of the fall into a slide.
                wanted.z = wanted.z.max((-sideways.dot(wanted) / hit.normal.z).min(0.0));
            }
            slid.velocity = along(wanted, &normals[..count]);
        }
        slid
    }

    fn push(&self, from: Vec3, motion: Vec3) -> Option<SweepHit> {
        self.space.push(self.controller.shape, from, motion, self.controller.mask)
    }
}

/// The velocity nearest to `wanted` that goes into none of the surfaces.
fn along(wanted: Vec3, normals: &[Vec3]) -> Vec3 {
    // Leaning off a surface by a hair keeps rounding from turning a slide into another approach.
    let hair = (wanted.length() * 1e-5).min(0.1);
    let flat = normals.iter().map(|&normal| wanted - normal * (wanted.dot(normal) - hair).min(0.0));
    let pairs = normals.iter().enumerate().flat_map(|(index, &a)| normals[..index].iter().map(move |&b| (a, b)));
    let creases =
        pairs.filter_map(|(a, b)| Some(wanted.project_onto_normalized(a.cross(b).try_normalize()?) + (a + b) * hair));
    let allowed =
        flat.chain(creases).filter(|velocity| normals.iter().all(|normal| normal.dot(*velocity) >= -0.05 * hair));
    allowed.min_by(|a, b| a.distance_squared(wanted).total_cmp(&b.distance_squared(wanted))).unwrap_or(Vec3::ZERO)
}
