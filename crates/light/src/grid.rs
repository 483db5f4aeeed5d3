//! The light at evenly spaced points, with which Quake engines light what moves.

use crate::lightmaps;
use crate::samples::{self, Sample, Samples, Slot};
use crate::setup::Setup;
use crate::setup::faces::POINT;
use crate::shade::StyledLight;
use glam::{UVec3, Vec3};
use portcullis_format::target::{GridPoint, LightGrid};
use portcullis_format::{Contents, ModelId, NO_STYLE};
use rayon::prelude::*;

/// The spacing is doubled until there are no more points than this.
const MOST_POINTS: f32 = 32e6;

/// A grid whose samples are yet to be lit.
pub struct PlacedGrid {
    grid: LightGrid,
    slots: Vec<Slot>,
}

impl PlacedGrid {
    /// Adds its samples to `samples`.
    pub fn new(setup: &Setup, mut spacing: Vec3, samples: &mut Samples) -> Self {
        let space = &setup.space;
        let bounds = space.tree.models[0].bounds;
        let counts = |spacing: Vec3| (bounds.size() / spacing).ceil().max(Vec3::ONE);
        while counts(spacing).element_product() > MOST_POINTS {
            spacing *= 2.0;
        }
        let grid = LightGrid { origin: bounds.min, spacing, counts: counts(spacing).as_uvec3(), points: Vec::new() };
        let sample = |number: u32| {
            let UVec3 { x, y, .. } = grid.counts;
            let place = grid.origin + UVec3::new(number % x, number / x % y, number / (x * y)).as_vec3() * spacing;
            // Grids line up with walls, and a point on one is moved off it.
            let position = space.out_of_walls(place);
            let is_open = !space.leaf(ModelId::WORLD, position).contents.intersects(Contents::OPAQUE);
            is_open.then(|| Sample::in_the_open(space, position, number))
        };
        let count = grid.counts.element_product();
        let open = (0..count).into_par_iter().filter_map(sample).collect();
        Self { slots: samples.add(samples::packets(open, count as usize, POINT)).collect(), grid }
    }

    pub fn resolve(self, lights: &[StyledLight]) -> LightGrid {
        let point = |(packet, lane): (usize, usize)| -> GridPoint {
            let styled = lights[packet].layers.iter().map(|(style, light)| (*style, lightmaps::store(light.get(lane))));
            let mut styled: Vec<_> = styled.filter(|&(_, colour)| colour != [0; 3]).collect();
            styled
                .sort_by_key(|&(style, colour)| (std::cmp::Reverse(colour.map(u32::from).iter().sum::<u32>()), style));
            std::array::from_fn(|at| styled.get(at).copied().unwrap_or((NO_STYLE, [0; 3])))
        };
        LightGrid { points: self.slots.par_iter().map(|slot| slot.get().map(point)).collect(), ..self.grid }
    }
}
