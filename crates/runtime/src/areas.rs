//! Portals that the game opens and closes.

use crate::World;
use crate::made_for::MadeFor;
use portcullis_format::{AreaId, Areas, CellId, EntityId};

/// Which of a level's `func_areaportal`s are open. A closed one hides all that lies behind it, but not what is inside it.
#[derive(Clone, Debug, Default)]
pub struct AreaPortals {
    pub(crate) made_for: MadeFor,
    /// For each area: whether it is the inside of a closed portal.
    closed: Vec<bool>,
    /// For each area: the lowest area that it is joined to through open ones.
    groups: Vec<AreaId>,
    pending: Vec<AreaId>,
}

impl AreaPortals {
    /// All open.
    pub fn new(world: &World) -> Self {
        let count = world.level.areas.areas.len();
        let mut portals = Self {
            made_for: MadeFor::new(world),
            closed: vec![false; count],
            groups: vec![AreaId::NONE; count],
            pending: Vec::with_capacity(count),
        };
        portals.regroup(&world.level.areas);
        portals
    }

    /// Opens or closes the area portal that is `entity`. Any other entity changes nothing.
    pub fn set_open(&mut self, world: &World, entity: EntityId, open: bool) {
        if self.made_for.is_unset() {
            *self = Self::new(world);
        }
        self.made_for.check(world, "AreaPortals");
        let mut changed = false;
        for (area, closed) in world.level.areas.areas.iter().zip(&mut self.closed) {
            if area.portal.some() == Some(entity) && *closed == open {
                *closed = !open;
                changed = true;
            }
        }
        if changed {
            self.regroup(&world.level.areas);
        }
    }

    /// Whether nothing that is closed stands between the two cells. Sound can follow the same rule.
    pub fn joins(&self, world: &World, a: CellId, b: CellId) -> bool {
        self.made_for.check(world, "AreaPortals");
        let areas = &world.level.areas;
        let (Some(&a), Some(&b)) = (areas.cell_areas.get(a.index()), areas.cell_areas.get(b.index())) else {
            return true;
        };
        // A closed portal is a group of its own, and borders on those of its neighbours.
        let groups = |area: AreaId| {
            let beside = if self.closed.get(area.index()) == Some(&true) { neighbours(areas, area) } else { &[] };
            beside.iter().copied().chain([area]).map(|area| self.groups.get(area.index()))
        };
        groups(a).any(|group| groups(b).any(|other| other == group))
    }

    fn regroup(&mut self, areas: &Areas) {
        self.groups.fill(AreaId::NONE);
        for seed in (0..self.groups.len()).map(AreaId::new) {
            if self.groups[seed.index()] != AreaId::NONE {
                continue;
            }
            self.groups[seed.index()] = seed;
            if !self.closed[seed.index()] {
                self.pending.push(seed);
            }
            while let Some(area) = self.pending.pop() {
                for &next in neighbours(areas, area) {
                    if self.groups.get(next.index()) == Some(&AreaId::NONE) && !self.closed[next.index()] {
                        self.groups[next.index()] = seed;
                        self.pending.push(next);
                    }
                }
            }
        }
    }
}

fn neighbours<'a>(areas: &'a Areas, area: AreaId) -> &'a [AreaId] {
    areas.areas.get(area.index()).map_or(&[], |area| area.neighbours.of(&areas.neighbours))
}

impl World<'_> {
    /// The area portals, each with a box around a part of it. One that is in several parts comes once for each.
    pub fn area_portals(&self) -> impl Iterator<Item = (EntityId, portcullis_geom::Aabb)> {
        let Areas { areas, cell_areas, .. } = &self.level.areas;
        let cells = cell_areas.iter().zip(self.level.tree.cells.iter());
        cells.filter_map(|(area, cell)| Some((areas.get(area.index())?.portal.some()?, cell.bounds)))
    }
}
