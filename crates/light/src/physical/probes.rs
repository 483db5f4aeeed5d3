//! The light on the six sides of each probe.

use super::bounces::Reflected;
use super::direct::{Direct, Shiner};
use super::gather::Gatherer;
use crate::atlas::probes::{Grid, SIDES};
use glam::{Vec3, Vec4};
use portcullis_format::stage::{Error, Progress};
use rayon::prelude::*;

/// The fewest and the most rays of one probe.
const RAYS: [u32; 2] = [64, 1024];

/// Adds what the sky and the bounces give to each probe, in lux. `budget` is about how many rays all may cast.
pub fn add_gathered(
    grid: &Grid,
    gatherer: &Gatherer,
    reflected: &Reflected,
    budget: u64,
    probes: &mut [[Vec3; 6]],
    progress: &dyn Progress,
) -> Result<(), Error> {
    let count = 1 << (budget / grid.places.len().max(1) as u64).clamp(RAYS[0].into(), RAYS[1].into()).ilog2();
    let add = |(probe, &place): (&mut [Vec3; 6], &u32)| {
        let rays = Gatherer::rays_around(grid.point(place), count);
        let mut sums = [Vec4::ZERO; 6];
        for (ray, sight) in rays.iter().zip(gatherer.look(&rays)) {
            let light = reflected.along(&sight).extend(1.0);
            for (axis, cosine) in ray.direction.to_array().into_iter().enumerate() {
                sums[2 * axis + usize::from(cosine < 0.0)] += light * cosine.abs();
            }
        }
        for (side, sum) in probe.iter_mut().zip(sums) {
            *side += sum.truncate() / sum.w;
        }
        progress.advance(1);
        progress.checkpoint()
    };
    progress.begin("probes", grid.places.len() as u64);
    probes.par_iter_mut().zip(&grid.places).try_for_each(add)
}

/// Adds the light that comes straight from the lights of `shiner`.
pub fn add_direct(grid: &Grid, shiner: &Shiner, probes: &mut [[Vec3; 6]]) {
    probes.par_iter_mut().zip(&grid.places).for_each(|(probe, &place)| {
        let mut lit = [Direct::default(); 6];
        shiner.shine(&SIDES.map(|normal| (grid.point(place), normal)), &mut lit);
        for (side, lit) in probe.iter_mut().zip(lit) {
            *side += lit.total();
        }
    });
}
