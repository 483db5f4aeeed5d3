//! Gives each group of switchable lights, and each switchable shadow, a style of its own.

use super::keys::{Keys, Reader};
use portcullis_format::{EntityId, Property, Run, Scene};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The styles that were handed out. A game switches a light by the style in its entity's keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switches {
    /// In the order of the entities, each with the key that names its style.
    keys: Vec<(EntityId, &'static str, u8)>,
}

impl Switches {
    pub(super) fn assign(reader: &Reader) -> Self {
        let world = reader.of(EntityId(0));
        let first = world.style("compilerstyle_start");
        let end = world.style("compilerstyle_max");
        let mut free = first.unwrap_or(32)..end.unwrap_or(64);
        let mut named = FxHashMap::default();
        let mut switches = Self::default();
        for keys in reader.all() {
            let name = keys.text("targetname");
            let (key, cause) = match keys.is_light() {
                true if name.is_some() => ("style", "targetname"),
                false if keys.is_on("switchableshadow") => ("switchshadstyle", "switchableshadow"),
                _ => continue,
            };
            let group = (key, name.ok_or(keys.id));
            match *named.entry(group).or_insert_with(|| free.next()) {
                Some(style) => {
                    if key == "style" && keys.style(key).is_some_and(|own| own != 0 && own != style) {
                        let problem =
                            format!("becomes {style}, since a light that is switched needs a style of its own");
                        keys.warn(key, &problem, "remove `style`, or remove `targetname` to keep the flicker");
                    }
                    switches.keys.push((keys.id, key, style));
                }
                None => keys.warn(
                    cause,
                    "cannot be switched, since every style is taken",
                    "share names between lights, or raise the world's `_compilerstyle_max` if the engine allows",
                ),
            }
        }
        switches
    }

    pub(super) fn of(&self, keys: Keys) -> Option<u8> {
        self.keys.binary_search_by_key(&keys.id, |&(id, ..)| id).ok().map(|at| self.keys[at].2)
    }

    /// The styles of the lights that start off, and of the shadows, which start on.
    pub(crate) fn off_at_first(&self, scene: &Scene) -> Vec<u8> {
        let is_off = |&&(id, key, _): &&(EntityId, &str, u8)| {
            let flags = scene.value(&scene.entities[id.index()], "spawnflags").and_then(<[u8]>::last);
            key != "style" || flags.is_some_and(|digit| digit % 2 == 1)
        };
        let styles: BTreeSet<u8> = self.keys.iter().filter(is_off).map(|&(.., style)| style).collect();
        styles.into_iter().collect()
    }

    /// Writes the styles into the entities' keys. Doing it again changes nothing.
    pub fn write_into(&self, scene: &mut Scene) {
        for &(id, key, style) in &self.keys {
            let entity = scene.entities[id.index()];
            let style = style.to_string();
            if scene.value(&entity, key) == Some(style.as_bytes()) {
                continue;
            }
            let own = entity.properties.of(&scene.properties).iter().copied();
            let mut own: Vec<_> = own.filter(|property| property.key.of(&scene.text) != key.as_bytes()).collect();
            let [key, value] = [key, &style].map(|text| Run::append(scene.text.to_mut(), text.bytes()));
            own.push(Property { key, value, line: entity.source.line });
            scene.entities.to_mut()[id.index()].properties = Run::append(scene.properties.to_mut(), own);
        }
    }
}
