//! Quake and its kin. Texture names decide, and flags after a side are ignored.

use super::Rules;
use super::meaning::{CLIP, Fill, Meaning};
use crate::lights::QUAKE_LIGHT;
use portcullis_format::{Contents, MaterialFlags, SurfaceFlags};

pub const RULES: Rules = Rules {
    meaning_of_name: |_, base| by_name(base),
    meaning_of_shader: None,
    with_flags: |meaning, _| meaning,
    has_texture_flags: false,
    detail_seals: false,
    first_side_decides: true,
    backing_makes_sky_solid: false,
    light: &QUAKE_LIGHT,
    has_quake_engine: true,
    default_minimum: 0.0,
    default_falloff: |_| None,
};

pub fn by_name(base: &str) -> Meaning {
    match base {
        "origin" => Meaning::hidden(Fill::Origin),
        "hint" => Meaning::hidden(Fill::Hint),
        "hintskip" => Meaning::hidden(Fill::Silent),
        "clip" => Meaning::drawn(CLIP, MaterialFlags::empty()),
        "skip" | "null" => Meaning::hidden(Fill::With(Contents::SOLID)),
        "trigger" => Meaning { surface: SurfaceFlags::UNLIT, ..Meaning::wall(base) },
        "bevel" => Meaning { surface: SurfaceFlags::NO_DRAW | SurfaceFlags::NO_EXPAND, ..by_name("skip") },
        "*waterskip" | "*slimeskip" | "*lavaskip" => Meaning { surface: SurfaceFlags::NO_DRAW, ..by_name(&base[..6]) },
        _ if base.starts_with('*') => Meaning::liquid(|word| base[1..].starts_with(word)),
        _ if base.starts_with("sky") => Meaning::sky(),
        _ => Meaning::wall(base),
    }
}
