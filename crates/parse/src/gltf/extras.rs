//! What a level that Portcullis exported says beyond glTF.

use super::nodes::Placed;
use crate::mesh::{Soup, Thing};
use glam::{DVec3, Vec3};
use gltf::json::{Extras, Material, Node, Root};
use portcullis_format::{MaterialFlags, ModelId};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// One of our keys, or null. The others are passed over unread, as the PVS is large.
fn ours(extras: &Extras, key: &str) -> Value {
    fn member<'a>(object: &'a RawValue, key: &str) -> Option<&'a RawValue> {
        serde_json::from_str::<BTreeMap<String, &RawValue>>(object.get()).ok()?.remove(key)
    }
    let text = extras.as_deref().and_then(|extras| member(member(extras, "portcullis")?, key));
    text.and_then(|text| serde_json::from_str(text.get()).ok()).unwrap_or_default()
}

pub fn units_per_metre(root: &Root) -> Option<f64> {
    ours(&root.extras, "unitsPerMetre").as_f64().filter(|&units| units > 0.0)
}

/// The entity whose model the node is.
pub fn entity(node: &Node) -> Option<usize> {
    ours(&node.extras, "entity").as_u64()?.try_into().ok()
}

pub fn material_flags(material: &Material) -> MaterialFlags {
    let flags = [("sky", MaterialFlags::SKY), ("liquid", MaterialFlags::LIQUID)];
    flags.into_iter().filter(|(key, _)| ours(&material.extras, key) == true).map(|(_, flag)| flag).collect()
}

/// Adds the entities, with their origins multiplied by `growth`. Gives the model and origin of each that has a mesh.
pub fn add_entities(
    root: &Root,
    placed: &[Placed],
    growth: f64,
    soup: &mut Soup,
) -> FxHashMap<usize, (ModelId, DVec3)> {
    let mut models = FxHashMap::default();
    let Value::Array(entities) = ours(&root.extras, "entities") else { return models };
    let with_mesh: FxHashSet<_> = placed.iter().filter_map(|place| place.node.mesh.and(place.entity)).collect();
    for (index, entity) in entities.iter().enumerate() {
        let numbers = entity["origin"].as_str().unwrap_or_default().split_whitespace().map(str::parse::<f32>);
        let origin = numbers.collect::<Result<Vec<_>, _>>().ok().and_then(|numbers| <[f32; 3]>::try_from(numbers).ok());
        let origin = origin.map(|origin| Vec3::from(origin) * growth as f32).filter(|origin| origin.is_finite());
        let model = (index > 0 && with_mesh.contains(&index)).then(|| ModelId::new(models.len() + 1));
        let mut thing = Thing { model, ..Thing::default() };
        for (key, value) in entity.as_object().into_iter().flatten() {
            thing = match (key.as_str(), value.as_str(), origin) {
                ("origin", _, Some(origin)) if growth != 1.0 => thing.with_vector(key, origin),
                // Triggers have lost their models, so the rest are numbered afresh.
                ("model", Some(name), _) if name.starts_with('*') => thing,
                (_, Some(text), _) => thing.with(key, text),
                (_, None, _) => thing.with(key, value),
            };
        }
        if let Some(model) = model {
            models.insert(index, (model, origin.unwrap_or_default().as_dvec3()));
            thing = thing.with("model", format!("*{}", model.0));
        }
        if index == 0 { soup.things[0] = thing } else { soup.things.push(thing) }
    }
    models
}
