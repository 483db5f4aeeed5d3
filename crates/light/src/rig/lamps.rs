//! Lights that stand at a point.

use super::keys::{self, ANY, Keys, NOT_NEGATIVE};
use super::settings::{Dirt, Settings};
use crate::directions;
use crate::lanes::Lanes;
use glam::Vec3;

/// The distance at which the inverse falloffs give a light's own value.
const UNIT: f32 = 128.0;
/// Light fainter than this is not traced. A lightmap's smallest step is 2.
pub const FAINT: f32 = 0.05;

/// How many units in front of a glowing surface its lamps stand.
pub const AREA_LIFT: f32 = 1.0;

/// What lamps and suns have in common.
#[derive(Clone, Copy, Debug)]
pub struct Emission {
    /// Negative for a light that takes light away.
    pub strength: f32,
    pub colour: Vec3,
    pub style: u8,
    /// From 0, where the angle at which light arrives does not matter, to 1 for Lambert's law.
    pub angle_scale: f32,
    pub dirt: Option<Dirt>,
    /// How much of it is reflected.
    pub bounce: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Falloff {
    Linear,
    Inverse,
    InverseSquare,
    Constant,
    /// Constant, but it only raises what is darker.
    Minimum,
    /// Inverse square from a point farther off, and so never above the light's own value.
    SoftInverseSquare,
    /// Inverse square from a piece of surface of this area. It is faint, but one of many.
    Area(f32),
}

#[derive(Clone, Copy, Debug)]
pub struct Cone {
    pub axis: Vec3,
    /// The cosines between which the light fades in, from outside.
    pub cosines: [f32; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Lamp {
    pub emission: Emission,
    pub position: Vec3,
    pub falloff: Falloff,
    /// Multiplies distances.
    pub fade: f32,
    pub cone: Option<Cone>,
    /// The channels of the objects that it lights.
    pub lights: u32,
    /// The channels of the objects that shadow it.
    pub blocked_by: u32,
}

impl Emission {
    pub fn read(keys: Keys, settings: &Settings) -> Self {
        let wanted = || "a brightness, or red, green, blue and a brightness".into();
        let light = keys.numbers("light", wanted, |numbers| match *numbers {
            [strength] => Some((Vec3::ONE, strength)),
            [_, _, _] => Some((keys::colour(numbers)?, 300.0)),
            [.., strength] => Some((keys::colour(numbers.split_last()?.1)?, strength)),
            [] => None,
        });
        let (colour, strength) = light.unwrap_or((Vec3::ONE, 300.0));
        let dirt = Dirt {
            scale: keys.number("dirtscale", NOT_NEGATIVE).filter(|&scale| scale > 0.0).unwrap_or(settings.dirt.scale),
            gain: keys.number("dirtgain", NOT_NEGATIVE).filter(|&gain| gain > 0.0).unwrap_or(settings.dirt.gain),
        };
        let angle_scale = keys.number("anglescale|anglesense", -1.0..=1.0).filter(|&scale| scale >= 0.0);
        Self {
            strength,
            colour: keys.colour("color").unwrap_or(colour),
            style: keys.style("style").unwrap_or(0),
            angle_scale: angle_scale.unwrap_or(settings.angle_scale),
            dirt: keys.switch("dirt").unwrap_or(settings.is_dirty).then_some(dirt),
            bounce: keys.number("bouncescale", 0.0..=100.0).unwrap_or(1.0),
        }
    }

    /// The share that arrives on a surface, given the cosine between its normal and the way to the light.
    #[inline(always)]
    pub fn incidence(&self, cosine: Lanes) -> Lanes {
        // Light that skims a surface still counts, so that walls show under a sun straight overhead.
        cosine.map(|cosine| if cosine > -1e-4 { 1.0 - self.angle_scale + self.angle_scale * cosine } else { 0.0 })
    }
}

impl Cone {
    pub fn read(keys: Keys, axis: Vec3) -> Self {
        let outer = keys.number("angle", ANY).filter(|&angle| angle != 0.0).unwrap_or(40.0);
        let inner = keys.number("softangle", ANY).filter(|&angle| angle > 0.0 && angle < outer).unwrap_or(outer);
        Self { axis, cosines: [outer, inner].map(|angle| (angle / 2.0).to_radians().cos()) }
    }

    /// The share that leaves at an angle to the axis with this cosine.
    #[inline(always)]
    pub fn share(&self, cosine: Lanes) -> Lanes {
        let [outer, inner] = self.cosines;
        ((cosine - outer) * (inner - outer).max(1e-6).recip()).at_least(0.0).at_most(1.0)
    }
}

impl Lamp {
    /// `aim` is the way to its target, and `range` the distance at which a linear light ends if its keys give none.
    pub fn read(keys: Keys, settings: &Settings, emission: Emission, aim: Option<Vec3>, range: Option<f32>) -> Self {
        use Falloff::*;
        let falloffs = [Linear, Inverse, InverseSquare, Constant, Minimum, SoftInverseSquare];
        let falloff = falloffs[keys.whole("delay", 0..=5).unwrap_or(0) as usize];
        let wait = keys.number("wait", ANY).filter(|&wait| wait > 0.0).unwrap_or(1.0);
        let range = keys.number("falloff", NOT_NEGATIVE).filter(|&range| range > 0.0).or(range);
        let lights = keys.mask("light_channel_mask").unwrap_or(1);
        Self {
            emission,
            position: keys.vector("origin").unwrap_or_default(),
            falloff,
            fade: match range.filter(|_| falloff == Linear) {
                Some(range) => emission.strength.abs() / range,
                None => wait * settings.distance_scale,
            }
            .max(1e-6),
            cone: aim.map(|axis| Cone::read(keys, axis)),
            lights,
            blocked_by: keys.mask("shadow_channel_mask").unwrap_or(lights),
        }
    }

    /// The lamp as a ball of lamps, which casts soft shadows. At most `most` of them make it.
    pub fn spread(mut self, keys: Keys, most: usize) -> Vec<Self> {
        let radius = keys.number("deviance", NOT_NEGATIVE).unwrap_or(0.0);
        let asked = keys.whole("samples", 0..=1024).filter(|&samples| samples > 0).unwrap_or(16) as usize;
        if radius == 0.0 {
            return vec![self];
        }
        let count = asked.min(most);
        match self.falloff {
            Falloff::Minimum => {}
            // Maps expect linear lights to add up, each as bright as the whole.
            Falloff::Linear => self.emission.colour *= asked as f32 / count as f32,
            _ => self.emission.strength /= count as f32,
        }
        directions::in_ball(count).map(|offset| Self { position: self.position + offset * radius, ..self }).collect()
    }

    /// How bright it is at `distance`, without its sign.
    #[inline(always)]
    pub fn brightness(&self, distance: Lanes) -> Lanes {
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

    /// The least brightness that is worth a ray.
    pub fn faintest(&self) -> f32 {
        if matches!(self.falloff, Falloff::Area(_)) { FAINT / 8.0 } else { FAINT }
    }

    /// The distance past which it is too faint.
    pub fn reach(&self) -> f32 {
        let ratio = self.emission.strength.abs() / self.faintest();
        let faded = match self.falloff {
            Falloff::Linear => self.emission.strength.abs(),
            Falloff::Inverse => ratio * UNIT,
            Falloff::InverseSquare | Falloff::SoftInverseSquare => ratio.sqrt() * UNIT,
            Falloff::Constant | Falloff::Minimum => f32::INFINITY,
            Falloff::Area(area) => (ratio * area).sqrt(),
        };
        faded / self.fade
    }

    /// Whether it changes what the other lights have given, and so comes after them and is never reflected.
    pub fn is_correction(&self) -> bool {
        self.falloff == Falloff::Minimum || self.emission.strength < 0.0
    }
}
