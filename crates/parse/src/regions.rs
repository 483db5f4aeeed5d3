//! Brushes whose texture ends in `region` or `antiregion`: a way to compile part of a map.

use crate::map::{Brush, Entity, Map, Paint, Side};
use crate::projection::Projection;
use glam::DVec3;
use portcullis_format::stage::Diagnostic;
use portcullis_format::{Run, SourceLine};
use portcullis_geom::Aabb;

/// How thick the walls are that close a region, in units.
const WALL: f32 = 16.0;

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Keep,
    Remove,
}

/// Keeps what reaches into the box around the regions, walled in, and removes what reaches into an antiregion.
pub fn crop(map: &mut Map, entities: &mut Vec<Entity>) {
    let marker = |name: &Vec<u8>| match name.to_ascii_lowercase() {
        name if name.ends_with(b"antiregion") => Some(Marker::Remove),
        name => name.ends_with(b"region").then_some(Marker::Keep),
    };
    let markers: Vec<_> = map.textures.iter().map(marker).collect();
    if markers.iter().all(Option::is_none) {
        return;
    }
    let marker_of = |brush: &Brush| {
        let mut sides = brush.sides.of(&map.sides).iter().map(|side| markers[map.paint(side).texture]);
        sides.next()?.filter(|&first| sides.all(|other| other == Some(first)))
    };

    let mut region = Aabb::EMPTY;
    let mut antiregions = Vec::new();
    let mut first = None;
    for entity in entities.iter_mut() {
        for brush in entity.brushes.extract_if(.., |brush| marker_of(brush).is_some()) {
            match marker_of(&brush) {
                Some(Marker::Keep) => region = region.union(map.bounds(&brush)),
                _ => antiregions.push(map.bounds(&brush)),
            }
            first.get_or_insert(brush);
        }
    }
    let Some(first) = first else { return };

    let reaches = |bounds: Aabb, into: Aabb| bounds.overlaps(into.grown(-1.0 / 64.0));
    let is_kept = |bounds: Aabb| {
        (region.is_empty() || reaches(bounds, region)) && !antiregions.iter().any(|&anti| reaches(bounds, anti))
    };
    entities.retain_mut(|entity| {
        let had_geometry = entity.has_geometry();
        entity.brushes.retain(|brush| is_kept(map.bounds(brush)));
        entity.patches.retain(|patch| is_kept(Aabb::around(patch.points.iter().map(|point| point.position))));
        let stands_inside = map.origin(entity).is_none_or(|origin| is_kept(Aabb::around([origin.as_vec3()])));
        map.is_class(entity, "worldspawn") || if had_geometry { entity.has_geometry() } else { stands_inside }
    });
    if !region.is_empty() {
        let texture = map.paint(&first.sides.of(&map.sides)[0]).texture;
        let walls = walls(map, region, texture, first.source);
        // First in the world, so that the map's own faces win where they coincide.
        entities[0].brushes.splice(..0, walls);
    }
    let note = Diagnostic::note("a region brush leaves part of the map out").at(map.place(first.source));
    map.diagnostics.push(note.remedy("delete it to build the whole map"));
}

/// Six brushes around `room`.
fn walls(map: &mut Map, room: Aabb, texture: usize, source: SourceLine) -> Vec<Brush> {
    let paint = map.paints.len() as u32;
    map.paints.push(Paint { texture, projection: Projection::PLAIN, tail: None });
    let directions = || (0..3).flat_map(|axis| [(axis, false), (axis, true)]);
    let wall = |(axis, is_high): (usize, bool)| {
        let mut wall = room.grown(WALL);
        if is_high {
            wall.min[axis] = room.max[axis]
        } else {
            wall.max[axis] = room.min[axis]
        }
        let sides = directions().map(|(axis, is_high)| {
            let [u, v] = [1, 2].map(|step| DVec3::AXES[(axis + step) % 3]);
            let (corner, u, v) = if is_high { (wall.max, u, v) } else { (wall.min, v, u) };
            Side { points: [u, DVec3::ZERO, v].map(|step| corner.as_dvec3() + step), paint, line: source.line }
        });
        Brush { sides: Run::append(&mut map.sides, sides), placement: None, source }
    };
    directions().map(wall).collect()
}
