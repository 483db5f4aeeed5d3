//! The triangles of meshes and patches: what they hide, and that none is lost.

use super::report::{Check, Sampler, Verdict, on_polygon};
use super::subject::{Line, Subject, covers};
use super::surfaces::faces_at;
use super::{NEAR, SHIFT};
use glam::DVec3;
use portcullis_format::stage::Error;
use portcullis_format::{Contents, MaterialFlags, Scene, SurfaceFlags, Triangle, TriangleFlags};
use portcullis_geom::DPlane;

/// A source triangle that is drawn.
pub struct Sheet<'a> {
    pub triangle: &'a Triangle,
    pub corners: [DVec3; 3],
    plane: DPlane,
    is_opaque: bool,
}

impl<'a> Sheet<'a> {
    pub fn new(scene: &Scene, triangle: &'a Triangle) -> Option<Self> {
        let surface = scene.surfaces.get(triangle.surface.index())?;
        let material = scene.materials.get(surface.material.index())?.flags;
        let is_opaque = !material.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT);
        let corners = triangle.corners.map(|corner| corner.as_dvec3());
        let sheet = Self { triangle, corners, plane: triangle.plane()?, is_opaque };
        (!surface.flags.contains(SurfaceFlags::NO_DRAW)).then_some(sheet)
    }

    /// Whether `point` is on it, or within a [`SHIFT`].
    pub fn holds(&self, point: DVec3) -> bool {
        self.plane.distance_to(point).abs() <= SHIFT && covers(&self.corners, self.plane.normal, point, SHIFT)
    }

    /// How far `line` goes before it comes near, if this hides what is beyond.
    pub fn stop(&self, line: Line) -> Option<f64> {
        let (height, descent) = (self.plane.distance_to(line.start), -self.plane.normal.dot(line.direction));
        let is_seen = height > 0.0 || self.triangle.flags.contains(TriangleFlags::TWO_SIDED);
        let stops = self.is_opaque
            && is_seen
            && height * descent > 0.0
            && covers(&self.corners, self.plane.normal, line.at(height / descent), NEAR / 2.0);
        stops.then(|| (height.abs() - NEAR / 2.0) / descent.abs())
    }
}

/// Wherever a triangle is wider than a sliver and not buried in a brush, there is a face.
pub fn have_faces(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    sampler.check("triangles", sampler.options.samples.max(subject.sheets.len()), |number, random| {
        let Sheet { triangle, corners, plane, .. } = subject.sheets[number % subject.sheets.len()];
        let (u, v) = plane.normal.any_orthonormal_pair();
        let shifts = [u + v, u - v, v - u, -u - v].map(|direction| direction * SHIFT);
        Verdict::persisting(on_polygon(&corners, random), shifts, |point| {
            let in_front = subject.leaf_at(triangle.model, point + plane.normal * NEAR);
            if !covers(&corners, plane.normal, point, 0.0) || in_front.contents.intersects(Contents::OPAQUE) {
                Verdict::Skipped
            } else if faces_at(subject, triangle.model, point, plane.normal).next().is_some() {
                Verdict::Right
            } else {
                Verdict::wrong(point, "this triangle has no face", Some(subject.scene.place(triangle.source)))
            }
        })
    })
}
