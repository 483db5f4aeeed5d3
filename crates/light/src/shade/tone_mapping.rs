//! The last steps: minimum light, lights that darken, and tone mapping.

use super::Shader;
use crate::lanes::{Lanes, Lanes3};
use crate::setup::lamps::Photometry;
use glam::Vec3;
use portcullis_format::lights::Falloff;

fn brightest(light: &Lanes3) -> Lanes {
    light.0[0].at_least(light.0[1]).at_least(light.0[2])
}

/// The most that mottling adds to the minimum.
const MOTTLE: f32 = 48.0;

/// From 0 to 1: smooth noise, with a new value every 16 units.
fn mottle(position: Vec3) -> f32 {
    let place = position / 16.0;
    let corner = |bits: u32| {
        let step = Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit != 0)));
        let [x, y, z] = (place.floor() + step).as_ivec3().as_uvec3().to_array();
        let hash = (x.wrapping_mul(0x9E37_79B1) ^ y.wrapping_mul(0x85EB_CA77) ^ z.wrapping_mul(0xC2B2_AE3D))
            .wrapping_mul(0x27D4_EB2F);
        f32::from((hash >> 24) as u8) / 255.0 * (1.0 - (place - place.floor() - step).abs()).element_product()
    };
    (0..8).map(corner).sum()
}

impl Shader<'_> {
    fn raise(&mut self, style: u8, colour: Vec3, amount: Lanes) {
        let layer = self.lit.shown.layer(style);
        *layer = layer.zip(colour, |light, colour| light.at_least(colour * amount));
    }

    pub fn finish(&mut self) {
        let context = self.context;
        let receiver = self.receiver;
        let settings = &context.setup.settings;
        let minimum = receiver.minimum.max(context.fills[receiver.model.index()]);
        if minimum.max_element() > 0.0 {
            let mut amount = self.dirt_factor(settings.minimum_dirt);
            if receiver.is_mottled {
                let mottle = Lanes::from_fn(|lane| mottle(self.packet.positions.get(lane)));
                amount = amount * (mottle * (MOTTLE / minimum.max_element()) + 1.0);
            }
            if settings.adds_minimum { self.lit.shown.add(0, minimum, amount) } else { self.raise(0, minimum, amount) }
        }
        if receiver.own_light.max_element() > 0.0 {
            self.raise(0, receiver.own_light, 1.0.into());
        }
        for raises in [true, false].into_iter().filter(|_| context.has_corrections) {
            let lamps = context.culling.lamps(self.packet).map(|lamp| &context.setup.lamps[lamp]);
            for lamp in lamps.filter(|lamp| lamp.is_correction() && (lamp.emission.strength > 0.0) == raises) {
                let Some((_, amount)) = self.arriving(lamp) else { continue };
                let amount = amount * self.dirt_factor(lamp.emission.dirt);
                if raises {
                    self.raise(lamp.emission.style, lamp.emission.colour, amount);
                } else if lamp.falloff != Falloff::Minimum {
                    self.lit.shown.add(lamp.emission.style, -lamp.emission.colour, amount);
                }
            }
        }

        self.tone_map();
    }

    /// Scales, desaturates, curves and limits the light.
    fn tone_map(&mut self) {
        let receiver = self.receiver;
        let settings = &self.context.setup.settings;
        let brightest_stored = if self.context.setup.extras.radiance { 1e9 } else { 255.0 };
        let most = if receiver.maximum > 0.0 { receiver.maximum.min(brightest_stored) } else { brightest_stored };
        for (_, light) in &mut self.lit.shown.layers {
            *light = light.map(|channel| (channel * settings.range).at_least(0.0).at_most(1e30));
            if receiver.saturation != 1.0 {
                let grey = light.dot(Vec3::splat(1.0 / 3.0));
                *light = light.map(|channel| grey + (channel - grey) * receiver.saturation);
            }
            if settings.gamma == 2.0 {
                *light = light.map(|channel| (channel * 255.0).map(f32::sqrt));
            } else if settings.gamma != 1.0 {
                let curve = |value: f32| ((value / 255.0).powf(settings.gamma.recip()) * 255.0).min(1e30);
                *light = light.map(|channel| channel.map(curve));
            }
            // What is too bright keeps its hue.
            let excess = (brightest(light) / most).at_least(1.0);
            *light = light.map(|channel| channel / excess);
        }
    }
}
