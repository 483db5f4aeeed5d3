//! What a Quake 2 BSP holds besides the lumps that it shares with Quake's.

pub mod contents;
mod file;
mod visibility;

pub(super) use file::{LUMP_NAMES, read, stored};

use super::Bsp;
use super::records::records;
use bytemuck::{Pod, Zeroable};
use portcullis_format::Run;

/// The flags of a texinfo that the compiler knows.
pub mod surface {
    /// It shows the sky, and has no lightmap.
    pub const SKY: u32 = 1 << 2;
    /// It ripples, and has no lightmap.
    pub const WARP: u32 = 1 << 3;
    /// It is one third opaque.
    pub const THIN: u32 = 1 << 4;
    /// It is two thirds opaque.
    pub const THICK: u32 = 1 << 5;
    /// Either of those.
    pub const TRANSLUCENT: u32 = THIN | THICK;
    /// It is not drawn.
    pub const NO_DRAW: u32 = 1 << 7;
    /// Its picture has holes. Only newer engines know this.
    pub const ALPHA_TESTED: u32 = 1 << 25;
}

/// The tables that only Quake 2 has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lumps {
    /// One for each texinfo.
    pub textures: Vec<Texture>,
    /// One for each leaf.
    pub leaves: Vec<LeafLinks>,
    /// The brushes that each leaf lists.
    pub leaf_brushes: Vec<u32>,
    /// What boxes collide with.
    pub brushes: Vec<Brush>,
    /// The brushes' sides.
    pub brush_sides: Vec<BrushSide>,
    /// A lump that no engine uses.
    pub pop: Vec<u8>,
    /// Area 0 is that of solid leaves.
    pub areas: Vec<Area>,
    /// The areas' portals. The first is unused.
    pub area_portals: Vec<AreaPortal>,
}

records! {
    /// The rest of a texinfo.
    pub struct Texture {
        /// The strength of its light, if it glows.
        pub value: i32,
        /// That of a `.wal` below `textures`, padded with zeros.
        pub name: [u8; 32],
        /// The texinfo of the next frame, or -1.
        pub next: i32,
    }

    /// The rest of a leaf.
    pub struct LeafLinks {
        /// Its bit in the visibility rows, or -1.
        pub cluster: i32,
        /// In [`Lumps::areas`].
        pub area: u32,
        /// In [`Lumps::leaf_brushes`].
        pub brushes: Run,
    }

    /// A convex solid.
    pub struct Brush {
        /// In [`Lumps::brush_sides`].
        pub sides: Run,
        /// Its [`contents`] flags.
        pub contents: u32,
    }

    /// One plane of a brush.
    pub struct BrushSide {
        /// In [`Bsp::planes`], facing out.
        pub plane: u32,
        /// In [`Bsp::tex_infos`], or -1.
        pub tex_info: i32,
    }

    /// A part of the level that area portals bound.
    pub struct Area {
        /// How many portals it has.
        pub portal_count: u32,
        /// In [`Lumps::area_portals`].
        pub first_portal: u32,
    }

    /// An opening from one area into another, which the game may close.
    pub struct AreaPortal {
        /// The `style` of its `func_areaportal`.
        pub number: u32,
        /// The area that it leads to.
        pub other_area: u32,
    }
}

impl Bsp {
    /// Sets the world's count of leaves, which the file does not store. Compilers write those right after leaf 0.
    pub(crate) fn count_quake2_world_leaves(&mut self) {
        let Some(world) = self.models.first_mut() else { return };
        let mut is_visited = vec![false; self.nodes.len()];
        let mut pending = vec![world.heads[0]];
        while let Some(child) = pending.pop() {
            if child < 0 {
                world.leaf_count = world.leaf_count.max(!child as u32);
            } else if is_visited.get(child as usize) == Some(&false) {
                is_visited[child as usize] = true;
                pending.extend(self.nodes[child as usize].children);
            }
        }
    }
}
