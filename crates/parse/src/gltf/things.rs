//! Nodes and cameras as entities.

use super::nodes::Placed;
use crate::mesh::{EYE_HEIGHT, ORIGIN_HEIGHT, Thing, short};
use glam::{DVec3, Vec3};

impl Placed<'_> {
    pub fn origin(&self) -> Vec3 {
        self.transform.translation.as_vec3()
    }

    /// In degrees, the yaw and pitch of the way that it faces.
    pub fn angles(&self) -> [f32; 2] {
        let ahead = self.transform.transform_vector3(DVec3::NEG_Z).as_vec3();
        [ahead.y.atan2(ahead.x), ahead.z.atan2(ahead.truncate().length())].map(|angle| short(angle.to_degrees()))
    }

    pub fn thing(&self, class: &str) -> Thing {
        self.node.name.iter().fold(Thing::new(class), |thing, name| thing.with("name", name))
    }
}

/// A start that puts the player's eyes where the camera is.
pub fn camera(place: &Placed) -> Option<Thing> {
    place.node.camera?;
    let origin = place.origin() - Vec3::Z * (EYE_HEIGHT - ORIGIN_HEIGHT);
    Some(place.thing("info_player_start").with_vector("origin", origin).with("angle", place.angles()[0]))
}
