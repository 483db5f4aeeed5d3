//! Half-Life's light entities and texture lights, as Valve's `qrad` reads them.

use super::entities::{SPOT, angles_of, editor_angles, plain_emission, point_light};
use super::keys::{ANY, Keys, Named, Reader};
use super::world::Defaults;
use super::{LightModel, QUAKE_LIGHT, surfaces, switches};
use glam::Vec3;
use portcullis_format::lights::{
    Cone, Emission, Lights, Spread, Sun, SunShape, SurfaceLight, SurfaceLightKind, direction,
};
use portcullis_format::{EntityFlags, SurfaceId};
use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_4;

/// Direct light counts twice, and the square root of the sum is stored.
pub const LIGHT: LightModel = LightModel {
    add_entities: add,
    range: 2.0,
    gamma: 2.0,
    bounces: 1,
    // Surfaces pass on half of their light, which counts once. The baker's grey reflects π/4.
    bounce_unit: 0.25 / FRAC_PI_4,
    // 128, once it is doubled.
    minimum_unit: 64.0,
    // Editors give every world a `light` key, which means nothing.
    world_minimum_keys: "_minlight",
    reads_rad_files: true,
    ..QUAKE_LIGHT
};

/// The class whose keys are the names of textures that give light.
pub const TEXTURE_LIGHTS: &str = "info_texlights";
/// The class, from later compilers, whose `_tex` names one such texture.
const SURFACE_LIGHT: &str = "light_surface";

/// The light of an entity that gives none, or all zeros.
const USUAL_LIGHT: Vec3 = Vec3::splat(300.0);
/// In degrees from the axis.
const USUAL_CONE: f32 = 10.0;
/// Over the sun's light, that of each half of the sky.
const SKY_SHARE: f32 = 0.25;
/// Over a texture's light, what one square unit of it gives at a distance of one.
const TEXTURE_SHARE: f32 = 0.1;

const WANTED_LIGHT: &str = "a brightness; or red, green and blue, and perhaps a brightness";

/// Red, green and blue, from one number, three or four.
pub fn intensity(numbers: &[f32]) -> Option<Vec3> {
    let intensity = match *numbers {
        [grey] => Vec3::splat(grey),
        [red, green, blue] => Vec3::new(red, green, blue),
        [red, green, blue, brightness] => Vec3::new(red, green, blue) * brightness / 255.0,
        _ => return None,
    };
    // A lamp's strength is the cube of this, and must stay finite.
    (intensity.min_element() >= 0.0).then(|| intensity / (intensity.max_element() / 1e5).max(1.0))
}

fn add(reader: &Reader, defaults: &Defaults, lights: &mut Lights) {
    let named = reader.by_name();
    for keys in reader.all().filter(|keys| keys.is_light() && !keys.is_class(SURFACE_LIGHT)) {
        let written = keys.numbers("_light", || WANTED_LIGHT.into(), intensity);
        let mut emission =
            plain_emission(written.filter(|&light| light != Vec3::ZERO).unwrap_or(USUAL_LIGHT), defaults);
        emission.style = switches::style_of(&lights.switches, keys).or(keys.style("style")).unwrap_or(0);
        let is_spot = keys.is_class(SPOT) || keys.text("target").is_some();
        if keys.is_class("light_environment") || is_spot && keys.is_on("_sky") {
            lights.suns.extend(sun_and_sky(emission, aim(keys, &named)));
            continue;
        }
        // Inverse square falloff gives a lamp's strength at 128 units.
        emission.strength = emission.strength.powi(3) / 10.0 / (128.0 * 128.0);
        let cone = is_spot.then(|| cone(keys, aim(keys, &named)));
        lights.lamps.push(point_light(emission, keys.origin(), cone));
    }
    lights.surfaces.extend(texture_lights(reader, defaults));
}

/// The yaw and pitch along which a light shines, in radians.
fn aim<'r>(light: Keys<'r>, named: &Named<'r>) -> [f32; 2] {
    if let Some(target) = light.target("target", named) {
        return angles_of(target.origin() - light.origin());
    }
    let angles = light.vector("angles").unwrap_or_default();
    let given = |name| light.number(name, ANY).filter(|&angle| angle != 0.0);
    editor_angles(given("angle").unwrap_or(angles.y), given("pitch").unwrap_or(angles.x))
}

fn cone(light: Keys, aim: [f32; 2]) -> Cone {
    let inner = light.positive("_cone").unwrap_or(USUAL_CONE);
    let outer = light.positive("_cone2").unwrap_or(inner).max(inner);
    let cosines = [outer, inner].map(|angle| angle.min(180.0).to_radians().cos());
    Cone { axis: direction(aim), cosines, dims_off_axis: true }
}

fn sun_and_sky(emission: Emission, angles: [f32; 2]) -> [Sun; 3] {
    let sky = Emission { strength: emission.strength * SKY_SHARE, ..emission };
    [
        Sun { emission, shape: SunShape::Disc { angles, penumbra: 0.0 }, through: None },
        Sun { emission: sky, shape: SunShape::UpperDome, through: None },
        Sun { emission: sky, shape: SunShape::LowerDome, through: None },
    ]
}

fn texture_lights(reader: &Reader, defaults: &Defaults) -> Vec<SurfaceLight> {
    let scene = reader.scene;
    let mut lists: Vec<Keys> = reader.all().filter(|keys| keys.is_class(TEXTURE_LIGHTS)).collect();
    // The map's own lists have the last word over those from files.
    lists.sort_by_key(|list| !scene.entities[list.id.index()].flags.contains(EntityFlags::MERGED));

    let mut by_material = BTreeMap::new();
    for list in lists {
        for (_, name) in list.properties().filter(|(_, key)| ![&b"classname"[..], b"origin"].contains(key)) {
            for (index, material) in scene.materials.iter().enumerate() {
                if surfaces::is_named(scene, material, name)
                    && let Some(light) = list.numbers(&String::from_utf8_lossy(name), || WANTED_LIGHT.into(), intensity)
                {
                    by_material.insert(index, light);
                }
            }
        }
    }
    for keys in reader.all().filter(|keys| keys.is_class(SURFACE_LIGHT)) {
        let light = keys.numbers("_light", || WANTED_LIGHT.into(), intensity).unwrap_or(USUAL_LIGHT);
        by_material.extend(keys.material("_tex").map(|material| (material.index(), light)));
    }

    let glow = |(material, intensity): (usize, Vec3)| {
        let has_material = |id: &SurfaceId| scene.surfaces[id.index()].material.index() == material;
        SurfaceLight {
            surfaces: (0..scene.surfaces.len()).map(SurfaceId::new).filter(has_material).collect(),
            light: point_light(plain_emission(intensity * TEXTURE_SHARE, defaults), Vec3::ZERO, None),
            kind: SurfaceLightKind::Glow {
                takes_texture_colour: false,
                spread: Spread::Cosine,
                own_light: TEXTURE_SHARE.recip(),
            },
        }
    };
    by_material.into_iter().filter(|&(_, intensity)| intensity != Vec3::ZERO).map(glow).collect()
}
