//! Each chart's light in each style, as the file holds it.

use super::direct::Direct;
use super::filter::ChartFilter;
use super::luxels::Luxels;
use super::setting::Setting;
use super::tracer::Tracer;
use crate::atlas::{Atlas, opaque};
use glam::Vec3;
use portcullis_format::{FULL_LIGHT, HdrColour, NO_STYLE, srgb};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The most layers that a chart has besides its steady one.
const MOST_STYLED: usize = 3;
/// A styled layer that is nowhere brighter than this share of white is left out.
const FAINT: f32 = 0.001;

struct StyledLayer {
    style: u8,
    brightest: f32,
    luxels: Vec<HdrColour>,
}

pub struct Layers<'a> {
    luxels: &'a Luxels<'a>,
    tracer: &'a Tracer<'a>,
    /// For each sample.
    settings: Vec<Setting>,
    /// The lux that are stored as 1.
    white: f32,
    /// For each luxel.
    steady: Vec<HdrColour>,
    /// By chart, brightest first.
    styled: FxHashMap<usize, Vec<StyledLayer>>,
}

/// As an atlas or a probe without high dynamic range holds it: a factor on sRGB colours. Too bright, it keeps its hue.
pub fn low_range(light: HdrColour) -> [u8; 4] {
    let light = light.get() * srgb::to_linear(FULL_LIGHT as u8);
    opaque((light / light.max_element().max(1.0)).to_array().map(srgb::to_byte))
}

impl<'a> Layers<'a> {
    /// `minimum` is the least light that is stored.
    pub fn new(
        luxels: &'a Luxels,
        tracer: &'a Tracer,
        settings: Vec<Setting>,
        lit: &[Direct],
        white: f32,
        minimum: Vec3,
    ) -> Self {
        let mut layers = Self { luxels, tracer, settings, white, steady: Vec::new(), styled: FxHashMap::default() };
        layers.steady = luxels.for_charts(HdrColour::default(), |charts, stored| {
            let mut light = Vec::new();
            for (chart, own) in luxels.each(charts) {
                layers.filter(chart, lit, &mut light);
                for (stored, light) in stored[own].iter_mut().zip(&light) {
                    *stored = HdrColour::new(light.max(minimum));
                }
            }
        });
        layers
    }

    /// Puts a chart's luxels in `light`, as shares of white.
    fn filter(&self, chart: usize, lit: &[Direct], light: &mut Vec<Vec3>) {
        light.resize(self.luxels.charts[chart].luxel_count(), Vec3::ZERO);
        ChartFilter::new(self.luxels, self.tracer, chart, &self.settings).run(lit, light);
        for light in light {
            *light /= self.white;
        }
    }

    pub fn add_style(&mut self, style: u8, lit: &[Direct]) {
        let layer = |light: &mut Vec<Vec3>, chart: usize| {
            self.filter(chart, lit, light);
            let brightest = light.iter().map(|light| light.max_element()).fold(0.0, f32::max);
            let luxels = || light.iter().copied().map(HdrColour::new).collect();
            (brightest > FAINT).then(|| (chart, StyledLayer { style, brightest, luxels: luxels() }))
        };
        let found: Vec<_> =
            (0..self.luxels.charts.len()).into_par_iter().map_init(Vec::new, layer).flatten_iter().collect();
        for (chart, layer) in found {
            let layers = self.styled.entry(chart).or_default();
            layers.insert(layers.partition_point(|known| known.brightest >= layer.brightest), layer);
        }
    }

    /// How many charts have more styles than they can keep.
    pub fn crowded(&self) -> usize {
        self.styled.values().filter(|layers| layers.len() > MOST_STYLED).count()
    }

    /// The layout, and its image.
    pub fn pack(&self) -> (Atlas<'a>, Vec<HdrColour>) {
        let styles = |chart: usize| {
            let mut styles = [0, NO_STYLE, NO_STYLE, NO_STYLE];
            for (style, layer) in styles[1..].iter_mut().zip(self.styled.get(&chart).into_iter().flatten()) {
                *style = layer.style;
            }
            styles
        };
        let atlas = Atlas::new(self.luxels.charts, (0..self.luxels.charts.len()).map(styles).collect());
        let luxel = |chart: usize, layer: usize, luxel: usize| match layer {
            0 => self.steady[self.luxels.of_charts(chart..chart + 1).start + luxel],
            _ => self.styled[&chart][layer - 1].luxels[luxel],
        };
        let image = atlas.image(HdrColour::default(), HdrColour::new(Vec3::ONE), luxel);
        (atlas, image)
    }
}
