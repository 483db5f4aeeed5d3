//! What a leaf holds while a tree is being built.

use portcullis_format::Contents;

/// What fills a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fill {
    pub contents: Contents,
    /// Whether it keeps the void out, which detail does not.
    pub seals: bool,
    /// Whether it is only a detail wall, behind which nothing is filled.
    pub is_wall: bool,
    /// Which part of its room it is, in a mesh.
    pub zone: Zone,
    /// Whether it is in the box of one of a mesh's slabs, and so perhaps inside that.
    pub is_in_slab: bool,
}

/// A part of a mesh's room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Zone {
    /// Connected space before the walls, named by one of its leaves.
    Before(u32),
    /// All that lies behind the one-sided walls.
    #[default]
    Behind,
}

impl Fill {
    /// What the outside is filled with.
    pub const SOLID: Self =
        Self { contents: Contents::SOLID, seals: true, is_wall: false, zone: Zone::Behind, is_in_slab: false };

    pub fn is_opaque(self) -> bool {
        self.contents.intersects(Contents::OPAQUE)
    }
}
