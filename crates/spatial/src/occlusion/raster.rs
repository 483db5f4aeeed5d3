//! Fills an outline into the buffer, one band of tiles at a time.
//!
//! Each edge adds to the tiles that it passes through, and a sum from left to right carries that across the tiles
//! between. A pixel's sum holds its count in units of [`LAYER`], and below that how many edges pass through it.

use super::outline::ScreenEdges;
use super::{NO_PARTIAL, OcclusionBuffer, Outline, PIXEL_REACH, Projection, TILE, TILE_X, TILE_Y, Tile};
use fearless_simd::{f32x8, f32x16, i32x8, i32x16, prelude::*};
use glam::{Vec2, Vec3};
use portcullis_geom::simd::ones;
use std::ops::Range;

const LAYER: i32 = 1 << 8;

/// The least closeness of an occluder in each pixel.
#[derive(Clone, Copy)]
struct Depth {
    /// Its change for each column and each row, and its value in the first pixel.
    slope: Vec2,
    start: f32,
    /// That of the occluder's farthest corner.
    least: f32,
}

impl Depth {
    #[inline(always)]
    fn new(projection: &Projection, outline: &Outline) -> Self {
        let toward = outline.plane.normal / -outline.plane.distance_to(projection.eye);
        let Vec3 { x, y, z } = projection.rays.transpose_mul_vec3(toward);
        let slope = Vec2::new(x, y);
        let start = z - slope.dot(projection.middle) - PIXEL_REACH * slope.abs().element_sum();
        let forward = projection.rows[2];
        let farthest =
            forward.dot(outline.bounds.centre() - projection.eye) + forward.abs().dot(outline.bounds.size()) * 0.5;
        Self { slope, start, least: farthest.recip() }
    }
}

impl OcclusionBuffer {
    #[inline(always)]
    pub(super) fn clear<S: Simd>(&mut self, _: S) {
        self.closeness.fill(Tile([0.0; TILE * TILE]));
        self.partials.fill(NO_PARTIAL);
    }

    #[inline(always)]
    pub(super) fn rasterise<S: Simd>(
        &mut self,
        simd: S,
        projection: &Projection,
        outline: &Outline,
        edges: &[ScreenEdges],
    ) {
        let mut top = f32x8::splat(simd, f32::MAX);
        let mut bottom = f32x8::splat(simd, f32::MIN);
        for group in edges {
            // Every end of an edge is the start of another.
            let is_used = fearless_simd::mask32x8::from_bitmask(simd, group.used.into());
            let rows = f32x8::load_array_ref(simd, &group.from_row);
            top = is_used.select(top.min(rows), top);
            bottom = is_used.select(bottom.max(rows), bottom);
        }
        // Both are rounded down by the cast, and a row too many does no harm.
        let first_row = (top.reduce_min() + (0.99 - PIXEL_REACH)).max(0.0) as i32;
        let last_row = ((bottom.reduce_max() + (1.01 + PIXEL_REACH)).min(projection.last.y + 1.0).max(0.0) as i32) - 1;
        if last_row < first_row {
            return;
        }
        let depth = Depth::new(projection, outline);
        for band in first_row as usize / TILE..last_row as usize / TILE + 1 {
            let tiles = self.add_edges(simd, edges, band);
            self.fill_band(simd, depth, band, tiles);
        }
    }

    /// Adds to [`steps`](Self::steps) what `edges` do in `band`, and gives the tiles that the outline may cover.
    #[inline(always)]
    fn add_edges<S: Simd>(&mut self, simd: S, edges: &[ScreenEdges], band: usize) -> Range<usize> {
        let band_top = (band * TILE) as i32 as f32;
        let [upper, lower] = [band_top - PIXEL_REACH, band_top + (TILE - 1) as f32 + PIXEL_REACH];
        let rows = f32x16::load_array(simd, TILE_Y) + band_top;
        let past_last = self.tiles_across as i32 as f32;
        let mut first_tile = usize::MAX;
        let mut last_tile = 0;
        for group in edges {
            let from_row = f32x8::load_array_ref(simd, &group.from_row);
            let to_row = f32x8::load_array_ref(simd, &group.to_row);
            let in_band = from_row.min(to_row).simd_le(lower) & from_row.max(to_row).simd_ge(upper);
            let in_band = in_band.to_bitmask() as u8 & group.used;
            if in_band == 0 {
                continue;
            }
            let [starts, ends] = tiles_between(simd, group, [upper, lower], past_last);
            for lane in ones(in_band.into()).map(|lane| lane % 8) {
                let tiles = starts[lane] as usize..ends[lane] as usize;
                first_tile = first_tile.min(tiles.start);
                last_tile = last_tile.max(tiles.end);
                if let Some(steps) = self.steps.get_mut(tiles.start..tiles.end.saturating_add(1)) {
                    add_edge(simd, group, lane, rows, tiles.start, steps);
                }
            }
        }
        first_tile..last_tile
    }

    /// Sums the steps of `tiles`, sets them back to zero, and puts what they cover into the buffer.
    #[inline(always)]
    fn fill_band<S: Simd>(&mut self, simd: S, depth: Depth, band: usize, tiles: Range<usize>) {
        let Some((past, steps)) =
            self.steps.get_mut(tiles.start..tiles.end.saturating_add(1)).and_then(<[_]>::split_last_mut)
        else {
            return;
        };
        *past = Tile([0; TILE * TILE]);
        let start = band * self.tiles_across;
        let tiles_here = start + tiles.start..start + tiles.end;
        let columns = f32x16::load_array(simd, TILE_X) + (tiles.start * TILE) as i32 as f32;
        let rows = f32x16::load_array(simd, TILE_Y) + (band * TILE) as i32 as f32;
        let mut plane = columns * depth.slope.x + rows * depth.slope.y + depth.start;
        let zero = i32x16::splat(simd, 0);
        let mut sum = zero;
        let pixels = self.closeness[tiles_here.clone()].iter_mut().zip(&mut self.partials[tiles_here]);
        for (step, (tile, partial)) in steps.iter_mut().zip(pixels) {
            sum += i32x16::load_array_ref(simd, &step.0);
            zero.store_array(&mut step.0);
            let closeness = plane.max(depth.least);
            plane += depth.slope.x * TILE as f32;

            let is_partial = (sum & (LAYER - 1)).simd_ne(0);
            let known = f32x16::load_array_ref(simd, &tile.0);
            if !is_partial.any_true() {
                sum.simd_ge(LAYER).select(known.max(closeness), known).store_array(&mut tile.0);
                continue;
            }
            let counts = i32x16::load_array_ref(simd, &partial.counts.0);
            let counts = is_partial.select(counts + (sum & -LAYER), counts);
            let least = f32x16::load_array_ref(simd, &partial.closeness.0);
            let least = is_partial.select(least.min(closeness), least);
            counts.store_array(&mut partial.counts.0);
            least.store_array(&mut partial.closeness.0);

            let is_covered = is_partial.select(counts, sum).simd_ge(LAYER);
            is_covered.select(known.max(is_partial.select(least, closeness)), known).store_array(&mut tile.0);
        }
    }
}

/// For each edge, the first tile that it passes through between two `rows`, and the one after its last.
#[inline(always)]
fn tiles_between<S: Simd>(simd: S, group: &ScreenEdges, rows: [f32; 2], past_last: f32) -> [[i32; 8]; 2] {
    let [b, c] = [f32x8::load_array_ref(simd, &group.b), f32x8::load_array_ref(simd, &group.c)];
    let [left, right] = [f32x8::load_array_ref(simd, &group.left), f32x8::load_array_ref(simd, &group.right)];
    let pace = f32x8::load_array_ref(simd, &group.pace);
    let [at_upper, at_lower] = [(b * rows[0] + c) * pace, (b * rows[1] + c) * pace];
    // The first column that an edge touches is the first whole one past its left end.
    let first = (at_upper.min(at_lower) - PIXEL_REACH).max(left).min(right) + 0.99;
    let last = (at_upper.max(at_lower) + PIXEL_REACH).max(left).min(right);
    let starts = (first * (1.0 / TILE as f32)).max(0.0).min(past_last).to_int::<i32x8<S>>();
    let ends = (last * (1.0 / TILE as f32) + 1.0).max(0.0).min(past_last).to_int::<i32x8<S>>();
    [starts.to_array(), ends.max(starts).to_array()]
}

/// Adds one edge to the `steps` of the tiles that it passes through, from tile `first`, and of the tile after them.
#[inline(always)]
fn add_edge<S: Simd>(
    simd: S,
    group: &ScreenEdges,
    lane: usize,
    rows: f32x16<S>,
    first: usize,
    steps: &mut [Tile<i32>],
) {
    let Some((past, steps)) = steps.split_last_mut() else { return };
    let [a, b, c] = [group.a[lane], group.b[lane], group.c[lane]];
    let [from_row, to_row] = [group.from_row[lane], group.to_row[lane]];
    let zero = i32x16::splat(simd, 0);
    let layer = i32x16::splat(simd, LAYER);

    // A row that the edge crosses gains a layer on its right if it runs down, and loses one if it runs up.
    let crossing = rows.simd_ge(from_row).select(layer, zero) - rows.simd_ge(to_row).select(layer, zero);
    let rightward = if to_row > from_row { 1.0 } else { -1.0 };
    // An edge with no twin yet costs a layer on its inner side. Its twin gives that back.
    let is_shared = group.shared >> lane & 1 != 0;
    let costly_side = if is_shared { -1.0 } else { 1.0 };
    let cost = i32x16::splat(simd, if is_shared { 1 + LAYER } else { 1 - LAYER });
    let is_near_row =
        rows.simd_ge(from_row.min(to_row) - PIXEL_REACH) & rows.simd_le(from_row.max(to_row) + PIXEL_REACH);
    let reach = (a.abs() + b.abs()) * PIXEL_REACH;

    let at_first_column = rows * b + c;
    let mut columns = f32x16::load_array(simd, TILE_X) + (first * TILE) as i32 as f32;
    let mut before = zero;
    for step in steps {
        let inside = columns * a + at_first_column;
        let has_begun = columns.simd_ge(group.left[lane]);
        let has_ended = columns.simd_gt(group.right[lane]);
        let is_right = has_begun & (inside * rightward).simd_gt(0.0) | has_ended;
        let is_touched = is_near_row & has_begun & !has_ended & inside.abs().simd_le(reach);
        let touch = (inside * costly_side).simd_ge(0.0).select(cost, i32x16::splat(simd, 1));
        let here = is_right.select(crossing, zero) + is_touched.select(touch, zero);
        (i32x16::load_array_ref(simd, &step.0) + here - before).store_array(&mut step.0);
        before = here;
        columns += TILE as f32;
    }
    (i32x16::load_array_ref(simd, &past.0) + crossing - before).store_array(&mut past.0);
}
