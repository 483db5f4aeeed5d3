//! A grid of ambient cubes (McTaggart 2004) through the open space: each is six samples that face along the axes.

use crate::lightmaps;
use crate::samples::{self, Sample, Samples, Slot};
use crate::setup::Setup;
use crate::setup::faces::PROBE;
use crate::shade::StyledLight;
use crate::space::Space;
use glam::{UVec3, Vec3};
use portcullis_format::{Contents, ModelId, Probe};
use rayon::prelude::*;

pub const SIDES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
/// The grid is made coarser until it has no more points than this, and no more probes than the next.
const MOST_POINTS: f32 = 500_000.0;
const MOST_PROBES: usize = 12_000;

pub struct Grid {
    pub origin: Vec3,
    pub spacing: f32,
    pub counts: UVec3,
    pub places: Vec<u32>,
}

impl Grid {
    /// Its points are `spacing` units apart, or farther if that would make too many.
    pub fn new(space: &Space, mut spacing: f32) -> Self {
        let bounds = space.tree.models[0].bounds;
        let size = bounds.size().max(Vec3::ZERO);
        loop {
            let counts = (size / spacing).floor() + 1.0;
            if counts.element_product() <= MOST_POINTS {
                // The odd half unit keeps probes off the walls of a level built on a grid.
                let origin = (bounds.centre() - (counts - 1.0) * spacing / 2.0).round() + 0.5;
                let mut grid = Self { origin, spacing, counts: counts.as_uvec3(), places: Vec::new() };
                let is_open =
                    |&place: &u32| !space.leaf(ModelId::WORLD, grid.point(place)).contents.intersects(Contents::OPAQUE);
                grid.places = (0..grid.counts.element_product()).into_par_iter().filter(is_open).collect();
                if grid.places.len() <= MOST_PROBES {
                    break grid;
                }
                spacing *= (grid.places.len() as f32 / MOST_PROBES as f32).cbrt();
            }
            spacing = (spacing / 16.0).floor() * 16.0 + 16.0;
        }
    }

    /// Adds six samples for each probe to `samples`, and gives their slots.
    pub fn add_samples(&self, setup: &Setup, samples: &mut Samples) -> Vec<Slot> {
        let space = &setup.space;
        let mut all = Vec::with_capacity(self.places.len() * SIDES.len());
        for position in self.places.iter().map(|&place| self.point(place)) {
            let cell = space.cell(space.leaf(ModelId::WORLD, position), position);
            all.extend(SIDES.into_iter().zip(all.len() as u32..).map(|(normal, number)| Sample {
                is_smooth: false,
                position,
                normal,
                cell,
                number,
            }));
        }
        let count = all.len();
        samples.add(samples::packets(all, count, PROBE)).collect()
    }

    pub fn point(&self, place: u32) -> Vec3 {
        let UVec3 { x, y, .. } = self.counts;
        self.origin + UVec3::new(place % x, place / x % y, place / (x * y)).as_vec3() * self.spacing
    }
}

/// `slots` are from [`Grid::add_samples`].
pub fn resolve(slots: &[Slot], off: &[u8], lights: &[StyledLight]) -> Vec<Probe> {
    let side = |slot: Slot| {
        let light = slot.get().map_or(Vec3::ZERO, |(packet, lane)| {
            lights[packet]
                .layers
                .iter()
                .filter(|(style, _)| !off.contains(style))
                .map(|(_, light)| light.get(lane))
                .sum()
        });
        super::opaque(lightmaps::store(light))
    };
    slots.as_chunks().0.iter().map(|slots| Probe { sides: slots.map(side) }).collect()
}
