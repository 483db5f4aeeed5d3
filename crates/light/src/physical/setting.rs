//! Tells places that can be seen from those inside or under things. Meshes overlap freely, so there are many of those.

use super::direct::Direct;
use super::gather::{Gatherer, Side, Sight};
use super::samples::Sample;
use glam::Vec3;
use portcullis_format::FaceId;
use portcullis_geom::Ray;

/// In units: nobody looks into a dark space whose rays are shorter than the first, nor into an object if shorter than
/// the second.
const CRANNY: f32 = 12.0;
const OBJECT: f32 = 48.0;
/// A sample may be inside something if the first share of its rays meet undrawn backs, and surely is at the second.
const UNDRAWN: [f32; 2] = [0.3, 0.8];
/// In units, the longest that a ray counts as.
const FAR: f32 = 96.0;
/// In units, a little less than a player's width.
const SLOT: f32 = 30.0;

/// The kind of place that a sample is in.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// Under or inside something, where nobody sees it.
    Hidden,
    /// In a gap that nobody can enter.
    Cramped,
    Open,
}

impl Setting {
    /// That of the sample with this `index`, from the `sights` of its rays and the `direct` light on every sample.
    pub fn of(gatherer: &Gatherer, index: usize, sights: &[Sight], direct: &[Direct]) -> Self {
        let sample = &gatherer.luxels.samples[index];
        let count = sights.len() as f32;
        let share_of = |side: Side| sights.iter().filter(|sight| sight.side == side).count() as f32 / count;
        let undrawn = share_of(Side::Undrawn);
        if sample.is_covered || undrawn >= UNDRAWN[1] {
            return Self::Hidden;
        }
        let depth = sights.iter().map(|sight| sight.distance.min(FAR)).sum::<f32>() / count;
        let is_shut_in = depth < CRANNY || undrawn >= UNDRAWN[0];

        let is_lit = |sample: u32| direct.get(sample as usize).is_some_and(|light| light.total() != Vec3::ZERO);
        let sees_light = |sight: &Sight| sight.emitted != Vec3::ZERO || is_lit(sight.sample);
        let is_dark = !is_lit(index as u32) && !sights.iter().any(sees_light);
        let is_in_object =
            || undrawn + share_of(Side::Back) >= 0.9 && depth < OBJECT && !gatherer.luxels.is_on_back(sample);
        if is_dark && (is_shut_in || is_in_object() || is_in_hollow_wall(gatherer, sample, sights)) {
            Self::Hidden
        } else if is_shut_in {
            Self::Cramped
        } else {
            Self::Open
        }
    }
}

/// Whether the sample is between two upright sides that no player fits between, and behind one of them.
fn is_in_hollow_wall(gatherer: &Gatherer, sample: &Sample, sights: &[Sight]) -> bool {
    let normal_of = |sight: &Sight| sight.face.some().map_or(Vec3::Z, |face: FaceId| gatherer.tracer.normal(face));
    let upright = sights.iter().filter(|sight| normal_of(sight).z.abs() < 0.5);
    let Some(nearest) = upright.min_by(|a, b| a.distance.total_cmp(&b.distance)) else { return false };
    let across = normal_of(nearest).with_z(0.0).normalize();
    let along = across.cross(Vec3::Z);
    let rays = [across, -across, along, -along].map(|way| Ray { reach: SLOT, ..Ray::new(sample.position, way) });
    let is_slot = |[first, second]: &[Sight; 2]| {
        first.distance + second.distance < SLOT
            && normal_of(first).dot(normal_of(second)).abs() > 0.9
            && (first.side != Side::Front || second.side != Side::Front)
    };
    gatherer.look(&rays).as_chunks().0.iter().any(is_slot)
}
