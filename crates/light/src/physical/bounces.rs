//! Passes light from record to record along their first rays, and then gathers it again where that left too much noise.

use super::cache::{Cache, FIRST_RAYS, Record, Setting};
use super::direct::Direct;
use super::gather::{Gatherer, Sight};
use super::luxels::Luxels;
use super::{Effort, in_parts};
use glam::Vec3;
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;

/// Bounces end once one changes the records' light by less than this share, in the mean.
const SETTLED: f32 = 0.002;
/// Noise is judged against a record's light, or against this share of white if that is more.
const DARK: f32 = 0.03;
/// How many records in a row have their noise judged together, since one may have missed a small bright thing.
const POOL: usize = 24;
/// The most rays that one record casts.
const MOST_RAYS: u32 = 4096;

/// What each sample reflects, in lux.
pub struct Reflected(Vec<Vec3>);

impl Reflected {
    /// Zero for `NO_SAMPLE`.
    #[inline]
    fn by(&self, sample: u32) -> Vec3 {
        self.0.get(sample as usize).copied().unwrap_or_default()
    }

    /// All the light that comes back along a ray.
    #[inline]
    pub fn along(&self, sight: &Sight) -> Vec3 {
        sight.emitted + self.by(sight.sample)
    }

    fn on_records(&self, cache: &Cache) -> Vec<Vec3> {
        cache.map(|_, record, met| {
            record.emitted + met.iter().map(|&sample| self.by(sample)).sum::<Vec3>() / FIRST_RAYS as f32
        })
    }
}

/// The light on each record after `count` bounces, and what the samples reflect in the last.
pub fn solve(
    luxels: &Luxels,
    cache: &Cache,
    direct: &[Direct],
    count: u32,
    progress: &dyn Progress,
) -> Result<(Vec<Vec3>, Reflected), Error> {
    let mut reflected = Reflected(vec![Vec3::ZERO; direct.len()]);
    let mut light = reflected.on_records(cache);
    for _ in 0..count {
        progress.checkpoint()?;
        reflected.0.par_iter_mut().enumerate().with_min_len(4096).for_each(|(index, reflected)| {
            let arriving = direct[index].total() + light[cache.owners[index] as usize];
            *reflected = luxels.samples[index].albedo() * arriving;
        });
        let before = std::mem::replace(&mut light, reflected.on_records(cache));
        let growth = |(before, after): (&Vec3, &Vec3)| 1.0 - before.element_sum() / after.element_sum();
        let lit = before.iter().zip(&light).filter(|(_, after)| after.element_sum() > 0.0);
        if lit.clone().map(growth).sum::<f32>() <= SETTLED * lit.count() as f32 {
            break;
        }
    }
    Ok((light, reflected))
}

/// The second gathering.
pub struct Refinement<'a> {
    pub gatherer: &'a Gatherer<'a>,
    pub cache: &'a Cache,
    pub direct: &'a [Direct],
    pub reflected: &'a Reflected,
    /// The lux that show a surface at its own colour.
    pub white: f32,
    pub effort: &'a Effort,
}

impl Refinement<'_> {
    /// What a record's noise is judged against, summed over red, green and blue.
    fn shown(&self, record: &Record, light: Vec3) -> f32 {
        (light + self.direct[record.sample as usize].total() + DARK * self.white).element_sum()
    }

    /// The variance of one ray's light, over the square of what is [`shown`](Self::shown).
    fn noise(&self, record: &Record, met: &[u32], light: Vec3) -> f32 {
        let reflected = met.iter().map(|&sample| self.reflected.by(sample).element_sum());
        let squares = record.emitted_squares + reflected.map(|light| light * light).sum::<f32>();
        let mean = light.element_sum();
        let shown = self.shown(record, light);
        let noise = (squares / FIRST_RAYS as f32 - mean * mean) / (shown * shown);
        if record.setting == Setting::Hidden || !noise.is_finite() { 0.0 } else { noise.max(0.0) }
    }

    /// For each record, the mean [`noise`](Self::noise) of its pool.
    fn noises(&self, light: &[Vec3]) -> Vec<f32> {
        let mut noises = self.cache.map(|number, record, met| self.noise(record, met, light[number]));
        for pool in noises.chunks_mut(POOL) {
            pool.fill(pool.iter().sum::<f32>() / pool.len() as f32);
        }
        noises
    }

    /// How many rays each record should have in all: enough for the noise that is allowed, as far as the budget goes.
    fn ray_counts(&self, noises: &[f32]) -> Vec<u32> {
        let count = |(noise, record): (&f32, &Record), scale: f32| {
            let batches = ((noise * scale).min(MOST_RAYS as f32) / FIRST_RAYS as f32).round() as u32;
            if record.setting == Setting::Hidden { FIRST_RAYS } else { batches.max(1) * FIRST_RAYS }
        };
        let counts = |scale: f32| noises.iter().zip(self.cache.records()).map(move |each| count(each, scale));
        let mut scale = 1.0 / (self.effort.noise * self.effort.noise);
        while counts(scale).map(|count| u64::from(count - FIRST_RAYS)).sum::<u64>() > self.effort.more_rays {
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
                if count > FIRST_RAYS {
                    let sights = self.gatherer.look_from(record.sample as usize, FIRST_RAYS..count);
                    let sum: Vec3 = sights.iter().map(|sight| self.reflected.along(sight)).sum();
                    *light = (*light * FIRST_RAYS as f32 + sum) / count as f32;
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
