//! Finds the point of a chart that each of its texels stands for.

use super::charts::Chart;
use glam::{Vec2, Vec3};

/// In texels, how far from a triangle a texel still takes its colour. Filtering reads none that is farther.
const REACH: f32 = 2.5;

#[derive(Clone, Copy)]
pub struct Sample {
    /// In the chart's triangles.
    pub triangle: u32,
    /// The share of each corner.
    pub weights: Vec3,
    /// The square of how far the texel's centre is from that point.
    distance: f32,
}

/// For each texel, row by row, the nearest point; `None` if all are out of reach.
pub fn samples(chart: &Chart) -> Vec<Option<Sample>> {
    let mut samples: Vec<Option<Sample>> = vec![None; chart.size.element_product() as usize];
    let within = |[low, high]: [f32; 2], size: u32| (low - REACH) as u32..((high + REACH) as u32 + 1).min(size);
    for (flat, triangle) in chart.triangles.iter().zip(0..) {
        let [a, b, c] = flat.corners;
        for y in within([a.min(b).min(c).y, a.max(b).max(c).y], chart.size.y) {
            let middle = y as f32 + 0.5;
            for x in span(flat.corners, middle - REACH, middle + REACH)
                .into_iter()
                .flat_map(|span| within(span, chart.size.x))
            {
                let (weights, distance) = nearest(flat.corners, Vec2::new(x as f32 + 0.5, middle));
                let sample = &mut samples[(y * chart.size.x + x) as usize];
                if distance < sample.map_or(REACH * REACH, |sample| sample.distance) {
                    *sample = Some(Sample { triangle, weights, distance });
                }
            }
        }
    }
    samples
}

/// The least and the greatest x of the triangle between two heights.
fn span([a, b, c]: [Vec2; 3], low: f32, high: f32) -> Option<[f32; 2]> {
    let crossing =
        [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from.y.max(to.y) >= low && from.y.min(to.y) <= high);
    let ends = crossing.flat_map(|(from, to)| {
        let at = |end: Vec2| match end.y.clamp(low, high) {
            y if y == end.y => end.x,
            y => from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y),
        };
        [at(from), at(to)]
    });
    ends.map(|x| [x, x]).reduce(|[least, most], [x, _]| [least.min(x), most.max(x)])
}

/// The corners' shares in the triangle's nearest point to `point`, and the square of its distance.
fn nearest(corners: [Vec2; 3], point: Vec2) -> (Vec3, f32) {
    let [a, b, c] = corners.map(|corner| corner - point);
    let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
    let weights = areas / areas.element_sum();
    if weights.is_finite() && weights.min_element() >= 0.0 {
        return (weights, 0.0);
    }
    let on_edge = |from: Vec2, to: Vec2, start: Vec3, end: Vec3| {
        let share = (from.dot(from - to) / from.distance_squared(to).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (start + (end - start) * share, (from + (to - from) * share).length_squared())
    };
    let others = [on_edge(b, c, Vec3::Y, Vec3::Z), on_edge(c, a, Vec3::Z, Vec3::X)];
    others.into_iter().fold(on_edge(a, b, Vec3::X, Vec3::Y), |best, other| if other.1 < best.1 { other } else { best })
}
