//! The area and area portal lumps. The inside of a portal is no area of its own here, but part of one beside it.

use crate::lumps::quake2::{Area, AreaPortal, Lumps};
use portcullis_format::{AreaId, Areas, Contents, EntityId, Scene};
use std::collections::BTreeSet;

/// The entities that own an area portal's brush, in order. A portal's number is its place here, counted from 1.
pub(in crate::export) fn portal_entities(scene: &Scene) -> Vec<EntityId> {
    let is_portal = |id: &EntityId| {
        let class = scene.value(&scene.entities[id.index()], "classname");
        class.is_some_and(|class| class.eq_ignore_ascii_case(b"func_areaportal"))
    };
    let brushes = scene.brushes.iter().filter(|brush| brush.contents.contains(Contents::AREA_PORTAL));
    let entities: BTreeSet<_> = brushes.map(|brush| brush.entity).filter(is_portal).collect();
    entities.into_iter().collect()
}

/// Fills the two lumps, and returns the area of each cell.
pub(super) fn add(lumps: &mut Lumps, scene: &Scene, areas: &Areas) -> Vec<u32> {
    let entities = portal_entities(scene);
    let number_of = |area: &portcullis_format::Area| entities.binary_search(&area.portal).ok().map(|at| at as u32 + 1);
    let portal_numbers: Vec<Option<u32>> = areas.areas.iter().map(number_of).collect();
    let (stored, count) = stored_areas(areas, &portal_numbers);

    let mut portals = vec![BTreeSet::new(); count + 1];
    for (index, area) in areas.areas.iter().enumerate() {
        let Some(number) = portal_numbers[index] else { continue };
        let own = stored[index];
        let neighbours = area.neighbours.of(&areas.neighbours).iter().map(|other| stored[other.index()]);
        for other in neighbours.filter(|&other| other != own) {
            portals[own as usize].insert((number, other));
            portals[other as usize].insert((number, own));
        }
    }

    lumps.areas.push(Area::default());
    lumps.area_portals.push(AreaPortal::default());
    for own in &portals[1..] {
        lumps.areas.push(Area { portal_count: own.len() as u32, first_portal: lumps.area_portals.len() as u32 });
        lumps.area_portals.extend(own.iter().map(|&(number, other_area)| AreaPortal { number, other_area }));
    }
    // Engines stop when the game opens a portal whose number is not below the count of records.
    lumps.area_portals.resize(lumps.area_portals.len().max(entities.len() + 1), AreaPortal::default());
    areas.cell_areas.iter().map(|area| stored[area.index()]).collect()
}

/// The number that each of `areas` has in the file, from 1, and how many numbers there are.
fn stored_areas(areas: &Areas, portal_numbers: &[Option<u32>]) -> (Vec<u32>, usize) {
    let mut stored = vec![0; areas.areas.len()];
    let mut count = 0;
    // Portals come last, so that each finds the areas beside it numbered.
    let (open, portals): (Vec<usize>, Vec<usize>) = (0..stored.len()).partition(|&area| portal_numbers[area].is_none());
    for seed in open.into_iter().chain(portals) {
        if stored[seed] != 0 {
            continue;
        }
        count += 1;
        let mut pending = vec![AreaId::new(seed)];
        while let Some(area) = pending.pop() {
            if stored[area.index()] != 0 {
                continue;
            }
            stored[area.index()] = count as u32;
            // A portal's brush that no entity can close divides nothing.
            if portal_numbers[area.index()].is_none() {
                pending.extend(areas.areas[area.index()].neighbours.of(&areas.neighbours));
            }
        }
    }
    (stored, count)
}
