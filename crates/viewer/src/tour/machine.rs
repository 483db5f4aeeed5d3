//! Doors and lifts, moved as far as a visitor needs: with no keys, buttons or delays.

use glam::{Quat, Vec2, Vec3};
use portcullis_format::EntityId;
use portcullis_runtime::{Aabb, Character, EntityView, Object, ObjectId, Pose, World};

/// A machine answers a visitor whose centre is within this many units of it.
const NEAR: f32 = 96.0;

/// How many units of a door or a lift stay in sight, where the map does not say.
const LIP: f32 = 8.0;

/// Moves its object between where it was built and one other pose.
pub(super) struct Machine {
    pub object: ObjectId,
    /// The area portals that are shut while it is.
    pub portals: Vec<EntityId>,
    /// From 0, as built, to 1.
    pub progress: f32,
    is_lift: bool,
    built: Pose,
    moved: Pose,
    /// Around it as built.
    bounds: Aabb,
    /// From one pose to the other.
    seconds: f32,
}

impl Machine {
    /// `None` for anything but a door or a lift.
    pub fn new(world: &World, id: ObjectId, object: &Object) -> Option<Self> {
        let entity = world.entity(world.level().tree.models.get(object.model?.index())?.entity)?;
        let built = object.pose;
        let bounds = object.world_bounds();
        let lip = entity.number("lip").unwrap_or(LIP);
        let moved = match entity.classname() {
            "func_door" | "func_door_secret" => {
                let direction = direction(&entity);
                Pose::at(built.position + direction * (direction.abs().dot(bounds.size()) - lip))
            }
            "func_door_rotating" => Pose {
                rotation: Quat::from_rotation_z(entity.number("distance").unwrap_or(90.0).to_radians()),
                ..built
            },
            "func_plat" => {
                Pose::at(built.position - Vec3::Z * entity.number("height").unwrap_or(bounds.size().z - lip))
            }
            _ => return None,
        };
        let is_lift = entity.classname() == "func_plat";
        let seconds = if is_lift { built.position.distance(moved.position).max(1.0) / 150.0 } else { 0.4 };

        let is_target = |portal| {
            let name = world.entity(portal).and_then(|portal| portal.bytes("targetname"));
            name.is_some() && name == entity.bytes("target")
        };
        let portals = world.area_portals().filter(|&(portal, part)| is_target(portal) || part.overlaps(bounds));
        let portals = portals.map(|(portal, _)| portal).filter(|_| !is_lift).collect();
        Some(Self { object: id, portals, progress: 0.0, is_lift, built, moved, bounds, seconds })
    }

    /// A door opens for a visitor who is near. A lift comes down for one who waits below, and goes up with a rider.
    pub fn advance(&mut self, visitor: &Character, seconds: f32) -> Pose {
        let is_riding = visitor.ground.is_some_and(|ground| ground.struck.object == Some(self.object));
        let is_called = if self.is_lift {
            let shaft = Aabb { min: self.bounds.min + (self.moved.position - self.built.position), ..self.bounds };
            shaft.grown(NEAR).contains(visitor.position) && visitor.position.z < self.bounds.max.z && !is_riding
        } else {
            self.bounds.grown(NEAR).contains(visitor.position)
        };
        let change = if is_called && !visitor.crushed { seconds } else { -seconds };
        self.progress = (self.progress + change / self.seconds).clamp(0.0, 1.0);
        Pose {
            position: self.built.position + (self.moved.position - self.built.position) * self.progress,
            rotation: self.built.rotation.lerp(self.moved.rotation, self.progress),
        }
    }
}

/// Quake writes up as an angle of -1 and down as -2.
fn direction(door: &EntityView) -> Vec3 {
    match door.yaw() {
        -1.0 => Vec3::Z,
        -2.0 => Vec3::NEG_Z,
        yaw => match door.vector("angles").map(|angles| angles.x) {
            Some(-90.0) => Vec3::Z,
            Some(90.0) => Vec3::NEG_Z,
            _ => Vec2::from_angle(yaw.to_radians()).extend(0.0),
        },
    }
}
