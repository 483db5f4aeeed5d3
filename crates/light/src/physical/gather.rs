//! Stray rays, which find the sky, wide glowing surfaces, and the light that other surfaces reflect.

use super::luxels::Luxels;
use super::samples::NO_SAMPLE;
use super::sampling::{self, seed_at};
use super::sources::stray_share;
use super::tracer::Tracer;
use glam::{Mat3, Vec3};
use portcullis_format::FaceId;
use portcullis_geom::Ray;
use portcullis_spatial::Hit;
use std::ops::Range;

/// In luxels, how near a point is that has much the same light.
const BESIDE: f32 = 3.0;

/// What a ray meets.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Sky,
    Front,
    /// The back of a two-sided triangle.
    Back,
    /// The back of a one-sided triangle, which is not drawn and reflects nothing.
    Undrawn,
}

/// What one ray finds. Light is in the lux that a surface would get if it saw the same in every direction.
#[derive(Clone, Copy)]
pub struct Sight {
    pub side: Side,
    /// Infinite for the sky.
    pub distance: f32,
    /// The face on the front of the triangle met, or `NONE`.
    pub face: FaceId,
    /// The sample that stands for the point met, or `NO_SAMPLE`.
    pub sample: u32,
    /// The sky's light, or the stray share of a surface's own.
    pub emitted: Vec3,
}

pub struct Gatherer<'a> {
    pub tracer: &'a Tracer<'a>,
    pub luxels: &'a Luxels<'a>,
    /// As [`Glow::piece_areas`](super::sources::Glow::piece_areas).
    pub piece_areas: &'a [f32],
    pub sky: Vec3,
}

impl Gatherer<'_> {
    /// What the rays with these `numbers` find from a sample. Their mean light is the light on it.
    pub fn look_from(&self, index: usize, numbers: Range<u32>) -> Vec<Sight> {
        let sample = &self.luxels.samples[index];
        let (across, down) = sample.normal.any_orthonormal_pair();
        let frame = Mat3::from_cols(across, down, sample.normal);
        let flat = self.luxels.flat_normal(sample);
        let seed = seed_at(sample.position);
        let ray = |number| {
            let way = frame * sampling::by_cosine(sampling::point(number, seed));
            // A smoothed normal would send some rays through their own face.
            Ray::new(sample.position, way - flat * (2.0 * way.dot(flat).min(0.0)))
        };
        let mut sights = self.look(&numbers.map(ray).collect::<Vec<_>>());
        // A sliver of a face may have no sample in its sight, and is then lit as what lies beside it is.
        for sight in sights.iter_mut().filter(|sight| sight.side != Side::Undrawn && sight.sample == NO_SAMPLE) {
            if sight.distance < BESIDE * self.luxels.spacing {
                sight.sample = index as u32;
            }
        }
        sights
    }

    /// `count` rays that go every way from `position`.
    pub fn rays_around(position: Vec3, count: u32) -> Vec<Ray> {
        let seed = seed_at(position);
        (0..count).map(|number| Ray::new(position, sampling::on_sphere(sampling::point(number, seed)))).collect()
    }

    /// The rays' directions are of unit length.
    pub fn look(&self, rays: &[Ray]) -> Vec<Sight> {
        let mut hits = vec![None; rays.len()];
        self.tracer.first_hits(rays, &mut hits);
        let sky = Sight {
            side: Side::Sky,
            distance: f32::INFINITY,
            face: FaceId::NONE,
            sample: NO_SAMPLE,
            emitted: self.sky,
        };
        rays.iter().zip(hits).map(|(ray, hit)| hit.map_or(sky, |hit| self.sight(ray, &hit))).collect()
    }

    #[inline]
    fn sight(&self, ray: &Ray, hit: &Hit) -> Sight {
        let sheet = self.tracer.sheet(hit);
        let face = sheet.faces[usize::from(!hit.front)];
        let mut sight = Sight {
            side: Side::Undrawn,
            distance: hit.distance,
            face: sheet.faces[0],
            sample: NO_SAMPLE,
            emitted: Vec3::ZERO,
        };
        if face == FaceId::NONE {
            return sight;
        }
        let point = ray.at(hit.distance);
        sight.side = if hit.front { Side::Front } else { Side::Back };
        sight.sample = self.luxels.sample_at(self.tracer, face.index(), point);
        if sheet.glows {
            let cosine = self.tracer.normal(face).dot(ray.direction).abs();
            let share = stray_share(self.piece_areas[face.index()], cosine, hit.distance * hit.distance);
            sight.emitted = self.tracer.materials.glow(face.index(), point) * share;
        }
        sight
    }
}
