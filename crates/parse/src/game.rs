//! Which game a map was made for. The same names and flags mean different things in each.

use crate::map::{Document, Entity, Map, starts_with};
use crate::projection::Projection;

/// A family of conventions for texture names and side flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Game {
    /// Quake and its kin. Names decide; flags after a side are ignored.
    Quake,
    /// As Quake, with `!` liquids and Half-Life's tool textures.
    HalfLife,
    /// Content and surface flags decide, from the side or else from its texture.
    Quake2,
    /// `common/` shaders and the detail flag decide.
    Quake3,
}

impl Game {
    pub(crate) fn detect(map: &Map, document: &Document) -> Self {
        let header = |key: &str| document.header.lines().find_map(|line| Some(line.strip_prefix(key)?.trim()));
        match (header("// Game:"), header("// Format:").unwrap_or_default()) {
            (Some("Quake" | "Hexen 2"), _) => return Self::Quake,
            (Some("Half-Life"), _) => return Self::HalfLife,
            (Some("Quake 3"), _) => return Self::Quake3,
            (_, format) if format.starts_with("Quake3") => return Self::Quake3,
            (_, format) if format.starts_with("Quake2") => return Self::Quake2,
            _ => {}
        }

        let world = &document.entities[0];
        let value = |key| String::from_utf8_lossy(map.value(world, key).unwrap_or_default()).to_lowercase();
        let any_texture = |test: &dyn Fn(&[u8]) -> bool| map.textures.iter().any(|name| test(name));
        let wads = value("wad") + &value("_wad");
        let in_folders = map.textures.iter().filter(|name| name.contains(&b'/')).count() * 2 > map.textures.len();
        let in_quake2_unit = |name: &[u8]| matches!(name, [b'e', b'1'..=b'3', b'u', b'1'..=b'4', b'/', ..]);
        let tails = map.paints.iter().filter(|paint| paint.tail.is_some()).count();

        if any_texture(&in_quake2_unit) {
            Self::Quake2
        } else if any_texture(&|name| starts_with(name, "common/"))
            || document.entities.iter().any(|entity| !entity.patches.is_empty())
        {
            Self::Quake3
        } else if wads.is_empty() && in_folders && tails > 0 {
            // Radiant writes every Quake 3 side's flags, and only those Quake 2 flags that differ from the texture's.
            let has_primitives = map.paints.iter().any(|paint| matches!(paint.projection, Projection::Primitive(_)));
            if has_primitives || tails == map.paints.len() { Self::Quake3 } else { Self::Quake2 }
        } else if ["halflife", "half-life"].iter().any(|name| wads.contains(name) || value("_generator").contains(name))
            || map.value(world, "MaxRange").is_some()
            || any_texture(&|name| starts_with(name, "aaatrigger"))
        {
            Self::HalfLife
        } else {
            Self::Quake
        }
    }

    /// Whether its engine is Quake's, with that engine's limits on entities.
    pub(crate) fn has_quake_engine(self) -> bool {
        matches!(self, Self::Quake | Self::HalfLife)
    }

    /// Adds the keys that make the light stage, which knows Quake's, treat the lights as this game does.
    pub(crate) fn translate_lights(self, map: &mut Map, entities: &mut [Entity]) {
        let has_lights = entities.iter().any(|entity| map.is_class(entity, "light"));
        let (Self::Quake2 | Self::Quake3, true, [world, others @ ..]) = (self, has_lights, entities) else { return };
        // Much of their light comes from glowing surfaces that the map alone does not describe.
        if map.value(world, "_minlight").is_none() {
            map.set(world, b"_minlight", b"128");
        }
        for light in others.iter_mut().filter(|_| self == Self::Quake3) {
            let is_linear = map.numbers(light, "spawnflags").is_some_and(|[flags]| flags as u32 & 1 != 0);
            if map.is_class(light, "light") && !is_linear && map.value(light, "delay").is_none() {
                // The inverse square, and as bright as that game shows it.
                map.set(light, b"delay", b"2");
                map.set(light, b"wait", b"0.75");
            }
        }
    }
}
