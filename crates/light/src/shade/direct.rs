//! Light that comes straight from lamps and from the sky.

use super::Shader;
use crate::lanes::{Lanes, Lanes3, Mask, each};
use crate::setup::Sun;
use crate::setup::lamps::{self, AREA_LIFT, Photometry};
use crate::trace::{ENDLESS, Rays, SKY};
use portcullis_format::lights::{Emission, Falloff, Lamp};

impl Shader<'_> {
    pub fn add_direct_light(&mut self) {
        let context = self.context;
        for lamp in context
            .culling
            .lamps(self.packet)
            .map(|lamp| &context.setup.lamps[lamp])
            .filter(|lamp| !lamp.is_correction())
        {
            if let Some((rays, amount)) = self.arriving(lamp) {
                let amount = self.past_switches(&lamp.emission, &rays, lamp.blocked_by, amount);
                self.add(&lamp.emission, lamp.emission.style, amount);
            }
        }
        if self.receiver.channels & 1 != 0 && context.culling.has_sky(self.packet) {
            for sun in context.setup.suns.iter() {
                self.add_sun(sun);
            }
        }
    }

    /// The rays that reach a lamp, and how bright it is along each; `None` if there are none.
    pub(super) fn arriving<'p>(&mut self, lamp: &Lamp) -> Option<(Rays<'p>, Lanes)>
    where
        Self: 'p,
    {
        let packet = self.packet;
        let nearest = lamp.position.max(packet.bounds.min).min(packet.bounds.max);
        if lamp.lights & self.receiver.channels == 0 || nearest.distance_squared(lamp.position) > lamp.reach().powi(2) {
            return None;
        }
        let way = Lanes3::from(lamp.position).zip(packet.positions, |to, from| to - from);
        let ahead = self.facing(way.dot(packet.normals));
        if ahead.above(-0.5) == 0 {
            return None;
        }
        let distance = way.dot(way).map(f32::sqrt).at_least(0.1);
        let mut amount = lamp.brightness(distance);
        if lamp.falloff != Falloff::Minimum {
            amount = amount * lamps::incidence(&lamp.emission, ahead / distance);
        }
        if let Some(cone) = lamp.cone {
            let height = way.dot(-cone.axis);
            // A surface shines only to its front, however wide its cone. Walls that meet it reach in behind its lamps.
            let in_front = || height.above(0.0) | height.above(-AREA_LIFT) & ahead.above(AREA_LIFT);
            let lanes = if matches!(lamp.falloff, Falloff::Area(_)) { in_front() } else { Mask::MAX };
            amount = amount * lamps::cone_share(&cone, height / distance).only(lanes);
        }
        let mut rays = Rays::to(packet, lamp.position, way, amount.above(lamp.faintest()) & packet.used);
        if rays.live != 0 {
            let sky = if lamp.blocked_by & 1 != 0 { SKY } else { 0 };
            rays.live &= !self.context.occluders.solid.any(&rays, &self.stops(lamp.blocked_by | sky), self.scratch);
        }
        let live = rays.live;
        (live != 0).then(|| (rays, amount.only(live)))
    }

    fn add_sun(&mut self, sun: &Sun) {
        let occluders = &self.context.occluders;
        let mut total = Lanes::default();
        for &direction in &sun.directions {
            // Where a smoothed normal leans away from the sky, the rays decide whether the face does too.
            let cosine = self.facing(self.packet.normals.dot(direction));
            let share =
                lamps::incidence(&sun.emission, cosine.at_least(0.0) + cosine.at_most(0.0).only(!self.packet.smooth));
            let mut rays = Rays::along(self.packet, direction, ENDLESS, share.above(0.0) & self.packet.used);
            if rays.live != 0 && !occluders.void_is_sky {
                let sky = occluders.sky.nearest(&rays, &self.stops(SKY), self.scratch);
                rays.live = sky.lanes;
                rays.reach = sky.t;
            }
            if rays.live != 0 {
                rays.live &= !occluders.solid.any(&rays, &self.stops(1), self.scratch);
            }
            if rays.live != 0 {
                let amount = share.only(rays.live) * (sun.emission.strength / sun.directions.len() as f32);
                total += self.past_switches(&sun.emission, &rays, 1, amount);
            }
        }
        if total.above(0.0) != 0 {
            self.add(&sun.emission, sun.emission.style, total);
        }
    }

    /// Adds the steady light that a switchable shadow blocks to that shadow's style, and returns the rest.
    fn past_switches(&mut self, emission: &Emission, rays: &Rays, channels: u32, amount: Lanes) -> Lanes {
        let switched = &self.context.occluders.switched;
        if switched.quads.is_empty() || emission.style != 0 {
            return amount;
        }
        let hits = switched.nearest(rays, &self.stops(channels), self.scratch);
        for lane in each(hits.lanes) {
            self.add(emission, switched.quads[hits.quads[lane] as usize].face as u8, amount.only(1 << lane));
        }
        amount.only(!hits.lanes)
    }

    fn add(&mut self, emission: &Emission, style: u8, amount: Lanes) {
        let settings = &self.context.setup.settings;
        let amount = amount * self.dirt_factor(emission.dirt);
        self.lit.shown.add(style, emission.colour, amount);
        if settings.bounces > 0 && (style == 0 || settings.bounces_styles) {
            self.lit.arrived.add(style, emission.colour * emission.bounce, amount);
        }
    }
}
