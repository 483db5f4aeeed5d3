//! What an entity's class and keys do to its brushes.

use crate::games::Rules;
use crate::games::meaning::Fill;
use crate::map::{Entity, Map, starts_with};
use glam::DVec3;
use portcullis_format::{BrushFlags, Contents, EntityId, ModelId, SurfaceFlags};

/// What a class makes of a solid brush.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Structure,
    Detail,
    Wall,
    Fence,
    Illusionary,
    VisBlocker,
    AreaPortal,
    Model,
}

const CLASSES: [(&str, Kind); 8] = [
    ("worldspawn", Kind::Structure),
    ("func_group", Kind::Structure),
    ("func_detail", Kind::Detail),
    ("func_detail_wall", Kind::Wall),
    ("func_detail_fence", Kind::Fence),
    ("func_detail_illusionary", Kind::Illusionary),
    ("func_illusionary_visblocker", Kind::VisBlocker),
    ("func_areaportal", Kind::AreaPortal),
];

/// What an entity makes of its brushes and patches.
pub struct Role {
    kind: Kind,
    rules: &'static Rules,
    mirror_inside: Option<bool>,
    flags: BrushFlags,
    pub entity: EntityId,
    pub model: ModelId,
    pub is_merged: bool,
    pub chop_order: i64,
    /// Flags for all its surfaces.
    pub surface: SurfaceFlags,
    /// The first entity with the same lighting keys.
    pub keys: EntityId,
    /// Subtracted from its geometry.
    pub origin: DVec3,
    pub lit_liquids: bool,
    pub opaque_liquids: bool,
    pub model_contents: bool,
    pub detail_is_structural: bool,
}

impl Role {
    /// `next_model` is the one it gets if its class has a model of its own.
    pub fn of(map: &Map, entity: &Entity, id: EntityId, next_model: ModelId, rules: &'static Rules) -> Self {
        let class = map.class(entity);
        let known = CLASSES.iter().find(|(name, _)| class.eq_ignore_ascii_case(name.as_bytes()));
        let kind = known.map_or(Kind::Model, |&(_, kind)| kind);
        let is_on = |key| map.switch(entity, key) == Some(true);

        let mut flags = BrushFlags::empty();
        flags.set(BrushFlags::KEEP_INNER_FACES, is_on("_noclipfaces"));
        let hulls = map.integer(entity, "_hulls").filter(|&mask| mask != 0).unwrap_or(-1);
        flags.set(BrushFlags::NOT_IN_HULL_0, hulls & 1 == 0);
        flags.set(BrushFlags::NOT_IN_HULL_1, hulls & 2 == 0);
        flags.set(BrushFlags::NOT_IN_HULL_2, hulls & 4 == 0);
        let mut surface = SurfaceFlags::empty();
        surface.set(SurfaceFlags::NO_AMBIENT, is_on("_noambient"));
        // A game never draws a trigger.
        surface.set(SurfaceFlags::UNLIT, starts_with(class, "trigger_"));
        Self {
            kind,
            rules,
            mirror_inside: map.switch(entity, "_mirrorinside"),
            flags,
            entity: id,
            model: if kind == Kind::Model { next_model } else { ModelId::WORLD },
            is_merged: id.0 != 0 && !matches!(kind, Kind::Model | Kind::AreaPortal),
            chop_order: map.integer(entity, "_chop_order").unwrap_or(0),
            surface,
            keys: id,
            origin: DVec3::ZERO,
            lit_liquids: true,
            opaque_liquids: false,
            model_contents: false,
            detail_is_structural: false,
        }
    }

    /// The contents and flags of one of its brushes; `None` if the brush is not part of the level.
    pub fn shape(&self, fill: Fill, is_detail: bool, is_two_sided: bool) -> Option<(Contents, BrushFlags)> {
        let written = match fill {
            Fill::Origin => return None,
            _ if self.kind == Kind::AreaPortal => Contents::AREA_PORTAL,
            Fill::With(contents) => contents,
            Fill::Hint => Contents::empty(),
            // A trigger's volume is its model.
            Fill::Open if self.kind == Kind::Model => Contents::SOLID,
            Fill::Open | Fill::Silent | Fill::Backing => return None,
        };
        if written.is_empty() || written == Contents::AREA_PORTAL {
            return Some((written, BrushFlags::empty()));
        }

        let mut flags = self.flags;
        let is_clip = written.intersects(Contents::PLAYER_CLIP | Contents::MONSTER_CLIP);
        let is_wall = written.intersects(Contents::SOLID | Contents::FENCE);
        let mut contents = match self.kind {
            Kind::Illusionary if is_clip => return None,
            Kind::Illusionary if is_wall => Contents::ILLUSIONARY,
            Kind::Fence if is_wall => Contents::FENCE,
            Kind::VisBlocker if is_wall || written.intersects(Contents::LIQUID) => Contents::VIS_BLOCKER,
            Kind::Model if self.model_contents => written,
            Kind::Model if !is_clip && (self.rules.has_quake_engine || written == Contents::SKY) => Contents::SOLID,
            _ => written,
        };
        // Only a see-through volume has an inside to draw.
        let shows_inside = self.mirror_inside == Some(true) || flags.contains(BrushFlags::KEEP_INNER_FACES);
        if self.kind == Kind::Model && contents == Contents::SOLID && shows_inside {
            contents = Contents::FENCE;
        }

        let is_liquid = contents.intersects(Contents::LIQUID);
        let two_sided = is_two_sided || is_liquid || contents == Contents::VIS_BLOCKER;
        let has_inside = !is_clip && !contents.intersects(Contents::OPAQUE);
        flags.set(BrushFlags::MIRROR_INSIDE, has_inside && self.mirror_inside.unwrap_or(two_sided));
        flags.set(
            BrushFlags::DETAIL_WALL,
            self.kind == Kind::Wall && contents == Contents::SOLID && !self.detail_is_structural,
        );
        if self.kind == Kind::Illusionary && contents == Contents::SKY {
            flags |= BrushFlags::NOT_IN_HULL_1 | BrushFlags::NOT_IN_HULL_2;
        }
        if is_liquid && self.opaque_liquids && !is_detail && self.kind != Kind::Model {
            return Some((contents | Contents::VIS_BLOCKER, flags));
        }
        let in_detail = matches!(self.kind, Kind::Detail | Kind::Wall | Kind::Fence) && contents != Contents::SKY;
        let see_through = is_liquid || contents.intersects(Contents::FENCE | Contents::ILLUSIONARY);
        let is_detail = in_detail || is_detail && self.kind != Kind::Model;
        flags.set(BrushFlags::DETAIL, see_through || is_detail && !self.detail_is_structural);
        let is_solid_detail = flags.contains(BrushFlags::DETAIL) && contents.intersects(Contents::OPAQUE);
        flags.set(BrushFlags::MAY_SEAL, is_solid_detail && self.rules.detail_seals);
        Some((contents, flags))
    }
}
