//! An irradiance cache (Ward et al. 1988). Light that is not aimed at changes slowly, so it is gathered at a few of the
//! samples, called records, which lie closer together where other surfaces are near.

use super::direct::Direct;
use super::effort::Effort;
use super::gather::{Gatherer, Sight};
use super::parallel::{each_block, in_parts};
use super::samples::{NO_SAMPLE, Sample};
use super::setting::Setting;
use super::tracer::{Step, Tracer};
use glam::Vec3;
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;
use std::ops::Range;

/// In luxels, the greatest radius of a record.
const GREATEST_RADIUS: f32 = 12.0;
/// A sample needs a record within this share of its radius.
const NEAR: f32 = 0.65;
/// In units, the longest that a ray counts as when a space is measured.
const ROOMY: f32 = 96.0;

#[derive(Clone, Copy)]
pub struct Record {
    pub sample: u32,
    pub position: Vec3,
    pub normal: Vec3,
    pub radius: f32,
    /// No wall is nearer than this.
    clearance: f32,
    pub setting: Setting,
    /// From 0 in the open or in a cranny, to 1 in a room.
    pub roominess: f32,
    /// The area of the samples that it was made for, in square luxels.
    pub area: f32,
    /// The mean light that its first rays found from the sky and from glowing surfaces, and their summed squares.
    pub emitted: Vec3,
    pub emitted_squares: f32,
}

/// The records of one block.
#[derive(Default)]
pub struct Records {
    pub records: Vec<Record>,
    /// The samples that their first rays met.
    met: Vec<u32>,
    /// For each record, where its part of `met` ends.
    ends: Vec<u32>,
}

pub struct Cache {
    /// How many rays each record has cast.
    pub first_rays: u32,
    pub blocks: Vec<Records>,
    /// For each block the number of its first record; and then the number of records.
    pub starts: Vec<usize>,
    /// For each sample, the number of a record that is near it and in its sight.
    pub owners: Vec<u32>,
}

impl Record {
    fn new(gatherer: &Gatherer, effort: &Effort, index: usize, sights: &[Sight], direct: &[Direct]) -> Self {
        let luxels = gatherer.luxels;
        let sample = &luxels.samples[index];
        let count = sights.len() as f32;
        let mean = |value: &dyn Fn(&Sight) -> f32| sights.iter().map(value).sum::<f32>() / count;
        let nearness = mean(&|sight| sight.distance.max(luxels.spacing).recip());
        let emitted = sights.iter().map(|sight| sight.emitted).sum::<Vec3>() / count;
        Self {
            sample: index as u32,
            position: sample.position,
            normal: sample.normal,
            radius: (effort.reach / nearness)
                .clamp(effort.least_radius * luxels.spacing, GREATEST_RADIUS * luxels.spacing),
            // Some ray meets any wall at less than twice its distance.
            clearance: 0.45 * sights.iter().map(|sight| sight.distance).fold(f32::MAX, f32::min),
            setting: Setting::of(gatherer, index, sights, direct),
            roominess: mean(&|sight| if sight.sample == NO_SAMPLE { 0.0 } else { sight.distance.min(ROOMY) }) / ROOMY,
            area: 0.0,
            emitted,
            emitted_squares: sights.iter().map(|sight| sight.emitted.element_sum() * sight.emitted.element_sum()).sum(),
        }
    }

    /// The way to `sample`, unless that is too short for any wall to cut.
    #[inline]
    pub fn step_to(&self, sample: &Sample) -> Option<Step> {
        let is_clear = self.position.distance_squared(sample.position) <= self.clearance * self.clearance;
        (!is_clear).then(|| Step::between((self.position, self.normal), sample.end()))
    }
}

impl Records {
    /// The samples that a record's first rays met.
    #[inline]
    pub fn met_by(&self, record: usize) -> &[u32] {
        let start = record.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.met[start as usize..self.ends[record] as usize]
    }

    /// Adds records until each sample of the block has one in `owners`.
    fn place(gatherer: &Gatherer, effort: &Effort, direct: &[Direct], block: Range<usize>, owners: &mut [u32]) -> Self {
        let luxels = gatherer.luxels;
        let samples = &luxels.samples[block.clone()];
        let mut placed = Self::default();
        let mut waiting: Vec<usize> = (0..samples.len()).collect();
        let mut radius = GREATEST_RADIUS * luxels.spacing;
        while !waiting.is_empty() {
            let chosen = amid_first(samples, &waiting, NEAR * radius, effort.alike);
            let sights = gatherer.look_from(block.start + chosen, 0..effort.first_rays);
            let mut record = Record::new(gatherer, effort, block.start + chosen, &sights, direct);
            let mut served = served_by(gatherer.tracer, &record, samples, &waiting, effort.alike);
            if !served.contains(&chosen) {
                served.push(chosen);
            }
            for at in served {
                owners[at] = placed.records.len() as u32;
                let width = (f32::from(samples[at].width) + 1.0) / 256.0;
                record.area += width * width;
            }
            waiting.retain(|&at| owners[at] == u32::MAX);
            radius = record.radius;
            placed.records.push(record);
            placed.met.extend(sights.iter().map(|sight| sight.sample).filter(|&sample| sample != NO_SAMPLE));
            placed.ends.push(placed.met.len() as u32);
        }
        placed.records.shrink_to_fit();
        placed.met.shrink_to_fit();
        placed
    }
}

/// The one of the `waiting` samples that lies amid those which a record of this `reach` might serve with the first.
fn amid_first(samples: &[Sample], waiting: &[usize], reach: f32, alike: f32) -> usize {
    let first = &samples[waiting[0]];
    let is_near = |sample: &Sample| {
        sample.position.distance_squared(first.position) < 3.0 * reach * reach
            && sample.normal.dot(first.normal) > alike
    };
    let near: Vec<usize> = waiting.iter().copied().filter(|&at| is_near(&samples[at])).collect();
    let middle = near.iter().map(|&at| samples[at].position).sum::<Vec3>() / near.len() as f32;
    let distance = |at: usize| samples[at].position.distance_squared(middle);
    near.into_iter().min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or(waiting[0])
}

/// The `waiting` samples that are near `record` and in its sight.
fn served_by(tracer: &Tracer, record: &Record, samples: &[Sample], waiting: &[usize], alike: f32) -> Vec<usize> {
    let reach = NEAR * record.radius;
    let is_near = |&at: &usize| {
        samples[at].separation(record.position, record.normal) < reach * reach
            && record.normal.dot(samples[at].normal) > alike
    };
    let mut served = Vec::new();
    let mut doubted = Vec::new();
    let mut steps = Vec::new();
    for at in waiting.iter().copied().filter(is_near) {
        match record.step_to(&samples[at]) {
            Some(step) => {
                doubted.push(at);
                steps.push(step);
            }
            None => served.push(at),
        }
    }
    served.extend(doubted.into_iter().zip(tracer.are_cut(&steps)).filter(|&(_, is_cut)| !is_cut).map(|(at, _)| at));
    served
}

impl Cache {
    pub fn place(
        gatherer: &Gatherer,
        effort: &Effort,
        direct: &[Direct],
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let luxels = gatherer.luxels;
        let mut owners = vec![u32::MAX; luxels.samples.len()];
        let place = |block, _: &[Sample], owners: &mut [u32]| Records::place(gatherer, effort, direct, block, owners);
        let blocks = each_block("sky and bounces", luxels, &mut owners, progress, place)?;
        let mut starts = vec![0];
        for (index, (block, placed)) in luxels.blocks.iter().zip(&blocks).enumerate() {
            for owner in &mut owners[block.clone()] {
                *owner += starts[index] as u32;
            }
            starts.push(starts[index] + placed.records.len());
        }
        Ok(Self { first_rays: effort.first_rays, blocks, starts, owners })
    }

    /// For each sample.
    pub fn settings(&self) -> Vec<Setting> {
        let of_records: Vec<_> = self.records().map(|record| record.setting).collect();
        self.owners.iter().map(|&owner| of_records[owner as usize]).collect()
    }

    /// In the order of their numbers.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.blocks.iter().flat_map(|block| &block.records)
    }

    /// A value for each record, from its number, itself and the samples that it met.
    pub fn map<T: Clone + Default + Send>(&self, value: impl Fn(usize, &Record, &[u32]) -> T + Sync) -> Vec<T> {
        let mut values = vec![T::default(); self.starts[self.blocks.len()]];
        let parts = in_parts(&mut values, self.blocks.iter().map(|block| block.records.len()));
        parts.into_par_iter().zip(&self.blocks).zip(&self.starts).for_each(|((values, block), first)| {
            for (index, (target, record)) in values.iter_mut().zip(&block.records).enumerate() {
                *target = value(first + index, record, block.met_by(index));
            }
        });
        values
    }
}
