//! Light entities.

use super::keys::{self, ANY, Keys, NOT_NEGATIVE, Reader};
use super::world::{DOWN, Defaults};
use super::{surfaces, switches};
use glam::Vec3;
use portcullis_format::lights::{Cone, Dirt, Emission, Falloff, Lamp, Lights, PointLight, Sun, SunShape, direction};
use rustc_hash::FxHashMap;

/// By the value of the key `delay`.
const FALLOFFS: [Falloff; 6] = [
    Falloff::Linear,
    Falloff::Inverse,
    Falloff::InverseSquare,
    Falloff::Constant,
    Falloff::Minimum,
    Falloff::SoftInverseSquare,
];

/// Where a light points.
struct Aim {
    /// Yaw and pitch, in radians; `None` if it shines every way.
    angles: Option<[f32; 2]>,
    /// The distance at which a linear light ends if its own keys give none.
    range: Option<f32>,
}

/// Adds each light entity to `lights`, as a lamp, a sun or surface lights.
pub fn add(reader: &Reader, defaults: &Defaults, lights: &mut Lights) {
    let mut named = FxHashMap::default();
    for keys in reader.all() {
        if let Some(name) = keys.text("targetname") {
            named.entry(name).or_insert(keys);
        }
    }
    for keys in reader.all().filter(|keys| keys.is_light()) {
        let mut emission = emission(keys, defaults);
        emission.style = switches::style_of(&lights.switches, keys).unwrap_or(emission.style);
        let aim = aim(keys, reader.world(), &named);
        let lamp = lamp(keys, defaults, emission, &aim);
        if keys.is_on("nostaticlight") || keys.text("switchableshadow_target").is_some() {
            continue;
        }
        if keys.is_on("sun") {
            let penumbra = keys.number("deviance", NOT_NEGATIVE).unwrap_or(0.0);
            lights.suns.push(Sun { emission, shape: SunShape::Disc { angles: aim.angles.unwrap_or(DOWN), penumbra } });
        } else if keys.is_on("sunlight2|sunlight3") {
            let shape = if keys.is_on("sunlight2") { SunShape::UpperDome } else { SunShape::LowerDome };
            lights.suns.push(Sun { emission, shape });
        } else if keys.text("surface").is_some() {
            lights.surfaces.extend(surfaces::of_template(reader, keys, spread(keys, lamp)));
        } else {
            lights.lamps.push(spread(keys, lamp));
        }
    }
}

fn emission(keys: Keys, defaults: &Defaults) -> Emission {
    let wanted = || "a brightness, or red, green, blue and a brightness".into();
    let light = keys.numbers("light", wanted, |numbers| match *numbers {
        [strength] => Some((Vec3::ONE, strength)),
        [_, _, _] => Some((keys::colour(numbers)?, 300.0)),
        [.., strength] => Some((keys::colour(numbers.split_last()?.1)?, strength)),
        [] => None,
    });
    let (colour, strength) = light.unwrap_or((Vec3::ONE, 300.0));
    let dirt = Dirt {
        scale: keys.positive("dirtscale").unwrap_or(defaults.dirt.scale),
        gain: keys.positive("dirtgain").unwrap_or(defaults.dirt.gain),
    };
    let angle_scale = keys.number("anglescale|anglesense", -1.0..=1.0).filter(|&scale| scale >= 0.0);
    Emission {
        strength,
        colour: keys.colour("color").unwrap_or(colour),
        style: keys.style("style").unwrap_or(0),
        angle_scale: angle_scale.unwrap_or(defaults.angle_scale),
        dirt: keys.switch("dirt").unwrap_or(defaults.is_dirty).then_some(dirt),
        bounce: keys.number("bouncescale", 0.0..=100.0).unwrap_or(1.0),
    }
}

fn aim(light: Keys, world: Keys, named: &FxHashMap<&[u8], Keys>) -> Aim {
    let own_angles = light.angles("mangle");
    let Some(way) = way_to_target(light, named) else { return Aim { angles: own_angles, range: None } };
    Aim {
        angles: Some([way.y.atan2(way.x), way.z.atan2(way.truncate().length())]),
        range: world.is_on("spotlightautofalloff").then(|| way.length()),
    }
}

fn way_to_target(light: Keys, named: &FxHashMap<&[u8], Keys>) -> Option<Vec3> {
    let Some(target) = named.get(light.text("target")?) else {
        let remedy = "give an `info_null` that `targetname`";
        light.warn("target", "names no entity, so the light is not aimed at one", remedy);
        return None;
    };
    let [from, to] = [light, *target].map(|keys| keys.vector("origin").unwrap_or_default());
    Some(to - from).filter(|&way| way != Vec3::ZERO)
}

fn lamp(keys: Keys, defaults: &Defaults, emission: Emission, aim: &Aim) -> Lamp {
    let written = keys.whole("delay", 0..=5).map(|delay| FALLOFFS[delay as usize]);
    let wait = keys.number("wait", ANY).filter(|&wait| wait > 0.0).unwrap_or(1.0);
    let (falloff, wait) = match (written, (defaults.rules.default_falloff)(keys)) {
        (None, Some(default)) => (default.falloff, default.fade),
        _ => (written.unwrap_or(Falloff::Linear), wait),
    };
    let fade = match keys.positive("falloff").or(aim.range) {
        Some(range) if falloff == Falloff::Linear => emission.strength.abs() / range,
        _ => wait * defaults.distance_scale,
    };
    let lights = keys.mask("light_channel_mask").unwrap_or(1);
    Lamp {
        emission,
        position: keys.vector("origin").unwrap_or_default(),
        falloff,
        fade: fade.max(1e-6),
        cone: aim.angles.map(|angles| Cone { axis: direction(angles), cosines: cone_cosines(keys) }),
        lights,
        blocked_by: keys.mask("shadow_channel_mask").unwrap_or(lights),
    }
}

pub fn cone_cosines(keys: Keys) -> [f32; 2] {
    let outer = keys.number("angle", ANY).filter(|&angle| angle != 0.0).unwrap_or(40.0);
    let inner = keys.number("softangle", ANY).filter(|&angle| angle > 0.0 && angle < outer).unwrap_or(outer);
    [outer, inner].map(|angle| (angle / 2.0).to_radians().cos())
}

fn spread(keys: Keys, lamp: Lamp) -> PointLight {
    let samples = keys.whole("samples", 0..=1024).filter(|&samples| samples > 0).unwrap_or(16) as u32;
    PointLight { lamp, radius: keys.number("deviance", NOT_NEGATIVE).unwrap_or(0.0), samples }
}
