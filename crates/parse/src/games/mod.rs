//! Each game's rules, one module to a game. The same names, flags and keys mean different things in each.

mod half_life;
pub(crate) mod meaning;
mod quake;
mod quake2;
mod quake3;

use crate::lights::LightModel;
use crate::lights::keys::Keys;
use crate::map::{Document, Map, Tail, base_name, starts_with};
use crate::projection::Projection;
use crate::shaders::Shader;
use meaning::Meaning;
use portcullis_format::Scene;
use portcullis_format::lights::Falloff;

/// A family of conventions for texture names, side flags and light keys. Its number is stored in levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Game {
    /// Quake and its kin. Names decide; flags after a side are ignored.
    Quake = 0,
    /// As Quake, with `!` liquids and Half-Life's tool textures and lights.
    HalfLife = 1,
    /// Content and surface flags decide, from the side or else from its texture.
    Quake2 = 2,
    /// Shader scripts and the detail flag decide.
    Quake3 = 3,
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

    pub(crate) fn rules(self) -> &'static Rules {
        match self {
            Self::Quake => &quake::RULES,
            Self::HalfLife => &half_life::RULES,
            Self::Quake2 => &quake2::RULES,
            Self::Quake3 => &quake3::RULES,
        }
    }

    /// The game that `scene` was read for. A mesh's entities follow Quake.
    pub fn of(scene: &Scene) -> Self {
        let games = [Self::HalfLife, Self::Quake2, Self::Quake3];
        games.into_iter().find(|&game| scene.game.first() == Some(&(game as u32))).unwrap_or(Self::Quake)
    }

    /// Has the entities of `scene` read by this game's rules.
    pub fn apply_to(self, scene: &mut Scene) {
        scene.game = self.stored().into();
    }

    /// As [`Scene::game`] holds it.
    pub(crate) fn stored(self) -> Vec<u32> {
        if self == Self::Quake { Vec::new() } else { vec![self as u32] }
    }
}

/// All that differs between games. No other part of the compiler asks which game it is.
pub(crate) struct Rules {
    /// What a texture means, from its lower-case path and the last part of that.
    meaning_of_name: fn(path: &str, base: &str) -> Meaning,
    /// What a shader means, in a game that has shader scripts.
    pub meaning_of_shader: Option<fn(&Shader) -> Meaning>,
    /// What the flags of a side, or of its texture, make of that.
    pub with_flags: fn(Meaning, Tail) -> Meaning,
    /// Whether its textures hold flags, beside which their names mean nothing, and its engine needs those flags.
    pub has_texture_flags: bool,
    /// Whether solid detail keeps the void out.
    pub detail_seals: bool,
    /// Whether a brush whose sides disagree takes its first side's contents, with a warning.
    pub first_side_decides: bool,
    /// Whether a sky brush is a wall if its first side is not drawn, as in ericw-tools.
    pub backing_makes_sky_solid: bool,
    /// Whether its engine is Quake's: models are solid, an `origin` key moves their brushes, and entity text is short.
    pub has_quake_engine: bool,
    /// Whose light compiler its maps are lit for.
    pub light: &'static LightModel,
    /// The least light in a level that has lamps and names no minimum, unless its shaders give light.
    pub default_minimum: f32,
    /// The falloff of a light that names none; `None` for Quake's.
    pub default_falloff: fn(Keys) -> Option<DefaultFalloff>,
}

pub(crate) struct DefaultFalloff {
    pub falloff: Falloff,
    /// Multiplies distances.
    pub fade: f32,
}

impl Rules {
    /// What one of the textures of `map` means, ignoring flags.
    pub fn meaning(&self, map: &Map, texture: usize) -> Meaning {
        if let (Some(meaning), Some(Some(described))) = (self.meaning_of_shader, map.shaders.get(texture)) {
            return meaning(&described.shader);
        }
        let name = &map.textures[texture];
        let lower_case = |name| String::from_utf8_lossy(name).to_ascii_lowercase();
        (self.meaning_of_name)(&lower_case(name), &lower_case(base_name(name)))
    }
}
