//! What differs between the engines.

use crate::lumps::{Format, contents, quake2};
use glam::IVec3;
use portcullis_format::target::HullBox;
use portcullis_format::{BrushFlags, Contents};

/// A family of engines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Quake and its ports.
    #[default]
    Quake,
    /// Half-Life: coloured light, a palette in each texture, currents, and a hull for crouching.
    HalfLife,
    /// Quake 2: coloured light, no pictures, brushes in place of hulls, and clusters and areas.
    Quake2,
}

impl Engine {
    /// The boxes of its clip hulls: the player's, the large monsters', and in Half-Life the crouching player's.
    pub fn hulls(self) -> Vec<HullBox> {
        match self {
            Self::Quake => {
                vec![hull(16, [-24, 32], BrushFlags::NOT_IN_HULL_1), hull(32, [-24, 64], BrushFlags::NOT_IN_HULL_2)]
            }
            Self::HalfLife => vec![
                hull(16, [-36, 36], BrushFlags::NOT_IN_HULL_1),
                hull(32, [-32, 32], BrushFlags::NOT_IN_HULL_2),
                hull(16, [-18, 18], BrushFlags::NOT_IN_HULL_1),
            ],
            Self::Quake2 => Vec::new(),
        }
    }

    /// The game's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quake => "Quake",
            Self::HalfLife => "Half-Life",
            Self::Quake2 => "Quake 2",
        }
    }

    /// Its original format, which has 16-bit indices.
    pub fn narrow_format(self) -> Format {
        match self {
            Self::Quake => Format::Bsp29,
            Self::HalfLife => Format::HalfLife,
            Self::Quake2 => Format::Quake2,
        }
    }

    /// The format with 32-bit indices that its newer ports load, if there is one.
    pub fn wide_format(self) -> Option<Format> {
        match self {
            Self::Quake => Some(Format::Bsp2),
            Self::HalfLife => None,
            Self::Quake2 => Some(Format::Qbism),
        }
    }

    /// The size of a luxel in the lighting lump: one for grey, or three for red, green and blue.
    pub fn luxel_bytes(self) -> usize {
        match self {
            Self::Quake => 1,
            Self::HalfLife | Self::Quake2 => 3,
        }
    }

    /// How the name of a liquid's texture begins.
    pub(crate) fn liquid_mark(self) -> &'static [u8] {
        if self == Self::HalfLife { b"!" } else { b"*" }
    }

    /// How the names of frames begin: `+` for an animation, and `-` for tiles that are picked at random.
    pub(crate) fn frame_marks(self) -> &'static [u8] {
        if self == Self::HalfLife { b"+-" } else { b"+" }
    }

    /// What fills a leaf that holds `number`, as far as sight and light care.
    pub fn contents_of(self, number: i32) -> Contents {
        if self == Self::Quake2 {
            return quake2::contents::read(number as u32);
        }
        match number {
            contents::SOLID => Contents::SOLID,
            contents::SKY => Contents::SKY,
            contents::WATER | contents::LAST_CURRENT..=contents::FIRST_CURRENT => Contents::WATER,
            contents::SLIME => Contents::SLIME,
            contents::LAVA => Contents::LAVA,
            _ => Contents::empty(),
        }
    }

    /// The number that a leaf of Quake or Half-Life with the contents `of` holds.
    pub(crate) fn leaf_contents(self, of: Contents) -> i32 {
        let kinds = [
            (Contents::SOLID | Contents::FENCE, contents::SOLID),
            (Contents::SKY, contents::SKY),
            (Contents::LAVA, contents::LAVA),
            (Contents::SLIME, contents::SLIME),
            (Contents::WATER, contents::WATER),
        ];
        let still =
            kinds.into_iter().find(|(kind, _)| of.intersects(*kind)).map_or(contents::EMPTY, |(_, number)| number);
        match Contents::CURRENT.iter().position(|current| of.contains(current)) {
            Some(way) if self == Self::HalfLife && still == contents::WATER => contents::FIRST_CURRENT - way as i32,
            _ => still,
        }
    }
}

fn hull(half_width: i32, [bottom, top]: [i32; 2], ignores: BrushFlags) -> HullBox {
    let min = IVec3::new(-half_width, -half_width, bottom);
    let max = IVec3::new(half_width, half_width, top);
    HullBox { min, max, stopped_by: Contents::BLOCKS_PLAYER, ignores }
}
