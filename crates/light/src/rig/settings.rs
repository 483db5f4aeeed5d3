//! The world's keys.

use super::keys::{ANY, Keys, NOT_NEGATIVE};
use crate::Options;
use glam::Vec3;

/// More bounces than this change nothing that can be seen.
pub const MOST_BOUNCES: u32 = 32;

/// How ambient occlusion dims a light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dirt {
    pub scale: f32,
    pub gain: f32,
}

/// The least light that a surface has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Minimum {
    pub level: f32,
    pub colour: Vec3,
}

pub struct Settings {
    pub minimum: Minimum,
    pub minimum_dirt: Option<Dirt>,
    /// The most that a lightmap may hold; zero for no limit.
    pub maximum: f32,
    /// Multiplies every distance from a light.
    pub distance_scale: f32,
    /// Multiplies all light as it is stored.
    pub range: f32,
    pub gamma: f32,
    pub angle_scale: f32,
    /// Whether lights take dirt unless they say otherwise.
    pub is_dirty: bool,
    pub dirt: Dirt,
    pub dirt_depth: f32,
    /// The cosine of the widest angle from the normal at which dirt is sought.
    pub dirt_cosine: f32,
    pub bounces: u32,
    pub bounce_scale: f32,
    /// From 0, where every surface reflects as mid grey, to 1, where it has its texture's colour.
    pub bounce_colour: f32,
    pub bounces_styles: bool,
    /// The distance between an atlas's luxels.
    pub luxel_size: Option<f32>,
}

impl Minimum {
    pub fn read(keys: Keys, names: &str) -> Self {
        let colour = keys.colour("minlight_color|mincolor").unwrap_or(Vec3::ONE);
        Self { level: keys.number(names, ANY).unwrap_or(0.0), colour }
    }
}

impl Settings {
    pub fn read(world: Keys, options: &Options) -> Self {
        let amount = |names, default| world.number(names, NOT_NEGATIVE).unwrap_or(default);
        let is_dirty = world.is_on("dirt|dirty");
        let dirt = Dirt { scale: amount("dirtscale", 1.0), gain: amount("dirtgain", 1.0) };
        let bounces = world.whole("bounce", -1..=1000).map_or(0, |bounces| bounces.max(0) as u32);
        Self {
            minimum: Minimum::read(world, "light|minlight"),
            minimum_dirt: world.switch("minlight_dirt").unwrap_or(is_dirty).then_some(dirt),
            maximum: amount("maxlight", 0.0),
            distance_scale: world.number("dist", 0.001..=1000.0).unwrap_or(1.0),
            range: amount("range", 0.5),
            gamma: world.number("gamma", 0.01..=100.0).unwrap_or(1.0),
            angle_scale: world.number("anglescale|anglesense", 0.0..=1.0).unwrap_or(0.5),
            is_dirty,
            dirt,
            dirt_depth: world.number("dirtdepth", 1.0..=65536.0).unwrap_or(128.0),
            dirt_cosine: world.number("dirtangle", 1.0..=90.0).unwrap_or(88.0).to_radians().cos(),
            bounces: options.bounces.unwrap_or(bounces).min(MOST_BOUNCES),
            bounce_scale: world.number("bouncescale", 0.0..=100.0).unwrap_or(1.0),
            bounce_colour: world.number("bouncecolorscale", NOT_NEGATIVE).unwrap_or(0.0).min(1.0),
            bounces_styles: world.number("bouncestyled", ANY).is_none_or(|styled| styled > 0.0),
            luxel_size: world.number("world_units_per_luxel", 0.25..=4096.0),
        }
    }
}
