//! A visit to a level: the small game that the window plays.

mod machine;

use crate::{Props, Shot};
use glam::{Vec2, Vec3};
use machine::Machine;
use portcullis_runtime::{AreaPortals, Camera, Character, Controller, Input, Objects, World};

/// In units a second.
const FLYING_SPEED: f32 = 600.0;

/// How fast the eye catches up after a step up or down, in units a second.
const EYE_SPEED: f32 = 220.0;

/// A visitor who walks or flies, and the doors and lifts that move for them.
pub struct Tour {
    /// Where the visitor looks from. Change its angles to look around.
    pub camera: Camera,
    /// Whether the visitor passes through walls.
    pub flying: bool,
    /// The brush entities, where they are now.
    pub objects: Objects,
    /// The animated copies of brush entities.
    pub props: Props,
    /// Shut while their doors are.
    pub portals: AreaPortals,
    visitor: Character,
    machines: Vec<Machine>,
}

impl Tour {
    /// Starts at the player's start.
    pub fn new(world: &World) -> Self {
        Self::resume(world, Shot::from_start(world).camera, false)
    }

    /// Starts at `camera`, and flies if asked to, if a walker would be stuck there, or if the level has no start.
    pub fn resume(world: &World, camera: Camera, flying: bool) -> Self {
        let mut objects = Objects::from_entities(world);
        let props = Props::take_from(world, &mut objects);
        let machines = objects.iter().filter_map(|(id, object)| Machine::new(world, id, object)).collect();
        let controller = Controller::default();
        let visitor = Character::at(camera.eye - controller.eye(&Character::default()));
        let overlap = world.overlap(controller.shape, visitor.position, controller.mask);
        let flying = flying
            || world.player_start().is_none()
            || overlap.is_some_and(|overlap| overlap.depth > controller.step_height);
        Self { camera, flying, objects, props, portals: AreaPortals::new(world), visitor, machines }
    }

    /// Plays `seconds`. `motion` is to the right, forward and up, each from -1 to 1; up is a jump when walking.
    pub fn advance(&mut self, world: &World, motion: Vec3, seconds: f32) {
        self.run_machines(world, seconds);
        let controller = Controller::default();
        let [right, _, look] = self.camera.axes();
        let level = Vec2::from_angle(self.camera.yaw.to_radians()).extend(0.0);
        let forward = if self.flying || !self.visitor.liquid.is_empty() { look } else { level };
        let wish = right * motion.x + forward * motion.y + Vec3::Z * motion.z;
        let was_grounded = self.visitor.ground.is_some();
        if self.flying {
            self.visitor = Character::at(self.visitor.position + wish * FLYING_SPEED * seconds);
        } else {
            let wish = if self.visitor.liquid.is_empty() { wish.with_z(0.0) } else { wish };
            controller.step(
                &mut self.visitor,
                world.with(&self.objects),
                Input { wish, jump: motion.z > 0.0 },
                seconds,
            );
            // Off the edge of an open map there is no end to the fall.
            self.flying =
                world.level().tree.models.first().is_none_or(|all| self.visitor.position.z < all.bounds.min.z);
        }

        let eye = controller.eye(&self.visitor);
        let lag = if was_grounded && self.visitor.ground.is_some() { self.camera.eye.z - eye.z } else { 0.0 };
        let lag = (lag.abs() - EYE_SPEED * seconds).clamp(0.0, 8.0).copysign(lag);
        self.camera.eye = eye + Vec3::Z * lag;
    }

    fn run_machines(&mut self, world: &World, seconds: f32) {
        for machine in &mut self.machines {
            self.objects.set_pose(world, machine.object, machine.advance(&self.visitor, seconds));
        }
        for portal in self.machines.iter().flat_map(|machine| &machine.portals) {
            let is_open = self.machines.iter().any(|door| door.progress > 0.0 && door.portals.contains(portal));
            self.portals.set_open(world, *portal, is_open);
        }
    }
}
