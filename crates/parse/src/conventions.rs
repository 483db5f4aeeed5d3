//! What each game means by a side's texture name and flags, and by the sides of one brush together.

use crate::Game;
use crate::map::{Tail, base_name};
use portcullis_format::{Contents, MaterialFlags, SurfaceFlags};

const CLIP: Contents = Contents::PLAYER_CLIP.union(Contents::MONSTER_CLIP);

/// What a side says about the inside of its brush.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    /// It holds this.
    With(Contents),
    /// It is solid, unless another side says otherwise: caulk.
    Backing,
    /// It is empty, or see-through if another side fills it: Quake 3's `nodraw`.
    Open,
    /// Nothing at all.
    Silent,
    /// It only cuts the tree.
    Hint,
    /// It only marks its entity's origin.
    Origin,
}

/// All that a side's texture name and flags say.
#[derive(Clone, Copy)]
pub struct Meaning {
    pub fill: Fill,
    pub surface: SurfaceFlags,
    pub material: MaterialFlags,
    pub is_detail: bool,
}

impl Meaning {
    fn drawn(contents: Contents, material: MaterialFlags) -> Self {
        Self { fill: Fill::With(contents), surface: SurfaceFlags::empty(), material, is_detail: false }
    }

    fn hidden(fill: Fill) -> Self {
        Self { fill, surface: SurfaceFlags::NO_DRAW, material: MaterialFlags::empty(), is_detail: false }
    }

    fn wall(base: &str) -> Self {
        let holes = if base.starts_with('{') { MaterialFlags::ALPHA_TESTED } else { MaterialFlags::empty() };
        Self::drawn(Contents::SOLID, holes)
    }

    fn sky() -> Self {
        Self { surface: SurfaceFlags::UNLIT, ..Self::drawn(Contents::SKY, MaterialFlags::SKY) }
    }

    /// Lava or slime if `is` says so of that word, and otherwise water.
    fn liquid(is: impl Fn(&str) -> bool) -> Self {
        let kinds = [("lava", Contents::LAVA), ("slime", Contents::SLIME)];
        let contents = kinds.into_iter().find(|(word, _)| is(word)).map_or(Contents::WATER, |(_, kind)| kind);
        Self::drawn(contents, MaterialFlags::LIQUID)
    }

    /// Of the texture `name`, ignoring flags.
    pub fn of_name(game: Game, name: &[u8]) -> Self {
        let path = String::from_utf8_lossy(name).to_ascii_lowercase();
        let base = String::from_utf8_lossy(base_name(name)).to_ascii_lowercase();
        match game {
            Game::Quake => quake(&base),
            Game::HalfLife => half_life(&base),
            Game::Quake2 => quake2(&base),
            Game::Quake3 => quake3(path.trim_start_matches("textures/"), &base),
        }
    }

    /// With the flags of a side or its texture.
    pub fn with_flags(self, game: Game, tail: Tail) -> Self {
        const DETAIL: u32 = 1 << 27;
        let is_detail = tail.contents & DETAIL != 0;
        match game {
            Game::Quake | Game::HalfLife => self,
            Game::Quake2 => Self { is_detail, ..quake2_flags(self, tail) },
            Game::Quake3 => Self { is_detail, ..self },
        }
    }
}

fn quake(base: &str) -> Meaning {
    match base {
        "origin" => Meaning::hidden(Fill::Origin),
        "hint" => Meaning::hidden(Fill::Hint),
        "hintskip" => Meaning::hidden(Fill::Silent),
        "clip" => Meaning::drawn(CLIP, MaterialFlags::empty()),
        "skip" | "null" => Meaning::hidden(Fill::With(Contents::SOLID)),
        "trigger" => Meaning { surface: SurfaceFlags::UNLIT, ..Meaning::wall(base) },
        "bevel" => Meaning { surface: SurfaceFlags::NO_DRAW | SurfaceFlags::NO_EXPAND, ..quake("skip") },
        "*waterskip" | "*slimeskip" | "*lavaskip" => Meaning { surface: SurfaceFlags::NO_DRAW, ..quake(&base[..6]) },
        _ if base.starts_with('*') => Meaning::liquid(|word| base[1..].starts_with(word)),
        _ if base.starts_with("sky") => Meaning::sky(),
        _ => Meaning::wall(base),
    }
}

fn half_life(base: &str) -> Meaning {
    match base {
        "null" | "bevel" => Meaning { fill: Fill::Backing, ..quake(base) },
        "aaatrigger" => Meaning::hidden(Fill::Backing),
        "skip" => Meaning::hidden(Fill::Silent),
        "contentwater" => Meaning::hidden(Fill::With(Contents::WATER)),
        "contentempty" => Meaning::hidden(Fill::With(Contents::ILLUSIONARY)),
        _ if base.starts_with('!') => Meaning::liquid(|word| base[1..].starts_with(word)),
        _ => quake(base),
    }
}

/// What the flags in the game's own textures say, for when those files are not at hand.
fn quake2(base: &str) -> Meaning {
    match base.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_') {
        "clip" => Meaning::hidden(Fill::With(CLIP)),
        "clip_mon" => Meaning::hidden(Fill::With(Contents::MONSTER_CLIP)),
        "skip" => Meaning::hidden(Fill::Silent),
        "trigger" | "nodraw" | "caulk" | "null" => Meaning::hidden(Fill::Backing),
        "water" | "bluwter" | "brwater" | "awater" | "brlava" | "tlava" | "lava" | "slime" | "sewer" => {
            Meaning::liquid(|word| base.replace("sewer", "slime").contains(word))
        }
        _ => quake(base),
    }
}

fn quake2_flags(named: Meaning, Tail { contents, surface }: Tail) -> Meaning {
    const CONTENTS: [(u32, Contents); 7] = [
        (1 << 15, Contents::AREA_PORTAL),
        (1, Contents::SOLID),
        (1 << 1, Contents::FENCE),
        (1 << 3, Contents::LAVA),
        (1 << 4, Contents::SLIME),
        (1 << 5, Contents::WATER),
        (1 << 2 | 1 << 6, Contents::ILLUSIONARY),
    ];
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
    let mut meaning = match flagged {
        _ if contents & ORIGIN != 0 => return Meaning::hidden(Fill::Origin),
        _ if surface & HINT != 0 => return Meaning::hidden(Fill::Hint),
        _ if surface & SKIP != 0 => return Meaning::hidden(Fill::Silent),
        None | Some(Contents::SOLID) if surface & SKY != 0 => return Meaning::sky(),
        None if !clip.is_empty() => return Meaning::hidden(Fill::With(clip)),
        // Mist that stops players is a fence.
        Some(Contents::ILLUSIONARY) if clip.contains(Contents::PLAYER_CLIP) => {
            Meaning { fill: Fill::With(Contents::FENCE), ..named }
        }
        Some(contents) => Meaning { fill: Fill::With(contents), ..named },
        // Any flag on the side replaces those of the texture, and no contents means solid.
        None if surface != 0 && named.material.contains(MaterialFlags::LIQUID) => Meaning::wall(""),
        None => named,
    };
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

/// What the usual shader scripts say of these names.
fn quake3(path: &str, base: &str) -> Meaning {
    if path.starts_with("common/") {
        return Meaning::hidden(match base {
            "origin" => Fill::Origin,
            "hint" | "hintlocal" | "subtlehint" => Fill::Hint,
            "areaportal" => Fill::With(Contents::AREA_PORTAL),
            "botclip" | "monsterclip" => Fill::With(Contents::MONSTER_CLIP),
            "weapclip" | "missileclip" | "invisible" | "slick" | "cushion" | "nodrawsolid" => {
                Fill::With(Contents::FENCE)
            }
            "skip" | "hintskip" | "clusterportal" | "donotenter" | "antiportal" | "lightgrid" | "nodrop" => {
                Fill::Silent
            }
            "nodraw" | "nodrawnonsolid" | "trigger" => Fill::Open,
            "watercaulk" | "slimecaulk" | "lavacaulk" => Meaning::liquid(|word| base.contains(word)).fill,
            _ if base.contains("clip") || base.contains("ladder") => Fill::With(CLIP),
            _ if base.contains("caulk") => Fill::Backing,
            _ => return Meaning::wall(base),
        });
    }
    let has_word = |words: &[&str]| path.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.contains(&word));
    if path.starts_with("liquids") {
        Meaning::liquid(|word| base.contains(word))
    } else if has_word(&["sky", "skies", "skybox"]) {
        Meaning::sky()
    } else if path.starts_with("sfx/") && base.contains("fog") {
        Meaning::hidden(Fill::Silent)
    } else if base.contains("glass") {
        Meaning::drawn(Contents::FENCE, MaterialFlags::TRANSLUCENT)
    } else {
        Meaning::wall(base)
    }
}

/// What a brush holds, given what its sides say; and in Quake, whether they disagree.
pub fn brush_fill(game: Game, sides: impl Iterator<Item = Fill> + Clone) -> (Fill, bool) {
    let any = |fill| sides.clone().any(|side| side == fill);
    let mut voters = sides.clone().filter(|side| matches!(side, Fill::With(_) | Fill::Origin));
    let first = voters.next();
    let is_mixed = voters.any(|other| Some(other) != first);
    let fill = match first {
        _ if any(Fill::Hint) => return (Fill::Hint, false),
        Some(fill) if game == Game::Quake => return (fill, is_mixed),
        Some(fill) => fill,
        None if any(Fill::Backing) => Fill::With(Contents::SOLID),
        None => return (if any(Fill::Open) { Fill::Open } else { Fill::Silent }, false),
    };
    if !matches!(fill, Fill::With(Contents::SOLID | Contents::SKY)) {
        return (fill, false);
    }
    // One side that lets sight in opens the whole brush, and one plain side makes a sky brush a wall.
    let opened = [Contents::LAVA, Contents::SLIME, Contents::WATER, Contents::FENCE].map(Fill::With);
    let opened = opened.into_iter().find(|&fill| any(fill)).or(any(Fill::Open).then_some(Fill::With(Contents::FENCE)));
    (opened.unwrap_or(if any(Fill::With(Contents::SOLID)) { Fill::With(Contents::SOLID) } else { fill }), false)
}
