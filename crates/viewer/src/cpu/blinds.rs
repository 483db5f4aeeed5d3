//! Walls that stop sight but show nothing, such as caulk where a mapper expected a model to stand.
//!
//! The PVS hides what is beyond them. They are drawn as the void, so that a picture does not depend on the culling.

use glam::DVec3;
use portcullis_format::{Brush, BrushFlags, Contents, MaterialFlags, ModelId, Scene, Side, SurfaceFlags};
use portcullis_geom::Aabb;
use rayon::prelude::*;

/// A blind hides only what is this many units behind it, and so never a face that it is flush with.
pub const SETBACK: f32 = 0.5;

/// An opaque brush of the world.
struct Wall {
    is_detail: bool,
    /// Each with whether it can be seen through.
    faces: Vec<(Vec<DVec3>, bool)>,
    bounds: Aabb,
}

/// The triangles of the structural sides that are undrawn, have holes, or lost their faces to detail that is undrawn.
///
/// A stripped level has none.
pub fn triangles(scene: &Scene) -> Vec<[DVec3; 3]> {
    let is_wall = |brush: &&Brush| {
        brush.model == ModelId::WORLD
            && brush.contents.intersects(Contents::OPAQUE)
            && !brush.flags.contains(BrushFlags::NOT_IN_HULL_0)
    };
    let brushes = || scene.brushes.par_iter().filter(is_wall);
    if !brushes().any(|brush| brush.sides.of(&scene.sides).iter().any(|side| is_clear(scene, side))) {
        return Vec::new();
    }
    let walls: Vec<_> = brushes().filter_map(|brush| Wall::new(scene, brush)).collect();
    let is_window = |wall: &&Wall| wall.is_detail && wall.faces.iter().any(|&(_, is_clear)| is_clear);
    let windows: Vec<_> = walls.iter().filter(is_window).map(|wall| wall.bounds.grown(SETBACK)).collect();
    let faces = walls.par_iter().filter(|wall| !wall.is_detail).flat_map_iter(|wall| {
        let is_behind_window = windows.iter().any(|window| window.overlaps(wall.bounds));
        wall.faces.iter().filter(move |&&(_, is_clear)| is_clear || is_behind_window)
    });
    faces
        .flat_map_iter(|(corners, _)| (2..corners.len()).map(|at| [corners[0], corners[at - 1], corners[at]]))
        .collect()
}

fn is_clear(scene: &Scene, side: &Side) -> bool {
    let Some(surface) = scene.surfaces.get(side.surface.index()) else { return false };
    let flags = scene.materials.get(surface.material.index()).map(|material| material.flags).unwrap_or_default();
    surface.flags.contains(SurfaceFlags::NO_DRAW) || flags.intersects(MaterialFlags::SEE_THROUGH)
}

impl Wall {
    fn new(scene: &Scene, brush: &Brush) -> Option<Self> {
        let solid = scene.polyhedron(brush)?;
        let sides = brush.sides.of(&scene.sides);
        Some(Self {
            is_detail: brush.flags.contains(BrushFlags::DETAIL),
            bounds: solid.bounds(),
            faces: solid.sides.into_iter().map(|side| (side.winding, is_clear(scene, &sides[side.index]))).collect(),
        })
    }
}
