//! Turns a surface light into lamps spread over its faces.

use super::lamps::{self, AREA_LIFT};
use crate::space::{PlacedFace, Space};
use crate::texture;
use glam::{DVec3, Vec3};
use portcullis_format::lights::{Cone, Falloff, Lamp, Spread, SurfaceLight, SurfaceLightKind};
use portcullis_format::{Contents, MaterialFlags, ModelId};
use portcullis_geom::{DPlane, polygon};
use std::collections::{BTreeMap, BTreeSet};

/// The distance between the copies of a template.
const COPY_SPACING: f64 = 128.0;
/// In square units, what one copy lights of a wide surface in ericw-tools, whose faces are cut into narrower strips.
const AREA_PER_COPY: f32 = 94.0 * 94.0;
/// The distance between the points that stand for a glowing surface.
const AREA_SPACING: f64 = 64.0;
/// No piece is cut off that is narrower than this.
const NARROWEST: f64 = 8.0;
/// A surface is cut more coarsely if it would have more pieces than this.
const MOST_PIECES: f64 = 8192.0;

/// A part of a face that one lamp stands for.
struct Tile {
    centre: Vec3,
    area: f32,
}

/// Cuts a polygon along the lines of a grid.
fn tiles(points: Vec<DVec3>, spacing: f64) -> Vec<Tile> {
    let low = points.iter().copied().fold(DVec3::MAX, DVec3::min);
    let high = points.iter().copied().fold(DVec3::MIN, DVec3::max);
    let cuts = ((low + high) / (2.0 * spacing) + 0.5).floor() * spacing;
    match (0..3).find(|&axis| (cuts[axis] - low[axis]).min(high[axis] - cuts[axis]) >= NARROWEST) {
        Some(axis) => {
            let wall = DPlane { normal: DVec3::AXES[axis], distance: cuts[axis] };
            [wall, wall.flipped()].into_iter().flat_map(|wall| tiles(polygon::clip(&points, wall), spacing)).collect()
        }
        None if points.is_empty() => Vec::new(),
        None => vec![Tile { centre: middle(&points), area: polygon::area(&points) as f32 }],
    }
}

fn middle(points: &[DVec3]) -> Vec3 {
    (points.iter().sum::<DVec3>() / points.len() as f64).as_vec3()
}

/// The lamps on every face of `light`. Each face that glows gets its light on itself in `own_light`.
pub fn lamps(space: &Space, light: &SurfaceLight, own_light: &mut [Vec3]) -> Vec<Lamp> {
    let glows = matches!(light.kind, SurfaceLightKind::Glow { .. });
    let emits = |placed: &PlacedFace| {
        light.surfaces.binary_search(&placed.face.surface).is_ok() && (glows || !is_submerged(space, placed))
    };
    let faces: Vec<PlacedFace> = space.faces().filter(emits).collect();
    let area: f64 = faces.iter().map(|placed| polygon::area(&space.corners(placed.model, placed.face))).sum();
    let tiles_of = |placed: &PlacedFace, spacing: f64| tiles(space.corners(placed.model, placed.face), spacing);
    let least_spacing = (area / MOST_PIECES).sqrt();
    // The lamps are many and soft already, so each keeps the brightness of the ball without being spread.
    let mut lamp = lamps::spread(&light.light, 1)[0];

    match light.kind {
        SurfaceLightKind::Copies { offset, spot } => {
            let mut lamps = Vec::new();
            let spacing = COPY_SPACING.max(least_spacing);
            let tiled: Vec<_> = faces.iter().map(|placed| (placed, tiles_of(placed, spacing))).collect();
            let sparse = sparse_planes(&tiled);
            for (placed, tiles) in &tiled {
                let axis = placed.face.plane.normal;
                let cone = spot.map(|cosines| Cone { axis, cosines, dims_off_axis: false }).or(lamp.cone);
                let is_sparse = is_wide(tiles) && sparse.contains(&plane_key(placed));
                for tile in tiles {
                    let mut copy = Lamp { position: tile.centre + axis * offset, cone, ..lamp };
                    if is_sparse {
                        copy.emission.colour *= tile.area / AREA_PER_COPY;
                    }
                    lamps.push(copy);
                }
            }
            lamps
        }
        SurfaceLightKind::Glow { takes_texture_colour, spread, own_light: own_share } => {
            let mut merged = AreaLamps { spacing: AREA_SPACING.max(least_spacing), groups: BTreeMap::new() };
            for alike in faces.chunk_by(|a, b| a.face.surface == b.face.surface) {
                if takes_texture_colour {
                    let material = space.scene.surfaces[alike[0].face.surface.index()].material;
                    lamp.emission.colour = texture::mean_colour(space.scene, material);
                }
                for placed in alike {
                    let own = lamp.emission.colour * lamp.emission.strength * own_share;
                    own_light[placed.index] = own_light[placed.index].max(own);
                    let cone =
                        Cone { axis: placed.face.plane.normal, cosines: cone_cosines(spread), dims_off_axis: false };
                    for tile in tiles_of(placed, merged.spacing) {
                        merged.add(lamp, cone, &tile);
                    }
                }
            }
            merged.into_lamps()
        }
    }
}

fn cone_cosines(spread: Spread) -> [f32; 2] {
    match spread {
        Spread::Cosine => [0.0, 1.0],
        Spread::Wide => [-1.0, 1.0],
        Spread::Even => [-1.0, -0.5],
    }
}

/// Whether the face of these `tiles` is larger than one.
fn is_wide(tiles: &[Tile]) -> bool {
    tiles.iter().map(|tile| f64::from(tile.area)).sum::<f64>() > 1.01 * COPY_SPACING * COPY_SPACING
}

fn plane_key(placed: &PlacedFace) -> [i32; 4] {
    (placed.face.plane.normal * 64.0).extend(placed.face.plane.distance).round().as_ivec4().to_array()
}

/// The planes whose wide faces have fewer tiles than ericw-tools' would. Their copies are made as bright as that many.
fn sparse_planes(tiled: &[(&PlacedFace, Vec<Tile>)]) -> BTreeSet<[i32; 4]> {
    let mut lacks: BTreeMap<[i32; 4], f32> = BTreeMap::new();
    for (placed, tiles) in tiled.iter().filter(|(_, tiles)| is_wide(tiles)) {
        *lacks.entry(plane_key(placed)).or_default() +=
            tiles.iter().map(|tile| tile.area / AREA_PER_COPY - 1.0).sum::<f32>();
    }
    lacks.into_iter().filter(|&(_, lack)| lack >= 1.0).map(|(plane, _)| plane).collect()
}

/// A liquid's surface is drawn from below too, but copies of a lamp stand only above it.
fn is_submerged(space: &Space, placed: &PlacedFace) -> bool {
    let front = || middle(&space.corners(placed.model, placed.face)) + placed.face.plane.normal * 0.5;
    space.scene.material_of(placed.face.surface).flags.contains(MaterialFlags::LIQUID)
        && space.leaf(ModelId::WORLD, front()).contents.intersects(Contents::LIQUID)
}

/// Small tiles that lie together and face one way become one lamp, where the largest of them is.
struct AreaLamps {
    spacing: f64,
    /// By rounded place and rounded normal.
    groups: BTreeMap<[[i32; 3]; 2], TileGroup>,
}

struct TileGroup {
    lamp: Lamp,
    largest_area: f32,
    total_area: f32,
}

impl AreaLamps {
    fn add(&mut self, lamp: Lamp, cone: Cone, tile: &Tile) {
        let lamp = Lamp { position: tile.centre + cone.axis * AREA_LIFT, cone: Some(cone), ..lamp };
        let key =
            [tile.centre * 2.0 / self.spacing as f32, cone.axis * 1.5 + 0.5].map(|at| at.floor().as_ivec3().to_array());
        let group = self.groups.entry(key).or_insert(TileGroup { lamp, largest_area: tile.area, total_area: 0.0 });
        if tile.area > group.largest_area {
            group.lamp = lamp;
            group.largest_area = tile.area;
        }
        group.total_area += tile.area;
    }

    fn into_lamps(self) -> Vec<Lamp> {
        self.groups.into_values().map(|group| Lamp { falloff: Falloff::Area(group.total_area), ..group.lamp }).collect()
    }
}
