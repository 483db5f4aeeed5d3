//! Light that comes straight from lamps, suns and glowing surfaces, found by rays that are aimed at them.

use super::effort::Effort;
use super::light_tree::{Cluster, LightTree, Receivers};
use super::luxels::Luxels;
use super::parallel::each_block;
use super::samples::Sample;
use super::sampling::{self, fraction, hash, seed_at};
use super::shadow_edges;
use super::sources::Source;
use super::tracer::Tracer;
use glam::{Vec2, Vec3};
use portcullis_format::lights::PhysicalSun;
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::{Aabb, Ray};

/// How many points share one cut through the tree of lights.
pub const GROUP: usize = 64;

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

    /// Only the exact light on `points`, from the lamps that are exact for the `group` that they lie among.
    pub fn shine_exactly(&self, group: &[(Vec3, Vec3)], points: &[(Vec3, Vec3)], lit: &mut [Direct]) {
        self.add_exact(&self.tree.cut(&receivers(group), self.effort.clusters), points, lit);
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
        shadow_edges::smooth(self, luxels, &mut lit, progress)?;
        Ok(lit)
    }
}
