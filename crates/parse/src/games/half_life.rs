//! Half-Life: as Quake, with `!` liquids and its own tool textures.

use super::meaning::{Fill, Meaning};
use super::{Rules, quake};
use portcullis_format::Contents;

pub const RULES: Rules = Rules { meaning_of_name: |_, base| by_name(base), first_side_decides: false, ..quake::RULES };

fn by_name(base: &str) -> Meaning {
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
