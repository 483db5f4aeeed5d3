//! Light entities.

use super::keys::{self, ANY, Keys, NOT_NEGATIVE, Named, Reader};
use super::world::{DOWN, Defaults};
use super::{surfaces, switches};
use glam::{Quat, Vec2, Vec3};
use portcullis_format::Scene;
use portcullis_format::lights::{
    Cone, Dirt, Emission, Falloff, Lamp, Lights, PointLight, Projection, Sun, SunShape, direction,
};
use std::f32::consts::FRAC_PI_2;

/// The class of a spotlight that is aimed by its `angle`.
pub const SPOT: &str = "light_spot";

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
pub struct Aim {
    /// Yaw and pitch, in radians; `None` if it shines every way.
    pub angles: Option<[f32; 2]>,
    /// The distance at which a linear light ends if its own keys give none.
    range: Option<f32>,
}

/// Adds each light entity to `lights`, as a lamp, a sun or surface lights.
pub fn add(reader: &Reader, defaults: &Defaults, lights: &mut Lights) {
    let named = reader.by_name();
    for keys in reader.all().filter(|keys| keys.is_light()) {
        let mut emission = emission(keys, defaults);
        emission.style = switches::style_of(&lights.switches, keys).unwrap_or(emission.style);
        let aim = aim(keys, reader.world(), defaults, &named);
        let mut lamp = lamp(keys, defaults, emission, &aim);
        lamp.projection = projection(reader.scene, keys);
        lamp.cone = lamp.cone.filter(|_| lamp.projection.is_none());
        let through = keys.material("suntexture");
        if keys.is_on("nostaticlight") || keys.text("switchableshadow_target").is_some() {
            continue;
        }
        if keys.is_on("sun") {
            let penumbra = keys.number("deviance", NOT_NEGATIVE).unwrap_or(0.0);
            // One that is not aimed shines toward the middle of the map.
            let inward = Some(-keys.origin()).filter(|&way| way != Vec3::ZERO).map(angles_of);
            let shape = SunShape::Disc { angles: aim.angles.or(inward).unwrap_or(DOWN), penumbra };
            lights.suns.push(Sun { emission, shape, through });
        } else if keys.is_on("sunlight2|sunlight3") {
            let shape = if keys.is_on("sunlight2") { SunShape::UpperDome } else { SunShape::LowerDome };
            lights.suns.push(Sun { emission, shape, through });
        } else if keys.text("surface").is_some() {
            lights.surfaces.extend(surfaces::of_template(reader, defaults, &lights.switches, keys, spread(keys, lamp)));
        } else {
            lights.lamps.push(spread(keys, lamp));
        }
    }
}

pub fn emission(keys: Keys, defaults: &Defaults) -> Emission {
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

/// Steady light of these red, green and blue strengths, which falls by Lambert's law.
pub fn plain_emission(intensity: Vec3, defaults: &Defaults) -> Emission {
    let strength = intensity.max_element();
    let dirt = defaults.is_dirty.then_some(defaults.dirt);
    Emission { strength, colour: intensity / strength, style: 0, angle_scale: 1.0, dirt, bounce: 1.0 }
}

/// An inverse square lamp.
pub fn point_light(emission: Emission, position: Vec3, cone: Option<Cone>) -> PointLight {
    let falloff = Falloff::InverseSquare;
    let lamp = Lamp { emission, position, falloff, fade: 1.0, cone, lights: 1, blocked_by: 1, projection: None };
    PointLight { lamp, radius: 0.0, samples: 1 }
}

pub fn aim<'r>(light: Keys<'r>, world: Keys, defaults: &Defaults, named: &Named<'r>) -> Aim {
    let way = light.target("target", named).map(|target| target.origin() - light.origin());
    let Some(way) = way.filter(|&way| way != Vec3::ZERO) else {
        return Aim { angles: light.angles("mangle").or_else(|| spot_angles(light)), range: None };
    };
    // The light reaches as far as the rim of its cone is wide at the target.
    let [cosine, _] = cone_cosines(light, defaults);
    let rim = way.length() * (1.0 - cosine * cosine).sqrt() / cosine.max(0.01);
    Aim { angles: Some(angles_of(way)), range: world.is_on("spotlightautofalloff").then(|| way.length() + rim) }
}

/// Where a `light_spot` points by its `angle`.
fn spot_angles(light: Keys) -> Option<[f32; 2]> {
    light.is_class(SPOT).then(|| editor_angles(light.number("angle", ANY).unwrap_or(0.0), 0.0))
}

/// In radians, the yaw and pitch that an editor means by these degrees. Two yaws stand for up and down.
pub fn editor_angles(yaw: f32, pitch: f32) -> [f32; 2] {
    match yaw {
        -1.0 => [0.0, FRAC_PI_2],
        -2.0 => DOWN,
        _ => [yaw, pitch].map(f32::to_radians),
    }
}

pub fn angles_of(way: Vec3) -> [f32; 2] {
    [way.y.atan2(way.x), way.z.atan2(way.truncate().length())]
}

/// The picture that the light with these `keys` throws.
fn projection(scene: &Scene, keys: Keys) -> Option<Projection> {
    let material = keys.material("project_texture")?;
    let angles = keys.vector("project_mangle").or_else(|| keys.vector("mangle")).unwrap_or_default();
    let [yaw, pitch, roll] = angles.to_array().map(f32::to_radians);
    let forward = direction([yaw, pitch]);
    let right = Quat::from_axis_angle(forward, roll) * Vec3::new(yaw.sin(), -yaw.cos(), 0.0);
    // The field of view is that of the picture's longer side.
    let image = &scene.images[scene.materials[material.index()].image.index()];
    let size = Vec2::new(image.width as f32, image.height as f32);
    let field = keys.number("project_fov", 1.0..=179.0).unwrap_or(90.0);
    let spread = size / size.max_element() * (field / 2.0).to_radians().tan();
    Some(Projection { material, axes: [right / spread.x, forward.cross(right) / spread.y, forward] })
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
        position: keys.origin(),
        falloff,
        fade: fade.max(1e-6),
        cone: aim.angles.map(|angles| Cone {
            axis: direction(angles),
            cosines: cone_cosines(keys, defaults),
            dims_off_axis: false,
        }),
        lights,
        blocked_by: keys.mask("shadow_channel_mask").unwrap_or(lights),
        projection: None,
    }
}

pub fn cone_cosines(keys: Keys, defaults: &Defaults) -> [f32; 2] {
    let angle = || keys.number("angle", ANY).filter(|&angle| angle != 0.0 && !keys.is_class(SPOT));
    let outer = keys.positive("_cone").map(|half| 2.0 * half).or_else(angle).unwrap_or(defaults.rules.light.cone);
    let inner = keys.number("softangle", ANY).filter(|&angle| angle > 0.0 && angle < outer).unwrap_or(outer);
    [outer, inner].map(|angle| (angle / 2.0).to_radians().cos())
}

fn spread(keys: Keys, lamp: Lamp) -> PointLight {
    let samples = keys.whole("samples", 0..=1024).filter(|&samples| samples > 0).unwrap_or(16) as u32;
    PointLight { lamp, radius: keys.number("deviance", NOT_NEGATIVE).unwrap_or(0.0), samples }
}
