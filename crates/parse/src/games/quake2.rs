//! Quake 2. Content and surface flags decide, from the side or else from its texture.

use super::meaning::{CLIP, Fill, Meaning};
use super::{Rules, quake};
use crate::lights::quake2;
use crate::map::Tail;
use portcullis_format::{Contents, MaterialFlags, SurfaceFlags};

pub const RULES: Rules = Rules {
    meaning_of_name: |_, base| by_name(base),
    with_flags: |named, tail| Meaning { is_detail: is_detail(tail), tail, ..by_flags(named, tail) },
    has_texture_flags: true,
    detail_seals: true,
    first_side_decides: false,
    has_quake_engine: false,
    light: &quake2::LIGHT,
    ..quake::RULES
};

pub fn is_detail(tail: Tail) -> bool {
    tail.contents & 1 << 27 != 0
}

/// What the flags in the game's own textures say, for when those files are not at hand.
fn by_name(base: &str) -> Meaning {
    match base.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_') {
        "clip" => Meaning::hidden(Fill::With(CLIP)),
        "clip_mon" => Meaning::hidden(Fill::With(Contents::MONSTER_CLIP)),
        "skip" => Meaning::hidden(Fill::Silent),
        "trigger" | "nodraw" | "caulk" | "null" => Meaning::hidden(Fill::Backing),
        "water" | "bluwter" | "brwater" | "awater" | "brlava" | "tlava" | "lava" | "slime" | "sewer" => {
            Meaning::liquid(|word| base.replace("sewer", "slime").contains(word))
        }
        _ => quake::by_name(base),
    }
}

fn by_flags(named: Meaning, Tail { contents, surface, .. }: Tail) -> Meaning {
    const CONTENTS: [(u32, Contents); 7] = [
        (1 << 15, Contents::AREA_PORTAL),
        (1, Contents::SOLID),
        (1 << 1, Contents::FENCE),
        (1 << 3, Contents::LAVA),
        (1 << 4, Contents::SLIME),
        (1 << 5, Contents::WATER),
        (1 << 2 | MIST, Contents::ILLUSIONARY),
    ];
    const MIST: u32 = 1 << 6;
    const PLAYER_CLIP: u32 = 1 << 16;
    const MONSTER_CLIP: u32 = 1 << 17;
    const ORIGIN: u32 = 1 << 24;
    const SKY: u32 = 1 << 2;
    const WARP: u32 = 1 << 3;
    const TRANSLUCENT: u32 = 1 << 4 | 1 << 5;
    const NO_DRAW: u32 = 1 << 7;
    const HINT: u32 = 1 << 8;
    const SKIP: u32 = 1 << 9;
    const ALPHA_TESTED: u32 = 1 << 25;

    let mut clip = Contents::empty();
    clip.set(Contents::PLAYER_CLIP, contents & PLAYER_CLIP != 0);
    clip.set(Contents::MONSTER_CLIP, contents & MONSTER_CLIP != 0);
    let flagged = CONTENTS.iter().find(|(bits, _)| contents & bits != 0).map(|&(_, contents)| contents);
    let filled = |contents| Meaning::drawn(contents, MaterialFlags::empty());
    let mut meaning = match flagged {
        _ if contents & ORIGIN != 0 => return Meaning::hidden(Fill::Origin),
        _ if surface & HINT != 0 => return Meaning::hidden(Fill::Hint),
        _ if surface & SKIP != 0 => return Meaning::hidden(Fill::Silent),
        None | Some(Contents::SOLID) if surface & SKY != 0 => return Meaning::sky(),
        None if !clip.is_empty() => return Meaning::hidden(Fill::With(clip)),
        // Mist that stops players is a fence.
        Some(Contents::ILLUSIONARY) if clip.contains(Contents::PLAYER_CLIP) => filled(Contents::FENCE),
        Some(contents) => filled(contents),
        // Any flag on the side replaces those of the texture, and no contents means solid.
        None if surface != 0 => filled(Contents::SOLID),
        None => named,
    };
    meaning.is_two_sided = contents & MIST != 0;
    for (bits, flag) in [
        (WARP, MaterialFlags::LIQUID),
        (TRANSLUCENT, MaterialFlags::TRANSLUCENT),
        (ALPHA_TESTED, MaterialFlags::ALPHA_TESTED),
    ] {
        meaning.material |= if surface & bits != 0 { flag } else { MaterialFlags::empty() };
    }
    if surface & NO_DRAW != 0 {
        meaning.surface |= SurfaceFlags::NO_DRAW;
    }
    if surface & (TRANSLUCENT | ALPHA_TESTED) != 0 && meaning.fill == Fill::With(Contents::SOLID) {
        meaning.fill = Fill::With(Contents::FENCE);
    }
    meaning
}
