//! Turns shaded samples into each chart's lightmap.

use crate::chart::Chart;
use crate::lanes::each;
use crate::samples::{Samples, Slot};
use crate::setup::Setup;
use crate::shade::StyledLight;
use glam::{Vec3, Vec4};
use portcullis_format::target::{Layer, Lightmap};
use rayon::prelude::*;
use smallvec::SmallVec;

/// The most styles on one chart. Quake's engine has room for no more.
const LAYERS: usize = 4;
/// A style that is left out is worth telling of if it is this bright anywhere.
const NOTICEABLE: u8 = 16;

/// The lightmaps, and how many of them lost a style that could be seen.
pub fn resolve(setup: &Setup, charts: &[Chart], samples: &Samples, lights: &[StyledLight]) -> (Vec<Lightmap>, usize) {
    let buried = buried_light(setup, samples, lights);
    let of_chart = |(chart, slots): (&Chart, &Vec<Slot>)| {
        let layer = |style| Layer { style, luxels: luxels(chart, slots, samples.per_luxel, lights, style) };
        let mut layers: Vec<_> = styles_at(slots, lights).into_iter().map(layer).collect();
        if slots.iter().all(|&slot| slot == Slot::NONE) {
            let light = buried[setup.faces.of(chart.faces[0].index()).receiver as usize];
            layers.push(Layer { style: 0, luxels: vec![store(light); chart.luxel_count()] });
        }

        let peak = |layer: &Layer| layer.luxels.as_flattened().iter().copied().max().unwrap_or(0);
        let sum = |layer: &Layer| layer.luxels.as_flattened().iter().map(|&value| u64::from(value)).sum::<u64>();
        layers.retain(|layer| peak(layer) > 0);
        layers.sort_by_cached_key(|layer| (std::cmp::Reverse(sum(layer)), layer.style));
        let is_crowded = layers.iter().skip(LAYERS).any(|layer| peak(layer) >= NOTICEABLE);
        layers.truncate(LAYERS);
        (Lightmap { size: chart.size, layers }, is_crowded)
    };
    let (lightmaps, crowded): (_, Vec<bool>) = charts.par_iter().zip(&samples.slots).map(of_chart).unzip();
    (lightmaps, crowded.into_iter().filter(|&is_crowded| is_crowded).count())
}

/// The styles that shine on any of `slots`.
fn styles_at(slots: &[Slot], lights: &[StyledLight]) -> SmallVec<[u8; 8]> {
    let mut styles = SmallVec::new();
    let mut last_packet = None;
    for (packet, _) in slots.iter().filter_map(|slot| slot.get()) {
        if last_packet == Some(packet) {
            continue;
        }
        last_packet = Some(packet);
        for &(style, _) in &lights[packet].layers {
            if !styles.contains(&style) {
                styles.push(style);
            }
        }
    }
    styles
}

/// Rounded down, as Quake's tools round, but for what arithmetic has lost.
pub fn store(light: Vec3) -> [u8; 3] {
    light.to_array().map(|channel| (channel + 0.01) as u8)
}

/// For each receiver, the light of faces that are wholly buried. A door's are seen once it opens, so they take the
/// mean of its other faces.
fn buried_light(setup: &Setup, samples: &Samples, lights: &[StyledLight]) -> Vec<Vec3> {
    let receivers = &setup.faces.receivers;
    let mut sums = vec![Vec4::ZERO; setup.space.tree.models.len()];
    for (packet, light) in samples.packets.iter().zip(lights) {
        let model = receivers[packet.receiver as usize].model.index();
        if model > 0 {
            sums[model] += each(packet.used).map(|lane| light.get(0, lane).extend(1.0)).sum::<Vec4>();
        }
    }
    let mean = |sum: Vec4| sum.truncate() / sum.w.max(1.0);
    receivers.iter().map(|own| mean(sums[own.model.index()]).max(own.minimum * setup.settings.range)).collect()
}

/// The mean of the colours whose sum is `sum.xyz` and whose number is `sum.w`.
fn mean(sum: Vec4) -> Option<[u8; 3]> {
    (sum.w > 0.0).then(|| store(sum.truncate() / sum.w))
}

fn luxels(chart: &Chart, slots: &[Slot], per_luxel: usize, lights: &[StyledLight], style: u8) -> Vec<[u8; 3]> {
    let sample = |(packet, lane): (usize, usize)| lights[packet].get(style, lane).extend(1.0);
    let of_luxel = |slots: &[Slot]| mean(slots.iter().filter_map(|slot| slot.get()).map(sample).sum());
    let [width, height] = chart.size.map(|side| side as usize);
    let mut grid = LuxelGrid { width, height, luxels: slots.chunks(per_luxel).map(of_luxel).collect() };
    grid.dilate();
    grid.luxels.into_iter().map(Option::unwrap_or_default).collect()
}

/// One layer of a lightmap, row by row. A luxel that has no sample is `None`.
struct LuxelGrid {
    width: usize,
    height: usize,
    luxels: Vec<Option<[u8; 3]>>,
}

impl LuxelGrid {
    /// The luxel at `index` and the eight around it.
    fn around(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let width = self.width;
        let span = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
        span(index / width, self.height).flat_map(move |y| span(index % width, width).map(move |x| y * width + x))
    }

    /// Gives each empty luxel the mean of those around it, ring by ring, so that none shows as a dark seam.
    fn dilate(&mut self) {
        let is_on_edge =
            |&at: &usize| self.luxels[at].is_none() && self.around(at).any(|near| self.luxels[near].is_some());
        let mut ring: Vec<usize> = (0..self.luxels.len()).filter(is_on_edge).collect();
        while !ring.is_empty() {
            let filled: Vec<_> = ring.iter().map(|&at| self.mean_around(at)).collect();
            for (&at, luxel) in ring.iter().zip(filled) {
                self.luxels[at] = luxel;
            }
            ring = ring.iter().flat_map(|&at| self.around(at)).filter(|&near| self.luxels[near].is_none()).collect();
            ring.sort_unstable();
            ring.dedup();
        }
    }

    fn mean_around(&self, index: usize) -> Option<[u8; 3]> {
        let widen = |luxel: [u8; 3]| Vec3::from_array(luxel.map(f32::from)).extend(1.0);
        mean(self.around(index).filter_map(|near| self.luxels[near]).map(widen).sum())
    }
}
