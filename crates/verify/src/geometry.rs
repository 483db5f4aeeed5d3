//! Plain double-precision geometry. The compiler has its own, and sharing it would hide its faults.

use glam::{DVec3, Vec3};
use portcullis_format::geom::Aabb;
use portcullis_spatial::BoxTree;

/// The points where `normal · p = distance`.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub normal: DVec3,
    pub distance: f64,
}

impl Plane {
    /// The plane from whose front the points run counter-clockwise; `None` if they lie on one line.
    pub fn through([a, b, c]: [DVec3; 3]) -> Option<Self> {
        let normal = (b - a).cross(c - a).try_normalize()?;
        Some(Self { normal, distance: normal.dot(b) })
    }

    /// A plane as the level stores it.
    pub fn stored(plane: portcullis_format::geom::Plane) -> Self {
        Self { normal: plane.normal.as_dvec3(), distance: plane.distance.into() }
    }

    /// How far `point` lies in front.
    pub fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.distance
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, distance: -self.distance }
    }

    /// A square in the plane, around the point nearest to `middle`, that reaches `reach` each way.
    pub fn square(self, middle: DVec3, reach: f64) -> Vec<DVec3> {
        let (u, v) = self.normal.any_orthonormal_pair();
        let foot = middle - self.normal * self.height(middle);
        [u + v, v - u, -u - v, u - v].map(|corner| foot + corner * reach).into()
    }

    /// The part of a convex polygon that is on or behind the plane.
    pub fn keep_behind(self, corners: &[DVec3]) -> Vec<DVec3> {
        let mut kept = Vec::with_capacity(corners.len() + 1);
        for (from, to) in edges(corners) {
            let [start, end] = [from, to].map(|corner| self.height(corner));
            if start <= 0.0 {
                kept.push(from);
            }
            if (start < 0.0 && end > 0.0) || (start > 0.0 && end < 0.0) {
                kept.push(from.lerp(to, start / (start - end)));
            }
        }
        if kept.len() < 3 { Vec::new() } else { kept }
    }
}

/// A straight line from `start`, in a direction of unit length.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub start: DVec3,
    pub direction: DVec3,
}

/// A stretch of a [`Line`], by its distances from the start.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: f64,
    pub to: f64,
}

impl Span {
    pub const ALL: Self = Self { from: f64::MIN, to: f64::MAX };

    pub fn overlaps(self, other: Self) -> bool {
        self.from <= other.to && other.from <= self.to
    }
}

impl Line {
    pub fn at(self, distance: f64) -> DVec3 {
        self.start + self.direction * distance
    }

    /// The part of `span` that is at most `height` in front of `plane`.
    pub fn below(self, span: Span, plane: Plane, height: f64) -> Option<Span> {
        let above = plane.height(self.start) - height;
        let climb = plane.normal.dot(self.direction);
        let Span { mut from, mut to } = span;
        if climb < 0.0 {
            from = from.max(-above / climb);
        } else if climb > 0.0 {
            to = to.min(-above / climb);
        } else if above > 0.0 {
            return None;
        }
        (from <= to).then_some(Span { from, to })
    }

    /// The part of `span` that is within `reach` of `plane`.
    pub fn beside(self, span: Span, plane: Plane, reach: f64) -> Option<Span> {
        self.below(self.below(span, plane, reach)?, plane.flipped(), reach)
    }

    /// How far it goes to meet the front of a polygon, which need not be quite flat or convex.
    ///
    /// Polygons that share an edge let no line through between them.
    pub fn meets(self, corners: &[DVec3]) -> Option<f64> {
        let (right, up) = self.direction.any_orthonormal_pair();
        let seen = |corner: DVec3| DVec3::from([right, up, self.direction].map(|axis| axis.dot(corner - self.start)));
        // As a scan line does, it finds where the edges cross the line's height, and reads the depth between them.
        let mut turns = 0;
        let mut on_left = DVec3::MIN;
        let mut on_right = DVec3::MAX;
        for (from, to) in edges(corners).map(|(from, to)| (seen(from), seen(to))) {
            if (from.y <= 0.0) == (to.y <= 0.0) {
                continue;
            }
            let is_rising = from.y <= 0.0;
            let (low, high) = if is_rising { (from, to) } else { (to, from) };
            let crossing = low.lerp(high, low.y / (low.y - high.y));
            if crossing.x > 0.0 {
                turns += if is_rising { -1 } else { 1 };
                on_right = if crossing.x < on_right.x { crossing } else { on_right };
            } else if crossing.x > on_left.x {
                on_left = crossing;
            }
        }
        (turns > 0).then(|| on_left.lerp(on_right, on_left.x / (on_left.x - on_right.x)).z)
    }
}

/// Each corner with the one after it, the last with the first.
pub fn edges<T: Copy>(corners: &[T]) -> impl Iterator<Item = (T, T)> {
    (0..corners.len()).map(|at| (corners[at], corners[(at + 1) % corners.len()]))
}

/// The mean of some corners.
pub fn centre(corners: &[DVec3]) -> DVec3 {
    corners.iter().sum::<DVec3>() / corners.len() as f64
}

/// A polygon's normal, scaled by its area.
pub fn area_vector(corners: &[DVec3]) -> DVec3 {
    edges(corners).map(|(from, to)| (from - corners[0]).cross(to - corners[0])).sum::<DVec3>() / 2.0
}

pub fn distance_to_segment(point: DVec3, [a, b]: [DVec3; 2]) -> f64 {
    let share = (point - a).dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE);
    point.distance(a.lerp(b, share.clamp(0.0, 1.0)))
}

/// The distance from `point` to a polygon, whose `corners` run counter-clockwise from the front of `plane`.
pub fn distance_to_polygon(point: DVec3, corners: &[DVec3], plane: Plane) -> f64 {
    if (Line { start: point, direction: -plane.normal }).meets(corners).is_some() {
        return plane.height(point).abs();
    }
    edges(corners).map(|edge| distance_to_segment(point, edge.into())).fold(f64::MAX, f64::min)
}

pub fn distance_between_segments([a, b]: [DVec3; 2], [c, d]: [DVec3; 2]) -> f64 {
    let normal = (b - a).cross(d - c);
    let share = (c - a).cross(d - c).dot(normal) / normal.length_squared().max(f64::MIN_POSITIVE);
    let from_first = [a, b, a.lerp(b, share.clamp(0.0, 1.0))].map(|point| distance_to_segment(point, [c, d]));
    let from_second = [c, d].map(|point| distance_to_segment(point, [a, b]));
    from_first.into_iter().chain(from_second).fold(f64::MAX, f64::min)
}

/// Finds numbered things by place. It may find some that are a little farther than was asked.
pub struct Lookup {
    boxes: BoxTree,
    numbers: Vec<usize>,
}

/// The box that a [`Lookup`] keeps for something with these corners.
pub fn bounds(corners: impl IntoIterator<Item = DVec3>) -> Aabb {
    /// In units: more than any tolerance of the checks, and than single precision's rounding.
    const MARGIN: f32 = 0.16;
    Aabb::around(corners.into_iter().map(|corner| corner.as_vec3())).grown(MARGIN)
}

impl Lookup {
    pub fn new(things: impl IntoIterator<Item = (usize, Aabb)>) -> Self {
        let (numbers, boxes): (Vec<_>, Vec<_>) = things.into_iter().unzip();
        Self { boxes: BoxTree::new(boxes), numbers }
    }

    /// The things at `point`.
    pub fn at(&self, point: DVec3) -> Vec<usize> {
        self.matching(|bounds| bounds.contains(point.as_vec3()))
    }

    /// The things on the first `length` units of `line`.
    pub fn along(&self, line: Line, length: f64) -> Vec<usize> {
        self.swept(Vec3::ZERO, line, length)
    }

    /// The same for a box that reaches `half` each way from the line.
    pub fn swept(&self, half: Vec3, line: Line, length: f64) -> Vec<usize> {
        let start = line.start.as_vec3();
        let rate = line.direction.as_vec3().recip().clamp(Vec3::MIN, Vec3::MAX);
        self.matching(|bounds| {
            let low = (bounds.min - half - start) * rate;
            let high = (bounds.max + half - start) * rate;
            low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(length as f32)
        })
    }

    fn matching(&self, matches: impl Fn(Aabb) -> bool) -> Vec<usize> {
        let mut found = Vec::new();
        self.boxes.search(matches, |index| found.push(self.numbers[index]));
        found
    }
}
