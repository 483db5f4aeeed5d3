//! Light that comes straight from lamps and from the sky.

use super::Shader;
use crate::lanes::{Lanes, Lanes3, Mask, each};
use crate::setup::Sun;
use crate::setup::lamps::{self, AREA_LIFT, Photometry};
use crate::texture;
use crate::trace::{ENDLESS, Rays, SKY, Tint};
use glam::Vec3;
use portcullis_format::MaterialId;
use portcullis_format::lights::{Emission, Falloff, Lamp};

/// Where some light comes from.
struct Source<'a> {
    emission: &'a Emission,
    /// Whether it is too wide to cast a sharp shadow.
    is_soft: bool,
    place: Place<'a>,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Lamp(&'a Lamp),
    Sky(&'a Sun),
}

impl Shader<'_> {
    pub fn add_direct_light(&mut self) {
        let context = self.context;
        for lamp in context
            .culling
            .lamps(self.packet)
            .map(|lamp| &context.setup.lamps[lamp])
            .filter(|lamp| !lamp.is_correction())
        {
            let is_soft = matches!(lamp.falloff, Falloff::Area(_));
            if !(is_soft && self.is_fine)
                && let Some((rays, amount)) = self.arriving(lamp)
            {
                let source = Source { emission: &lamp.emission, is_soft, place: Place::Lamp(lamp) };
                let amount = self.past_screens(&source, &rays, lamp.blocked_by, amount);
                self.add(&source, lamp.emission.style, lamp.emission.colour, amount);
            }
        }
        if self.receiver.channels & 1 != 0 && context.culling.has_sky(self.packet) {
            for sun in context.setup.suns.iter() {
                if !(sun.is_dome && self.is_fine) {
                    self.add_sun(sun);
                }
            }
        }
    }

    /// The rays that reach a lamp, and how bright it is along each; `None` if there are none.
    pub(super) fn arriving<'p>(&mut self, lamp: &Lamp) -> Option<(Rays<'p>, Lanes)>
    where
        Self: 'p,
    {
        let packet = self.packet;
        let gate = self.context.setup.gate;
        let nearest = lamp.position.max(packet.bounds.min).min(packet.bounds.max);
        if lamp.lights & self.receiver.channels == 0
            || nearest.distance_squared(lamp.position) > lamp.reach(gate).powi(2)
        {
            return None;
        }
        let way = Lanes3::from(lamp.position).zip(packet.positions, |to, from| to - from);
        let ahead = self.facing(way);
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
            // A surface shines only along itself and to its front, however wide its cone. Walls that meet it reach in
            // behind its lamps.
            let in_front = || height.above(-0.01) | height.above(-AREA_LIFT) & ahead.above(AREA_LIFT);
            let lanes = if matches!(lamp.falloff, Falloff::Area(_)) { in_front() } else { Mask::MAX };
            amount = amount * lamps::cone_share(&cone, height / distance).only(lanes);
        }
        let mut rays = Rays::to(packet, lamp.position, way, amount.above(lamp.faintest(gate)) & packet.used);
        if rays.live != 0 {
            let sky = if lamp.blocked_by & 1 != 0 { SKY } else { 0 };
            rays.live &= !self.context.occluders.solid.any(&rays, &self.stops(lamp.blocked_by | sky), self.scratch);
        }
        let live = rays.live;
        (live != 0).then(|| (rays, amount.only(live)))
    }

    fn add_sun(&mut self, sun: &Sun) {
        let setup = self.context.setup;
        let occluders = &self.context.occluders;
        let source = Source { emission: &sun.emission, is_soft: sun.is_dome, place: Place::Sky(sun) };
        let mut total = Lanes::default();
        for &direction in &sun.directions {
            // Where a smoothed normal leans away from the sky, the rays decide whether the face does too.
            let cosine = self.facing(direction);
            let share =
                lamps::incidence(&sun.emission, cosine.at_least(0.0) + cosine.at_most(0.0).only(!self.packet.smooth));
            let mut rays = Rays::along(self.packet, direction, ENDLESS, share.above(0.0) & self.packet.used);
            if rays.live != 0 && !occluders.void_is_sky {
                let sky = occluders.sky.nearest(&rays, &self.stops(SKY), self.scratch);
                rays.live = sky.lanes;
                if let Some(wanted) = sun.through {
                    let name = |material: MaterialId| {
                        setup.space.scene.materials[material.index()].name.of(&setup.space.scene.text)
                    };
                    for lane in each(sky.lanes) {
                        let face = occluders.sky.quads[sky.quads[lane] as usize].face as usize;
                        rays.live &= !(Mask::from(name(setup.faces.of(face).material) != name(wanted)) << lane);
                    }
                }
                rays.reach = sky.t;
            }
            if rays.live != 0 {
                rays.live &= !occluders.solid.any(&rays, &self.stops(1), self.scratch);
            }
            if rays.live != 0 {
                let amount = share.only(rays.live) * (sun.emission.strength / sun.directions.len() as f32);
                total += self.past_screens(&source, &rays, 1, amount);
            }
        }
        if total.above(0.0) != 0 {
            self.add(&source, sun.emission.style, sun.emission.colour, total);
        }
    }

    /// Adds the light that changes its style or its colour on the way, and returns the rest.
    fn past_screens(&mut self, source: &Source, rays: &Rays, channels: u32, amount: Lanes) -> Lanes {
        let amount = self.past_switches(source, rays, channels, amount);
        let setup = self.context.setup;
        let glass = &self.context.occluders.glass;
        let behind_glass =
            if glass.quads.is_empty() { 0 } else { glass.any_afresh(rays, &self.stops(channels), self.scratch) };
        let slide = match source.place {
            Place::Lamp(lamp) => lamp.projection.as_ref().map(|projection| (lamp.position, projection)),
            Place::Sky(_) => None,
        };
        let coloured = if slide.is_some() { rays.live } else { behind_glass };
        for lane in each(coloured) {
            let start = self.packet.positions.get(lane);
            let thrown =
                slide.map_or(Vec3::ONE, |(from, slide)| texture::projected(setup.space.scene, slide, start - from));
            let tint = Tint { shadows: self.stops(channels), start, colour: thrown.into(), last: start.into() };
            if behind_glass >> lane & 1 != 0 {
                glass.any_afresh(&rays.only(1 << lane), &tint, self.scratch);
            }
            self.add(source, source.emission.style, source.emission.colour * tint.colour.get(), amount.only(1 << lane));
        }
        amount.only(!coloured)
    }

    /// Adds the steady light that a switchable shadow blocks to that shadow's style, and returns the rest.
    fn past_switches(&mut self, source: &Source, rays: &Rays, channels: u32, amount: Lanes) -> Lanes {
        let switched = &self.context.occluders.switched;
        if switched.quads.is_empty() || source.emission.style != 0 {
            return amount;
        }
        let hits = switched.nearest(rays, &self.stops(channels), self.scratch);
        for lane in each(hits.lanes) {
            let style = switched.quads[hits.quads[lane] as usize].face as u8;
            self.add(source, style, source.emission.colour, amount.only(1 << lane));
        }
        amount.only(!hits.lanes)
    }

    fn add(&mut self, source: &Source, style: u8, colour: Vec3, amount: Lanes) {
        let setup = self.context.setup;
        let amount = amount * self.dirt_factor(source.emission.dirt);
        self.lit.shown.add(style, colour, amount);
        if source.is_soft && setup.is_supersampled {
            self.lit.soft.add(style, colour, amount);
        }
        if setup.settings.bounces > 0 && !self.is_fine && (style == 0 || setup.settings.bounces_styles) {
            self.lit.arrived.add(style, colour * source.emission.bounce, amount);
        }
        if setup.extras.directions {
            let ways = match source.place {
                Place::Lamp(lamp) => Lanes3::from(lamp.position).zip(self.packet.positions, |to, from| to - from),
                Place::Sky(sun) => sun.directions.iter().sum::<Vec3>().into(),
            };
            let scale = amount * colour.max_element() / ways.dot(ways).map(f32::sqrt).at_least(0.1);
            let layer = self.lit.ways.layer(style);
            *layer = layer.zip(ways, |sum, way| sum + way * scale);
        }
    }
}
