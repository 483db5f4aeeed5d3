//! What differs between the engines that share Quake's lumps.

use crate::lumps::contents;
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
        }
    }

    /// The size of a luxel in the lighting lump: one for grey, or three for red, green and blue.
    pub fn luxel_bytes(self) -> usize {
        match self {
            Self::Quake => 1,
            Self::HalfLife => 3,
        }
    }

    /// How the name of a liquid's texture begins.
    pub(crate) fn liquid_mark(self) -> &'static [u8] {
        match self {
            Self::Quake => b"*",
            Self::HalfLife => b"!",
        }
    }

    /// How the names of frames begin: `+` for an animation, and `-` for tiles that are picked at random.
    pub(crate) fn frame_marks(self) -> &'static [u8] {
        match self {
            Self::Quake => b"+",
            Self::HalfLife => b"+-",
        }
    }

    /// The number that a leaf with the contents `of` holds.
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
