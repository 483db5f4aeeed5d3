//! Lights that come from the sky.

use super::keys::{self, ANY, Keys, NOT_NEGATIVE};
use super::lamps::Emission;
use super::settings::Settings;
use crate::directions::{self, Effort};
use glam::Vec3;
use std::f32::consts::FRAC_PI_2;

/// Yaw and pitch of light that falls straight down.
pub const DOWN: [f32; 2] = [0.0, -FRAC_PI_2];

/// A sun or a dome: equal shares of light from several directions.
#[derive(Clone, Debug)]
pub struct Sun {
    pub emission: Emission,
    /// Each points to the sky.
    pub directions: Vec<Vec3>,
}

impl Sun {
    /// Its light travels along this yaw and pitch, give or take `penumbra` degrees.
    pub fn disc(emission: Emission, [yaw, pitch]: [f32; 2], penumbra: f32, effort: &Effort) -> Self {
        let count = if penumbra > 0.0 { effort.penumbra } else { 1 };
        let offsets = directions::in_disc(count).map(|offset| offset * penumbra.to_radians());
        Self { emission, directions: offsets.map(|by| -keys::direction([yaw + by.x, pitch + by.y])).collect() }
    }

    /// The upper half of the sky if `up` is 1, and the lower if it is -1.
    pub fn dome(emission: Emission, up: f32, effort: &Effort) -> Self {
        Self { emission, directions: directions::on_dome(effort.dome).map(|direction| direction * up).collect() }
    }

    /// Those that the world's keys describe.
    pub fn of_world(world: Keys, settings: &Settings, effort: &Effort) -> Vec<Self> {
        let emission = |strength, colour, dirt| Emission {
            strength: world.number(strength, ANY).unwrap_or(0.0),
            colour: world.colour(colour).unwrap_or(Vec3::ONE),
            style: 0,
            angle_scale: settings.angle_scale,
            dirt: world.switch(dirt).unwrap_or(settings.is_dirty).then_some(settings.dirt),
            bounce: 1.0,
        };
        let penumbra = world.number("sunlight_penumbra", NOT_NEGATIVE).unwrap_or(0.0);
        let disc = |emission, angles| Self::disc(emission, world.angles(angles).unwrap_or(DOWN), penumbra, effort);
        vec![
            disc(
                emission("sunlight|sun_light", "sunlight_color|sun_color", "sunlight_dirt"),
                "sunlight_mangle|sun_mangle|sun_angle",
            ),
            disc(emission("sun2", "sun2_color", "sunlight_dirt"), "sun2_mangle"),
            Self::dome(emission("sunlight2", "sunlight2_color|sunlight_color2", "sunlight2_dirt"), 1.0, effort),
            Self::dome(emission("sunlight3", "sunlight3_color|sunlight_color3", "sunlight2_dirt"), -1.0, effort),
        ]
    }
}
