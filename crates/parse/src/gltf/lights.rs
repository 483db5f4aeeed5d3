//! Punctual lights as entities.

use super::nodes::Placed;
use super::{Fault, item};
use crate::lights::keys::LARGEST;
use crate::lights::physical::{LUMENS_PER_WATT, LUX, REFERENCE_DISTANCE};
use crate::mesh::{Soup, Thing, short};
use glam::Vec3;
use gltf::json::Root;
use gltf::json::extensions::scene::khr_lights_punctual::Type;
use gltf::json::validation::Checked::Valid;

/// In degrees, the narrowest cone that a key can give, since a width of zero means the default.
const NARROWEST: f32 = 0.001;

/// Blender's exporter turns a lamp's watts into lumens from version 3.4 on, but writes emission as it is.
fn is_emission_in_watts(generator: &str) -> bool {
    let version = generator.strip_prefix("Khronos glTF Blender I/O v").unwrap_or_default();
    version.split('.').map_while(|number| number.parse::<u32>().ok()).ge([3, 4])
}

/// Has the scene lit physically, in the units that the file's exporter means.
pub fn set_units(root: &Root, soup: &mut Soup) {
    soup.light_physically();
    if root.asset.generator.as_deref().is_some_and(is_emission_in_watts) {
        soup.things[0].properties.push(("_emission_nits".into(), LUMENS_PER_WATT.to_string()));
    }
}

/// `scale` is the map units in a metre.
pub fn light(root: &Root, place: &Placed, scale: f64) -> Result<Option<Thing>, Fault> {
    let reference = place.node.extensions.as_ref().and_then(|extensions| extensions.khr_lights_punctual.as_ref());
    let Some(reference) = reference else { return Ok(None) };
    let light = item(root, reference.light, "light")?;
    let is_sun = matches!(light.type_, Valid(Type::Directional));
    let metres = REFERENCE_DISTANCE / scale as f32;
    let lux = if is_sun { light.intensity } else { light.intensity / (metres * metres) };
    let value = Vec3::from(light.color).max(Vec3::ZERO) * (lux / LUX);
    let strength = value.max_element();
    if !(value.is_finite() && strength > 0.0) {
        return Ok(None);
    }

    let [yaw, pitch] = place.angles();
    let aimed = |thing: Thing| thing.with_vector("mangle", Vec3::new(yaw, pitch, 0.0));
    let mut thing = place.thing("light").with_vector("origin", place.origin()).with("_anglescale", 1);
    thing = thing.with("light", strength.min(LARGEST)).with_vector("_color", value / strength);
    if is_sun {
        return Ok(Some(aimed(thing.with("_sun", 1))));
    }
    thing = thing.with("delay", 2);
    if let Some(range) = light.range.filter(|&range| range > 0.0) {
        thing = thing.with("_falloff", (range * scale as f32).min(LARGEST));
    }
    if let Some(cone) = light.spot.as_ref().filter(|_| matches!(light.type_, Valid(Type::Spot))) {
        let width = |half: f32| short(2.0 * half.to_degrees()).max(NARROWEST);
        thing = aimed(thing).with("angle", width(cone.outer_cone_angle));
        thing = thing.with("_softangle", width(cone.inner_cone_angle));
    }
    Ok(Some(thing))
}
