//! Takes several samples for each luxel, of the light that casts sharp shadows.
//!
//! Soft light and ambient occlusion cost most of the rays and vary slowly, so a fine sample takes them from its luxel.

use crate::Options;
use crate::chart::Chart;
use crate::lightmaps::{self, LuxelGrid, Shaded};
use crate::samples::{self, Samples, Slot};
use crate::shade::{Context, PacketLight};
use crate::surface::Surface;
use crate::trace::Scratch;
use portcullis_format::stage::{Error, Progress};
use portcullis_format::target::Lightmap;
use rayon::prelude::*;

/// The lightmaps of `charts`, and how many lost a style. `coarse` has one sample for each luxel, with its light.
///
/// Charts are finished a neighbourhood at a time, so the fine samples are never all in memory.
pub fn resolve(
    context: &Context,
    surface: &Surface,
    charts: &[Chart],
    (coarse, coarse_light): (&Samples, &[PacketLight]),
    options: &Options,
    progress: &dyn Progress,
) -> Result<(Vec<Lightmap>, usize), Error> {
    let setup = context.setup;
    let buried = lightmaps::buried_light(setup, coarse, coarse_light);
    let side = options.side();
    let of_group = |group: &Vec<usize>| {
        progress.checkpoint()?;
        let own: Vec<Chart> = group.iter().map(|&chart| charts[chart].clone()).collect();
        let mut fine = Samples::place(setup, surface, &own, side);
        context.unbury(&own, &mut fine);
        let mut lights = vec![PacketLight::default(); fine.packets.len()];
        for ((chart, &index), slots) in own.iter().zip(group).zip(&fine.slots) {
            for (parent, slots) in parents(chart, &coarse.slots[index]).into_iter().zip(slots.chunks(fine.per_luxel)) {
                inherit(parent.map(|(packet, lane)| (&coarse_light[packet], lane)), slots, &mut lights);
            }
        }
        let packets = fine.packets.par_iter().zip(&mut lights).with_min_len(64);
        packets.for_each_init(Scratch::default, |scratch, (packet, lit)| context.refine(packet, lit, scratch));
        let lightmap = |(chart, slots): (&Chart, &Vec<Slot>)| {
            Shaded { chart, slots, lights: &lights, side: side as usize, softness: options.softness }
                .lightmap(setup, &buried)
        };
        progress.advance(group.len() as u64);
        Ok(own.iter().zip(&fine.slots).map(lightmap).collect::<Vec<_>>())
    };

    progress.begin("shadow edges", charts.len() as u64);
    let groups = samples::groups(setup, surface, charts);
    let finished: Vec<_> = groups.par_iter().map(of_group).collect::<Result<_, Error>>()?;
    let mut lightmaps = vec![Lightmap::default(); charts.len()];
    let mut crowded = 0;
    for (&chart, (lightmap, is_crowded)) in groups.iter().flatten().zip(finished.into_iter().flatten()) {
        lightmaps[chart] = lightmap;
        crowded += usize::from(is_crowded);
    }
    Ok((lightmaps, crowded))
}

/// For each luxel, the packet and the lane of its own coarse sample, or of a near one if that is buried.
fn parents(chart: &Chart, slots: &[Slot]) -> Vec<Option<(usize, usize)>> {
    let [width, height] = chart.size.map(|side| side as usize);
    let mut grid = LuxelGrid { width, height, luxels: slots.iter().map(|slot| slot.get()).collect() };
    grid.dilate(|near| near.first().copied());
    grid.luxels
}

/// Gives the samples in `slots` the soft light and the occlusion of a lane of `parent`.
fn inherit(parent: Option<(&PacketLight, usize)>, slots: &[Slot], lights: &mut [PacketLight]) {
    let Some((parent, from)) = parent else { return };
    for (packet, lane) in slots.iter().filter_map(|slot| slot.get()) {
        let lit = &mut lights[packet];
        for (style, light) in &parent.soft.layers {
            lit.shown.layer(*style).set(lane, light.get(from));
        }
        // A luxel that needed no occlusion was dark, and its edge of light is too faint to show any.
        let occlusion = parent.occlusion.map_or(0.0, |occlusion| occlusion.0[from]);
        lit.occlusion.get_or_insert_default().0[lane] = occlusion;
    }
}
