//! Discrete oriented polytopes.

use super::{BoundingVolume, Span, measure, slack};
use crate::{Aabb, Ray};
use glam::{Affine3A, Vec3, vec3};

/// Towards a cube's edges, then its faces, then its corners. Each kind of k-DOP uses a run of them.
const DIRECTIONS: [Vec3; 13] = [
    vec3(1.0, 1.0, 0.0),
    vec3(1.0, -1.0, 0.0),
    vec3(1.0, 0.0, 1.0),
    vec3(1.0, 0.0, -1.0),
    vec3(0.0, 1.0, 1.0),
    vec3(0.0, 1.0, -1.0),
    Vec3::X,
    Vec3::Y,
    Vec3::Z,
    vec3(1.0, 1.0, 1.0),
    vec3(1.0, 1.0, -1.0),
    vec3(1.0, -1.0, 1.0),
    vec3(1.0, -1.0, -1.0),
];

/// A k-DOP: the space within 7, 9 or 13 slabs of fixed directions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dop<const SLABS: usize> {
    /// The least and greatest `direction · p` for each of [`Dop::DIRECTIONS`].
    pub slabs: [[f32; 2]; SLABS],
}

/// A box with its corners cut off.
pub type Dop14 = Dop<7>;
/// A box with its edges cut off.
pub type Dop18 = Dop<9>;
/// A box with its corners and edges cut off.
pub type Dop26 = Dop<13>;

impl<const SLABS: usize> Dop<SLABS> {
    /// The slabs' normals, which are not of unit length.
    pub const DIRECTIONS: &'static [Vec3] = match SLABS {
        7 => DIRECTIONS.split_at(6).1,
        9 | 13 => DIRECTIONS.split_at(SLABS).0,
        _ => panic!("a k-DOP has 7, 9 or 13 slabs"),
    };

    fn from_extents(extent: impl Fn(Vec3) -> f32) -> Self {
        Self { slabs: std::array::from_fn(|at| [-extent(-Self::DIRECTIONS[at]), extent(Self::DIRECTIONS[at])]) }
    }

    fn each_slab(self) -> impl Iterator<Item = (Vec3, [f32; 2])> {
        Self::DIRECTIONS.iter().copied().zip(self.slabs)
    }

    /// Its extent along a direction whose parts are -1, 0 or 1.
    fn extent_along_step(self, step: Vec3) -> f32 {
        let own = |(direction, [low, high]): (Vec3, [f32; 2])| {
            (direction == step).then_some(high).or((direction == -step).then_some(-low))
        };
        self.each_slab().find_map(own).unwrap_or_else(|| self.bounds().extent_along(step))
    }
}

impl<const SLABS: usize> BoundingVolume for Dop<SLABS> {
    const LOOSE_DIRECTIONS: &'static [Vec3] = Self::DIRECTIONS;

    fn fit(points: &[Vec3]) -> Option<Self> {
        measure(points)?;
        Some(Self::from_extents(|direction| points.iter().fold(f32::MIN, |most, point| most.max(point.dot(direction)))))
    }

    fn transformed(self, transform: Affine3A) -> Self {
        let back = transform.matrix3.transpose();
        let slack = 2.0 * slack(self.bounds().transformed(transform));
        Self::from_extents(|to| self.extent_along(back * to) + to.dot(transform.translation.into()) + slack)
    }

    fn contains(self, point: Vec3) -> bool {
        self.each_slab().all(|(direction, [low, high])| (low..=high).contains(&direction.dot(point)))
    }

    fn entry(self, ray: Ray) -> Option<f32> {
        let clip =
            |span: Span, (axis, slab): (Vec3, _)| span.within(axis.dot(ray.origin), axis.dot(ray.direction), slab);
        self.each_slab().fold(Span::of(ray), clip).entry()
    }

    #[inline]
    fn overlaps(self, other: Self) -> bool {
        self.slabs.iter().zip(&other.slabs).fold(true, |all, (a, b)| all & (a[0] <= b[1]) & (b[0] <= a[1]))
    }

    fn farthest(self, direction: Vec3) -> Vec3 {
        self.bounds().farthest(direction)
    }

    /// Writes `direction` as a sum of the nearest corner, edge and face directions, and adds their extents.
    fn extent_along(self, direction: Vec3) -> f32 {
        let mut left = direction.abs();
        let mut sum = 0.0;
        for _ in 0..3 {
            let used = left.cmpgt(Vec3::ZERO);
            if used.any() {
                let weight = Vec3::select(used, left, Vec3::INFINITY).min_element();
                sum += weight * self.extent_along_step(Vec3::from(used).copysign(direction));
                left -= weight;
            }
        }
        sum
    }

    #[inline]
    fn bounds(self) -> Aabb {
        let first = if SLABS == 7 { 0 } else { 6 };
        let corner = |side: usize| Vec3::from_array([0, 1, 2].map(|axis| self.slabs[first + axis][side]));
        Aabb { min: corner(0), max: corner(1) }
    }
}
