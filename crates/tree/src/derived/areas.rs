//! Groups the cells into the areas that area portals divide.

use crate::tolerance::SHAVING;
use glam::Vec3;
use portcullis_format::stage::{Built, Diagnostic};
use portcullis_format::{Area, AreaId, Areas, Brush, Cell, CellId, Contents, EntityId, ModelId, Run, Scene, Tree};
use std::collections::BTreeSet;

/// Finds the areas of `tree`, and warns of each area portal that divides nothing. Without area portals there are none.
pub fn areas(scene: &Scene, tree: &Tree) -> Built<Areas<'static>> {
    if scene.brushes.iter().any(is_portal) {
        all_areas(scene, tree)
    } else {
        Built { value: Areas::default(), diagnostics: Vec::new() }
    }
}

fn is_portal(brush: &Brush) -> bool {
    brush.contents.contains(Contents::AREA_PORTAL) && brush.model == ModelId::WORLD
}

/// As [`areas`], but each part of the level that nothing joins to the rest is an area, even with no area portal.
pub(super) fn all_areas(scene: &Scene, tree: &Tree) -> Built<Areas<'static>> {
    let brushes: Vec<_> = scene.brushes.iter().filter(|brush| is_portal(brush)).collect();
    let joins: Vec<_> = tree.portals.iter().map(|portal| portal.cells).chain(across_vis_blockers(tree)).collect();
    let owners: Vec<_> = tree.cells.iter().map(|cell| owner(scene, tree, &brushes, cell)).collect();
    let (mut areas, cell_areas) = flood(&joins, &owners);

    let pairs = joins.iter().map(|cells| cells.map(|cell| cell_areas[cell.index()]));
    let links: BTreeSet<_> = pairs.filter(|[a, b]| a != b).flat_map(|[a, b]| [(a, b), (b, a)]).collect();
    let mut neighbours = Vec::new();
    for (index, area) in areas.iter_mut().enumerate() {
        let own = links.range((AreaId::new(index), AreaId(0))..(AreaId::new(index + 1), AreaId(0)));
        area.neighbours = Run::append(&mut neighbours, own.map(|&(_, neighbour)| neighbour));
    }

    let mut idle: BTreeSet<_> = brushes.iter().map(|brush| brush.entity).collect();
    for area in areas.iter().filter(|area| area.neighbours.count > 1) {
        idle.remove(&area.portal);
    }
    let warning = |entity: EntityId| {
        Diagnostic::warning("this area portal does not divide the level, so closing it hides nothing")
            .at(scene.place(scene.entities[entity.index()].source))
            .remedy("make it fill its doorway, and put one in every other opening between the two sides")
    };
    let value = Areas { areas: areas.into(), neighbours: neighbours.into(), cell_areas: cell_areas.into() };
    Built { value, diagnostics: idle.into_iter().map(warning).collect() }
}

/// The area portal that `cell` is inside, or `NONE`.
fn owner(scene: &Scene, tree: &Tree, brushes: &[&Brush], cell: &Cell) -> EntityId {
    if !cell.leaves.of(&tree.leaves).iter().any(|leaf| leaf.contents.contains(Contents::AREA_PORTAL)) {
        return EntityId::NONE;
    }
    // The centre of a convex cell's box is inside the cell or close to it.
    let centre = cell.bounds.centre().as_dvec3();
    let distance = |brush: &Brush| {
        let planes = brush.sides.of(&scene.sides).iter().filter_map(|side| side.plane());
        planes.map(|plane| plane.distance_to(centre)).fold(f64::MIN, f64::max)
    };
    brushes.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).map_or(EntityId::NONE, |brush| brush.entity)
}

/// The cells on the two sides of each face of a vis blocker. They have no portal, but sounds and things pass.
fn across_vis_blockers(tree: &Tree) -> impl Iterator<Item = [CellId; 2]> {
    let blockers = tree.leaves.iter().filter(|leaf| leaf.contents.contains(Contents::VIS_BLOCKER));
    blockers.flat_map(|leaf| leaf.faces.of(&tree.leaf_faces)).filter_map(|face| {
        let face = &tree.faces[face.index()];
        let corners = face.corners.of(&tree.corners);
        let middle = corners.iter().map(|corner| tree.vertices[corner.index()]).sum::<Vec3>() / corners.len() as f32;
        let cell_at = |height: f32| {
            let leaf = tree.leaf_below(tree.models[0].root, middle + face.plane.normal * height);
            tree.leaves[leaf.index()].cell.some()
        };
        Some([cell_at(SHAVING as f32)?, cell_at(-SHAVING as f32)?])
    })
}

/// Puts in one area the cells that are joined and have the same owner.
fn flood(joins: &[[CellId; 2]], owners: &[EntityId]) -> (Vec<Area>, Vec<AreaId>) {
    let mut joined = vec![Vec::new(); owners.len()];
    for [a, b] in joins.iter().map(|cells| cells.map(CellId::index)) {
        if owners[a] == owners[b] {
            joined[a].push(b);
            joined[b].push(a);
        }
    }
    let mut areas = Vec::new();
    let mut cell_areas = vec![AreaId::NONE; owners.len()];
    for (seed, &portal) in owners.iter().enumerate() {
        if cell_areas[seed] != AreaId::NONE {
            continue;
        }
        let mut pending = vec![seed];
        while let Some(cell) = pending.pop() {
            cell_areas[cell] = AreaId::new(areas.len());
            pending.append(&mut joined[cell]);
        }
        areas.push(Area { portal, neighbours: Run::default() });
    }
    (areas, cell_areas)
}
