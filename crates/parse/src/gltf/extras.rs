//! What extras say: an artist's custom properties, and what Portcullis adds to a level that it exports.

use super::file;
use crate::mesh::Thing;
use glam::Vec3;
use gltf::json::{Index, Mesh};
use portcullis_format::MaterialFlags;
use serde_json::Value;

fn ours<'a>(object: &'a Value, key: &str) -> &'a Value {
    &object["extras"]["portcullis"][key]
}

pub fn units_per_metre(document: &Value) -> Option<f64> {
    ours(document, "unitsPerMetre").as_f64().filter(|&units| units > 0.0)
}

/// The number of the node's entity among [`listed_entities`].
pub fn entity(node: &Value) -> Option<usize> {
    file::number(ours(node, "entity"))
}

/// The mesh of a collider, a trigger or a hint, which other programs must not draw.
pub fn undrawn_mesh(node: &Value) -> Option<Index<Mesh>> {
    Some(Index::new(ours(node, "mesh").as_u64()?.try_into().ok()?))
}

pub fn material_flags(material: &Value) -> MaterialFlags {
    let flags = [("sky", MaterialFlags::SKY), ("liquid", MaterialFlags::LIQUID)];
    flags.into_iter().filter(|(key, _)| ours(material, key) == true).map(|(_, flag)| flag).collect()
}

/// The entities of an exported level, the world first, with their origins multiplied by `growth`.
pub fn listed_entities(document: &Value, growth: f64) -> impl Iterator<Item = Thing> {
    ours(document, "entities").as_array().into_iter().flatten().map(move |entity| {
        let mut thing = with_keys(Thing::default(), entity);
        // Triggers may have lost their models, so all are numbered afresh.
        thing.properties.retain(|(key, value)| key != "model" || !value.starts_with('*'));
        match thing.origin().map(|origin| origin * growth as f32).filter(|origin: &Vec3| origin.is_finite()) {
            Some(origin) if growth != 1.0 => thing.with_vector("origin", origin),
            _ => thing,
        }
    })
}

/// `thing` with a key for each member of `properties` that is text, a number, a switch or a list of those.
pub fn with_keys(thing: Thing, properties: &Value) -> Thing {
    let members = properties.as_object().into_iter().flatten();
    members.filter_map(|(key, value)| Some((key, text(value)?))).fold(thing, |thing, (key, text)| thing.with(key, text))
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(is_on) => Some(u8::from(*is_on).to_string()),
        // Blender keeps some numbers in 32 bits, and writes 0.1 as 0.10000000149011612.
        Value::Number(number) => Some(match number.as_f64().filter(|_| number.is_f64()) {
            Some(wide) if f64::from(wide as f32) == wide => (wide as f32).to_string(),
            Some(wide) => wide.to_string(),
            None => number.to_string(),
        }),
        Value::Array(items) => Some(items.iter().map(text).collect::<Option<Vec<_>>>()?.join(" ")),
        Value::Null | Value::Object(_) => None,
    }
}
