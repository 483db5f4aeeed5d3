//! Punctual lights as entities.

use super::nodes::Placed;
use super::{Fault, item};
use crate::mesh::{Thing, short};
use glam::Vec3;
use gltf::json::Root;
use gltf::json::extensions::scene::khr_lights_punctual::Type;
use gltf::json::validation::Checked::Valid;

/// The `light` that shows a texture at its own colour.
const WHITE: f32 = 255.0;
/// A `delay` 2 light has its stated value this many units away.
const REFERENCE_DISTANCE: f32 = 128.0;
/// Blender writes this many lumens for a watt, and shows white under π watts on a square metre.
const LUMENS_PER_WATT: f32 = 683.0;
/// Below this many lux, or candelas, a file is taken to give watts, as game engines and Blender's other modes do.
const FAINTEST_PHYSICAL: f32 = 200.0;

/// `scale` is the map units in a metre.
pub fn light(root: &Root, place: &Placed, scale: f64) -> Result<Option<Thing>, Fault> {
    let reference = place.node.extensions.as_ref().and_then(|extensions| extensions.khr_lights_punctual.as_ref());
    let Some(reference) = reference else { return Ok(None) };
    let light = item(root, reference.light, "light")?;
    let all = root.extensions.iter().flat_map(|extensions| &extensions.khr_lights_punctual).flat_map(|all| &all.lights);
    let is_physical = all.into_iter().any(|light| light.intensity >= FAINTEST_PHYSICAL);
    let white = std::f32::consts::PI * if is_physical { LUMENS_PER_WATT } else { 1.0 };
    let value = Vec3::from(light.color).max(Vec3::ZERO) * light.intensity * WHITE / white;
    if !(value.is_finite() && value.max_element() > 0.0) {
        return Ok(None);
    }
    let [yaw, pitch] = place.angles();
    let aimed = |thing: Thing| thing.with_vector("mangle", Vec3::new(yaw, pitch, 0.0));
    let thing = place.thing("light").with_vector("origin", place.origin()).with("_anglescale", 1);
    if matches!(light.type_, Valid(Type::Directional)) {
        return Ok(Some(aimed(thing.with("_sun", 1).with_light(value))));
    }
    let thing = thing.with("delay", 2).with_light(value * (scale as f32 / REFERENCE_DISTANCE).powi(2));
    let width = |half: f32| short(2.0 * half.to_degrees());
    Ok(Some(match light.spot.as_ref().filter(|_| matches!(light.type_, Valid(Type::Spot))) {
        Some(cone) => {
            aimed(thing).with("angle", width(cone.outer_cone_angle)).with("_softangle", width(cone.inner_cone_angle))
        }
        None => thing,
    }))
}
