//! Numbers points, giving the same number to those that count as one.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

/// Makes coordinates positive, and keeps the cubes' walls away from the fractions that mappers use.
const OFFSET: f64 = 1e6 + 0.43;

/// The numbers of the points in each cube of a unit grid.
pub(super) struct PointGrid {
    /// For each cube, the last point that was added to it.
    latest: FxHashMap<IVec3, u32>,
    /// For each point, the one added to its cube before it.
    earlier: Vec<Option<u32>>,
}

impl PointGrid {
    pub fn with_capacity(capacity: usize) -> Self {
        let latest = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { latest, earlier: Vec::with_capacity(capacity) }
    }

    /// A known point that `is_same` accepts. Every one within `reach` of `point` is tried.
    pub fn find(&self, point: DVec3, reach: f64, is_same: impl Fn(u32) -> bool) -> Option<u32> {
        let low = cube(point - reach);
        let high = cube(point + reach);
        for x in low.x..high.x + 1 {
            for y in low.y..high.y + 1 {
                for z in low.z..high.z + 1 {
                    let latest = self.latest.get(&IVec3::new(x, y, z)).copied();
                    let mut inside = std::iter::successors(latest, |&number| self.earlier[number as usize]);
                    if let Some(number) = inside.find(|&number| is_same(number)) {
                        return Some(number);
                    }
                }
            }
        }
        None
    }

    /// Gives `point` the next number.
    pub fn add(&mut self, point: DVec3) -> u32 {
        let number = self.earlier.len() as u32;
        self.earlier.push(self.latest.insert(cube(point), number));
        number
    }
}

fn cube(point: DVec3) -> IVec3 {
    (point + OFFSET).as_ivec3()
}
