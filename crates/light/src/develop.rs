//! Turns shaded samples into each chart's lightmap.

use crate::chart::{Chart, Layer, Lightmap};
use crate::lanes::each;
use crate::rig::Rig;
use crate::samples::{Samples, Seat};
use crate::shade::Glow;
use glam::{Vec3, Vec4};
use rayon::prelude::*;
use smallvec::SmallVec;

/// The most styles on one chart. Quake's engine has room for no more.
const LAYERS: usize = 4;
/// A style that is left out is worth telling of if it is this bright anywhere.
const NOTICEABLE: u8 = 16;

/// The lightmaps, and how many of them lost a style that could be seen.
pub fn develop(rig: &Rig, charts: &[Chart], samples: &Samples, glows: &[Glow]) -> (Vec<Lightmap>, usize) {
    let buried = buried_light(rig, samples, glows);
    let of_chart = |(chart, seats): (&Chart, &Vec<Seat>)| {
        let mut styles: SmallVec<[u8; 8]> = SmallVec::new();
        let mut last = None;
        for (packet, _) in
            seats.iter().filter_map(|seat| seat.get()).filter(|&(packet, _)| last.replace(packet) != Some(packet))
        {
            for (style, _) in &glows[packet].layers {
                if !styles.contains(style) {
                    styles.push(*style);
                }
            }
        }
        let layer = |style| Layer { style, luxels: luxels(chart, seats, samples.per_luxel, glows, style) };
        let mut layers: Vec<_> = styles.into_iter().map(layer).collect();
        if last.is_none() {
            let light = buried[rig.roles.of(chart.faces[0].index()).receiver as usize];
            layers.push(Layer { style: 0, luxels: vec![store(light); chart.luxel_count()] });
        }

        let peak = |layer: &Layer| layer.luxels.as_flattened().iter().copied().max().unwrap_or(0);
        let sum = |layer: &Layer| layer.luxels.as_flattened().iter().map(|&value| u64::from(value)).sum::<u64>();
        layers.retain(|layer| peak(layer) > 0);
        layers.sort_by_cached_key(|layer| (std::cmp::Reverse(sum(layer)), layer.style));
        let is_crowded = layers.iter().skip(LAYERS).any(|layer| peak(layer) >= NOTICEABLE);
        layers.truncate(LAYERS);
        (Lightmap { layers }, is_crowded)
    };
    let (lightmaps, crowded): (_, Vec<bool>) = charts.par_iter().zip(&samples.seats).map(of_chart).unzip();
    (lightmaps, crowded.into_iter().filter(|&is_crowded| is_crowded).count())
}

/// Rounded down, as Quake's tools round, but for what arithmetic has lost.
pub fn store(light: Vec3) -> [u8; 3] {
    light.to_array().map(|channel| (channel + 0.01) as u8)
}

/// For each receiver, the light of faces that are wholly buried. A door's are seen once it opens, so they take the
/// mean of its other faces.
fn buried_light(rig: &Rig, samples: &Samples, glows: &[Glow]) -> Vec<Vec3> {
    let receivers = &rig.roles.receivers;
    let mut sums = vec![Vec4::ZERO; rig.space.tree.models.len()];
    for (packet, glow) in samples.packets.iter().zip(glows) {
        let model = receivers[packet.receiver as usize].model.index();
        if model > 0 {
            sums[model] += each(packet.used).map(|lane| glow.get(0, lane).extend(1.0)).sum::<Vec4>();
        }
    }
    let mean = |sum: Vec4| sum.truncate() / sum.w.max(1.0);
    receivers.iter().map(|own| mean(sums[own.model.index()]).max(own.minimum * rig.settings.range)).collect()
}

fn luxels(chart: &Chart, seats: &[Seat], per_luxel: usize, glows: &[Glow], style: u8) -> Vec<[u8; 3]> {
    let mean = |sum: Vec4| (sum.w > 0.0).then(|| store(sum.truncate() / sum.w));
    let sample = |(packet, lane): (usize, usize)| glows[packet].get(style, lane).extend(1.0);
    let of_luxel = |seats: &[Seat]| mean(seats.iter().filter_map(|seat| seat.get()).map(sample).sum());
    let mut luxels: Vec<_> = seats.chunks(per_luxel).map(of_luxel).collect();

    // Luxels without a sample take the mean of those around them, ring by ring, so that none shows as a dark seam.
    let [width, height] = chart.size.map(|side| side as usize);
    let around = |at: usize| {
        let span = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
        span(at / width, height).flat_map(move |y| span(at % width, width).map(move |x| y * width + x))
    };
    let mut is_due: Vec<bool> = luxels.iter().map(Option::is_some).collect();
    let mut ring: Vec<usize> =
        (0..luxels.len()).filter(|&at| !is_due[at] && around(at).any(|near| is_due[near])).collect();
    for &at in ring.iter() {
        is_due[at] = true;
    }
    while !ring.is_empty() {
        let widen = |luxel: [u8; 3]| Vec3::from_array(luxel.map(f32::from)).extend(1.0);
        let filled: Vec<_> =
            ring.iter().map(|&at| mean(around(at).filter_map(|near| luxels[near]).map(widen).sum())).collect();
        for (&at, luxel) in ring.iter().zip(filled) {
            luxels[at] = luxel;
        }
        ring = ring.into_iter().flat_map(around).filter(|&near| !std::mem::replace(&mut is_due[near], true)).collect();
    }
    luxels.into_iter().map(Option::unwrap_or_default).collect()
}
