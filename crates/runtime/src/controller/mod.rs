//! A first-person character: it walks, climbs stairs, jumps, swims and rides, by sweeps alone.

mod mover;

use crate::{EntityView, Pose, Shape, Space, Struck};
use glam::Vec3;
use mover::{Footing, Mover};
use portcullis_format::Contents;

/// How far above the floor the Quake games put a player's origin, in units.
const ORIGIN_HEIGHT: f32 = 24.0;

/// How a kind of character moves. The defaults are the size and pace of Quake's player. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controller {
    /// Its body. A capsule should stand upright.
    pub shape: Shape,
    /// What stops it.
    pub mask: Contents,
    /// From its feet to its eyes, in units.
    pub eye_height: f32,
    /// The highest step that it walks up, and the deepest that it follows down, in units.
    pub step_height: f32,
    /// The steepest slope that it stands on, in degrees from 0 to 89. It slides down anything steeper.
    pub slope_limit: f32,
    /// On the ground, in units a second.
    pub speed: f32,
    /// In liquid, in units a second.
    pub swim_speed: f32,
    /// Upward at the start of a jump, in units a second.
    pub jump_speed: f32,
    /// The most that its velocity changes toward the wish on the ground, in units a second, each second.
    pub acceleration: f32,
    /// The same in the air, where it steers but does not brake.
    pub air_acceleration: f32,
    /// The same in liquid.
    pub swim_acceleration: f32,
    /// Downward, in units a second, each second.
    pub gravity: f32,
}

impl Default for Controller {
    fn default() -> Self {
        Self {
            shape: Shape::Box { half: Vec3::new(16.0, 16.0, 28.0) },
            mask: Contents::BLOCKS_PLAYER,
            eye_height: 46.0,
            step_height: 18.0,
            slope_limit: 45.5,
            speed: 320.0,
            swim_speed: 220.0,
            jump_speed: 270.0,
            acceleration: 3200.0,
            air_acceleration: 600.0,
            swim_acceleration: 1200.0,
            gravity: 800.0,
        }
    }
}

/// What the player asks for in one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    /// Which way to go, of length 1 or more for full speed. Up and down count only in liquid.
    pub wish: Vec3,
    /// Jump, or swim up.
    pub jump: bool,
}

/// The state of one character.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Character {
    /// The centre of its shape.
    pub position: Vec3,
    /// In units a second, apart from what carries it. Setting it upward throws the character off the ground.
    pub velocity: Vec3,
    /// What it stands on.
    pub ground: Option<Ground>,
    /// The liquid that its centre is in; it swims unless this is empty.
    pub liquid: Contents,
    /// Whether it is in something with no room to get out, as under a closing door. A game reverses the door or hurts it.
    pub crushed: bool,
}

/// What a character stands on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ground {
    /// Of the surface.
    pub normal: Vec3,
    /// Which brush it is.
    pub struck: Struck,
    /// Where its object was, to tell how far that has carried the character since.
    pose: Option<Pose>,
}

impl Character {
    /// At rest, with its centre at `position`.
    pub fn at(position: Vec3) -> Self {
        Self { position, ..Self::default() }
    }
}

impl Controller {
    /// A character at a player start, with its feet where Quake puts them: 24 units below the origin.
    pub fn spawn(&self, start: &EntityView) -> Character {
        Character::at(start.origin() + Vec3::Z * (self.shape.half().z - ORIGIN_HEIGHT))
    }

    /// Where `character` looks from.
    pub fn eye(&self, character: &Character) -> Vec3 {
        character.position + Vec3::Z * (self.eye_height - self.shape.half().z)
    }

    /// Moves `character` on by `seconds`. Move the objects first. No speed or length of step takes it through a wall.
    pub fn step<'w>(&self, character: &mut Character, space: impl Into<Space<'w>>, input: Input, seconds: f32) {
        if !(seconds > 0.0 && seconds.is_finite() && character.velocity.is_finite()) {
            return;
        }
        let mover = Mover::new(self, space.into());
        let start = character.position;
        mover.ride(character);
        let is_clear = mover.keep_clear(character);
        character.liquid = mover.liquid_at(character.position);

        let wish = if input.wish.is_finite() { input.wish.clamp_length_max(1.0) } else { Vec3::ZERO };
        let input = Input { wish, ..input };
        if !character.liquid.is_empty() {
            self.swim(character, &mover, input, seconds);
        } else if character.ground.is_some() && !input.jump && character.velocity.z <= 0.0 {
            let wanted = wish.with_z(0.0) * self.speed;
            character.velocity = character.velocity.with_z(0.0).move_towards(wanted, self.acceleration * seconds);
            mover.walk(character, seconds, Footing::Ground);
        } else {
            self.fly(character, &mover, input, seconds);
        }
        // In a wedge there is no skin left to take up rounding, which far from the origin would add up step by step.
        if !is_clear && mover.depth_in_level(character.position) > mover.depth_in_level(start) {
            character.position = start;
        }
    }

    fn fly(&self, character: &mut Character, mover: &Mover, input: Input, seconds: f32) {
        if input.jump && character.ground.is_some() {
            character.velocity.z = character.velocity.z.max(self.jump_speed);
        }
        let (heading, effort) = input.wish.with_z(0.0).normalize_and_length();
        let lacking = effort * self.speed - character.velocity.dot(heading);
        character.velocity += heading * lacking.min(effort * self.air_acceleration * seconds).max(0.0);
        // Half of gravity before the move and half after make a jump equally high at any frame rate.
        let pull = Vec3::Z * (self.gravity * seconds * 0.5);
        character.velocity -= pull;
        mover.fall(character, seconds);
        if character.ground.is_none() {
            character.velocity -= pull;
        }
    }

    fn swim(&self, character: &mut Character, mover: &Mover, input: Input, seconds: f32) {
        const SINKING: Vec3 = Vec3::new(0.0, 0.0, -0.2);
        let wish = if input.jump { input.wish.with_z(1.0).normalize() } else { input.wish };
        let mut wanted = if wish == Vec3::ZERO { SINKING } else { wish } * self.swim_speed;
        let is_head_out = mover.liquid_at(self.eye(character)).is_empty();
        if is_head_out {
            // It treads water, and does not leap.
            wanted.z = wanted.z.min(-SINKING.z * self.swim_speed);
        }
        character.velocity = character.velocity.move_towards(wanted, self.swim_acceleration * seconds);
        let was_blocked = mover.walk(character, seconds, Footing::Liquid);
        // Pushing against a bank with its head out, it hauls itself up.
        if was_blocked && wish.truncate() != glam::Vec2::ZERO && is_head_out {
            let lift = 2.0 * (self.shape.half().z + self.step_height);
            let ahead = wish.with_z(0.0).normalize() * self.shape.half().x;
            if mover.has_room(character.position, Vec3::Z * (lift - self.shape.half().z), ahead) {
                character.velocity.z = (2.0 * self.gravity * lift).sqrt();
            }
        }
    }
}
