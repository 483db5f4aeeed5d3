//! Splitting by the surface area heuristic, with the boxes' centres sorted into bins (Wald, 2007).

use super::{GRAIN, Splitter};
use crate::{node::WIDTH, threads};
use fearless_simd::{Level, dispatch, f32x4, f32x8, i32x4, prelude::*};
use glam::Vec3;
use portcullis_geom::Aabb;

/// What the heuristic expects a part to cost a ray: the chance of entering it, times the tests made there.
#[inline(always)]
pub(crate) fn cost<T: std::ops::Mul<Output = T>>(half_area: T, tests: T) -> T {
    half_area * tests
}

/// A box as its lowest corner and its negated highest one, so that a union is one minimum. Its index is in the
/// two spare lanes, as whole numbers.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Item([f32; 8]);

impl Item {
    const EMPTY: Self = Self([f32::INFINITY; 8]);

    #[inline(always)]
    pub fn new(Aabb { min, max }: Aabb, index: u32) -> Self {
        Self([min.x, min.y, min.z, f32::from(index as u16), -max.x, -max.y, -max.z, (index >> 16) as f32])
    }

    #[inline(always)]
    pub fn index(&self) -> u32 {
        self.0[3] as u32 | (self.0[7] as u32) << 16
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    fn double_centre<S: Simd>(&self, simd: S) -> f32x4<S> {
        f32x4::from_slice(simd, &self.0[..4]) - f32x4::from_slice(simd, &self.0[4..])
    }
}

pub(super) struct Binned {
    pub level: Level,
    pub leaf_size: usize,
}

impl Splitter for Binned {
    type Item = Item;

    fn split(&self, items: &mut [Item]) -> Option<(usize, usize)> {
        match items.len() {
            ..64 => dispatch!(self.level, simd => split::<_, 8>(simd, items, self.leaf_size)),
            64..1024 => dispatch!(self.level, simd => split::<_, 16>(simd, items, self.leaf_size)),
            _ => dispatch!(self.level, simd => split::<_, 32>(simd, items, self.leaf_size)),
        }
    }

    fn bounds(&self, items: &[Item]) -> Aabb {
        let corner = |item: &Item, at: usize| glam::Vec4::from_slice(&item.0[at..]);
        let least = |at| items.iter().fold(glam::Vec4::INFINITY, |least, item| least.min(corner(item, at))).truncate();
        Aabb { min: least(0), max: -least(4) }
    }
}

/// Where the bins lie along each axis.
#[derive(Clone, Copy)]
struct Grid<S: Simd> {
    start: f32x4<S>,
    scale: f32x4<S>,
}

/// For each bin and axis, the box around the items in it and their number.
struct Bins<const N: usize> {
    bounds: [[Item; 3]; N],
    counts: [[i32; 4]; N],
}

#[inline(always)]
fn split<S: Simd, const N: usize>(simd: S, items: &mut [Item], leaf_size: usize) -> Option<(usize, usize)> {
    let mut start = items[0].double_centre(simd);
    let mut end = items[0].double_centre(simd);
    for pair in items.windows(2).step_by(2).chain([&items[items.len() - 2..]]) {
        let a = pair[0].double_centre(simd);
        let b = pair[1].double_centre(simd);
        start = start.min(a.min(b));
        end = end.max(a.max(b));
    }
    // The limits keep every product finite, and so the same at every SIMD level.
    let start = start.max(-1e37).min(1e37);
    let end = end.max(-1e37).min(1e37);
    let grid = Grid { start, scale: f32x4::splat(simd, N as f32 - 0.01) / (end - start).max(1e-30) };
    let bins =
        if items.len() < 16 * GRAIN { Bins::<N>::of(simd, items, grid) } else { Bins::shared(simd, items, grid) };
    let (axis, bin) = bins.cheapest(simd, leaf_size)?;

    let start = grid.start[axis];
    let scale = grid.scale[axis];
    let mut middle = 0;
    for index in 0..items.len() {
        let item = items[index];
        items.swap(index, middle);
        middle += usize::from((item.0[axis] - item.0[4 + axis] - start) * scale < bin as f32);
    }
    (middle > 0 && middle < items.len()).then_some((middle, axis))
}

impl<const N: usize> Bins<N> {
    #[inline(always)]
    fn of<S: Simd>(simd: S, items: &[Item], grid: Grid<S>) -> Self {
        let mut bins = Self { bounds: [[Item::EMPTY; 3]; N], counts: [[0; 4]; N] };
        for item in items {
            let at: i32x4<S> =
                ((item.double_centre(simd) - grid.start) * grid.scale).max(0.0).min(N as f32 - 1.0).to_int();
            for axis in 0..3 {
                let bin = at[axis] as usize % N;
                bins.bounds[bin][axis].0 = item.load(simd).min(bins.bounds[bin][axis].load(simd)).to_array();
                bins.counts[bin][axis] += 1;
            }
        }
        bins
    }

    /// The same as `of`, on several threads.
    fn shared<S: Simd>(simd: S, items: &[Item], grid: Grid<S>) -> Self {
        if items.len() < 8 * GRAIN {
            return simd.vectorize(
                #[inline(always)]
                || Self::of(simd, items, grid),
            );
        }
        let (low, high) = items.split_at(items.len() / 2);
        let (mut all, other) = threads::join(|| Self::shared(simd, low, grid), || Self::shared(simd, high, grid));
        for (bin, axis) in (0..N).flat_map(|bin| [(bin, 0), (bin, 1), (bin, 2)]) {
            all.bounds[bin][axis].0 = all.bounds[bin][axis].load(simd).min(other.bounds[bin][axis].load(simd)).into();
            all.counts[bin][axis] += other.counts[bin][axis];
        }
        all
    }

    /// The axis, and the first bin of the higher part.
    #[inline(always)]
    fn cheapest<S: Simd>(&self, simd: S, leaf_size: usize) -> Option<(usize, usize)> {
        let mut above = [f32x4::splat(simd, 0.0); N];
        let mut sweep = Sweep::new(simd, leaf_size);
        for bin in (1..N).rev() {
            above[bin] = sweep.add(simd, &self.bounds[bin], self.counts[bin]);
        }
        let mut least = f32x4::splat(simd, f32::INFINITY);
        let mut best = i32x4::splat(simd, 0);
        sweep = Sweep::new(simd, leaf_size);
        for (bin, &above) in above.iter().enumerate().skip(1) {
            // An empty side costs NaN, which is never less.
            let cost = sweep.add(simd, &self.bounds[bin - 1], self.counts[bin - 1]) + above;
            let less = cost.simd_lt(least);
            least = less.select(cost, least);
            best = less.select(i32x4::splat(simd, bin as i32), best);
        }
        let axis = Vec3::from_slice(least.as_slice()).min_position();
        (best[axis] > 0).then_some((axis, best[axis] as usize))
    }
}

/// The bins passed so far, along all three axes at once.
struct Sweep<S: Simd> {
    bounds: [f32x8<S>; 3],
    counts: i32x4<S>,
    leaf_size: usize,
}

impl<S: Simd> Sweep<S> {
    #[inline(always)]
    fn new(simd: S, leaf_size: usize) -> Self {
        Self { bounds: [Item::EMPTY.load(simd); 3], counts: i32x4::splat(simd, 0), leaf_size }
    }

    /// Takes in a bin, and gives the cost of all so far.
    #[inline(always)]
    fn add(&mut self, simd: S, bounds: &[Item; 3], counts: [i32; 4]) -> f32x4<S> {
        let mut sizes = [f32x4::splat(simd, 0.0); 3];
        for axis in 0..3 {
            self.bounds[axis] = self.bounds[axis].min(bounds[axis].load(simd));
            let (low, negated_high) = simd.split_f32x8(self.bounds[axis]);
            sizes[axis] = low + negated_high;
        }
        let (xy, zw) = sizes[0].interleave(sizes[1]);
        let (third_xy, third_zw) = sizes[2].interleave(sizes[2]);
        let x = f32x4::load_array(simd, [xy[0], xy[1], third_xy[0], third_xy[1]]);
        let y = f32x4::load_array(simd, [xy[2], xy[3], third_xy[2], third_xy[3]]);
        let z = f32x4::load_array(simd, [zw[0], zw[1], third_zw[0], third_zw[1]]);
        self.counts += i32x4::load_array(simd, counts);
        let tests = if self.leaf_size == 1 {
            // A query visits little of a large subtree. The power of ¾ measured best.
            let counts: f32x4<S> = self.counts.to_float();
            (counts * counts.sqrt()).sqrt()
        } else {
            // A leaf costs the same however full it is.
            ((self.counts + (WIDTH as i32 - 1)) >> WIDTH.ilog2()).to_float()
        };
        cost(x * (y + z) + y * z, tests)
    }
}
