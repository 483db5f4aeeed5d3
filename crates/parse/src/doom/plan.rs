//! The level seen from above: convex leaves, and the borders between them.

use super::level::Line;
use glam::{DVec2, DVec3, Vec3Swizzles};
use portcullis_geom::{DPlane, polygon};
use std::ops::Range;

/// In units. Points this near are one, which spans the rounding of a partition's planes.
const NEAR: f64 = 1.0 / 256.0;

/// A line that divides the plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Divider {
    /// The upright plane through it.
    pub plane: DPlane,
    /// The dividers in front and behind; each comes after this one.
    pub children: [Option<usize>; 2],
    /// The parts of segments that lie in it, each with its segment's index.
    pub parts: Vec<(usize, [DVec2; 2])>,
}

/// Partitions segments until each lies in dividers. The root comes first.
pub type Partitioner = fn(&[[DVec2; 2]]) -> Vec<Divider>;

/// A stretch of a divider with the same leaves and lines all along.
pub struct Border {
    pub ends: [DVec2; 2],
    /// To its right, and to its left.
    pub leaves: [usize; 2],
    /// In [`Plan::border_lines`].
    lines: Range<usize>,
}

pub struct Plan {
    dividers: Vec<Divider>,
    /// Two for each divider, front and back: an outline, counter-clockwise, where it has no child.
    pub leaves: Vec<Vec<DVec3>>,
    /// Divider by divider, in order along each.
    pub borders: Vec<Border>,
    /// A line, and which of its sides faces the border's right.
    border_lines: Vec<(usize, usize)>,
}

/// `point`, on whole numbers if it is nearly there, as the level's own vertices are.
fn settled(point: DVec2) -> DVec2 {
    if point.abs_diff_eq(point.round(), NEAR) { point.round() + 0.0 } else { point }
}

impl Plan {
    pub fn new(lines: &[Line], partition: Partitioner) -> Self {
        let segments: Vec<_> = lines.iter().map(|line| line.ends).collect();
        let dividers = partition(&segments);
        let ends = || segments.as_flattened().iter().copied();
        let min = ends().fold(DVec2::MAX, DVec2::min) - 8.0;
        let max = ends().fold(DVec2::MIN, DVec2::max) + 8.0;
        let frame = [min, min.with_x(max.x), max, max.with_x(min.x)].map(|corner| corner.extend(0.0));

        let leaves = vec![Vec::new(); 2 * dividers.len()];
        let mut plan = Self { dividers, leaves, borders: Vec::new(), border_lines: Vec::new() };
        let mut regions = vec![Vec::new(); plan.dividers.len()];
        for root in regions.iter_mut().take(1) {
            root.extend(frame);
        }
        for index in 0..regions.len() {
            let Divider { plane, children, .. } = plan.dividers[index];
            let region = std::mem::take(&mut regions[index]);
            let halves = [plane.flipped(), plane].map(|plane| polygon::clip(&region, plane));
            plan.add_borders(index, &halves[0], lines);
            for (side, half) in halves.into_iter().enumerate() {
                match children[side] {
                    Some(child) => regions[child] = half,
                    None => plan.leaves[2 * index + side] = tidied(half),
                }
            }
        }
        plan
    }

    /// The lines along `border`, each with the index of its side that faces the border's leaf `side`.
    pub fn lines(&self, border: &Border, side: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
        self.border_lines[border.lines.clone()].iter().map(move |&(line, right)| (line, right ^ side))
    }

    pub fn leaf_at(&self, point: DVec2) -> Option<usize> {
        let mut index = 0;
        loop {
            let divider = self.dividers.get(index)?;
            let side = usize::from(divider.plane.distance_to(point.extend(0.0)) < 0.0);
            let Some(child) = divider.children[side] else { return Some(2 * index + side) };
            index = child;
        }
    }

    /// Cuts the divider's edge of `front`, the region in front of it, wherever a leaf or a line starts or ends.
    fn add_borders(&mut self, index: usize, front: &[DVec3], lines: &[Line]) {
        let Divider { plane, ref parts, .. } = self.dividers[index];
        // The front is to the right of this way.
        let origin = plane.normal.xy() * plane.distance;
        let way = plane.normal.xy().perp();
        let on_line = front.iter().filter(|&&corner| plane.distance_to(corner).abs() < 1e-7);
        let span = extent(on_line.map(|corner| corner.xy().dot(way)));
        if span.is_empty() {
            return;
        }
        let beside = [0, 1].map(|side| self.leaves_along(index, side, origin, way, span.clone()));
        let parts: Vec<_> =
            parts.iter().map(|(line, ends)| (*line, extent(ends.iter().map(|end| end.dot(way))))).collect();
        let mut cuts: Vec<_> = beside.iter().flatten().map(|&(end, _)| end).chain([span.start]).collect();
        cuts.extend(parts.iter().flat_map(|(_, part)| [part.start, part.end]));
        cuts.sort_unstable_by(f64::total_cmp);
        cuts.dedup_by(|next, kept| *next - *kept < NEAR);

        let mut coming: Vec<_> = parts.iter().collect();
        coming.sort_by(|a, b| b.1.start.total_cmp(&a.1.start));
        let mut present = Vec::new();
        for &[start, end] in cuts.array_windows() {
            let middle = start.midpoint(end);
            present.extend(std::iter::from_fn(|| coming.pop_if(|(_, part)| part.start < middle)));
            present.retain(|(_, part)| part.end > middle);
            let first = self.border_lines.len();
            // A pile of lines in one place says no more than its first few.
            for &&(line, _) in present.iter().take(8) {
                let [from, to] = lines[line].ends;
                self.border_lines.push((line, usize::from((to - from).dot(way) < 0.0)));
            }
            self.border_lines[first..].sort_unstable();
            let leaves = beside
                .each_ref()
                .map(|leaves| leaves[leaves.partition_point(|&(end, _)| end < middle).min(leaves.len() - 1)].1);
            let ends = [start, end].map(|along| settled(origin + way * along));
            self.borders.push(Border { ends, leaves, lines: first..self.border_lines.len() });
        }
    }

    /// In order, the leaves on one `side` of a divider along its `span`, each with where it ends.
    fn leaves_along(
        &self,
        index: usize,
        side: usize,
        origin: DVec2,
        way: DVec2,
        span: Range<f64>,
    ) -> Vec<(f64, usize)> {
        let mut found = Vec::new();
        let mut waiting = vec![(index, side, span)];
        while let Some((parent, side, span)) = waiting.pop() {
            let Some(index) = self.dividers[parent].children[side] else {
                found.push((span.end, 2 * parent + side));
                continue;
            };
            let distance = |along: f64| self.dividers[index].plane.distance_to((origin + way * along).extend(0.0));
            let [from, to] = [span.start, span.end].map(distance);
            if from * to < 0.0 {
                let cut = span.start + (span.end - span.start) * from / (from - to);
                waiting.push((index, usize::from(to < 0.0), cut..span.end));
                waiting.push((index, usize::from(from < 0.0), span.start..cut));
            } else {
                waiting.push((index, usize::from(from + to < 0.0), span));
            }
        }
        found
    }
}

fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    values.fold(f64::MAX..f64::MIN, |range, value| range.start.min(value)..range.end.max(value))
}

/// A leaf's outline without the corners that clipping doubles.
fn tidied(mut outline: Vec<DVec3>) -> Vec<DVec3> {
    for corner in outline.iter_mut() {
        *corner = settled(corner.xy()).extend(0.0);
    }
    outline.dedup_by(|next, kept| next.abs_diff_eq(*kept, NEAR));
    if outline.len() > 1 && outline[0].abs_diff_eq(outline[outline.len() - 1], NEAR) {
        outline.pop();
    }
    outline
}
