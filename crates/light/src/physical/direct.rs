//! Light that comes straight from lamps, suns and glowing surfaces, found by rays that are aimed at them.

use super::light_tree::{Cluster, LightTree, Receivers};
use super::luxels::{Luxels, Sample};
use super::sampling::{self, fraction, hash, seed_at};
use super::sources::Source;
use super::tracer::{Step, Tracer};
use super::{Effort, each_block, spans};
use glam::{Vec2, Vec3};
use portcullis_format::lights::PhysicalSun;
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::{Aabb, Ray};
use rayon::prelude::*;

/// How many points share one cut through the tree of lights.
const GROUP: usize = 64;
/// Neighbouring luxels are sampled more finely if the darker has less than this share of the other's light.
const EDGE: f32 = 0.6;

/// The light on a point, in lux.
#[derive(Clone, Copy, Default)]
pub struct Direct {
    /// From the suns, and from lamps that had a ray of their own.
    pub exact: Vec3,
    /// From sources, or points on them, that were picked at random.
    pub noisy: Vec3,
}

/// The lights of one style.
pub struct Shiner<'a> {
    pub tracer: &'a Tracer<'a>,
    pub tree: LightTree,
    pub suns: Vec<PhysicalSun>,
    pub effort: &'a Effort,
}

/// Shadow rays that wait to be cast together.
#[derive(Default)]
struct Shadows {
    rays: Vec<Ray>,
    /// For each ray, its point and the light that it brings unless it is stopped.
    loads: Vec<(usize, Vec3)>,
}

impl Direct {
    #[inline]
    pub fn total(self) -> Vec3 {
        self.exact + self.noisy
    }
}

impl Shadows {
    #[inline]
    fn add(&mut self, point: usize, ray: Ray, light: Vec3) {
        if light.max_element() > 0.0 {
            self.rays.push(ray);
            self.loads.push((point, light));
        }
    }

    /// Casts and forgets them, and hands what each brings to `deliver`.
    fn cast(&mut self, tracer: &Tracer, are_alike: bool, mut deliver: impl FnMut(usize, Vec3)) {
        for (share, (point, light)) in tracer.transmission(&self.rays, are_alike).into_iter().zip(self.loads.drain(..))
        {
            deliver(point, light * share);
        }
        self.rays.clear();
    }
}

fn receivers(points: &[(Vec3, Vec3)]) -> Receivers {
    let normal = points.iter().map(|point| point.1).sum::<Vec3>() / points.len() as f32;
    let spread = points.iter().map(|point| point.1.distance_squared(normal)).fold(0.0, f32::max).sqrt();
    Receivers { bounds: Aabb::around(points.iter().map(|point| point.0)), normal, spread }
}

impl Shiner<'_> {
    pub fn is_dark(&self) -> bool {
        self.tree.is_empty() && self.suns.is_empty()
    }

    /// The light on points that lie together, each a position and a normal.
    pub fn shine(&self, points: &[(Vec3, Vec3)], lit: &mut [Direct]) {
        let cut = self.tree.cut(&receivers(points), self.effort.clusters);
        self.add_exact(&cut, points, lit);
        self.add_noisy(&cut, points, lit);
    }

    fn only_lamp(&self, cluster: Cluster) -> Option<&Source> {
        self.tree.only_source(cluster).filter(|source| matches!(source, Source::Lamp(_)))
    }

    fn add_exact(&self, cut: &[Cluster], points: &[(Vec3, Vec3)], lit: &mut [Direct]) {
        let mut shadows = Shadows::default();
        for sun in &self.suns {
            for (index, &(position, normal)) in points.iter().enumerate() {
                shadows.add(index, Ray::new(position, sun.toward), sun.illuminance * normal.dot(sun.toward).max(0.0));
            }
            shadows.cast(self.tracer, true, |index, light| lit[index].exact += light);
        }
        for lamp in cut.iter().filter_map(|&cluster| self.only_lamp(cluster)) {
            for (index, &(position, normal)) in points.iter().enumerate() {
                let (target, light) = lamp.shine(position, normal, Vec2::default);
                shadows.add(index, Ray { reach: 0.9999, ..Ray::between(position, target) }, light);
            }
            shadows.cast(self.tracer, true, |index, light| lit[index].exact += light);
        }
    }

    fn add_noisy(&self, cut: &[Cluster], points: &[(Vec3, Vec3)], lit: &mut [Direct]) {
        let total: f32 = cut.iter().map(|cluster| cluster.importance).sum();
        let mut shadows = Shadows::default();
        let mut seeds = Vec::new();
        for (number, &cluster) in (0..).zip(cut).filter(|&(_, &cluster)| self.only_lamp(cluster).is_none()) {
            if seeds.is_empty() {
                seeds.extend(points.iter().map(|point| seed_at(point.0)));
            }
            let share = cluster.importance / total;
            let count = ((share * self.effort.clusters as f32) as u32).max(1);
            for index in 0..count {
                for (at, &(position, normal)) in points.iter().enumerate() {
                    let seed = hash(seeds[at].wrapping_add(number));
                    let (source, weight) = self.tree.pick(cluster, (index as f32 + fraction(seed)) / count as f32);
                    let (target, light) = source.shine(position, normal, || sampling::point(index, hash(!seed)));
                    shadows.add(at, Ray::between(position, target), light * (weight / count as f32));
                }
            }
            shadows.cast(self.tracer, false, |index, light| lit[index].noisy += light);
        }
    }

    /// The light on every sample.
    pub fn light_samples(&self, luxels: &Luxels, progress: &dyn Progress) -> Result<Vec<Direct>, Error> {
        let mut lit = vec![Direct::default(); luxels.samples.len()];
        if self.is_dark() {
            return Ok(lit);
        }
        each_block("direct light", luxels, &mut lit, progress, |_, samples, lit| {
            for (samples, lit) in samples.chunks(GROUP).zip(lit.chunks_mut(GROUP)) {
                self.shine(&samples.iter().map(Sample::end).collect::<Vec<_>>(), lit);
            }
        })?;
        if self.effort.edge_side > 1 {
            let is_on_edge = edges(luxels, &lit);
            each_block("shadow edges", luxels, &mut lit, progress, |block, samples, lit| {
                for group in spans(0..samples.len(), GROUP) {
                    let on_edges: Vec<_> = group.filter(|at| is_on_edge[block.start + at]).collect();
                    self.refine(luxels, samples, &on_edges, lit);
                }
            })?;
        }
        Ok(lit)
    }

    /// Makes the exact light of the `chosen` samples the mean over their luxels.
    fn refine(&self, luxels: &Luxels, samples: &[Sample], chosen: &[usize], lit: &mut [Direct]) {
        if chosen.is_empty() {
            return;
        }
        let count = self.effort.edge_side * self.effort.edge_side;
        let mut steps = Vec::with_capacity(chosen.len() * count as usize);
        for sample in chosen.iter().map(|&at| &samples[at]) {
            let (across, down) = luxels.flat_normal(sample).any_orthonormal_pair();
            let width = luxels.spacing * f32::from(sample.width) / f32::from(u8::MAX);
            for index in 0..count {
                let offset = (rotated_grid(index, self.effort.edge_side) - 0.5) * width;
                let target = sample.position + across * offset.x + down * offset.y;
                steps.push(Step { ray: Ray::between(sample.position, target), curve: Vec3::ZERO });
            }
        }
        let owners = chosen.iter().flat_map(|&at| std::iter::repeat_n(&samples[at], count as usize));
        let place = |((step, is_cut), sample): ((&Step, bool), &Sample)| {
            (if is_cut { sample.position } else { step.ray.at(1.0) }, sample.normal)
        };
        let points: Vec<_> = steps.iter().zip(self.tracer.are_cut(&steps)).zip(owners).map(place).collect();

        // The cut is that of the first pass, so that the same lamps are exact.
        let first = chosen[0] / GROUP * GROUP;
        let group: Vec<_> = samples[first..].iter().take(GROUP).map(Sample::end).collect();
        let mut fine = vec![Direct::default(); points.len()];
        self.add_exact(&self.tree.cut(&receivers(&group), self.effort.clusters), &points, &mut fine);
        for (&at, fine) in chosen.iter().zip(fine.chunks(count as usize)) {
            lit[at].exact = fine.iter().map(|fine| fine.exact).sum::<Vec3>() / count as f32;
        }
    }
}

/// One of `side` by `side` points in the unit square, no two of which share a row or a column.
fn rotated_grid(index: u32, side: u32) -> Vec2 {
    let [column, row] = [index % side, index / side];
    Vec2::new((column * side + row) as f32 + 0.5, (row * side + side - 1 - column) as f32 + 0.5) / (side * side) as f32
}

/// For each sample, whether its exact light differs sharply from a neighbour's.
fn edges(luxels: &Luxels, lit: &[Direct]) -> Vec<bool> {
    let differs = |pair: &[u32; 2]| {
        let [a, b] = pair.map(|sample| lit[sample as usize].exact.element_sum());
        a.min(b) < EDGE * a.max(b)
    };
    let of_chart = |chart: usize| {
        let own = luxels.of_charts(chart..chart + 1);
        let open = luxels.links(chart).filter(move |link| !luxels.walls[own.start + link.from].is_after(link.axis));
        open.map(|link| link.samples).filter(differs).flatten()
    };
    let found: Vec<u32> = (0..luxels.charts.len()).into_par_iter().flat_map_iter(of_chart).collect();
    let mut is_on_edge = vec![false; lit.len()];
    for sample in found {
        is_on_edge[sample as usize] = true;
    }
    is_on_edge
}
