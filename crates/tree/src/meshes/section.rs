//! Flat cuts through a closed surface, across the z axis.

use glam::{DVec2, DVec3, Vec3Swizzles};

/// In units. Corners that are nearer than this, along x or along y, differ only by rounding.
const NOISE: f64 = 1.0 / 1024.0;

/// Where `triangles` pass through `height`: edges that run counter-clockwise around what they enclose.
fn outline(triangles: &[[DVec3; 3]], height: f64) -> impl Iterator<Item = [DVec2; 2]> {
    triangles.iter().filter_map(move |&[a, b, c]| {
        let is_above = |corner: DVec3| corner.z > height;
        let crossing = |low: DVec3, high: DVec3| low.lerp(high, (height - low.z) / (high.z - low.z)).xy();
        let edges = [(a, b), (b, c), (c, a)];
        let (top, bottom) = edges.into_iter().find(|&(from, to)| is_above(from) && !is_above(to))?;
        let (low, high) = edges.into_iter().find(|&(from, to)| !is_above(from) && is_above(to))?;
        Some([crossing(bottom, top), crossing(low, high)])
    })
}

/// Of the cut at `height`. It is negative where the surface faces inward.
pub(super) fn area(triangles: &[[DVec3; 3]], height: f64) -> f64 {
    outline(triangles, height).map(|[from, to]| from.perp_dot(to)).sum::<f64>() / 2.0
}

/// An edge of the outline that is not upright.
#[derive(Clone, Copy)]
struct Edge {
    left: DVec2,
    right: DVec2,
    /// How the winding number changes across it, going up.
    step: i32,
}

impl Edge {
    fn at(&self, x: f64) -> f64 {
        self.left.y + (self.right.y - self.left.y) * (x - self.left.x) / (self.right.x - self.left.x)
    }
}

/// A shape with upright sides. Each pair is for the left and the right.
#[derive(Clone, Copy)]
struct Trapezium {
    x: [f64; 2],
    bottom: [f64; 2],
    top: [f64; 2],
}

impl Trapezium {
    /// The two as one, if `next` goes on where this ends.
    fn extended(self, next: Self) -> Option<Self> {
        let share = (self.x[1] - self.x[0]) / (next.x[1] - self.x[0]);
        let straight = |[start, middle]: [f64; 2], [resumed, end]: [f64; 2]| {
            let is_straight = |y: f64| (start + (end - start) * share - y).abs() <= NOISE;
            (is_straight(middle) && is_straight(resumed)).then_some([start, end])
        };
        Some(Self {
            x: [self.x[0], next.x[1]],
            bottom: straight(self.bottom, next.bottom)?,
            top: straight(self.top, next.top)?,
        })
    }

    fn corners(self) -> Vec<DVec2> {
        let mut corners = vec![DVec2::new(self.x[0], self.bottom[0]), DVec2::new(self.x[1], self.bottom[1])];
        for side in [1, 0].into_iter().filter(|&side| self.top[side] - self.bottom[side] > NOISE) {
            corners.push(DVec2::new(self.x[side], self.top[side]));
        }
        corners
    }
}

/// The cut at `height`, as convex polygons that run counter-clockwise.
pub(super) fn polygons(triangles: &[[DVec3; 3]], height: f64) -> Vec<Vec<DVec2>> {
    let (stops, mut edges) = sorted_edges(outline(triangles, height).collect());
    let mut active: Vec<Edge> = Vec::new();
    let mut growing: Vec<Trapezium> = Vec::new();
    let mut finished = Vec::new();
    for x in stops.windows(2).map(|pair| [pair[0], pair[1]]) {
        active.retain(|edge| edge.right.x > x[0]);
        while let Some(edge) = edges.pop_if(|edge| edge.left.x <= x[0]) {
            active.push(edge);
        }
        let mut here = filled_between(&mut active, x);
        for before in growing {
            match here.iter_mut().find_map(|next| Some((before.extended(*next)?, next)).filter(|(_, next)| next.x == x))
            {
                Some((longer, next)) => *next = longer,
                None => finished.push(before),
            }
        }
        growing = here;
    }
    finished.into_iter().chain(growing).map(Trapezium::corners).filter(|corners| corners.len() > 2).collect()
}

/// The places along x where edges end, and the edges between them, the leftmost last.
fn sorted_edges(outline: Vec<[DVec2; 2]>) -> (Vec<f64>, Vec<Edge>) {
    let mut stops: Vec<f64> = outline.as_flattened().iter().map(|end| end.x).collect();
    stops.sort_by(f64::total_cmp);
    stops.dedup_by(|next, last| *next - *last <= NOISE);
    let snapped = |end: DVec2| end.with_x(stops[stops.partition_point(|&stop| stop <= end.x) - 1]);
    let mut edges = Vec::new();
    for [from, to] in outline.into_iter().map(|ends| ends.map(snapped)) {
        if from.x < to.x {
            edges.push(Edge { left: from, right: to, step: 1 });
        } else if to.x < from.x {
            edges.push(Edge { left: to, right: from, step: -1 });
        }
    }
    edges.sort_by(|a, b| b.left.x.total_cmp(&a.left.x));
    (stops, edges)
}

/// What `edges` enclose between two neighbouring stops. Nothing, if they cross there.
fn filled_between(edges: &mut [Edge], x: [f64; 2]) -> Vec<Trapezium> {
    let middle = x[0].midpoint(x[1]);
    edges.sort_by(|a, b| a.at(middle).total_cmp(&b.at(middle)));
    if !edges.is_sorted_by(|low, high| x.iter().all(|&x| low.at(x) <= high.at(x) + NOISE)) {
        return Vec::new();
    }
    let mut filled: Vec<Trapezium> = Vec::new();
    let mut winding = 0;
    for pair in edges.windows(2) {
        winding += pair[0].step;
        if winding > 0 {
            let [bottom, top] = [pair[0], pair[1]].map(|edge| x.map(|x| edge.at(x)));
            match filled.last_mut() {
                Some(below) if (0..2).all(|side| bottom[side] - below.top[side] <= NOISE) => below.top = top,
                _ => filled.push(Trapezium { x, bottom, top }),
            }
        }
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;
    use portcullis_geom::polygon::edges;

    #[test]
    fn the_polygons_hold_just_the_points_inside_overlapping_prisms() {
        let mut random = fastrand::Rng::with_seed(1);
        let holds = |corners: &Vec<DVec2>, point: DVec2| edges(corners).all(|(a, b)| (b - a).perp_dot(point - a) > 0.0);
        for _ in 0..50 {
            let mut corner = || DVec2::new(random.i32(0..8).into(), random.i32(0..8).into());
            let rectangles = [(); 3].map(|()| {
                let low = corner();
                let high = low + corner() + 1.0;
                vec![low, low.with_x(high.x), high, low.with_y(high.y)]
            });
            let flank = |(a, b): (DVec2, DVec2)| {
                [[a.extend(0.0), b.extend(0.0), b.extend(1.0)], [a.extend(0.0), b.extend(1.0), a.extend(1.0)]]
            };
            let triangles: Vec<_> = rectangles.iter().flat_map(|corners| edges(corners).flat_map(flank)).collect();
            let cut = polygons(&triangles, 0.3);
            for _ in 0..100 {
                let point = DVec2::new(random.f64(), random.f64()) * 16.0;
                let is_inside = rectangles.iter().any(|corners| holds(corners, point));
                assert_eq!(cut.iter().filter(|corners| holds(corners, point)).count(), usize::from(is_inside));
            }
        }
    }
}
