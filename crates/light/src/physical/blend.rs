//! Gives each sample a blend of the light on the records around it that no wall hides.

use super::cache::{Cache, Record};
use super::direct::Direct;
use super::luxels::Luxels;
use super::parallel::each_block;
use super::samples::Sample;
use super::setting::Setting;
use super::tracer::{Step, Tracer};
use glam::{Vec3, Vec4};
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::Aabb;
use portcullis_spatial::{Builder, Bvh, SpatialIndex};
use rayon::prelude::*;

/// A record has no weight for a sample if the cosine between their normals is less than this.
const UNLIKE: f32 = 0.6;
/// The most records that one sample blends.
const BLENDED: usize = 5;
/// How many samples look for records together.
const GROUP: usize = 32;
/// A record is smoothed with at most this many others, which lie within this many of their radii.
const SMOOTHED: usize = 12;
const SMOOTHING_REACH: f32 = 2.0;
/// Records that differ by this many times their error have half the weight for each other.
const DOUBT: f32 = 2.0;

/// Finds the records around a sample.
pub struct Blender<'a> {
    tracer: &'a Tracer<'a>,
    cache: &'a Cache,
    /// By their numbers.
    records: Vec<&'a Record>,
    reaches: Bvh,
}

/// The records that may have weight for a group of samples, in columns so that all are weighed at once.
#[derive(Default)]
struct Candidates {
    numbers: Vec<u32>,
    positions: [Vec<f32>; 3],
    normals: [Vec<f32>; 3],
    inverse_radii: Vec<f32>,
    /// For the latest sample.
    weights: Vec<f32>,
}

/// Weighted sums of light, with the weight last. A share that a wall may hide is added once all rays are cast.
struct Sums {
    sums: Vec<Vec4>,
    steps: Vec<Step>,
    doubted: Vec<(usize, Vec4)>,
}

impl Candidates {
    fn add(&mut self, number: u32, record: &Record, radius: f32) {
        self.numbers.push(number);
        for axis in 0..3 {
            self.positions[axis].push(record.position[axis]);
            self.normals[axis].push(record.normal[axis]);
        }
        self.inverse_radii.push(radius.recip());
        self.weights.push(0.0);
    }

    /// The `N` greatest weights for `sample`, greatest first, each with its record's number.
    fn heaviest<const N: usize>(&mut self, sample: &Sample) -> [(f32, u32); N] {
        let count = self.numbers.len();
        let [x, y, z] = self.positions.each_ref().map(|column| &column[..count]);
        let [east, north, up] = self.normals.each_ref().map(|column| &column[..count]);
        for (at, (weight, &inverse)) in self.weights[..count].iter_mut().zip(&self.inverse_radii[..count]).enumerate() {
            let normal = Vec3::new(east[at], north[at], up[at]);
            let remoteness = sample.separation(Vec3::new(x[at], y[at], z[at]), normal) * inverse * inverse;
            let closeness = (1.0 - remoteness).max(0.0) * (normal.dot(sample.normal) - UNLIKE).max(0.0);
            *weight = closeness * closeness * inverse;
        }
        let mut kept = [(0.0, 0); N];
        for (&weight, &number) in self.weights.iter().zip(&self.numbers) {
            if weight > kept[N - 1].0 {
                let mut place = N - 1;
                while place > 0 && kept[place - 1].0 < weight {
                    kept[place] = kept[place - 1];
                    place -= 1;
                }
                kept[place] = (weight, number);
            }
        }
        kept
    }
}

impl Sums {
    /// Each starts as a trace of the light that it falls back on.
    fn new(fallbacks: impl Iterator<Item = Vec3>) -> Self {
        Self { sums: fallbacks.map(|light| light.extend(1.0) * 1e-9).collect(), steps: Vec::new(), doubted: Vec::new() }
    }

    #[inline]
    fn add(&mut self, at: usize, light: Vec3, weight: f32, unless_cut: Option<Step>) {
        let share = light.extend(1.0) * weight;
        match unless_cut {
            Some(step) => {
                self.steps.push(step);
                self.doubted.push((at, share));
            }
            None => self.sums[at] += share,
        }
    }

    fn means(mut self, tracer: &Tracer) -> impl Iterator<Item = Vec3> + use<> {
        for ((at, share), _) in self.doubted.into_iter().zip(tracer.are_cut(&self.steps)).filter(|&(_, is_cut)| !is_cut)
        {
            self.sums[at] += share;
        }
        self.sums.into_iter().map(|sum| sum.truncate() / sum.w)
    }
}

impl<'a> Blender<'a> {
    pub fn new(tracer: &'a Tracer, cache: &'a Cache) -> Self {
        let records: Vec<_> = cache.records().collect();
        let boxes: Vec<_> = records.iter().map(|record| Aabb::around([record.position]).grown(record.radius)).collect();
        let reaches = Bvh::build(&boxes, Builder::Lbvh).expect("samples are finite");
        Self { tracer, cache, records, reaches }
    }

    /// The records that have weight for any of `samples` if their radii are multiplied by `reach`, as far as
    /// `margin` beyond their own.
    fn candidates(&self, samples: &[Sample], reach: f32, margin: f32) -> Candidates {
        let bounds = Aabb::around(samples.iter().map(|sample| sample.position));
        let normals = Aabb::around(samples.iter().map(|sample| sample.normal));
        let mut candidates = Candidates::default();
        self.reaches.overlapping(bounds.grown(margin), |number| {
            let record = self.records[number as usize];
            let likest = (record.normal * normals.min).max(record.normal * normals.max).element_sum();
            let radius = record.radius * reach;
            if likest > UNLIKE && record.setting != Setting::Hidden && bounds.distance_to(record.position) < radius {
                candidates.add(number, record, radius);
            }
        });
        candidates
    }

    /// The `lights` of the records, each blended with those around it that differ by little more than its `error`.
    pub fn smoothed(&self, luxels: &Luxels, lights: &[Vec3], error: impl Fn(usize) -> f32 + Sync) -> Vec<Vec3> {
        let of_block = |ends: &[usize]| {
            let own = &self.records[ends[0]..ends[1]];
            let samples: Vec<Sample> = own.iter().map(|record| luxels.samples[record.sample as usize]).collect();
            let mut sums = Sums::new(lights[ends[0]..ends[1]].iter().copied());
            let shown = || (0..own.len()).filter(|&at| own[at].setting != Setting::Hidden);
            let Some(widest) = shown().map(|at| own[at].radius).reduce(f32::max) else {
                return sums.means(self.tracer);
            };
            let mut candidates = self.candidates(&samples, SMOOTHING_REACH, (SMOOTHING_REACH - 1.0) * widest);
            for at in shown() {
                let light = lights[ends[0] + at].element_sum();
                let doubt = (DOUBT * error(ends[0] + at)).max(f32::MIN_POSITIVE);
                let heaviest = candidates.heaviest::<SMOOTHED>(&samples[at]);
                for (weight, number) in heaviest.into_iter().filter(|&(weight, _)| weight > 0.0) {
                    let other = lights[number as usize];
                    let surprise = (other.element_sum() - light) / doubt;
                    let trust = 1.0 / (1.0 + surprise * surprise * surprise * surprise);
                    if trust > 0.05 {
                        sums.add(at, other, weight * trust, self.records[number as usize].step_to(&samples[at]));
                    }
                }
            }
            sums.means(self.tracer)
        };
        self.cache.starts.par_windows(2).flat_map_iter(of_block).collect()
    }

    /// Adds to each sample's exact light the `lights` of the records in its sight.
    pub fn add_to(
        &self,
        luxels: &Luxels,
        lights: &[Vec3],
        lit: &mut [Direct],
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        each_block("blending", luxels, lit, progress, |block, samples, lit| {
            let groups = samples.chunks(GROUP).zip(self.cache.owners[block].chunks(GROUP));
            let blended = groups.flat_map(|(samples, owners)| self.blend(samples, owners, lights).means(self.tracer));
            for (lit, light) in lit.iter_mut().zip(blended) {
                lit.exact += light;
            }
        })
        .map(drop)
    }

    fn blend(&self, samples: &[Sample], owners: &[u32], lights: &[Vec3]) -> Sums {
        let mut sums = Sums::new(owners.iter().map(|&owner| lights[owner as usize]));
        let is_shown = |&at: &usize| self.records[owners[at] as usize].setting != Setting::Hidden;
        let mut candidates = None;
        for at in (0..samples.len()).filter(is_shown) {
            let candidates = candidates.get_or_insert_with(|| self.candidates(samples, 1.0, 0.0));
            let [heaviest @ .., (floor, _)] = candidates.heaviest::<{ BLENDED + 1 }>(&samples[at]);
            // Less the weight of the first that is left out, so that none comes or goes with a step.
            for (weight, number) in heaviest.into_iter().filter(|&(weight, _)| weight > floor) {
                let step = self.records[number as usize].step_to(&samples[at]).filter(|_| number != owners[at]);
                sums.add(at, lights[number as usize], weight - floor, step);
            }
        }
        sums
    }
}
