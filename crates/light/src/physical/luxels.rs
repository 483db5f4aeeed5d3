//! The point at which each luxel is sampled, in an order that keeps neighbours together, and the walls between luxels.

use super::sampling::{hash, seed_at};
use super::tracer::{self, Step, Tracer};
use super::{in_parts, spans};
use crate::chart::Chart;
use crate::setup::Setup;
use crate::spots;
use crate::surface::{Corner, Surface, SurfacePoint};
use glam::{UVec3, Vec2, Vec3};
use portcullis_format::{FaceId, srgb};
use portcullis_geom::Ray;
use rayon::prelude::*;
use std::ops::Range;

/// In units, how far in front of its face a sample stands, and how much farther for each unit from the origin.
const LIFT: f32 = 0.05;
const ROUNDING: f32 = 1e-6;
/// In units, how far a sample stays from an edge where a wall may stand.
const INSET: f32 = 0.2;
/// A sample is covered if something lies over it within this many luxels, as a rug lies over a floor.
const COVER: f32 = 0.25;
/// So it is if it faces a back within this many, as a wall does under a brick that juts out of it.
const ENCLOSURE: f32 = 1.5;
/// What can be passed within this many luxels, or this many units, is a thing in the way and no wall.
const DETOUR: f32 = 1.5;
const SHORTEST_DETOUR: f32 = 12.0;
/// A block is a cube whose side, in quarters of a luxel, has this many bits.
const BLOCK_BITS: u32 = 6;
/// A block of more samples is divided, since the work in one grows with their square.
const LARGEST_BLOCK: usize = 1024;
/// How many charts one task takes.
const CHARTS_PER_TASK: usize = 64;

/// A luxel that no face reads has no sample.
pub const NO_SAMPLE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Sample {
    /// In the world's coordinates, just in front of its face.
    pub position: Vec3,
    /// For shading.
    pub normal: Vec3,
    pub face: FaceId,
    /// The share of the light that it reflects, in sRGB.
    pub albedo: [u8; 3],
    pub is_covered: bool,
    /// The side of the surface that it stands for, in 255ths of the distance between luxels.
    pub width: u8,
}

/// The walls around one luxel.
#[derive(Clone, Copy, Default)]
pub struct Walls(u8);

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

impl Walls {
    #[inline]
    pub fn are_any(self) -> bool {
        self.0 != 0
    }

    /// Whether a wall parts it from the next luxel across (0) or down (1).
    #[inline]
    pub fn is_after(self, axis: usize) -> bool {
        self.0 & 1 << axis != 0
    }

    #[inline]
    pub fn is_before(self, axis: usize) -> bool {
        self.0 & 4 << axis != 0
    }
}

impl Sample {
    const NONE: Self =
        Self { position: Vec3::ZERO, normal: Vec3::Z, face: FaceId::NONE, albedo: [0; 3], is_covered: false, width: 0 };

    #[inline]
    pub fn albedo(&self) -> Vec3 {
        Vec3::from_array(self.albedo.map(srgb::to_linear))
    }

    /// The square of its distance from a point on another surface, where a difference in height counts more.
    #[inline(always)]
    pub fn separation(&self, position: Vec3, normal: Vec3) -> f32 {
        let way = self.position - position;
        let height = way.dot(self.normal + normal);
        way.length_squared() + height * height
    }

    #[inline]
    pub fn end(&self) -> (Vec3, Vec3) {
        (self.position, self.normal)
    }
}

/// `point`, moved far enough along `normal` that its own face does not shadow it.
#[inline]
pub fn lifted(point: Vec3, normal: Vec3) -> Vec3 {
    point + normal * (LIFT + ROUNDING * point.abs().max_element())
}

/// Ends the surface at each edge that a wall stands on, so that the two sides share no luxel.
pub fn part_at_walls(setup: &Setup, tracer: &Tracer, surface: &mut Surface, spacing: f32) {
    surface.inset = INSET;
    surface.part_where(|face, corner: &Corner, end| {
        if corner.position.distance_squared(end) < spacing * spacing {
            return false;
        }
        let normal = setup.space.tree.faces[face].plane.normal;
        let middle = corner.position.midpoint(end) + setup.space.origins[setup.faces.of(face).model.index()];
        let above = lifted(middle + normal * INSET, normal);
        tracer.is_cut(&Step {
            ray: Ray::between(above + corner.inward * INSET, above - corner.inward * INSET),
            curve: normal,
        })
    });
}

/// The bits of `place` in Morton's order, up to `BITS` of each coordinate.
fn interleaved<const BITS: u32>(place: UVec3) -> u64 {
    let spread = |value: u32| {
        let mut bits = u64::from(value) & ((1 << BITS) - 1);
        for (shift, mask) in [(16, 0xFF00_00FF), (8, 0xF0_0F00_F00F), (4, 0x0C30_C30C_30C3), (2, 0x2492_4924_9249)] {
            bits = (bits | bits << shift) & mask;
        }
        bits
    };
    spread(place.x) | spread(place.y) << 1 | spread(place.z) << 2
}

/// What samples are sorted by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// Its block, the way that it faces, and its place in the block.
    place: u64,
    /// The same for samples that are as good as equal.
    likeness: u32,
    luxel: u32,
}

impl Key {
    fn new(sample: &Sample, luxel: usize, spacing: f32) -> Self {
        let place = (sample.position * (4.0 / spacing) + 1.37).floor().as_ivec3().as_uvec3();
        let axis = sample.normal.abs().max_position();
        let facing = 4 * axis as u64 + 2 * u64::from(sample.normal[axis] < 0.0) + u64::from(sample.is_covered);
        let block = interleaved::<14>(place >> BLOCK_BITS) << 4 | facing;
        Self {
            place: block << (3 * BLOCK_BITS) | interleaved::<BLOCK_BITS>(place),
            likeness: seed_at(sample.position) ^ hash(seed_at(sample.normal * 4.0)),
            luxel: luxel as u32,
        }
    }

    fn block(self) -> u64 {
        self.place >> (3 * BLOCK_BITS)
    }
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
        luxels.arrange(placed);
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
                let position = lifted(point, flat);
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

    /// Sorts the luxels' samples into blocks, and keeps one of those that are equal.
    fn arrange(&mut self, placed: Vec<Sample>) {
        let is_used = |&(_, sample): &(usize, &Sample)| sample.face != FaceId::NONE;
        let key = |(luxel, sample)| Key::new(sample, luxel, self.spacing);
        let mut keys: Vec<Key> = placed.par_iter().enumerate().filter(is_used).map(key).collect();
        keys.par_sort_unstable();
        self.sample_of = vec![NO_SAMPLE; placed.len()];
        self.samples.reserve_exact(keys.len());
        for block in keys.chunk_by(|a, b| a.block() == b.block()) {
            let first = self.samples.len();
            for equals in block.chunk_by(|a, b| (a.place, a.likeness) == (b.place, b.likeness)) {
                for key in equals {
                    self.sample_of[key.luxel as usize] = self.samples.len() as u32;
                }
                self.samples.push(placed[equals[0].luxel as usize]);
            }
            self.blocks.extend(spans(first..self.samples.len(), LARGEST_BLOCK));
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

    fn find_walls(&self, tracer: &Tracer, charts: Range<usize>, walls: &mut [Walls]) {
        let of_chart = |(chart, own): (usize, Range<usize>)| self.links(chart).map(move |link| (own.start, link));
        let links: Vec<_> = self.each(charts).flat_map(of_chart).collect();
        let step = |(_, link): &(usize, Link)| {
            let [from, to] = link.samples.map(|sample| self.samples[sample as usize].end());
            Step::between(from, to)
        };
        let cut = tracer.are_cut(&links.iter().map(step).collect::<Vec<_>>());
        for ((first, link), is_cut) in links.into_iter().zip(cut) {
            walls[first + link.from].0 |= u8::from(is_cut) << link.axis;
            walls[first + link.to].0 |= u8::from(is_cut) << (2 + link.axis);
        }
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

    /// Whether a wall parts two samples that lie close together, with no short way over or around it.
    pub fn are_sealed_apart(&self, tracer: &Tracer, samples: [u32; 2]) -> bool {
        let [from, to] = samples.map(|sample| &self.samples[sample as usize]);
        let up = self.flat_normal(from) * (DETOUR * self.spacing).max(SHORTEST_DETOUR);
        let aside = (to.position - from.position).normalize_or_zero().cross(up);
        let is_blocked = |shift: Vec3| {
            let path = [from.position, from.position + shift, to.position + shift, to.position];
            [1, 0, 2]
                .iter()
                .any(|&leg| tracer.is_cut(&Step { ray: Ray::between(path[leg], path[leg + 1]), curve: Vec3::ZERO }))
        };
        tracer.is_cut(&Step::between(from.end(), to.end()))
            && [up, aside + up / 4.0, up / 4.0 - aside].into_iter().all(is_blocked)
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
