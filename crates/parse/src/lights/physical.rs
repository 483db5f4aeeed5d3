//! The lights of a mesh scene, in physical units.
//!
//! Its light entities have Quake's keys, on a fixed scale. Every lamp weakens with the square of the distance.

use super::entities::{aim, cone_cosines, emission};
use super::keys::{Keys, NOT_NEGATIVE, Reader};
use super::switches;
use super::world::{DOWN, Defaults};
use crate::mesh::{EYE_HEIGHT, ORIGIN_HEIGHT};
use glam::Vec3;
use portcullis_format::ModelId;
use portcullis_format::lights::{
    Cone, Emission, Lights, Physical, PhysicalLamp, PhysicalSun, Sun, SunShape, direction,
};
use std::f32::consts::PI;

/// The world's key that asks for physical light.
pub const KEY: &str = "_physical";
/// Blender takes this many lumens for a watt, and shows white under π watts on a square metre.
pub const LUMENS_PER_WATT: f32 = 683.0;
/// The `light` that is white.
const WHITE: f32 = 255.0;
/// The lux that a `light` of 1 stands for.
pub const LUX: f32 = PI * LUMENS_PER_WATT / WHITE;
/// A lamp gives its `light` this many units away.
pub const REFERENCE_DISTANCE: f32 = 128.0;
/// The default of `_bounce`.
const BOUNCES: u32 = 16;

/// The keys of the world that ask for light of some kind.
const ASKING: &str = "_sky_light|_exposure|_white_light|minlight|sunlight2";

/// A mesh scene has brushes only as the volumes of its triggers.
pub fn is_wanted(reader: &Reader) -> bool {
    reader.scene.brushes.iter().all(|brush| brush.model != ModelId::WORLD) && reader.world().is_on(KEY)
}

/// Makes `lights` physical, and adds the light entities.
pub fn add(reader: &Reader, defaults: &Defaults, lights: &mut Lights) {
    let world = reader.world();
    let is_start = |keys: &Keys| keys.text("classname").is_some_and(|class| class.starts_with(b"info_player_"));
    let eye = |start: Keys| start.origin() + Vec3::Z * (EYE_HEIGHT - ORIGIN_HEIGHT);
    let mut physical = Physical {
        lamps: Vec::new(),
        suns: Vec::new(),
        sky: None,
        sky_colour: Vec3::ONE,
        emission_nits: world.number("_emission_nits", NOT_NEGATIVE).unwrap_or(1.0),
        white: world.positive("_white_light"),
        gain: gain(world.number("_exposure", -20.0..=20.0).unwrap_or(0.0)),
        minimum: (defaults.minimum.light().max(Vec3::ZERO) / WHITE).map(|shown| shown * shown),
        may_stay_unlit: false,
        eyes: reader.all().filter(is_start).map(eye).collect(),
    };
    for sun in std::mem::take(&mut lights.suns) {
        add_sun(&mut physical, &sun);
    }
    let named = reader.by_name();
    for keys in reader.all().filter(|keys| keys.is_light()) {
        let mut emission = emission(keys, defaults);
        emission.style = switches::style_of(&lights.switches, keys).unwrap_or(emission.style);
        add_entity(&mut physical, keys, emission, aim(keys, world, defaults, &named).angles, defaults);
    }
    physical.sky = world.number("_sky_light", NOT_NEGATIVE).or(physical.sky);
    physical.sky_colour = world.colour("_sky_light_color").unwrap_or(physical.sky_colour);
    physical.may_stay_unlit = physical.lamps.is_empty() && physical.suns.is_empty() && world.text(ASKING).is_none();
    if world.text("bounce").is_none() {
        lights.settings.bounces = BOUNCES;
    }
    lights.settings.bounces_styles |= world.text("bouncestyled").is_none();
    lights.physical = Some(physical);
}

/// Two to the power of `stops`, to the nearest 1,024th of a stop.
fn gain(stops: f32) -> f32 {
    let step = (0..10).fold(2.0_f64, |root, _| root.sqrt());
    let factor = (0..(stops.abs() * 1024.0).round() as u32).fold(1.0, |factor, _| factor * step) as f32;
    if stops < 0.0 { factor.recip() } else { factor }
}

/// `angles` are the yaw and pitch along which it shines, if it is aimed.
fn add_entity(physical: &mut Physical, keys: Keys, emission: Emission, angles: Option<[f32; 2]>, defaults: &Defaults) {
    // Surfaces glow by their materials, which say more than these entities do.
    let is_surface = keys.text("surface").is_some() | keys.is_on("surface_radiosity");
    if is_surface || keys.is_on("nostaticlight") || emission.strength * emission.colour.max_element() <= 0.0 {
        return;
    }
    if keys.is_on("sun") {
        let shape = SunShape::Disc { angles: angles.unwrap_or(DOWN), penumbra: 0.0 };
        return add_sun(physical, &Sun { emission, shape, through: None });
    }
    physical.lamps.push(PhysicalLamp {
        position: keys.origin(),
        intensity: emission.colour * (emission.strength * LUX * REFERENCE_DISTANCE * REFERENCE_DISTANCE),
        range: keys.positive("falloff").unwrap_or(f32::INFINITY),
        cone: angles.map(|angles| Cone {
            axis: direction(angles),
            cosines: cone_cosines(keys, defaults),
            dims_off_axis: false,
        }),
        style: emission.style,
    });
}

fn add_sun(physical: &mut Physical, Sun { emission, shape, .. }: &Sun) {
    let lux = emission.strength * LUX;
    match *shape {
        SunShape::Disc { angles, .. } if lux > 0.0 => {
            let illuminance = emission.colour * lux;
            physical.suns.push(PhysicalSun { toward: -direction(angles), illuminance, style: emission.style });
        }
        SunShape::UpperDome if lux > 0.0 => {
            physical.sky = Some(lux);
            physical.sky_colour = emission.colour;
        }
        _ => {}
    }
}
