//! Turns the samples' light into a chart's luxels, so that bilinear filtering shows no noise, dark rim or leak.

use super::direct::Direct;
use super::luxels::Luxels;
use super::setting::Setting;
use super::tracer::Tracer;
use super::walls::Walls;
use glam::Vec3;
use smallvec::SmallVec;

/// Luxels on the two sides of a wall differ by no more than this factor. The brighter side gives way.
const MOST_CONTRAST: f32 = 4.0;

/// One chart's luxels.
pub struct ChartFilter<'a> {
    width: usize,
    height: usize,
    sample_of: &'a [u32],
    walls: &'a [Walls],
    /// For each of the level's samples.
    settings: &'a [Setting],
    level: &'a Luxels<'a>,
    tracer: &'a Tracer<'a>,
}

/// `light`, dimmed until its channels sum to no more than `most`.
fn limited(light: Vec3, most: Option<f32>) -> Vec3 {
    most.filter(|&most| most < light.element_sum()).map_or(light, |most| light * (most / light.element_sum()))
}

impl<'a> ChartFilter<'a> {
    pub fn new(luxels: &'a Luxels, tracer: &'a Tracer, chart: usize, settings: &'a [Setting]) -> Self {
        let [width, height] = luxels.charts[chart].size.map(|side| side as usize);
        let own = luxels.of_charts(chart..chart + 1);
        Self {
            width,
            height,
            sample_of: &luxels.sample_of[own.clone()],
            walls: &luxels.walls[own],
            settings,
            level: luxels,
            tracer,
        }
    }

    /// `lit` has the light on each of the level's samples.
    pub fn run(&self, lit: &[Direct], luxels: &mut [Vec3]) {
        let of = |luxel: usize| lit.get(self.sample_of[luxel] as usize).copied().unwrap_or_default();
        for (luxel, light) in luxels.iter_mut().enumerate() {
            *light = of(luxel).noisy;
        }
        if luxels.iter().any(|&light| light != Vec3::ZERO) {
            self.blur(0, luxels);
            self.blur(1, luxels);
        }
        for (luxel, light) in luxels.iter_mut().enumerate() {
            *light += of(luxel).exact;
        }
        self.fill_hidden(luxels);
        if self.walls.iter().any(|walls| walls.are_any()) {
            self.stop_leaks(luxels);
        }
    }

    /// Whether the luxel has a sample, in a place that can be seen.
    #[inline]
    fn is_seen(&self, luxel: usize) -> bool {
        match self.settings.get(self.sample_of[luxel] as usize) {
            Some(Setting::Open) => true,
            Some(Setting::Cramped) => !self.walls[luxel].are_any(),
            Some(Setting::Hidden) | None => false,
        }
    }

    /// Only luxels with a neighbour on both sides change, which keeps an even slope as it is.
    fn blur(&self, axis: usize, luxels: &mut [Vec3]) {
        let step = [1, self.width][axis];
        let length = [self.width, self.height][axis];
        let sharp: SmallVec<Vec3, 16> = luxels.iter().copied().collect();
        for (luxel, light) in luxels.iter_mut().enumerate() {
            let walls = self.walls[luxel];
            if (1..length - 1).contains(&(luxel / step % length))
                && !walls.is_before(axis)
                && !walls.is_after(axis)
                && [luxel - step, luxel, luxel + step].iter().all(|&near| self.is_seen(near))
            {
                *light = (sharp[luxel - step] + sharp[luxel + step]) * 0.3 + sharp[luxel] * 0.4;
            }
        }
    }

    /// The most light that `luxel` may have, if a wall seals it from a much darker one among `others`.
    fn limit(&self, luxel: usize, others: &[usize], light: impl Fn(usize) -> f32) -> Option<f32> {
        let is_open = |other: usize| self.settings.get(self.sample_of[other] as usize) == Some(&Setting::Open);
        let is_sealed =
            |other: usize| self.level.are_sealed_apart(self.tracer, [luxel, other].map(|at| self.sample_of[at]));
        let darker = others.iter().copied().filter(|&other| MOST_CONTRAST * light(other) < light(luxel));
        darker
            .filter(|&other| is_open(other) && is_sealed(other))
            .map(|other| MOST_CONTRAST * light(other))
            .reduce(f32::min)
    }

    /// The luxels that are filtered together with `luxel`, and can be seen.
    fn seen_around(&self, luxel: usize) -> SmallVec<usize, 9> {
        let span = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
        let row = |y: usize| span(luxel % self.width, self.width).map(move |x| y * self.width + x);
        span(luxel / self.width, self.height).flat_map(row).filter(|&near| self.is_seen(near)).collect()
    }

    /// A luxel under something takes the light of those beside it, or its darkness would bleed out.
    fn fill_hidden(&self, luxels: &mut [Vec3]) {
        for luxel in (0..luxels.len()).filter(|&luxel| !self.is_seen(luxel)) {
            let around = self.seen_around(luxel);
            let light = |at: usize| luxels[at].element_sum();
            if let Some(&brightest) = around.iter().max_by(|&&a, &&b| light(a).total_cmp(&light(b))) {
                let mean = around.iter().map(|&near| luxels[near]).sum::<Vec3>() / around.len() as f32;
                luxels[luxel] = limited(mean, self.limit(brightest, &around, light));
            }
        }
    }

    /// Where a wall runs between luxels that are filtered together, the bright side's would shine through it.
    fn stop_leaks(&self, luxels: &mut [Vec3]) {
        let before: SmallVec<f32, 16> = luxels.iter().map(|light| light.element_sum()).collect();
        for luxel in (0..luxels.len()).filter(|&luxel| self.is_seen(luxel)) {
            let mut around = self.seen_around(luxel);
            around.retain(|near| self.walls[*near].are_any());
            luxels[luxel] = limited(luxels[luxel], self.limit(luxel, &around, |at| before[at]));
        }
    }
}
