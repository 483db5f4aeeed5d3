//! The flags that say what fills a Quake 2 brush or leaf.

use portcullis_format::Contents;

/// A wall, or the sky.
pub const SOLID: u32 = 1;
/// It stops movement but not sight.
pub const WINDOW: u32 = 1 << 1;
/// It is drawn, but stops nothing.
pub const MIST: u32 = 1 << 6;
/// Solid, window, aux, the three liquids and mist.
pub const VISIBLE: u32 = 0x7f;
/// It stops players.
pub const PLAYER_CLIP: u32 = 1 << 16;
/// It does not divide clusters.
pub const DETAIL: u32 = 1 << 27;
/// A side of it can be seen through.
pub const TRANSLUCENT: u32 = 1 << 28;

/// Each of the level's contents, and its flag.
const FLAGS: [(Contents, u32); 16] = [
    (Contents::SOLID, SOLID),
    (Contents::FENCE, WINDOW),
    (Contents::LAVA, 1 << 3),
    (Contents::SLIME, 1 << 4),
    (Contents::WATER, 1 << 5),
    (Contents::ILLUSIONARY, MIST),
    (Contents::AREA_PORTAL, 1 << 15),
    (Contents::PLAYER_CLIP, PLAYER_CLIP),
    (Contents::MONSTER_CLIP, 1 << 17),
    (Contents::CURRENT_EAST, 1 << 18),
    (Contents::CURRENT_NORTH, 1 << 19),
    (Contents::CURRENT_WEST, 1 << 20),
    (Contents::CURRENT_SOUTH, 1 << 21),
    (Contents::CURRENT_UP, 1 << 22),
    (Contents::CURRENT_DOWN, 1 << 23),
    (Contents::SKY, SOLID),
];

/// The flags for `contents`.
pub(crate) fn of(contents: Contents) -> u32 {
    FLAGS.iter().filter(|(known, _)| contents.contains(*known)).fold(0, |all, (_, flag)| all | flag)
}

/// What `flags` say. Sky is solid, and nothing shows inside a solid.
pub(crate) fn read(flags: u32) -> Contents {
    if flags & SOLID != 0 {
        return Contents::SOLID;
    }
    FLAGS.iter().filter(|(_, flag)| flags & flag != 0).map(|&(contents, _)| contents).collect()
}
