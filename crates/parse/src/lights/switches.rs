//! Gives each group of switchable lights, and each switchable shadow, a style of its own.

use super::keys::{Keys, Reader};
use portcullis_format::EntityId;
use portcullis_format::lights::{Switch, Switches};
use rustc_hash::FxHashMap;

const LIGHT_KEY: &str = "style";
const SHADOW_KEY: &str = "switchshadstyle";

/// Entities that are switched together, and so share a style.
#[derive(PartialEq, Eq, Hash)]
enum Group<'a> {
    Lights(&'a [u8]),
    Shadows(&'a [u8]),
    NamelessShadow(EntityId),
}

/// The styles, in the order of their entities.
pub fn assign(reader: &Reader) -> Switches {
    let world = reader.world();
    let mut free = world.style("compilerstyle_start").unwrap_or(32)..world.style("compilerstyle_max").unwrap_or(64);
    let mut styles = FxHashMap::default();
    let mut switches = Vec::new();
    for keys in reader.all() {
        let Some(group) = group(keys) else { continue };
        let is_light = matches!(group, Group::Lights(_));
        let Some(style) = *styles.entry(group).or_insert_with(|| free.next()) else {
            keys.warn(
                if is_light { "targetname" } else { "switchableshadow" },
                "cannot be switched, since every style is taken",
                "share names between lights, or raise the world's `_compilerstyle_max` if the engine allows",
            );
            continue;
        };
        if is_light && keys.style(LIGHT_KEY).is_some_and(|own| own != 0 && own != style) {
            let problem = format!("becomes {style}, since a light that is switched needs a style of its own");
            keys.warn(LIGHT_KEY, &problem, "remove `style`, or remove `targetname` to keep the flicker");
        }
        // A shadow starts in place, so the light that it blocks starts off.
        let starts_off =
            !is_light || keys.text("spawnflags").and_then(<[u8]>::last).is_some_and(|digit| digit % 2 == 1);
        switches.push(Switch {
            entity: keys.id,
            key: if is_light { LIGHT_KEY } else { SHADOW_KEY },
            style,
            starts_off,
        });
    }
    Switches(switches)
}

fn group(keys: Keys<'_>) -> Option<Group<'_>> {
    let name = keys.text("targetname");
    if keys.is_light() {
        return name.map(Group::Lights);
    }
    keys.is_on("switchableshadow").then(|| name.map_or(Group::NamelessShadow(keys.id), Group::Shadows))
}

/// The style that the entity with these `keys` was given.
pub fn style_of(switches: &Switches, keys: Keys) -> Option<u8> {
    let at = switches.0.binary_search_by_key(&keys.id, |switch| switch.entity).ok()?;
    Some(switches.0[at].style)
}

/// The style of the lights that the `_surflight_targetname` of a `group` names.
pub fn style_named(reader: &Reader, switches: &Switches, group: Keys) -> Option<u8> {
    let name = group.text("surflight_targetname")?;
    let is_named = |keys: Keys| keys.is_light() && keys.text("targetname") == Some(name);
    let switch = switches.0.iter().find(|switch| is_named(reader.of(switch.entity)));
    if switch.is_none() {
        let remedy = "add a `light` with that `targetname` and a `light` of 0, for the game to switch";
        group.warn("surflight_targetname", "names no light, so these surfaces always shine", remedy);
    }
    switch.map(|switch| switch.style)
}
