//! Turns shaded samples into each chart's lightmap.

use crate::chart::Chart;
use crate::lanes::each;
use crate::samples::{Samples, Slot};
use crate::setup::Setup;
use crate::shade::{PacketLight, StyledLight};
use glam::{Vec3, Vec4};
use portcullis_format::lights::FillLight;
use portcullis_format::target::{Layer, Lightmap};
use rayon::prelude::*;
use smallvec::SmallVec;

/// The most styles on one chart. Quake's engine has room for no more.
const LAYERS: usize = 4;
/// A style that is left out is worth telling of if it is this bright anywhere.
const NOTICEABLE: u8 = 16;

/// One chart's samples, and their light.
pub struct Shaded<'a> {
    pub chart: &'a Chart,
    /// Row by row, the slots of each luxel's samples.
    pub slots: &'a [Slot],
    pub lights: &'a [PacketLight],
    /// How many samples a luxel has along its side, and how many more it takes in on each side.
    pub side: usize,
    pub softness: u32,
}

/// The lightmaps of charts that have one sample for each luxel, and how many of them lost a style that could be seen.
pub fn resolve(
    setup: &Setup,
    charts: &[Chart],
    samples: &Samples,
    lights: &[PacketLight],
    softness: u32,
) -> (Vec<Lightmap>, usize) {
    let buried = buried_light(setup, samples, lights);
    let of_chart = |(chart, slots): (&Chart, &Vec<Slot>)| {
        Shaded { chart, slots, lights, side: 1, softness }.lightmap(setup, &buried)
    };
    let (lightmaps, crowded): (_, Vec<bool>) = charts.par_iter().zip(&samples.slots).map(of_chart).unzip();
    (lightmaps, crowded.into_iter().filter(|&is_crowded| is_crowded).count())
}

/// Limited to 255 with its hue kept. It is rounded down, as Quake's tools round, but for what arithmetic has lost.
pub fn store(light: Vec3) -> [u8; 3] {
    (light / (light.max_element() / 255.0).max(1.0)).to_array().map(|channel| (channel + 0.01) as u8)
}

/// For each receiver, the light of faces that are wholly buried. A door's are seen once it opens, so they take the
/// mean of its other faces.
pub fn buried_light(setup: &Setup, samples: &Samples, lights: &[PacketLight]) -> Vec<Vec3> {
    let receivers = &setup.faces.receivers;
    let mut sums = vec![Vec4::ZERO; setup.space.tree.models.len()];
    for (packet, light) in samples.packets.iter().zip(lights) {
        let model = receivers[packet.receiver as usize].model.index();
        if setup.fills[model] != FillLight::None {
            sums[model] += each(packet.used).map(|lane| light.shown.get(0, lane).extend(1.0)).sum::<Vec4>();
        }
    }
    let mean = |sum: Vec4| sum.truncate() / sum.w.max(1.0);
    receivers.iter().map(|own| mean(sums[own.model.index()]).max(own.minimum * setup.settings.range)).collect()
}

impl Shaded<'_> {
    /// Its lightmap, and whether that lost a style that could be seen. `buried` is from [`buried_light`].
    pub fn lightmap(&self, setup: &Setup, buried: &[Vec3]) -> (Lightmap, bool) {
        let chart = self.chart;
        let layer = |style, light: Vec<Vec3>| Layer {
            style,
            luxels: light.iter().map(|&light| store(light)).collect(),
            radiance: if setup.extras.radiance { light } else { Vec::new() },
            directions: if setup.extras.directions {
                self.luxels(style, |lit| &lit.ways).into_iter().map(Vec3::normalize_or_zero).collect()
            } else {
                Vec::new()
            },
        };
        let mut layers: Vec<_> =
            self.styles().into_iter().map(|style| layer(style, self.luxels(style, |lit| &lit.shown))).collect();
        if self.slots.iter().all(|&slot| slot == Slot::NONE) {
            let light = buried[setup.faces.of(chart.faces[0].index()).receiver as usize];
            layers.push(layer(0, vec![light; chart.luxel_count()]));
        }

        let peak = |layer: &Layer| layer.luxels.as_flattened().iter().copied().max().unwrap_or(0);
        let sum = |layer: &Layer| layer.luxels.as_flattened().iter().map(|&value| u64::from(value)).sum::<u64>();
        layers.retain(|layer| peak(layer) > 0);
        layers.sort_by_cached_key(|layer| (std::cmp::Reverse(sum(layer)), layer.style));
        let is_crowded = layers.iter().skip(LAYERS).any(|layer| peak(layer) >= NOTICEABLE);
        layers.truncate(LAYERS);
        (Lightmap { size: chart.size, axes: chart.axes, layers }, is_crowded)
    }

    /// The styles that shine on any of its samples.
    fn styles(&self) -> SmallVec<u8, 8> {
        let mut styles = SmallVec::new();
        let mut last_packet = None;
        for (packet, _) in self.slots.iter().filter_map(|slot| slot.get()) {
            if last_packet.replace(packet) != Some(packet) {
                for &(style, _) in &self.lights[packet].shown.layers {
                    if !styles.contains(&style) {
                        styles.push(style);
                    }
                }
            }
        }
        styles
    }

    /// For each luxel, the mean of its samples' `part`.
    fn luxels(&self, style: u8, part: impl Fn(&PacketLight) -> &StyledLight) -> Vec<Vec3> {
        let sample = |slot: &Slot| {
            slot.get().map_or(Vec4::ZERO, |(packet, lane)| part(&self.lights[packet]).get(style, lane).extend(1.0))
        };
        let [width, height] = self.chart.size.map(|side| side as usize);
        let side = self.side;
        let reach = self.softness.min(crate::MOST_SOFTNESS) as usize;
        let sums: Vec<Vec4> = if reach == 0 {
            self.slots.chunks(side * side).map(|slots| slots.iter().map(sample).sum()).collect()
        } else {
            let at =
                |x: usize, y: usize| &self.slots[((y / side * width + x / side) * side + y % side) * side + x % side];
            let fine =
                (0..height * side).flat_map(|y| (0..width * side).map(move |x| (x, y))).map(|(x, y)| sample(at(x, y)));
            let across = blurred(&fine.collect::<Vec<_>>(), width, side, reach);
            blurred(&across, height, side, reach)
        };
        let mut grid = LuxelGrid { width, height, luxels: sums.into_iter().map(mean).collect() };
        grid.dilate(|near| mean(near.iter().map(|light| light.extend(1.0)).sum()));
        grid.luxels.into_iter().map(Option::unwrap_or_default).collect()
    }
}

/// The mean of the colours whose sum is `sum.xyz` and whose number is `sum.w`.
fn mean(sum: Vec4) -> Option<Vec3> {
    (sum.w > 0.0).then(|| sum.truncate() / sum.w)
}

/// Blurs rows of `length` luxels by `reach` samples, and sums the `side` samples of each luxel. Rows become columns.
fn blurred(samples: &[Vec4], length: usize, side: usize, reach: usize) -> Vec<Vec4> {
    let luxel = |row: &[Vec4], at: usize| {
        let windows = (at * side..(at + 1) * side)
            .map(|middle| &row[middle.saturating_sub(reach)..row.len().min(middle + reach + 1)]);
        windows.flatten().sum::<Vec4>()
    };
    (0..length).flat_map(|at| samples.chunks(length * side).map(move |row| luxel(row, at))).collect()
}

/// A value for each luxel, row by row. A luxel that has no sample is `None`.
pub struct LuxelGrid<T> {
    pub width: usize,
    pub height: usize,
    pub luxels: Vec<Option<T>>,
}

impl<T: Copy> LuxelGrid<T> {
    /// The luxel at `index` and the eight around it.
    fn around(&self, index: usize) -> impl Iterator<Item = usize> + use<T> {
        let width = self.width;
        let span = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
        span(index / width, self.height).flat_map(move |y| span(index % width, width).map(move |x| y * width + x))
    }

    /// Gives each empty luxel a `blend` of those around it, ring by ring, so that none shows as a dark seam.
    pub fn dilate(&mut self, blend: impl Fn(&[T]) -> Option<T>) {
        let is_on_edge =
            |&at: &usize| self.luxels[at].is_none() && self.around(at).any(|near| self.luxels[near].is_some());
        let mut ring: Vec<usize> = (0..self.luxels.len()).filter(is_on_edge).collect();
        while !ring.is_empty() {
            let blended =
                |&at: &usize| blend(&self.around(at).filter_map(|near| self.luxels[near]).collect::<SmallVec<T, 9>>());
            let filled: Vec<_> = ring.iter().map(blended).collect();
            for (&at, luxel) in ring.iter().zip(filled) {
                self.luxels[at] = luxel;
            }
            ring = ring.iter().flat_map(|&at| self.around(at)).filter(|&near| self.luxels[near].is_none()).collect();
            ring.sort_unstable();
            ring.dedup();
        }
    }
}
