//! Works out the light on packets of samples.

mod bounce;
mod culling;
mod direct;
mod sparse;
mod styled;
mod tone_mapping;
mod unbury;

pub use styled::StyledLight;

use crate::chart::Chart;
use crate::directions;
use crate::lanes::{Lanes, Lanes3};
use crate::samples::{self, Packet, Sample, Samples};
use crate::setup::Setup;
use crate::setup::faces::{POINT, Receiver};
use crate::setup::lamps::Photometry;
use crate::trace::{Occluders, Rays, Scratch, ShadowFilter};
use bounce::Patches;
use culling::LightCulling;
use fearless_simd::Level;
use glam::Vec3;
use portcullis_format::Visibility;
use portcullis_format::lights::{Dirt, FillLight};
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;
use sparse::Sparse;

/// Samples under a mesh are sought no farther than if luxels were this many units apart.
const MOST_UNBURYING: f32 = 32.0;
/// Rays find a little more occlusion than ericw-tools does, for which maps have been tuned.
const DIRT_MATCH: f32 = 0.93;

/// All that shading reads.
pub struct Context<'a> {
    pub setup: &'a Setup<'a>,
    occluders: Occluders,
    culling: LightCulling,
    /// Several sets if the dirt is scattered.
    dirt_directions: Vec<Vec<Vec3>>,
    has_corrections: bool,
    /// For each model, the least light on it besides its receivers' own.
    fills: Vec<Vec3>,
}

/// The light that a packet has so far.
#[derive(Clone, Default)]
pub struct PacketLight {
    /// What its lightmaps will hold.
    pub shown: StyledLight,
    /// If the target asks for directions, the sum of the ways to its lights, each as long as the light is bright.
    pub ways: StyledLight,
    /// With supersampling, the part of it that casts no sharp shadow: from domes, glowing surfaces and bounces.
    pub soft: StyledLight,
    /// What the next bounce carries away.
    arrived: StyledLight,
    /// From 0 in the open to 1 when hemmed in; found when first needed.
    pub occlusion: Option<Lanes>,
}

/// One packet, being shaded.
struct Shader<'a> {
    context: &'a Context<'a>,
    packet: &'a Packet,
    receiver: &'a Receiver,
    lit: &'a mut PacketLight,
    scratch: &'a mut Scratch,
    /// Whether it only adds sharp shadows to the soft light of a coarser sample.
    is_fine: bool,
}

impl<'a> Context<'a> {
    pub fn new(setup: &'a Setup, visibility: &Visibility, simd: Level) -> Self {
        let occluders = Occluders::new(setup, simd);
        let count = setup.ray_counts.dirt_sphere;
        let mut context = Self {
            setup,
            culling: LightCulling::new(setup, &occluders, visibility),
            occluders,
            dirt_directions: if setup.settings.scatters_dirt {
                bounce::relay_directions(count, 0)
            } else {
                vec![directions::on_sphere(count).collect()]
            },
            has_corrections: setup.lamps.iter().any(|lamp| lamp.is_correction()),
            fills: Vec::new(),
        };
        context.fills = (0..setup.fills.len()).map(|model| context.fill_light(model)).collect();
        context
    }

    /// The steady light at the place from which a model takes its minimum.
    fn fill_light(&self, model: usize) -> Vec3 {
        let FillLight::Minimum(place) = self.setup.fills[model] else { return Vec3::ZERO };
        let space = &self.setup.space;
        let position = place.unwrap_or_else(|| space.tree.models[model].bounds.centre() + space.origins[model]);
        let (packets, _) = samples::packets(vec![Sample::in_the_open(space, position, 0)], 1, POINT);
        let mut lit = PacketLight::default();
        self.shader(&packets[0], &mut lit, &mut Scratch::default()).add_direct_light();
        lit.shown.get(0, 0)
    }

    fn shader<'s>(&'s self, packet: &'s Packet, lit: &'s mut PacketLight, scratch: &'s mut Scratch) -> Shader<'s> {
        let receiver = &self.setup.faces.receivers[packet.receiver as usize];
        Shader { context: self, packet, receiver, lit, scratch, is_fine: false }
    }

    /// Moves the samples of a mesh out from under its walls.
    pub fn unbury(&self, charts: &[Chart], samples: &mut Samples) {
        let setup = self.setup;
        if !setup.space.scene.triangles.is_empty() && setup.has_sources() {
            let luxel = charts.iter().max_by_key(|chart| chart.luxel_count()).map_or(0.0, Chart::luxel_size);
            let reach = luxel.min(MOST_UNBURYING) * std::f32::consts::SQRT_2;
            let unbury = |scratch: &mut _, packet| unbury::unbury(setup, &self.occluders, packet, reach, scratch);
            samples.packets[..samples.on_charts].par_iter_mut().for_each_init(Scratch::default, unbury);
        }
    }

    /// The light on each packet.
    pub fn shade(
        &self,
        charts: &[Chart],
        samples: &mut Samples,
        progress: &dyn Progress,
    ) -> Result<Vec<PacketLight>, Error> {
        let setup = self.setup;
        self.unbury(charts, samples);
        let mut lit = vec![PacketLight::default(); samples.packets.len()];
        let bounces = setup.settings.bounces;
        self.pass("direct light", &samples.packets, &mut lit, progress, &|shader, _| {
            shader.add_direct_light();
            if bounces == 0 {
                shader.finish();
            }
        })?;
        if bounces == 0 {
            return Ok(lit);
        }

        let sparse = Sparse::new(setup.space.tree, charts, samples);
        let mut patches = Patches::new(setup, charts);
        for bounce in 1..bounces {
            patches.absorb(samples, &lit);
            let directions = bounce::relay_directions(setup.ray_counts.relay_sphere, bounce);
            let gathered = self.gather(&sparse, &patches, &directions, progress)?;
            self.pass("bounced light", &samples.packets, &mut lit, progress, &|shader, at| {
                shader.relay(&gathered[at])
            })?;
        }
        patches.absorb(samples, &lit);
        patches.emit_every_bounce();
        let directions = directions::on_sphere(setup.ray_counts.bounce_sphere).collect();
        let gathered = self.gather(&sparse, &patches, &[directions], progress)?;
        self.pass("bounced light", &samples.packets, &mut lit, progress, &|shader, at| {
            shader.add_bounced_light(&gathered[at]);
            shader.finish();
        })?;
        Ok(lit)
    }

    /// For each packet of the samples that `sparse` was made from, the light that reaches it from `patches`.
    fn gather(
        &self,
        sparse: &Sparse,
        patches: &Patches,
        direction_sets: &[Vec<Vec3>],
        progress: &dyn Progress,
    ) -> Result<Vec<StyledLight>, Error> {
        let mut lit = vec![PacketLight::default(); sparse.packets.len()];
        self.pass("bounced light", &sparse.packets, &mut lit, progress, &|shader, _| {
            shader.lit.arrived = shader.gather(patches, direction_sets);
        })?;
        Ok(sparse.spread(&lit.into_iter().map(|lit| lit.arrived).collect::<Vec<_>>()))
    }

    /// Adds the light that casts sharp shadows to `lit`, which holds the soft light and the occlusion.
    pub fn refine(&self, packet: &Packet, lit: &mut PacketLight, scratch: &mut Scratch) {
        let mut shader = Shader { is_fine: true, ..self.shader(packet, lit, scratch) };
        shader.add_direct_light();
        shader.finish();
    }

    /// Does `work` on each of `packets`, whose index it is given.
    fn pass(
        &self,
        step: &'static str,
        packets: &[Packet],
        lit: &mut [PacketLight],
        progress: &dyn Progress,
        work: &(dyn Fn(&mut Shader, usize) + Sync),
    ) -> Result<(), Error> {
        const BATCH: usize = 32;
        progress.begin(step, packets.len() as u64);
        let batches = packets.par_chunks(BATCH).zip(lit.par_chunks_mut(BATCH)).enumerate();
        batches.with_max_len(1).try_for_each(|(batch, (packets, lit))| {
            let scratch = &mut Scratch::default();
            for (index, (packet, lit)) in packets.iter().zip(lit).enumerate() {
                work(&mut self.shader(packet, lit, scratch), batch * BATCH + index);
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

    /// How far each of `ways` leads away from its sample's surface: a cosine, times the way's length.
    #[inline(always)]
    fn facing(&self, ways: impl Into<Lanes3>) -> Lanes {
        let ways = ways.into();
        if self.receiver.is_point {
            let [x, y, z] = ways.0.map(|part| part.map(f32::abs));
            return x.at_least(y).at_least(z);
        }
        let dot = ways.dot(self.packet.normals);
        if self.receiver.is_two_sided { dot.map(f32::abs) } else { dot }
    }

    /// One of `sets`. Neighbouring packets take different ones.
    fn pick<'s, T>(&self, sets: &'s [T]) -> &'s T {
        &sets[self.packet.bounds.centre().dot(Vec3::new(7.1, 13.3, 29.7)).abs() as usize % sets.len()]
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
        for &direction in self.pick(&self.context.dirt_directions) {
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
