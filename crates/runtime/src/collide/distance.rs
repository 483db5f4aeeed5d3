//! The distance to a convex set that is known by its farthest points (Gilbert, Johnson and Keerthi 1988).

use glam::DVec3;

/// The set's nearest point to the origin; `None` if it holds the origin. `guess` is roughly where that point lies.
pub(super) fn nearest_to_origin(farthest: impl Fn(DVec3) -> DVec3, guess: DVec3) -> Option<DVec3> {
    let mut nearest = Nearest::on_corner(farthest(-guess));
    for _ in 0..48 {
        let point = nearest.point;
        let corner = farthest(-nearest.point);
        if point.dot(point - corner) <= 1e-9 * point.length_squared() {
            break;
        }
        let next = nearest.with(corner)?;
        if next.point.length_squared() >= point.length_squared() {
            break;
        }
        nearest = next;
    }
    (nearest.point.length_squared() > 1e-12).then_some(nearest.point)
}

/// The nearest point found so far, and the corners of the point, edge or triangle that it lies in.
#[derive(Clone, Copy)]
struct Nearest {
    point: DVec3,
    corners: [DVec3; 3],
    count: usize,
}

impl Nearest {
    /// The nearest among the parts that include `new`; `None` if the four corners enclose the origin.
    fn with(&self, new: DVec3) -> Option<Self> {
        let old = &self.corners[..self.count];
        if let [a, b, c] = *old {
            let volumes = [a.cross(b).dot(new), b.cross(c).dot(new), c.cross(a).dot(new), b.cross(a).dot(c)];
            if volumes.iter().all(|&volume| volume > 1e-6) || volumes.iter().all(|&volume| volume < -1e-6) {
                return None;
            }
        }
        let edges = old.iter().filter_map(|&a| Self::on_edge(new, a));
        let pairs = [(0, 1), (0, 2), (1, 2)].into_iter().filter(|&(_, second)| second < old.len());
        let triangles = pairs.filter_map(|(first, second)| Self::on_triangle(new, old[first], old[second]));
        Some(edges.chain(triangles).fold(Self::on_corner(new), |best, other| {
            if other.point.length_squared() < best.point.length_squared() { other } else { best }
        }))
    }

    fn on_corner(point: DVec3) -> Self {
        Self { point, corners: [point; 3], count: 1 }
    }

    fn on_edge(a: DVec3, b: DVec3) -> Option<Self> {
        let along = a.dot(a - b) / a.distance_squared(b);
        (along > 0.0 && along < 1.0).then(|| Self { point: a + (b - a) * along, corners: [a, b, b], count: 2 })
    }

    fn on_triangle(a: DVec3, b: DVec3, c: DVec3) -> Option<Self> {
        let normal = (b - a).cross(c - a);
        let is_over = [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(*to).dot(normal) > 0.0);
        is_over.then(|| Self {
            point: normal * (normal.dot(a) / normal.length_squared()),
            corners: [a, b, c],
            count: 3,
        })
    }
}
