//! Gathers light again at the records where the first rays left too much noise.

use super::bounces::Reflected;
use super::cache::{Cache, Record};
use super::direct::Direct;
use super::effort::Effort;
use super::gather::Gatherer;
use super::parallel::in_parts;
use super::setting::Setting;
use glam::Vec3;
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;

/// Noise is judged against a record's light, or against this share of white if that is more.
const DARK: f32 = 0.03;
/// How many records in a row have their noise judged together, since one may have missed a small bright thing.
const POOL: usize = 24;
/// The most rays that one record casts.
const MOST_RAYS: u32 = 4096;

pub struct Refinement<'a> {
    pub gatherer: &'a Gatherer<'a>,
    pub cache: &'a Cache,
    pub direct: &'a [Direct],
    pub reflected: &'a Reflected,
    /// The lux that show a surface at its own colour.
    pub white: f32,
    pub effort: Effort,
}

impl Refinement<'_> {
    /// What a record's noise is judged against, summed over red, green and blue.
    fn shown(&self, record: &Record, light: Vec3) -> f32 {
        (light + self.direct[record.sample as usize].total() + DARK * self.white).element_sum()
    }

    /// The variance of one ray's light, over the square of what is [`shown`](Self::shown).
    fn noise(&self, record: &Record, met: &[u32], light: Vec3) -> f32 {
        let reflected = met.iter().map(|&sample| self.reflected.by(sample).element_sum());
        let emitted_squares = if self.reflected.is_steady { record.emitted_squares } else { 0.0 };
        let squares = emitted_squares + reflected.map(|light| light * light).sum::<f32>();
        let mean = light.element_sum();
        let shown = self.shown(record, light);
        let noise = (squares / self.cache.first_rays as f32 - mean * mean) / (shown * shown);
        if record.setting == Setting::Hidden || !noise.is_finite() { 0.0 } else { noise.max(0.0) }
    }

    /// For each record, the mean [`noise`](Self::noise) of its pool, or its own if that is more.
    fn noises(&self, light: &[Vec3]) -> Vec<f32> {
        let mut noises = self.cache.map(|number, record, met| self.noise(record, met, light[number]));
        for pool in noises.chunks_mut(POOL) {
            let mean = pool.iter().sum::<f32>() / pool.len() as f32;
            for noise in pool {
                *noise = noise.max(mean);
            }
        }
        noises
    }

    /// How many rays each record should have in all: enough for the noise that is allowed, as far as the budget goes.
    fn ray_counts(&self, noises: &[f32]) -> Vec<u32> {
        let count = |(noise, record): (&f32, &Record), scale: f32| {
            let batches = ((noise * scale).min(MOST_RAYS as f32) / self.cache.first_rays as f32).round() as u32;
            if record.setting == Setting::Hidden {
                self.cache.first_rays
            } else {
                batches.max(1) * self.cache.first_rays
            }
        };
        let counts = |scale: f32| noises.iter().zip(self.cache.records()).map(move |each| count(each, scale));
        let mut scale = 1.0 / (self.effort.noise * self.effort.noise);
        while counts(scale).map(|count| u64::from(count - self.cache.first_rays)).sum::<u64>() > self.effort.more_rays {
            scale *= 0.8;
        }
        counts(scale).collect()
    }

    /// Makes `light`, which is from the first rays, the mean over more. Gives each record's remaining error, in lux.
    pub fn run(&self, light: &mut [Vec3], progress: &dyn Progress) -> Result<Vec<f32>, Error> {
        let cache = self.cache;
        let noises = self.noises(light);
        let counts = self.ray_counts(&noises);
        progress.begin("gathering", cache.blocks.len() as u64);
        let parts = in_parts(light, cache.blocks.iter().map(|block| block.records.len()));
        parts.into_par_iter().zip(&cache.blocks).zip(&cache.starts).try_for_each(|((light, block), &first)| {
            for ((light, record), &count) in light.iter_mut().zip(&block.records).zip(&counts[first..]) {
                if count > self.cache.first_rays {
                    let sights = self.gatherer.look_from(record.sample as usize, self.cache.first_rays..count);
                    let sum: Vec3 = sights.iter().map(|sight| self.reflected.along(sight)).sum();
                    *light = (*light * self.cache.first_rays as f32 + sum) / count as f32;
                }
            }
            progress.advance(1);
            progress.checkpoint()
        })?;
        Ok(cache.map(|number, record, _| {
            (noises[number] / counts[number] as f32).sqrt() * self.shown(record, light[number])
        }))
    }
}
