//! Works out the light on packets of samples.

mod bounce;
mod culling;
mod direct;
mod styled;
mod tone_mapping;
mod unbury;

pub use styled::StyledLight;

use crate::chart::Chart;
use crate::directions;
use crate::lanes::Lanes;
use crate::samples::{Packet, Samples};
use crate::setup::Setup;
use crate::setup::faces::Receiver;
use crate::setup::lamps::Photometry;
use crate::trace::{Occluders, Rays, Scratch, ShadowFilter};
use bounce::Patches;
use culling::LightCulling;
use fearless_simd::Level;
use glam::Vec3;
use portcullis_format::Visibility;
use portcullis_format::lights::Dirt;
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;

/// Samples under a mesh are sought no farther than if luxels were this many units apart.
const MOST_UNBURYING: f32 = 32.0;
/// Rays find a little more occlusion than ericw-tools does, for which maps have been tuned.
const DIRT_MATCH: f32 = 0.93;

/// All that shading reads.
struct Context<'a> {
    setup: &'a Setup<'a>,
    occluders: Occluders,
    culling: LightCulling,
    dirt_directions: Vec<Vec3>,
    has_corrections: bool,
}

/// The light that a packet has so far.
#[derive(Clone, Default)]
struct PacketLight {
    /// What its lightmaps will hold.
    shown: StyledLight,
    /// What the next bounce carries away.
    arrived: StyledLight,
    /// From 0 in the open to 1 when hemmed in; found when first needed.
    occlusion: Option<Lanes>,
}

/// One packet, being shaded.
struct Shader<'a> {
    context: &'a Context<'a>,
    packet: &'a Packet,
    receiver: &'a Receiver,
    lit: &'a mut PacketLight,
    scratch: &'a mut Scratch,
}

/// For each packet, the values to store: from 0 to 255.
pub fn shade(
    setup: &Setup,
    visibility: &Visibility,
    charts: &[Chart],
    samples: &mut Samples,
    simd: Level,
    progress: &dyn Progress,
) -> Result<Vec<StyledLight>, Error> {
    let occluders = Occluders::new(setup, simd);
    if !setup.space.scene.triangles.is_empty() && setup.has_sources() {
        let reach =
            charts.iter().max_by_key(|chart| chart.luxel_count()).map_or(0.0, Chart::luxel_size).min(MOST_UNBURYING)
                * std::f32::consts::SQRT_2;
        let unbury = |scratch: &mut _, packet| unbury::unbury(setup, &occluders, packet, reach, scratch);
        samples.packets[..samples.on_charts].par_iter_mut().for_each_init(Scratch::default, unbury);
    }
    let culling = LightCulling::new(setup, &occluders, visibility);
    let dirt_directions = directions::on_sphere(setup.ray_counts.dirt_sphere).collect();
    let has_corrections = setup.lamps.iter().any(|lamp| lamp.is_correction());
    let context = Context { setup, occluders, culling, dirt_directions, has_corrections };
    let mut lit = vec![PacketLight::default(); samples.packets.len()];
    let pass = |step, lit: &mut [PacketLight], work: &(dyn Fn(&mut Shader) + Sync)| {
        context.pass(step, &samples.packets, lit, progress, work)
    };

    let bounces = setup.settings.bounces;
    pass("direct light", &mut lit, &|shader| {
        shader.add_direct_light();
        if bounces == 0 {
            shader.finish();
        }
    })?;
    if bounces > 0 {
        let mut patches = Patches::new(setup, charts);
        for bounce in 1..bounces {
            patches.absorb(samples, &lit);
            let directions = bounce::relay_directions(setup.ray_counts.relay_sphere, bounce);
            pass("bounced light", &mut lit, &|shader| shader.relay(&patches, &directions))?;
        }
        patches.absorb(samples, &lit);
        patches.emit_every_bounce();
        let directions: Vec<_> = directions::on_sphere(setup.ray_counts.bounce_sphere).collect();
        pass("bounced light", &mut lit, &|shader| {
            shader.add_bounced_light(&patches, &directions);
            shader.finish();
        })?;
    }
    Ok(lit.into_iter().map(|lit| lit.shown).collect())
}

impl Context<'_> {
    fn pass(
        &self,
        step: &'static str,
        packets: &[Packet],
        lit: &mut [PacketLight],
        progress: &dyn Progress,
        work: &(dyn Fn(&mut Shader) + Sync),
    ) -> Result<(), Error> {
        const BATCH: usize = 32;
        progress.begin(step, packets.len() as u64);
        packets.par_chunks(BATCH).zip(lit.par_chunks_mut(BATCH)).with_max_len(1).try_for_each(|(packets, lit)| {
            let scratch = &mut Scratch::default();
            for (packet, lit) in packets.iter().zip(lit) {
                let receiver = &self.setup.faces.receivers[packet.receiver as usize];
                work(&mut Shader { context: self, packet, receiver, lit, scratch });
            }
            progress.advance(packets.len() as u64);
            progress.checkpoint()
        })
    }
}

impl<'a> Shader<'a> {
    fn stops(&self, channels: u32) -> ShadowFilter<'a> {
        ShadowFilter { setup: self.context.setup, model: self.receiver.model, channels }
    }

    /// The cosines between the normals and unit vectors whose dot products with them are `dot`.
    #[inline(always)]
    fn facing(&self, dot: Lanes) -> Lanes {
        if self.receiver.is_two_sided { dot.map(f32::abs) } else { dot }
    }

    /// The share of a light that `dirt` leaves.
    fn dirt_factor(&mut self, dirt: Option<Dirt>) -> Lanes {
        let Some(Dirt { scale, gain }) = dirt.filter(|_| self.receiver.takes_dirt) else { return 1.0.into() };
        let occlusion = self.lit.occlusion.unwrap_or_else(|| self.occlusion());
        self.lit.occlusion = Some(occlusion);
        let raised = if gain == 1.0 { occlusion } else { occlusion.map(|occlusion| occlusion.powf(gain)) };
        Lanes::from(1.0) - (raised * scale).at_most(1.0)
    }

    /// How far short of the dirt's depth rays fall, as a mean that counts every angle from the normal alike.
    fn occlusion(&mut self) -> Lanes {
        let settings = &self.context.setup.settings;
        let stops = self.stops(self.receiver.channels.max(1) & !crate::trace::SKY);
        let mut shortfall = Lanes::default();
        let mut total = Lanes::default();
        for &direction in &self.context.dirt_directions {
            let cosine = self.packet.normals.dot(direction);
            // Rays fade in at the cone's edge, so that a normal that turns meets no step.
            let share = ((cosine - settings.dirt_cosine) * 8.0 + 0.25).at_least(0.0).at_most(1.0);
            let live = share.above(0.0) & self.packet.used;
            if live != 0 {
                let weight = share / (Lanes::from(1.0) - cosine * cosine).at_least(0.04).map(f32::sqrt);
                let rays = Rays::along(self.packet, direction, settings.dirt_depth, live);
                let hits = self.context.occluders.solid.nearest(&rays, &stops, self.scratch);
                shortfall += weight * (rays.reach - hits.t);
                total += weight;
            }
        }
        (shortfall * DIRT_MATCH / (total * settings.dirt_depth)).at_least(0.0)
    }
}
