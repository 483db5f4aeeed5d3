//! How much light a lamp sends, and how much of it a surface takes.

use crate::directions;
use crate::lanes::Lanes;
use portcullis_format::lights::{Cone, Emission, Falloff, Lamp, PointLight};

/// The distance at which the inverse falloffs give a light's own value.
const UNIT: f32 = 128.0;
/// Light fainter than this is not traced. A lightmap's smallest step is 2.
pub const FAINT: f32 = 0.05;

/// How many units in front of a glowing surface its lamps stand.
pub const AREA_LIFT: f32 = 1.0;

/// The share of `emission` that arrives on a surface, given the cosine between its normal and the way to the light.
#[inline(always)]
pub fn incidence(emission: &Emission, cosine: Lanes) -> Lanes {
    // Light that skims a surface still counts, so that walls show under a sun straight overhead.
    cosine.map(|cosine| if cosine > -1e-4 { 1.0 - emission.angle_scale + emission.angle_scale * cosine } else { 0.0 })
}

/// The share that leaves `cone` at an angle to its axis with this cosine.
#[inline(always)]
pub fn cone_share(cone: &Cone, cosine: Lanes) -> Lanes {
    let [outer, inner] = cone.cosines;
    let share = ((cosine - outer) * (inner - outer).max(1e-6).recip()).at_least(0.0).at_most(1.0);
    if cone.dims_off_axis { share * cosine.at_least(0.0) } else { share }
}

/// `light` as a ball of at most `most` lamps, which casts soft shadows.
pub fn spread(light: &PointLight, most: usize) -> Vec<Lamp> {
    let PointLight { mut lamp, radius, samples } = *light;
    if radius == 0.0 {
        return vec![lamp];
    }
    let count = most.min(samples as usize);
    match lamp.falloff {
        Falloff::Minimum => {}
        // Maps expect linear lights to add up, each as bright as the whole.
        Falloff::Linear => lamp.emission.colour *= samples as f32 / count as f32,
        _ => lamp.emission.strength /= count as f32,
    }
    directions::in_ball(count).map(|offset| Lamp { position: lamp.position + offset * radius, ..lamp }).collect()
}

/// How far a lamp's light goes.
pub trait Photometry {
    /// How bright it is at `distance`, without its sign.
    fn brightness(&self, distance: Lanes) -> Lanes;

    /// The least brightness that is worth a ray, if `gate` is that of an ordinary lamp.
    fn faintest(&self, gate: f32) -> f32;

    /// The distance past which it is too faint.
    fn reach(&self, gate: f32) -> f32;

    /// Whether it changes what the other lights have given, and so comes after them and is never reflected.
    fn is_correction(&self) -> bool;
}

impl Photometry for Lamp {
    #[inline(always)]
    fn brightness(&self, distance: Lanes) -> Lanes {
        let strength = self.emission.strength.abs();
        let faded = distance * self.fade;
        let inverse_square = |distance: Lanes| Lanes::from(strength * UNIT * UNIT) / (distance * distance);
        match self.falloff {
            Falloff::Linear => Lanes::from(strength) - faded,
            Falloff::Inverse => Lanes::from(strength * UNIT) / faded,
            Falloff::InverseSquare => inverse_square(faded),
            Falloff::SoftInverseSquare => inverse_square(faded + UNIT),
            Falloff::Constant | Falloff::Minimum => strength.into(),
            Falloff::Area(area) => Lanes::from(strength * area) / (faded * faded).at_least(area / 2.0),
        }
    }

    fn faintest(&self, gate: f32) -> f32 {
        if matches!(self.falloff, Falloff::Area(_)) { gate / 8.0 } else { gate }
    }

    fn reach(&self, gate: f32) -> f32 {
        let ratio = self.emission.strength.abs() / self.faintest(gate);
        let faded = match self.falloff {
            Falloff::Linear => self.emission.strength.abs(),
            Falloff::Inverse => ratio * UNIT,
            Falloff::InverseSquare | Falloff::SoftInverseSquare => ratio.sqrt() * UNIT,
            Falloff::Constant | Falloff::Minimum => f32::INFINITY,
            Falloff::Area(area) => (ratio * area).sqrt(),
        };
        faded / self.fade
    }

    fn is_correction(&self) -> bool {
        self.falloff == Falloff::Minimum || self.emission.strength < 0.0
    }
}
