//! What the compiler reads from entities' keys, and what an engine would misread.

use crate::games::meaning::Fill;
use crate::map::{Entity, Map, shown, starts_with};
use glam::{DVec3, Vec3};
use portcullis_format::{Contents, EntityId};
use rustc_hash::FxHashMap;

/// Groups entities whose surfaces are lit alike, so that their faces may merge.
#[derive(Default)]
pub struct Lighting {
    firsts: FxHashMap<Vec<u8>, EntityId>,
    /// Whether the world smooths all that does not say otherwise.
    is_smooth: bool,
}

impl Lighting {
    /// The first entity seen whose lighting keys are those of `entity`.
    pub fn first_like(&mut self, map: &Map, entity: &Entity, id: EntityId) -> EntityId {
        const PREFIXES: [&str; 10] = [
            "_minlight",
            "_mincolor",
            "_maxlight",
            "_autominlight",
            "_light",
            "_surflight",
            "_lmscale",
            "_object_channel_mask",
            "_world_units_per_luxel",
            "_noambient",
        ];
        if id.0 == 0 {
            self.is_smooth = map.pairs(entity).any(|(key, value)| key.starts_with(b"_phong") && value != b"0");
        }
        let is_illusionary = map.class(entity).eq_ignore_ascii_case(b"func_detail_illusionary");
        let counts = |&(key, value): &(&[u8], &[u8])| match key {
            // An illusionary brush casts no shadow unless it is told to.
            b"classname" => is_illusionary,
            b"_shadow" if is_illusionary => true,
            b"_dirt" | b"_bounce" | b"_shadow" => value.starts_with(b"-"),
            _ if key.starts_with(b"_phong") => value != b"0" || self.is_smooth,
            b"alpha" => id.0 != 0,
            // On the world these are settings for the whole level.
            _ => id.0 != 0 && PREFIXES.iter().any(|prefix| key.starts_with(prefix.as_bytes())),
        };
        let mut pairs: Vec<_> = map.pairs(entity).filter(counts).map(<[_; 2]>::from).collect();
        pairs.sort_unstable();
        *self.firsts.entry(pairs.as_flattened().join(&0)).or_insert(id)
    }
}

/// Whether the texture `name` is of a liquid that the world's `_wateralpha` or its like lets one see through.
pub fn is_translucent_liquid(map: &Map, world: &Entity, name: &[u8], fill: Fill) -> bool {
    let keys: &[&str] = match fill {
        Fill::With(Contents::WATER) if starts_with(name, "*tele") => &["_telealpha"],
        Fill::With(Contents::WATER) => &["_wateralpha"],
        Fill::With(Contents::SLIME) => &["_slimealpha", "_wateralpha"],
        Fill::With(Contents::LAVA) => &["_lavaalpha"],
        _ => &[],
    };
    let alpha = keys.iter().flat_map(|key| [key, &key[1..]]).find_map(|key| map.numbers(world, key));
    alpha.is_some_and(|[alpha]| alpha > 0.0 && alpha < 1.0)
}

/// The origin of the first entity with each `targetname`, if any `rotate_*` entity could ask for one.
pub fn rotation_centres(map: &Map, entities: &[Entity]) -> FxHashMap<Vec<u8>, DVec3> {
    if !entities.iter().any(|entity| starts_with(map.class(entity), "rotate_")) {
        return FxHashMap::default();
    }
    let centre = |entity| Some((map.value(entity, "targetname")?.to_vec(), map.origin(entity)?));
    entities.iter().rev().filter_map(centre).collect()
}

/// Where a point entity shows the level to be open.
pub fn standing_place(map: &mut Map, entity: &Entity) -> Option<Vec3> {
    let written = map.value(entity, "origin")?;
    let Some(origin) = map.origin(entity).map(|origin| origin.as_vec3()).filter(|origin| origin.is_finite()) else {
        map.warn(entity.source, format!("cannot read the origin {}", shown(written)), "write three numbers");
        return None;
    };
    // Editors put entities that need no place at 0 0 0, but a player really is there.
    let is_placed = origin != Vec3::ZERO || starts_with(map.class(entity), "info_player_");
    (is_placed && map.switch(entity, "_nofill") != Some(true)).then_some(origin)
}

/// Warns of text that Quake's engine would not read as it was meant.
pub fn check_for_engine(map: &mut Map, entity: &Entity) {
    let mut problems = Vec::new();
    for (key, value) in map.pairs(entity).filter(|(key, _)| !key.starts_with(b"_tb_")) {
        let mut report = |problem: &str, remedy| problems.push((format!("{} {problem}", shown(key)), remedy));
        if key.contains(&b'"') || value.contains(&b'"') {
            report("holds a double quote, which the original engine cannot read", "use a single quote");
        } else if key.starts_with(b"_") || key == b"wad" {
            // The game never uses these.
        } else if key.len() >= 31 {
            report("is a key of 31 bytes or more, which old tools cut short", "shorten it");
        } else if value.len() >= 127 {
            report("has a value of 127 bytes or more, which old tools cut short", "shorten it if the game needs one");
        } else if loses_a_letter(value) {
            report("holds a backslash, and the engine drops the letter after it", "write paths with `/`");
        }
    }
    for (message, remedy) in problems {
        map.warn(entity.source, message, remedy);
    }
}

/// In a message `\n` is a new line and `\b` switches colour; in a file's name no backslash is safe.
fn loses_a_letter(value: &[u8]) -> bool {
    let is_file = matches!(value, [.., b'.', a, b, _] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
    let mut escapes = value.split(|&byte| byte == b'\\').skip(1);
    escapes.any(|after| is_file || !matches!(after, [b'n' | b'b', ..]))
}
