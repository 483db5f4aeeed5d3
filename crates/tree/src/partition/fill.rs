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
    /// Whether it lies behind the one-sided walls of a mesh.
    pub is_behind_walls: bool,
}

impl Fill {
    /// What the outside is filled with.
    pub const SOLID: Self = Self { contents: Contents::SOLID, seals: true, is_wall: false, is_behind_walls: false };

    pub fn is_opaque(self) -> bool {
        self.contents.intersects(Contents::OPAQUE)
    }
}
