//! The luxels of every chart, and the sample that each shows.

use super::blocks::{self, Sorted};
use super::parallel::{in_parts, spans};
use super::samples::{NO_SAMPLE, Sample, lifted};
use super::tracer::{self, Step, Tracer};
use super::walls::Walls;
use crate::chart::Chart;
use crate::setup::Setup;
use crate::spots;
use crate::surface::{Surface, SurfacePoint};
use glam::{Vec2, Vec3};
use portcullis_format::{FaceId, srgb};
use portcullis_geom::Ray;
use rayon::prelude::*;
use std::ops::Range;

/// A sample is covered if something lies over it within this many luxels, as a rug lies over a floor.
const COVER: f32 = 0.25;
/// So it is if it faces a back within this many, as a wall does under a brick that juts out of it.
const ENCLOSURE: f32 = 1.5;
/// In units, how far every sample is moved along its face. One that lay exactly in a wall would see both sides of it.
const NUDGE: Vec3 = Vec3::new(0.047, 0.029, 0.013);
/// How many charts one task takes.
const CHARTS_PER_TASK: usize = 64;

/// Two luxels side by side.
pub struct Link {
    /// 0 across and 1 down.
    pub axis: usize,
    /// Counted from their chart's first.
    pub from: usize,
    pub to: usize,
    pub samples: [u32; 2],
}

pub struct Luxels<'a> {
    setup: &'a Setup<'a>,
    pub charts: &'a [Chart],
    /// In units, about how far apart luxels are.
    pub spacing: f32,
    pub samples: Vec<Sample>,
    /// Runs of samples that lie in one block and face about one way.
    pub blocks: Vec<Range<usize>>,
    /// For each chart, its first luxel; and then the number of luxels.
    starts: Vec<usize>,
    /// For each luxel, its sample. Charts that meet share those that are in one place.
    pub sample_of: Vec<u32>,
    /// For each luxel.
    pub walls: Vec<Walls>,
    /// For each face, its chart; `u32::MAX` if it takes no light.
    chart_of: Vec<u32>,
}

impl<'a> Luxels<'a> {
    pub fn place(setup: &'a Setup, tracer: &Tracer, surface: Surface, charts: &'a [Chart], spacing: f32) -> Self {
        let mut starts = vec![0];
        let mut chart_of = vec![u32::MAX; setup.space.tree.faces.len()];
        for (index, chart) in charts.iter().enumerate() {
            starts.push(starts[index] + chart.luxel_count());
            for face in &chart.faces {
                chart_of[face.index()] = index as u32;
            }
        }
        let mut luxels = Self {
            setup,
            charts,
            spacing,
            samples: Vec::new(),
            blocks: Vec::new(),
            sample_of: Vec::new(),
            walls: Vec::new(),
            starts,
            chart_of,
        };
        let placed =
            luxels.for_charts(Sample::NONE, |charts, samples| luxels.sample(tracer, &surface, charts, samples));
        drop(surface);
        let Sorted { samples, blocks, sample_of } = blocks::sort(&placed, spacing);
        drop(placed);
        luxels = Self { samples, blocks, sample_of, ..luxels };
        luxels.walls = luxels.for_charts(Walls::default(), |charts, walls| luxels.find_walls(tracer, charts, walls));
        luxels
    }

    /// The luxels of some charts.
    #[inline]
    pub fn of_charts(&self, charts: Range<usize>) -> Range<usize> {
        self.starts[charts.start]..self.starts[charts.end]
    }

    /// A value for each luxel. `fill` is given a few charts at a time, and the values of their luxels.
    pub fn for_charts<T: Clone + Send>(&self, blank: T, fill: impl Fn(Range<usize>, &mut [T]) + Sync) -> Vec<T> {
        let mut values = vec![blank; self.starts[self.charts.len()]];
        let tasks: Vec<_> = spans(0..self.charts.len(), CHARTS_PER_TASK).collect();
        let parts = in_parts(&mut values, tasks.iter().map(|charts| self.of_charts(charts.clone()).len()));
        tasks.into_par_iter().zip(parts).for_each(|(charts, values)| fill(charts, values));
        values
    }

    /// Each of `charts`, with its luxels counted from the first chart's.
    pub fn each(&self, charts: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let first = self.starts[charts.start];
        charts.map(move |chart| (chart, self.starts[chart] - first..self.starts[chart + 1] - first))
    }

    fn sample(&self, tracer: &Tracer, surface: &Surface, charts: Range<usize>, samples: &mut [Sample]) {
        let mut upward = Vec::new();
        for (chart, own) in self.each(charts) {
            let width = (self.charts[chart].narrowest_luxel() / self.spacing * 255.0) as u8;
            for (number, spot) in spots::of_chart(surface, &self.charts[chart], 1) {
                let SurfacePoint { face, position } = spot;
                let role = self.setup.faces.of(face);
                let point = position + self.setup.space.origins[role.model.index()];
                let flat = surface.plane(face).normal;
                let albedo = if role.reflects { tracer.materials.colour(face, point).truncate() } else { Vec3::ZERO };
                let position = lifted(point + NUDGE.reject_from_normalized(flat), flat);
                samples[own.start + number as usize] = Sample {
                    position,
                    normal: surface.normal(spot),
                    face: FaceId::new(face),
                    albedo: albedo.to_array().map(srgb::to_byte),
                    is_covered: false,
                    width,
                };
                upward.push(Ray { origin: position, direction: flat, reach: ENCLOSURE * self.spacing });
            }
        }
        let placed = samples.iter_mut().filter(|sample| sample.face != FaceId::NONE);
        for (sample, wall) in placed.zip(tracer.first_walls(&upward)) {
            sample.is_covered = wall.is_some_and(|wall| wall.distance < COVER * self.spacing || !wall.front);
        }
    }

    /// Each two luxels of a chart that are side by side and have different samples.
    pub fn links(&self, chart: usize) -> impl Iterator<Item = Link> {
        let sample_of = &self.sample_of[self.of_charts(chart..chart + 1)];
        let [width, height] = self.charts[chart].size.map(|side| side as usize);
        let link =
            move |axis, from: usize, to: usize| Link { axis, from, to, samples: [sample_of[from], sample_of[to]] };
        let across = (0..height).flat_map(move |y| (y * width + 1..(y + 1) * width).map(move |to| link(0, to - 1, to)));
        let down = (width..sample_of.len()).map(move |to| link(1, to - width, to));
        across.chain(down).filter(|link| link.samples[0] != link.samples[1] && !link.samples.contains(&NO_SAMPLE))
    }

    /// The sample nearest to `point` on `face` that no wall parts from it; `NO_SAMPLE` if there is none.
    #[inline]
    pub fn sample_at(&self, tracer: &Tracer, face: usize, point: Vec3) -> u32 {
        let index = self.chart_of[face] as usize;
        let Some(chart) = self.charts.get(index) else { return NO_SAMPLE };
        let origins = &self.setup.space.origins;
        let local = if origins.len() == 1 { point } else { point - origins[self.setup.faces.of(face).model.index()] };
        let last = Vec2::from_array(chart.size.map(|side| side as f32)) - 1.0;
        let place = chart.place(local).max(Vec2::ZERO).min(last);
        let luxel = |at: Vec2| self.starts[index] + at.y as usize * chart.size[0] as usize + at.x as usize;
        let nearest = luxel(place + 0.5);
        if !self.walls[nearest].are_any() && self.sample_of[nearest] != NO_SAMPLE {
            return self.sample_of[nearest];
        }

        let flat = self.setup.space.tree.faces[face].plane.normal;
        let here = (lifted(point, flat), flat);
        let mut corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|step| (place.floor() + step).min(last));
        corners.sort_by(|a, b| a.distance_squared(place).total_cmp(&b.distance_squared(place)));
        let is_in_sight = |&sample: &u32| {
            self.samples.get(sample as usize).is_some_and(|sample| !tracer.is_cut(&Step::between(here, sample.end())))
        };
        corners.into_iter().map(|corner| self.sample_of[luxel(corner)]).find(is_in_sight).unwrap_or(NO_SAMPLE)
    }

    /// The normal of a sample's face.
    #[inline]
    pub fn flat_normal(&self, sample: &Sample) -> Vec3 {
        self.setup.space.tree.faces[sample.face.index()].plane.normal
    }

    pub fn is_on_back(&self, sample: &Sample) -> bool {
        tracer::is_back(self.setup, sample.face.index())
    }
}
