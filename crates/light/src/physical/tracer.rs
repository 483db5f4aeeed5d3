//! Rays against the faces that cast shadows.

use super::materials::Materials;
use super::sampling::{fraction, hash};
use crate::setup::Setup;
use glam::Vec3;
use portcullis_format::lights::Shadow;
use portcullis_format::{FaceId, MaterialFlags};
use portcullis_geom::Ray;
use portcullis_geom::simd::SimdLevel;
use portcullis_spatial::{Builder, Hit, TriangleBvh};
use rayon::prelude::*;

/// A triangle whose normal is nearer than this cosine to a curved surface's is part of it, and no wall across it.
const SAME_SURFACE: f32 = 0.8;

/// One triangle of the hierarchy.
#[derive(Clone, Copy)]
pub struct Sheet {
    /// The face on its front, and that on its back or `NONE`.
    pub faces: [FaceId; 2],
    pub is_see_through: bool,
    pub glows: bool,
}

pub struct Tracer<'a> {
    setup: &'a Setup<'a>,
    pub materials: &'a Materials<'a>,
    bvh: TriangleBvh<'static>,
    sheets: Vec<Sheet>,
}

/// A short way over a surface, which a wall may cut.
#[derive(Clone, Copy)]
pub struct Step {
    pub ray: Ray,
    /// The surface's mean normal if it curves, so that the way runs beneath it; otherwise zero.
    pub curve: Vec3,
}

impl Step {
    /// Each end is a position and a normal.
    #[inline]
    pub fn between((from, first): (Vec3, Vec3), (to, second): (Vec3, Vec3)) -> Self {
        let ray = Ray::between(from, to);
        let normal = (first + second).normalize_or_zero();
        // Ends at different heights are on two layers, of which one may hide the other.
        let height = ray.direction.dot(normal);
        let is_curved = first.dot(second) < 0.9999 && height * height < 0.04 * ray.direction.length_squared();
        Self { ray, curve: if is_curved { normal } else { Vec3::ZERO } }
    }
}

/// Whether light meets the face on its way, where it is not clear.
pub fn casts_shadow(setup: &Setup, face: usize) -> bool {
    let role = setup.faces.of(face);
    // The games' rules give translucent faces no shadow, but here they stop their share.
    let is_translucent = role.flags.contains(MaterialFlags::TRANSLUCENT);
    let shadow = if is_translucent { setup.faces.shadows[role.model.index()] } else { role.shadow };
    shadow == Shadow::All && !role.flags.intersects(MaterialFlags::SKY | MaterialFlags::LIQUID)
}

/// The triangles that fan out from a face's first corner, in the world's coordinates.
pub fn fan<'a>(setup: &Setup<'a>, face: usize) -> impl Iterator<Item = [Vec3; 3]> + use<'a> {
    let tree = setup.space.tree;
    let origin = setup.space.origins[setup.faces.of(face).model.index()];
    let corners = tree.faces[face].corners.of(&tree.corners);
    (2..corners.len()).map(move |last| [0, last - 1, last].map(|at| tree.vertices[corners[at].index()] + origin))
}

/// Whether the face is the back of a two-sided triangle.
pub fn is_back(setup: &Setup, face: usize) -> bool {
    let face = &setup.space.tree.faces[face];
    let triangle = setup.space.scene.triangles.get(face.triangle.index());
    triangle
        .and_then(|triangle| triangle.plane())
        .is_some_and(|plane| plane.normal.as_vec3().dot(face.plane.normal) < 0.0)
}

/// Each face that casts a shadow, with the one on its back or `NONE`.
fn paired_faces(setup: &Setup) -> Vec<[FaceId; 2]> {
    let tree = setup.space.tree;
    let describe = |index: usize| {
        let face = &tree.faces[index];
        let outline = face.corners.of(&tree.corners).iter().fold(0, |sum, vertex| sum ^ hash(vertex.0));
        ((face.triangle, outline), is_back(setup, index), FaceId::new(index))
    };
    let casters = (0..tree.faces.len()).into_par_iter().filter(|&face| casts_shadow(setup, face));
    let mut faces: Vec<_> = casters.map(describe).collect();
    faces.par_sort_unstable();
    let pairs = faces.chunk_by(|front, back| front.0 == back.0 && !front.1 && back.1);
    pairs.map(|pair| [pair[0].2, pair.get(1).map_or(FaceId::NONE, |back| back.2)]).collect()
}

impl<'a> Tracer<'a> {
    pub fn new(setup: &'a Setup<'a>, materials: &'a Materials<'a>, simd: SimdLevel) -> Self {
        let pairs = paired_faces(setup);
        let mut triangles = Vec::with_capacity(pairs.len());
        let mut sheets = Vec::with_capacity(pairs.len());
        for faces in pairs {
            let front = faces[0].index();
            let is_see_through = setup.faces.of(front).flags.intersects(MaterialFlags::SEE_THROUGH);
            triangles.extend(fan(setup, front).filter(|corners| corners.iter().all(|corner| corner.is_finite())));
            sheets.resize(triangles.len(), Sheet { faces, is_see_through, glows: materials.glows(front) });
        }
        let bvh = TriangleBvh::build(&triangles, Builder::Sah).expect("the corners are finite").with_simd(simd);
        Self { setup, materials, bvh, sheets }
    }

    #[inline]
    pub fn sheet(&self, hit: &Hit) -> Sheet {
        self.sheets[hit.triangle as usize]
    }

    #[inline]
    pub fn normal(&self, face: FaceId) -> Vec3 {
        self.setup.space.tree.faces[face.index()].plane.normal
    }

    #[inline]
    fn opacity(&self, ray: Ray, hit: &Hit) -> f32 {
        let sheet = self.sheet(hit);
        if sheet.is_see_through { self.materials.opacity(sheet.faces[0].index(), ray.at(hit.distance)) } else { 1.0 }
    }

    /// What each ray meets first. One passes a translucent face as often as light does.
    pub fn first_hits(&self, rays: &[Ray], hits: &mut [Option<Hit>]) {
        self.bvh.closest_hits(rays, hits, |index, hit| {
            let opacity = self.opacity(rays[index], hit);
            opacity >= 1.0 || fraction(hash(hit.distance.to_bits() ^ hit.triangle)) < opacity
        });
    }

    /// The first thing along each ray that stops all light.
    pub fn first_walls(&self, rays: &[Ray]) -> Vec<Option<Hit>> {
        let mut hits = vec![None; rays.len()];
        self.bvh.closest_hits(rays, &mut hits, |index, hit| self.opacity(rays[index], hit) >= 1.0);
        hits
    }

    /// The share of the light that passes along each ray. `are_alike` says that neighbours run side by side.
    pub fn transmission(&self, rays: &[Ray], are_alike: bool) -> Vec<f32> {
        let mut shares = vec![1.0; rays.len()];
        let mut blocked = vec![false; rays.len()];
        let stops = |index: usize, hit: &Hit| {
            shares[index] *= 1.0 - self.opacity(rays[index], hit);
            shares[index] <= 0.0
        };
        if are_alike {
            self.bvh.any_hits_coherent(rays, &mut blocked, stops);
        } else {
            self.bvh.any_hits(rays, &mut blocked, stops);
        }
        shares
    }

    #[inline]
    fn is_wall(&self, step: &Step, hit: &Hit) -> bool {
        let is_own_surface = || step.curve.dot(self.normal(self.sheet(hit).faces[0])).abs() > SAME_SURFACE;
        self.opacity(step.ray, hit) >= 1.0 && (step.curve == Vec3::ZERO || !is_own_surface())
    }

    /// Whether a wall cuts `step`.
    pub fn is_cut(&self, step: &Step) -> bool {
        self.bvh.any_hit_where(step.ray, |hit| self.is_wall(step, hit))
    }

    /// Whether a wall cuts each of `steps`.
    pub fn are_cut(&self, steps: &[Step]) -> Vec<bool> {
        let rays: Vec<Ray> = steps.iter().map(|step| step.ray).collect();
        let mut cut = vec![false; steps.len()];
        self.bvh.any_hits(&rays, &mut cut, |index, hit| self.is_wall(&steps[index], hit));
        cut
    }
}
