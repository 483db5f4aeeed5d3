//! What stands in light's way.

mod beam;

pub use beam::{Polygons, Rays, Scratch};

use crate::setup::Setup;
use crate::setup::faces::FaceRole;
use crate::space::Space;
use crate::texture;
use beam::{Filter, Quad};
use fearless_simd::Level;
use glam::{DVec3, Vec2, Vec3};
use portcullis_format::lights::Shadow;
use portcullis_format::{CellFlags, Contents, MaterialFlags, ModelId, Scene, SurfaceId};
use portcullis_geom::{Aabb, DPlane, polygon};
use rayon::prelude::*;
use std::cell::Cell;

/// The channel of sky faces, which stop a lamp's light but not the sky's own.
pub const SKY: u32 = 1 << 31;
/// Longer than any ray in a level.
pub const ENDLESS: f32 = 1e7;
/// A corner this near the line between its neighbours only mends a T-junction.
const STRAIGHT: f64 = 0.005;

pub struct Occluders {
    /// All that always casts a shadow, and the sky.
    pub solid: Polygons,
    /// The sky alone.
    pub sky: Polygons,
    /// What casts a shadow that the game switches. Its quads hold that style in place of a face.
    pub switched: Polygons,
    /// What tints the light that passes it.
    pub glass: Polygons,
    /// Whether the void is the sky, as it is around a level that is open and has no sky faces.
    pub void_is_sky: bool,
}

/// Which polygons stop the rays from one model.
pub struct ShadowFilter<'a> {
    pub setup: &'a Setup<'a>,
    pub model: ModelId,
    pub channels: u32,
}

impl Filter for ShadowFilter<'_> {
    #[inline(always)]
    fn channels(&self) -> u32 {
        self.channels
    }

    fn stops(&self, quad: &Quad, point: Vec3) -> bool {
        let Space { scene, tree, .. } = self.setup.space;
        if let Some(triangle) = (quad.face as usize).checked_sub(tree.faces.len()) {
            return surface_texel(scene, scene.triangles[triangle].surface, point)[3] >= 128;
        }
        let role = self.setup.faces.of(quad.face as usize);
        let is_hole = || texel_at(self.setup, quad, point)[3] < 128;
        let is_for_others = matches!(role.shadow, Shadow::Only(models) if !models.contains(&self.model));
        !(is_for_others || role.flags.contains(MaterialFlags::ALPHA_TESTED) && is_hole())
    }
}

fn texel_at(setup: &Setup, quad: &Quad, point: Vec3) -> [u8; 4] {
    let space = &setup.space;
    let role = setup.faces.of(quad.face as usize);
    let surface = space.tree.faces[quad.face as usize].surface;
    surface_texel(space.scene, surface, point - space.origins[role.model.index()])
}

fn surface_texel(scene: &Scene, surface: SurfaceId, point: Vec3) -> [u8; 4] {
    let surface = &scene.surfaces[surface.index()];
    let place = surface.axes.map(|axis| axis.axis.dot(point) + axis.offset);
    texture::texel(scene, surface.material, Vec2::from_array(place))
}

/// Stops no ray, and gathers the colour of the glass that one passes.
pub struct Tint<'a> {
    pub shadows: ShadowFilter<'a>,
    /// Where the ray starts. A pane has two faces, and only the one that it meets from the front counts.
    pub start: Vec3,
    pub colour: Cell<Vec3>,
    /// Where it last met glass. Along a seam it meets two faces there.
    pub last: Cell<Vec3>,
}

impl Filter for Tint<'_> {
    fn channels(&self) -> u32 {
        self.shadows.channels
    }

    fn stops(&self, quad: &Quad, point: Vec3) -> bool {
        let setup = self.shadows.setup;
        if quad.normal().dot(self.start - point) > 0.0
            && self.shadows.stops(quad, point)
            && self.last.replace(point).distance(point) > 0.1
        {
            let glass = texture::colour(texel_at(setup, quad, point));
            self.colour.set(self.colour.get() * Vec3::ONE.lerp(glass, setup.faces.of(quad.face as usize).opacity));
        }
        false
    }
}

fn quads(
    corners: Vec<DVec3>,
    normal: Vec3,
    face: u32,
    channels: u32,
    needs_filter: bool,
) -> impl Iterator<Item = (Quad, Aabb)> {
    let corners = polygon::without_straight_corners(corners, STRAIGHT);
    (1..corners.len().saturating_sub(1)).step_by(2).filter_map(move |at| {
        let fan = [0, at, at + 1, (at + 2).min(corners.len() - 1)].map(|corner| corners[corner]);
        let plane =
            DPlane { normal: normal.as_dvec3(), distance: normal.as_dvec3().dot(fan.iter().sum::<DVec3>() / 4.0) };
        // Without area, its edges would bound nothing.
        let has_area = polygon::area(&fan) > 1e-4;
        has_area.then(|| Quad::new(fan.map(|corner| corner.as_vec3()), plane.as_plane(), face, channels, needs_filter))
    })
}

impl Occluders {
    pub fn new(setup: &Setup, simd: Level) -> Self {
        let space = &setup.space;
        let of_faces = |wanted: fn(&FaceRole) -> bool| -> Vec<_> {
            let of_face = |(index, face): (usize, &portcullis_format::Face)| {
                let role = setup.faces.of(index);
                let is_sky = role.flags.contains(MaterialFlags::SKY);
                let channels = if is_sky { SKY } else { role.channels & !SKY };
                let (name, needs_filter) = match role.shadow {
                    Shadow::Switched(style) => (style.into(), false),
                    shadow => (
                        index as u32,
                        shadow != Shadow::All || role.flags.contains(MaterialFlags::ALPHA_TESTED) || role.opacity < 1.0,
                    ),
                };
                wanted(role)
                    .then(|| quads(space.corners(role.model, face), face.plane.normal, name, channels, needs_filter))
            };
            space.tree.faces.par_iter().enumerate().filter_map(of_face).flatten_iter().collect()
        };
        let mut solid = of_faces(|role| matches!(role.shadow, Shadow::All | Shadow::Only(_)) && role.opacity == 1.0);
        let glass = of_faces(|role| matches!(role.shadow, Shadow::All | Shadow::Only(_)) && role.opacity < 1.0);
        let mut switched = of_faces(|role| matches!(role.shadow, Shadow::Switched(_)));
        let sky = of_faces(|role| role.flags.contains(MaterialFlags::SKY) && role.shadow == Shadow::All);

        // An entity made of undrawn brushes is there only for its shadow.
        let is_unseen = |model: ModelId| model != ModelId::WORLD && space.tree.models[model.index()].faces.count == 0;
        for brush in
            space.scene.brushes.iter().filter(|brush| brush.contents == Contents::SOLID && is_unseen(brush.model))
        {
            let (list, name) = match setup.faces.shadows[brush.model.index()] {
                Shadow::All => (&mut solid, u32::MAX),
                Shadow::Switched(style) => (&mut switched, style.into()),
                _ => continue,
            };
            let origin = space.origins[brush.model.index()].as_dvec3();
            for side in space.scene.polyhedron(brush).into_iter().flat_map(|solid| solid.sides) {
                let corners = side.winding.iter().map(|corner| corner + origin).collect();
                list.extend(quads(corners, side.plane.normal.as_vec3(), name, 1, false));
            }
        }

        // Their quads are numbered after the faces.
        for &(id, channels) in &setup.faces.faceless_casters {
            let triangle = &space.scene.triangles[id.index()];
            let normal = triangle.plane().map_or(Vec3::Z, |plane| plane.normal.as_vec3());
            let corners = triangle.corners.iter().map(|corner| corner.as_dvec3()).collect();
            let has_holes = space.scene.material_of(triangle.surface).flags.contains(MaterialFlags::ALPHA_TESTED);
            solid.extend(quads(corners, normal, space.tree.faces.len() as u32 + id.0, channels & !SKY, has_holes));
        }

        let is_open = space.tree.cells.iter().any(|cell| cell.flags.contains(CellFlags::UNBOUNDED));
        let void_is_sky = sky.is_empty() && (is_open || !space.scene.triangles.is_empty());
        let [solid, sky, switched, glass] = [solid, sky, switched, glass].map(|quads| Polygons::new(quads, simd));
        Self { solid, sky, switched, glass, void_is_sky }
    }
}
