//! What brushes are made of, and which one shows where they overlap.

use crate::partition::Fill;
use portcullis_format::{Brush, BrushFlags, Contents, MaterialFlags, Scene, Surface, SurfaceFlags};
use std::cmp::{Ordering, Reverse};

/// What a brush is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BrushKind {
    pub contents: Contents,
    pub flags: BrushFlags,
    /// Whether it was written as solid and only counts as a fence.
    was_solid: bool,
}

/// How a side meets another brush.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contact {
    /// It passes through the brush.
    Inside,
    /// It lies against one of the brush's sides.
    Against,
    /// It lies in one of the brush's sides, facing the same way.
    Flush {
        /// Whether it is the one to keep if the two brushes are alike.
        wins_tie: bool,
    },
}

/// What becomes of the part of a side that another brush covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cover {
    /// Nothing.
    Bare,
    /// It becomes a face of its own, since engines treat faces under a liquid differently.
    Submerged,
    /// It still parts two kinds of contents, but is not drawn.
    Hidden,
    /// It is gone.
    Removed,
}

/// Where brushes overlap, the one that comes first here fills the space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// Solid, and then sky, by the bits of their contents.
    Opaque(u32),
    DetailWall,
    /// A detail wall with an undrawn side, through which what it stands on shows.
    OpenDetailWall,
    /// Solid detail with a see-through texture.
    SeeThroughDetail,
    /// Fences, liquids and the rest, by the bits of their contents. A liquid that flows comes before the same at rest.
    Clear {
        contents: u32,
        current: Reverse<u32>,
    },
}

impl BrushKind {
    /// Plain structure.
    pub const SOLID: Self = Self { contents: Contents::SOLID, flags: BrushFlags::empty(), was_solid: false };

    pub fn of(brush: &Brush, scene: &Scene) -> Self {
        let surfaces = || brush.sides.of(&scene.sides).iter().map(|side| &scene.surfaces[side.surface.index()]);
        let is_drawn = |surface: &Surface| !surface.flags.contains(SurfaceFlags::NO_DRAW);
        let has_holes = |surface: &Surface| {
            let material = &scene.materials[surface.material.index()];
            is_drawn(surface) && material.flags.intersects(MaterialFlags::SEE_THROUGH)
        };
        // What lies behind see-through detail must stay, whatever the mapper called it.
        let is_solid_detail = brush.contents == Contents::SOLID && brush.flags.contains(BrushFlags::DETAIL);
        let Brush { contents, flags, .. } = *brush;
        if is_solid_detail && surfaces().any(has_holes) {
            Self { contents: Contents::FENCE, flags: flags - BrushFlags::DETAIL_WALL, was_solid: true }
        } else if is_solid_detail && flags.contains(BrushFlags::DETAIL_WALL) && !surfaces().all(is_drawn) {
            Self { contents: Contents::FENCE, flags, was_solid: true }
        } else {
            Self { contents, flags, was_solid: false }
        }
    }

    pub fn is_detail(self) -> bool {
        self.flags.contains(BrushFlags::DETAIL)
    }

    pub fn is_opaque(self) -> bool {
        self.contents.intersects(Contents::OPAQUE)
    }

    /// Whether it keeps the void out and blocks sight between cells.
    pub fn seals(self) -> bool {
        self.is_opaque() && !self.is_detail()
    }

    pub fn is_wall(self) -> bool {
        self.contents == Contents::SOLID && self.flags.contains(BrushFlags::DETAIL_WALL)
    }

    fn is_liquid(self) -> bool {
        self.contents.intersects(Contents::LIQUID)
    }

    fn precedence(self) -> Precedence {
        let liquid = self.contents & Contents::LIQUID;
        let shown = if liquid.is_empty() { self.contents } else { liquid };
        let is_detail_wall = self.flags.contains(BrushFlags::DETAIL_WALL);
        if is_detail_wall && shown == Contents::SOLID {
            Precedence::DetailWall
        } else if is_detail_wall && shown == Contents::FENCE {
            Precedence::OpenDetailWall
        } else if self.was_solid {
            Precedence::SeeThroughDetail
        } else if shown.bits() <= Contents::SKY.bits() {
            Precedence::Opaque(shown.bits())
        } else {
            Precedence::Clear { contents: shown.bits(), current: Reverse((self.contents & Contents::CURRENT).bits()) }
        }
    }

    /// What `other` does to a side of this brush.
    ///
    /// | `other` is | Contact | Result | Example |
    /// |---|---|---|---|
    /// | a hint | any | bare | A hint changes no face |
    /// | opaque structure, and this a hint | any | removed | A hint ends at the walls |
    /// | alike | flush, and this wins | bare | One of two floor tiles that overlap shows |
    /// | alike | not flush, and this keeps inner faces | bare | Two bushes grow through each other |
    /// | alike | otherwise | removed | Two walls touch |
    /// | stronger and opaque | any | removed | Water ends at the rock |
    /// | stronger and clear | against or flush | hidden | Water lies against a window |
    /// | stronger, and both are liquids | inside | hidden | Water reaches into lava |
    /// | weaker | flush | bare | A pool is level with its rim |
    /// | weaker, and sky | not flush | hidden | A wall reaches into the sky |
    /// | a liquid, and this is none | otherwise | submerged | The floor of a pool |
    pub fn covered_by(self, other: Self, contact: Contact) -> Cover {
        if other.contents.is_empty() {
            return Cover::Bare;
        }
        if self.contents.is_empty() {
            return if other.seals() { Cover::Removed } else { Cover::Bare };
        }
        let is_flush = matches!(contact, Contact::Flush { .. });
        let keeps_inner_faces = !self.is_opaque() && self.flags.contains(BrushFlags::KEEP_INNER_FACES);
        match other.precedence().cmp(&self.precedence()) {
            Ordering::Equal if contact == (Contact::Flush { wins_tie: true }) => Cover::Bare,
            Ordering::Equal if !is_flush && keeps_inner_faces => Cover::Bare,
            Ordering::Equal => Cover::Removed,
            Ordering::Less if other.is_opaque() => Cover::Removed,
            Ordering::Less if contact != Contact::Inside => Cover::Hidden,
            Ordering::Less if self.is_liquid() && other.is_liquid() => Cover::Hidden,
            Ordering::Greater if is_flush => Cover::Bare,
            Ordering::Greater if other.contents == Contents::SKY => Cover::Hidden,
            _ if other.is_liquid() && !self.is_liquid() => Cover::Submerged,
            _ => Cover::Bare,
        }
    }
}

/// What fills a point that is inside all of `brushes`.
pub(super) fn fill_inside(brushes: &[BrushKind]) -> Fill {
    let seals = brushes.iter().any(|kind| kind.seals());
    let Some(strongest) = brushes.iter().min_by_key(|kind| kind.precedence()) else { return Fill::default() };
    if strongest.is_opaque() {
        return Fill { contents: strongest.contents, seals, is_wall: strongest.is_wall(), ..Fill::default() };
    }
    let all = brushes.iter().fold(Contents::empty(), |all, kind| all | kind.contents);
    let of_liquids = Contents::LIQUID | Contents::CURRENT;
    let strongest_liquid = brushes.iter().filter(|kind| kind.is_liquid()).min_by_key(|kind| kind.precedence());
    let liquid = strongest_liquid.map_or(Contents::empty(), |kind| kind.contents & of_liquids);
    Fill { contents: all.difference(of_liquids) | liquid, seals, ..Fill::default() }
}
