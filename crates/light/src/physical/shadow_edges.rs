//! Samples the luxels at the edge of a sharp shadow more finely, so that it shows no steps.

use super::direct::{Direct, GROUP, Shiner};
use super::luxels::Luxels;
use super::parallel::{each_block, spans};
use super::samples::Sample;
use super::tracer::Step;
use glam::{Vec2, Vec3};
use portcullis_format::stage::{Error, Progress};
use portcullis_geom::Ray;
use rayon::prelude::*;

/// Neighbouring luxels are sampled more finely if the darker has less than this share of the other's light.
const EDGE: f32 = 0.6;

/// `lit` has what `shiner` gives to each sample.
pub fn smooth(shiner: &Shiner, luxels: &Luxels, lit: &mut [Direct], progress: &dyn Progress) -> Result<(), Error> {
    if shiner.effort.edge_side <= 1 {
        return Ok(());
    }
    let is_on_edge = edges(luxels, lit);
    each_block("shadow edges", luxels, lit, progress, |block, samples, lit| {
        for group in spans(0..samples.len(), GROUP) {
            let on_edges: Vec<_> = group.filter(|at| is_on_edge[block.start + at]).collect();
            refine(shiner, luxels, samples, &on_edges, lit);
        }
    })?;
    Ok(())
}

/// Makes the exact light of the `chosen` samples the mean over their luxels.
fn refine(shiner: &Shiner, luxels: &Luxels, samples: &[Sample], chosen: &[usize], lit: &mut [Direct]) {
    if chosen.is_empty() {
        return;
    }
    let count = shiner.effort.edge_side * shiner.effort.edge_side;
    let mut steps = Vec::with_capacity(chosen.len() * count as usize);
    for sample in chosen.iter().map(|&at| &samples[at]) {
        let (across, down) = luxels.flat_normal(sample).any_orthonormal_pair();
        let width = luxels.spacing * f32::from(sample.width) / f32::from(u8::MAX);
        for index in 0..count {
            let offset = (rotated_grid(index, shiner.effort.edge_side) - 0.5) * width;
            let target = sample.position + across * offset.x + down * offset.y;
            steps.push(Step { ray: Ray::between(sample.position, target), curve: Vec3::ZERO });
        }
    }
    let owners = chosen.iter().flat_map(|&at| std::iter::repeat_n(&samples[at], count as usize));
    let place = |((step, is_cut), sample): ((&Step, bool), &Sample)| {
        (if is_cut { sample.position } else { step.ray.at(1.0) }, sample.normal)
    };
    let points: Vec<_> = steps.iter().zip(shiner.tracer.are_cut(&steps)).zip(owners).map(place).collect();

    let first = chosen[0] / GROUP * GROUP;
    let group: Vec<_> = samples[first..].iter().take(GROUP).map(Sample::end).collect();
    let mut fine = vec![Direct::default(); points.len()];
    shiner.shine_exactly(&group, &points, &mut fine);
    for (&at, fine) in chosen.iter().zip(fine.chunks(count as usize)) {
        lit[at].exact = fine.iter().map(|fine| fine.exact).sum::<Vec3>() / count as f32;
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
        let is_covered = pair.iter().any(|&sample| luxels.samples[sample as usize].is_covered);
        a.min(b) < EDGE * a.max(b) && !is_covered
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
