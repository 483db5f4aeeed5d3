//! How bright the default sky is, and how much light shows a surface at its own colour.

use super::bounces::{Bounced, Reflected};
use super::cache::Cache;
use super::gather::{Gatherer, Side};
use super::setting::Setting;
use glam::Vec3;
use portcullis_format::lights::{Physical, PhysicalLamp};
use portcullis_format::stage::Diagnostic;
use portcullis_format::{MaterialId, Scene};
use std::f32::consts::PI;

/// The default sky is as bright as a surface with this emission, which is Blender's default.
const NIGHT_SKY: f32 = 0.05;
/// It is brighter by this share of the light that the suns and the lamps give.
const SKY_SHARE: f32 = 0.15;
/// The share of white at which the scene's typical light shows.
const KEY: f32 = 0.5;
/// How much a surface in the open counts, beside one in a room.
const OPEN_WEIGHT: f32 = 0.03;
/// A surface is in the dark if it has less than this share of the sky's light.
const DARK: f32 = 0.002;

/// In lux times square units, all that a lamp gives.
fn flux(lamp: &PhysicalLamp) -> f32 {
    let solid_angle = lamp.cone.map_or(4.0 * PI, |cone| PI * (2.0 - cone.cosines[0] - cone.cosines[1]));
    lamp.intensity.max_element() * solid_angle
}

/// The lux that the sky gives to open ground. `area` is that of all faces, in square units.
pub fn sky(physical: &Physical, area: f32) -> Vec3 {
    let usual = || {
        let suns: f32 = physical.suns.iter().map(|sun| sun.illuminance.max_element()).sum();
        let lamps = physical.lamps.iter().map(flux).sum::<f32>() / area.max(1.0);
        NIGHT_SKY * PI * physical.emission_nits + SKY_SHARE * (suns + lamps)
    };
    physical.sky_colour * physical.sky.unwrap_or_else(usual).min(super::BRIGHTEST)
}

/// The lux that show a surface at its own colour.
///
/// It is a mean of the light's fourth root, in which each place counts by that root too. So neither black rooms nor
/// the glare beside a lamp move it far, and it is in proportion to the lights.
pub fn white(physical: &Physical, cache: &Cache, Bounced { direct, gathered, .. }: &Bounced) -> f32 {
    let mut sum = 0.0;
    let mut total_weight = 0.0;
    for (record, &light) in cache.records().zip(gathered).filter(|(record, _)| record.setting != Setting::Hidden) {
        let root = f64::from((light + direct[record.sample as usize].total()).max_element().sqrt().sqrt());
        let weight = root * f64::from(record.area * (OPEN_WEIGHT + record.roominess));
        sum += weight * root;
        total_weight += weight;
    }
    let root = if total_weight > 0.0 { (sum / total_weight) as f32 } else { 1.0 };
    let metered = (root * root) * (root * root) / KEY;
    (physical.white.unwrap_or(metered) / physical.gain).clamp(super::BRIGHTEST.recip(), super::BRIGHTEST)
}

/// Whether most of what is seen from `eye` gets next to none of the sky's light, nor as much of any other.
pub fn is_dark_around(eye: Vec3, gatherer: &Gatherer, reflected: &Reflected) -> bool {
    let sights = gatherer.look(&Gatherer::rays_around(eye, 256));
    let drawn = sights.iter().filter(|sight| sight.side != Side::Undrawn);
    let dark = drawn.clone().filter(|sight| reflected.along(sight).max_element() < DARK * gatherer.sky.max_element());
    2 * dark.count() > drawn.count()
}

/// Says why a level that would be black has no light at all.
pub fn left_unlit(scene: &Scene) -> Diagnostic {
    let glowing = (0..scene.materials.len()).find(|&at| scene.finish(MaterialId::new(at)).emission != Vec3::ZERO);
    let too_faint = glowing.map(|at| {
        let name = String::from_utf8_lossy(scene.materials[at].name.of(&scene.text));
        format!(", and what glows, such as {name}, is too faint")
    });
    let message = format!(
        "the level is drawn evenly lit: it has no lamps, the sky does not reach the start{}",
        too_faint.unwrap_or_default()
    );
    Diagnostic::note(message).remedy("add lamps, or bake it as it is with `--set _exposure=0`")
}
