//! Half-Life: as Quake, with `!` liquids, its own tool textures, and the light of Valve's compiler.

use super::meaning::{Fill, Meaning};
use super::{Rules, quake};
use crate::lights::qrad;
use portcullis_format::{Contents, MaterialFlags};

pub const RULES: Rules = Rules {
    meaning_of_name: |_, base| by_name(base),
    first_side_decides: false,
    backing_makes_sky_solid: true,
    light: &qrad::LIGHT,
    ..quake::RULES
};

/// How the names of flowing water begin.
const CURRENTS: [(&str, Contents); 6] = [
    ("!cur_0", Contents::CURRENT_EAST),
    ("!cur_90", Contents::CURRENT_NORTH),
    ("!cur_180", Contents::CURRENT_WEST),
    ("!cur_270", Contents::CURRENT_SOUTH),
    ("!cur_up", Contents::CURRENT_UP),
    ("!cur_dwn", Contents::CURRENT_DOWN),
];

fn by_name(base: &str) -> Meaning {
    if let Some(&(_, current)) = CURRENTS.iter().find(|(start, _)| base.starts_with(start)) {
        return Meaning::drawn(Contents::WATER | current, MaterialFlags::LIQUID);
    }
    match base {
        "null" | "bevel" => Meaning { fill: Fill::Backing, ..quake::by_name(base) },
        "aaatrigger" => Meaning::hidden(Fill::Backing),
        "skip" => Meaning::hidden(Fill::Silent),
        "contentwater" => Meaning::hidden(Fill::With(Contents::WATER)),
        "contentempty" => Meaning::hidden(Fill::With(Contents::ILLUSIONARY)),
        _ if base.starts_with('!') => Meaning::liquid(|word| base[1..].starts_with(word)),
        _ => quake::by_name(base),
    }
}
