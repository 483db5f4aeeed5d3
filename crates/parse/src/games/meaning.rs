//! What a side's texture name and flags can mean, and what the sides of one brush mean together.

use super::Rules;
use crate::map::Tail;
use portcullis_format::{Contents, MaterialFlags, SurfaceFlags};

pub const CLIP: Contents = Contents::PLAYER_CLIP.union(Contents::MONSTER_CLIP);

/// What a side says about the inside of its brush.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    /// It holds this.
    With(Contents),
    /// It is solid, unless another side says otherwise: caulk.
    Backing,
    /// It is empty, or see-through if another side fills it: Quake 3's `nodraw`.
    Open,
    /// It says nothing.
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
    /// Whether its brush is drawn from inside too, though it is no liquid.
    pub is_two_sided: bool,
    /// The flags that all this came from, in a game that has them.
    pub tail: Tail,
}

impl Meaning {
    pub fn drawn(contents: Contents, material: MaterialFlags) -> Self {
        Self { surface: SurfaceFlags::empty(), material, ..Self::hidden(Fill::With(contents)) }
    }

    pub fn hidden(fill: Fill) -> Self {
        Self {
            fill,
            surface: SurfaceFlags::NO_DRAW,
            material: MaterialFlags::empty(),
            is_detail: false,
            is_two_sided: false,
            tail: Tail::default(),
        }
    }

    pub fn wall(base: &str) -> Self {
        let holes = if base.starts_with('{') { MaterialFlags::ALPHA_TESTED } else { MaterialFlags::empty() };
        Self::drawn(Contents::SOLID, holes)
    }

    pub fn sky() -> Self {
        Self { surface: SurfaceFlags::UNLIT, ..Self::drawn(Contents::SKY, MaterialFlags::SKY) }
    }

    /// Lava or slime if `is` says so of that word, and otherwise water.
    pub fn liquid(is: impl Fn(&str) -> bool) -> Self {
        let kinds = [("lava", Contents::LAVA), ("slime", Contents::SLIME)];
        let contents = kinds.into_iter().find(|(word, _)| is(word)).map_or(Contents::WATER, |(_, kind)| kind);
        Self::drawn(contents, MaterialFlags::LIQUID)
    }
}

/// What a brush holds.
pub struct BrushFill {
    pub fill: Fill,
    /// Whether its sides disagree, in a game where that is a mistake.
    pub is_mixed: bool,
}

/// What a brush holds, given what its sides say.
pub fn brush_fill(rules: &Rules, sides: impl Iterator<Item = Fill> + Clone) -> BrushFill {
    let plainly = |fill| BrushFill { fill, is_mixed: false };
    let any = |fill| sides.clone().any(|side| side == fill);
    let mut voters = sides.clone().filter(|side| matches!(side, Fill::With(_) | Fill::Origin));
    let first = voters.next();
    let is_mixed = voters.any(|other| Some(other) != first);
    let fill = match first {
        _ if any(Fill::Hint) => return plainly(Fill::Hint),
        Some(fill) if rules.first_side_decides => return BrushFill { fill, is_mixed },
        Some(fill) => fill,
        None if any(Fill::Backing) => Fill::With(Contents::SOLID),
        None if any(Fill::Open) => return plainly(Fill::Open),
        None => return plainly(Fill::Silent),
    };
    if !matches!(fill, Fill::With(Contents::SOLID | Contents::SKY)) {
        return plainly(fill);
    }
    // One side that lets sight in opens the whole brush, and one plain side makes a sky brush a wall.
    let holding = |kind| sides.clone().find(|side| matches!(side, Fill::With(contents) if contents.contains(kind)));
    let opened = [Contents::LAVA, Contents::SLIME, Contents::WATER, Contents::FENCE].into_iter().find_map(holding);
    let opened = opened.or(any(Fill::Open).then_some(Fill::With(Contents::FENCE)));
    let starts_with_backing = sides.clone().next() == Some(Fill::Backing);
    let is_wall = any(Fill::With(Contents::SOLID)) || rules.backing_makes_sky_solid && starts_with_backing;
    plainly(opened.unwrap_or(if is_wall { Fill::With(Contents::SOLID) } else { fill }))
}
