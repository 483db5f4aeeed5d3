//! What brushes are made of, and which one shows where they overlap.

use portcullis_format::{Brush, BrushFlags, Contents, MaterialFlags, Scene, SurfaceFlags};

/// What a brush is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Matter {
    pub contents: Contents,
    pub flags: BrushFlags,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cover {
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
}

impl Matter {
    /// Plain structure.
    pub const SOLID: Self = Self { contents: Contents::SOLID, flags: BrushFlags::empty() };

    pub fn of(brush: &Brush, scene: &Scene) -> Self {
        let has_holes = || {
            let surfaces = brush.sides.of(&scene.sides).iter().map(|side| &scene.surfaces[side.surface.index()]);
            let mut drawn = surfaces.filter(|surface| !surface.flags.contains(SurfaceFlags::NO_DRAW));
            let see_through = MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT;
            drawn.any(|surface| scene.materials[surface.material.index()].flags.intersects(see_through))
        };
        // What lies behind see-through detail must stay, whatever the mapper called it.
        let is_fence = brush.contents == Contents::SOLID && brush.flags.contains(BrushFlags::DETAIL) && has_holes();
        Self { contents: if is_fence { Contents::FENCE } else { brush.contents }, flags: brush.flags }
    }

    pub fn is_detail(self) -> bool {
        self.flags.contains(BrushFlags::DETAIL)
    }

    pub fn is_opaque(self) -> bool {
        self.contents.intersects(Contents::OPAQUE)
    }

    /// Lower is stronger. A detail wall ranks just below sky.
    fn weakness(self) -> u32 {
        let is_wall = self.contents == Contents::SOLID && self.flags.contains(BrushFlags::DETAIL_WALL);
        let liquid = self.contents & Contents::LIQUID;
        let shown = if liquid.is_empty() { self.contents } else { liquid };
        if is_wall { 2 * Contents::SKY.bits() + 1 } else { shown.bits().saturating_mul(2) }
    }

    /// What `other` does to a side of this.
    pub fn covered_by(self, other: Self, contact: Contact) -> Option<Cover> {
        if other.contents.is_empty() {
            return None;
        }
        if self.contents.is_empty() {
            return (other.is_opaque() && !other.is_detail()).then_some(Cover::Removed);
        }
        match (other.weakness().cmp(&self.weakness()), contact) {
            (std::cmp::Ordering::Equal, Contact::Flush { wins_tie }) => (!wins_tie).then_some(Cover::Removed),
            (std::cmp::Ordering::Equal, _) => {
                let keeps_face = !self.is_opaque() && self.flags.contains(BrushFlags::KEEP_INNER_FACES);
                (!keeps_face).then_some(Cover::Removed)
            }
            (std::cmp::Ordering::Less, _) if other.is_opaque() => Some(Cover::Removed),
            (std::cmp::Ordering::Less, Contact::Inside) => {
                let are_liquids = [self, other].iter().all(|matter| matter.contents.intersects(Contents::LIQUID));
                are_liquids.then_some(Cover::Hidden)
            }
            (std::cmp::Ordering::Less, _) => Some(Cover::Hidden),
            (std::cmp::Ordering::Greater, Contact::Flush { .. }) => None,
            (std::cmp::Ordering::Greater, _) => (other.contents == Contents::SKY).then_some(Cover::Hidden),
        }
    }
}

impl Fill {
    /// What the outside is filled with.
    pub const SOLID: Self = Self { contents: Contents::SOLID, seals: true };

    /// What fills a point that is inside all of `brushes`.
    pub fn of(brushes: &[Matter]) -> Self {
        let seals = brushes.iter().any(|matter| matter.is_opaque() && !matter.is_detail());
        let Some(strongest) = brushes.iter().min_by_key(|matter| matter.weakness()) else { return Self::default() };
        if strongest.is_opaque() {
            return Self { contents: strongest.contents, seals };
        }
        let all = brushes.iter().fold(Contents::empty(), |all, matter| all | matter.contents);
        let liquid = (all & Contents::LIQUID).iter().next().unwrap_or_default();
        Self { contents: all.difference(Contents::LIQUID) | liquid, seals }
    }

    pub fn is_opaque(self) -> bool {
        self.contents.intersects(Contents::OPAQUE)
    }
}
