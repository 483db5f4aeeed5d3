//! Passes light from record to record along their first rays, until it settles.

use super::blend::Blender;
use super::cache::Cache;
use super::direct::Direct;
use super::gather::Sight;
use super::luxels::Luxels;
use glam::Vec3;
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;

/// Bounces end once one changes the records' light by less than this share, in the mean.
const SETTLED: f32 = 0.003;

/// The light of one style once it has bounced, in lux.
pub struct Bounced {
    /// For each sample, what comes straight from the lights.
    pub direct: Vec<Direct>,
    /// For each record, all other light.
    pub gathered: Vec<Vec3>,
    pub reflected: Reflected,
}

/// What a stray ray brings back.
pub struct Reflected {
    of_samples: Vec<Vec3>,
    /// Whether the sky and glowing surfaces count, as they do only in the steady style.
    pub is_steady: bool,
}

impl Reflected {
    /// Zero for `NO_SAMPLE`.
    #[inline]
    pub fn by(&self, sample: u32) -> Vec3 {
        self.of_samples.get(sample as usize).copied().unwrap_or_default()
    }

    /// All the light that comes back along a ray.
    #[inline]
    pub fn along(&self, sight: &Sight) -> Vec3 {
        self.if_steady(sight.emitted) + self.by(sight.sample)
    }

    #[inline]
    fn if_steady(&self, emitted: Vec3) -> Vec3 {
        if self.is_steady { emitted } else { Vec3::ZERO }
    }

    /// Has each sample reflect its `direct` light, and what its record has `gathered`.
    fn update(&mut self, luxels: &Luxels, cache: &Cache, direct: &[Direct], gathered: &[Vec3]) {
        self.of_samples.par_iter_mut().enumerate().with_min_len(4096).for_each(|(index, reflected)| {
            let arriving = direct[index].total() + gathered[cache.owners[index] as usize];
            *reflected = luxels.samples[index].albedo() * arriving;
        });
    }

    /// What the first rays of each record bring back.
    fn on_records(&self, cache: &Cache) -> Vec<Vec3> {
        cache.map(|_, record, met| {
            self.if_steady(record.emitted)
                + met.iter().map(|&sample| self.by(sample)).sum::<Vec3>() / cache.first_rays as f32
        })
    }
}

/// What reflects light, and how often.
pub struct Bouncer<'a> {
    pub luxels: &'a Luxels<'a>,
    pub cache: &'a Cache,
    pub blender: &'a Blender<'a>,
    pub most_bounces: u32,
    /// Whether the records are smoothed before the last bounce.
    pub smooths: bool,
}

impl Bouncer<'_> {
    /// Spreads the `direct` light on each sample through the level.
    pub fn solve(&self, direct: Vec<Direct>, is_steady: bool, progress: &dyn Progress) -> Result<Bounced, Error> {
        let Self { luxels, cache, blender, .. } = self;
        let mut reflected = Reflected { of_samples: vec![Vec3::ZERO; direct.len()], is_steady };
        let mut gathered = reflected.on_records(cache);
        let mut has_bounced_enough = false;
        for bounce in 1..=self.most_bounces {
            progress.checkpoint()?;
            let is_last = has_bounced_enough || bounce == self.most_bounces;
            if is_last && self.smooths {
                // In a corner half of all rays meet one record, whose noise would show as a blotch beside it.
                gathered = blender.smoothed(luxels, &gathered, |_| f32::INFINITY);
            }
            reflected.update(luxels, cache, &direct, &gathered);
            let before = std::mem::replace(&mut gathered, reflected.on_records(cache));
            if is_last {
                break;
            }
            has_bounced_enough = has_settled(&before, &gathered);
        }
        Ok(Bounced { direct, gathered, reflected })
    }
}

fn has_settled(before: &[Vec3], after: &[Vec3]) -> bool {
    let growth = |(before, after): (&Vec3, &Vec3)| 1.0 - before.element_sum() / after.element_sum();
    let lit = before.iter().zip(after).filter(|(_, after)| after.element_sum() > 0.0);
    lit.clone().map(growth).sum::<f32>() <= SETTLED * lit.count() as f32
}
