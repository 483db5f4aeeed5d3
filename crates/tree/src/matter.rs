//! What brushes are made of, and which one shows where they overlap.

use portcullis_format::{Brush, BrushFlags, Contents, MaterialFlags, Scene, Surface, SurfaceFlags};
use std::cmp::Ordering;

/// What a brush is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Matter {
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

impl Matter {
    /// Plain structure.
    pub const SOLID: Self = Self { contents: Contents::SOLID, flags: BrushFlags::empty(), was_solid: false };

    pub fn of(brush: &Brush, scene: &Scene) -> Self {
        let surfaces = || brush.sides.of(&scene.sides).iter().map(|side| &scene.surfaces[side.surface.index()]);
        let is_drawn = |surface: &Surface| !surface.flags.contains(SurfaceFlags::NO_DRAW);
        let has_holes = |surface: &Surface| {
            let material = &scene.materials[surface.material.index()];
            is_drawn(surface) && material.flags.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT)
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

    pub fn is_wall(self) -> bool {
        self.contents == Contents::SOLID && self.flags.contains(BrushFlags::DETAIL_WALL)
    }

    fn is_liquid(self) -> bool {
        self.contents.intersects(Contents::LIQUID)
    }

    /// Lower is stronger. Between sky and fences come detail walls, and then the solids that count as fences.
    fn weakness(self) -> u32 {
        let liquid = self.contents & Contents::LIQUID;
        let shown = if liquid.is_empty() { self.contents } else { liquid };
        match self.flags.contains(BrushFlags::DETAIL_WALL) {
            true if shown == Contents::SOLID => 4 * Contents::SKY.bits() + 1,
            true if shown == Contents::FENCE => 4 * Contents::SKY.bits() + 2,
            false if self.was_solid => 4 * Contents::SKY.bits() + 3,
            _ => shown.bits().saturating_mul(4),
        }
    }

    /// What `other` does to a side of this.
    pub fn covered_by(self, other: Self, contact: Contact) -> Cover {
        let is_liquid = self.is_liquid();
        let in_liquid = other.is_liquid();
        if other.contents.is_empty() || (self.contents.is_empty() && (!other.is_opaque() || other.is_detail())) {
            return Cover::Bare;
        }
        let keeps_inner_faces = !self.is_opaque() && self.flags.contains(BrushFlags::KEEP_INNER_FACES);
        match (other.weakness().cmp(&self.weakness()), contact) {
            _ if self.contents.is_empty() => Cover::Removed,
            (Ordering::Equal, Contact::Flush { wins_tie: true }) => Cover::Bare,
            (Ordering::Equal, Contact::Inside | Contact::Against) if keeps_inner_faces => Cover::Bare,
            (Ordering::Equal, _) => Cover::Removed,
            (Ordering::Less, _) if other.is_opaque() => Cover::Removed,
            (Ordering::Less, Contact::Against | Contact::Flush { .. }) => Cover::Hidden,
            (Ordering::Less, Contact::Inside) if is_liquid && in_liquid => Cover::Hidden,
            (Ordering::Greater, Contact::Flush { .. }) => Cover::Bare,
            (Ordering::Greater, _) if other.contents == Contents::SKY => Cover::Hidden,
            _ if in_liquid && !is_liquid => Cover::Submerged,
            _ => Cover::Bare,
        }
    }
}

impl Fill {
    /// What the outside is filled with.
    pub const SOLID: Self = Self { contents: Contents::SOLID, seals: true, is_wall: false, is_behind_walls: false };

    /// What fills a point that is inside all of `brushes`.
    pub fn of(brushes: &[Matter]) -> Self {
        let seals = brushes.iter().any(|matter| matter.is_opaque() && !matter.is_detail());
        let Some(strongest) = brushes.iter().min_by_key(|matter| matter.weakness()) else { return Self::default() };
        if strongest.is_opaque() {
            return Self { contents: strongest.contents, seals, is_wall: strongest.is_wall(), ..Self::default() };
        }
        let all = brushes.iter().fold(Contents::empty(), |all, matter| all | matter.contents);
        let liquid = (all & Contents::LIQUID).iter().next().unwrap_or_default();
        Self { contents: all.difference(Contents::LIQUID) | liquid, seals, ..Self::default() }
    }

    pub fn is_opaque(self) -> bool {
        self.contents.intersects(Contents::OPAQUE)
    }
}
