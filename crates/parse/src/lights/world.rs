//! The world's keys.

use super::keys::{ANY, Keys, NOT_NEGATIVE, Reader};
use super::q3map;
use crate::games::Rules;
use glam::Vec3;
use portcullis_format::lights::{Dirt, Emission, Settings, Sun, SunShape};
use std::f32::consts::FRAC_PI_2;

/// Yaw and pitch of light that falls straight down.
pub const DOWN: [f32; 2] = [0.0, -FRAC_PI_2];

/// What the world and the game say for the entities that do not say otherwise.
pub struct Defaults {
    pub rules: &'static Rules,
    pub minimum: Minimum,
    pub maximum: f32,
    /// Multiplies every distance from a light.
    pub distance_scale: f32,
    pub angle_scale: f32,
    /// Whether lights take dirt.
    pub is_dirty: bool,
    pub dirt: Dirt,
}

/// The least light that a surface has.
#[derive(Clone, Copy)]
pub struct Minimum {
    pub level: f32,
    pub colour: Vec3,
}

impl Minimum {
    pub fn read(keys: Keys, names: &str, default: f32, rules: &Rules) -> Self {
        let colour = keys.colour("minlight_color|mincolor").unwrap_or(Vec3::ONE);
        Self { level: keys.number(names, ANY).map_or(default, |level| level * rules.light.minimum_unit), colour }
    }

    pub fn light(self) -> Vec3 {
        self.colour * self.level
    }
}

impl Defaults {
    pub fn read(reader: &Reader, rules: &'static Rules) -> Self {
        let world = reader.world();
        let amount = |names, default| world.number(names, NOT_NEGATIVE).unwrap_or(default);
        let has_only_lamps =
            reader.all().any(|keys| keys.is_class("light")) && !reader.all().any(q3map::is_shader_light);
        // Where a game has a minimum of its own, a `light` key on the world does not mean one.
        let minimum = if has_only_lamps && rules.default_minimum > 0.0 {
            Minimum::read(world, "minlight", rules.default_minimum, rules)
        } else {
            Minimum::read(world, rules.light.world_minimum_keys, 0.0, rules)
        };
        Self {
            rules,
            minimum,
            maximum: amount("maxlight", 0.0),
            distance_scale: world.number("dist", 0.001..=1000.0).unwrap_or(1.0),
            angle_scale: world.number("anglescale|anglesense", 0.0..=1.0).unwrap_or(0.5),
            is_dirty: world.is_on("dirt|dirty"),
            dirt: Dirt { scale: amount("dirtscale", 1.0), gain: amount("dirtgain", 1.0) },
        }
    }

    /// The dirt of a kind of light that the world's key `name` may switch on or off.
    fn dirt_by(&self, world: Keys, name: &str) -> Option<Dirt> {
        world.switch(name).unwrap_or(self.is_dirty).then_some(self.dirt)
    }
}

pub fn settings(world: Keys, defaults: &Defaults) -> Settings {
    let model = defaults.rules.light;
    Settings {
        minimum: defaults.minimum.light(),
        minimum_dirt: defaults.dirt_by(world, "minlight_dirt"),
        adds_minimum: world.is_on("addmin"),
        scatters_dirt: world.is_on("dirtmode"),
        maximum: defaults.maximum,
        range: world.number("range", NOT_NEGATIVE).unwrap_or(model.range),
        gamma: world.number("gamma", 0.01..=100.0).unwrap_or(model.gamma),
        dirt_depth: world.number("dirtdepth", 1.0..=65536.0).unwrap_or(128.0),
        dirt_cosine: world.number("dirtangle", 1.0..=90.0).unwrap_or(88.0).to_radians().cos(),
        bounces: world.whole("bounce", -1..=1000).map_or(model.bounces, |bounces| bounces.max(0) as u32),
        bounce_scale: world.number("bouncescale", 0.0..=100.0).unwrap_or(model.bounce_scale) * model.bounce_unit,
        bounce_colour: world.number("bouncecolorscale", NOT_NEGATIVE).unwrap_or(model.bounce_colour).min(1.0),
        bounces_styles: world.number("bouncestyled", ANY).map_or(model.bounces_styles, |on| on > 0.0),
        bounce_dirt: defaults.is_dirty.then_some(defaults.dirt),
        luxel_size: world
            .number("world_units_per_luxel", 0.25..=4096.0)
            .or_else(|| world.number("lightmap_scale", 0.25..=4096.0)),
    }
}

/// The two suns and the two halves of the sky, whether they shine or not.
pub fn suns(world: Keys, defaults: &Defaults) -> Vec<Sun> {
    let sun = |[strength, colour, dirt]: [&str; 3], shape| {
        let emission = Emission {
            strength: world.number(strength, ANY).unwrap_or(0.0),
            colour: world.colour(colour).unwrap_or(Vec3::ONE),
            style: 0,
            angle_scale: defaults.angle_scale,
            dirt: defaults.dirt_by(world, dirt),
            bounce: 1.0,
        };
        Sun { emission, shape, through: None }
    };
    let penumbra = world.number("sunlight_penumbra", NOT_NEGATIVE).unwrap_or(0.0);
    let disc = |angles| SunShape::Disc { angles: world.angles(angles).unwrap_or(DOWN), penumbra };
    vec![
        sun(
            ["sunlight|sun_light", "sunlight_color|sun_color", "sunlight_dirt"],
            disc("sunlight_mangle|sun_mangle|sun_angle"),
        ),
        sun(["sun2", "sun2_color", "sunlight_dirt"], disc("sun2_mangle")),
        sun(["sunlight2", "sunlight2_color|sunlight_color2", "sunlight2_dirt"], SunShape::UpperDome),
        sun(["sunlight3", "sunlight3_color|sunlight_color3", "sunlight2_dirt"], SunShape::LowerDome),
    ]
}
