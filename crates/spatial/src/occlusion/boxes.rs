//! Tests boxes against the buffer.

use super::{EightPoints, OcclusionBuffer, PIXEL_REACH, Projection, TILE, TILE_X, TILE_Y};
use fearless_simd::{f32x8, f32x16, prelude::*, u32x8};

/// A box must be behind an occluder by this share of its depth to be hidden.
const DEPTH_SLACK: f32 = 1e-4;
/// In units. A box that comes nearer than this counts as this near, where it is in front of every occluder.
const NEAREST: f32 = 1e-4;

/// The pixels that a box may touch, and how near it comes.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScreenBox {
    /// The first column and, in the upper half, the last.
    columns: u32,
    rows: u32,
    /// One over its least depth.
    pub closeness: f32,
}

impl ScreenBox {
    /// How many pixels it has.
    #[inline]
    pub fn area(self) -> u32 {
        let length = |range: u32| (range >> 16).wrapping_sub(range & 0xffff).wrapping_add(1);
        length(self.columns).wrapping_mul(length(self.rows))
    }
}

/// Eight [`ScreenBox`]es.
#[derive(Clone, Copy, Debug)]
pub struct ScreenBoxes {
    /// A bit for each that reaches into the picture.
    pub on_screen: u8,
    columns: [u32; 8],
    rows: [u32; 8],
    closeness: [f32; 8],
}

impl ScreenBoxes {
    /// The one in `lane`.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> ScreenBox {
        ScreenBox { columns: self.columns[lane % 8], rows: self.rows[lane % 8], closeness: self.closeness[lane % 8] }
    }
}

/// For eight boxes, the least and the greatest of something.
#[derive(Clone, Copy)]
struct Spans<S: Simd> {
    low: f32x8<S>,
    high: f32x8<S>,
}

impl Projection {
    /// Where eight boxes are in the picture, from their lowest and their highest `corners`.
    #[inline(always)]
    pub fn project_boxes<S: Simd>(&self, simd: S, corners: &[EightPoints; 2]) -> ScreenBoxes {
        let offset = |side: usize, axis: usize| f32x8::load_array_ref(simd, &corners[side][axis]) - self.eye[axis];
        let low = [offset(0, 0), offset(0, 1), offset(0, 2)];
        let high = [offset(1, 0), offset(1, 1), offset(1, 2)];
        let greatest = |direction: glam::Vec3| {
            let along = |axis: usize| (low[axis] * direction[axis]).max(high[axis] * direction[axis]);
            along(0) + along(1) + along(2)
        };
        let [across, down, forward] = self.rows;
        let nearest = -greatest(-forward);
        let farthest = greatest(forward);

        // What is beside the eye has no depth, but in the picture it is no nearer than its distance allows.
        let gap = |axis: usize| low[axis].max(-high[axis]).max(0.0);
        let distance = (gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)).sqrt();
        let closeness = (1.0 + DEPTH_SLACK) / nearest.max(distance * self.longest_ray.recip()).max(NEAREST);

        let [mut columns, mut rows] = self.spans_of_corners(simd, low, high);
        let mut is_on_screen = farthest.simd_gt(0.0);
        let is_beside = nearest.simd_lt(NEAREST);
        if (is_beside & is_on_screen).any_true() {
            let least_closeness = 1.0 / farthest;
            for (spans, row, edge) in [(&mut columns, across, self.middle.x), (&mut rows, down, self.middle.y)] {
                let reach = |row: glam::Vec3| {
                    let offset = greatest(row);
                    (offset * closeness).max(offset * least_closeness)
                };
                spans.low = is_beside.select(-reach(-row), spans.low);
                spans.high = is_beside.select(reach(row), spans.high);
                let side = forward * (edge + 1.0);
                is_on_screen &= greatest(side + row).simd_ge(0.0) & greatest(side - row).simd_ge(0.0);
            }
        }

        let mut pixels = |spans: Spans<S>, middle: f32, last: f32| {
            let first = (spans.low + (middle + 1.0 - PIXEL_REACH)).max(0.0).min(last + 1.0).to_int::<u32x8<S>>();
            let past = (spans.high + (middle + 1.0 + PIXEL_REACH)).max(0.0).min(last + 1.0).to_int::<u32x8<S>>();
            is_on_screen &= first.simd_lt(past);
            (first | (past - 1) << 16).to_array()
        };
        let columns = pixels(columns, self.middle.x, self.last.x);
        let rows = pixels(rows, self.middle.y, self.last.y);
        ScreenBoxes { on_screen: is_on_screen.to_bitmask() as u8, columns, rows, closeness: closeness.to_array() }
    }

    /// The columns and the rows, from the middle, of boxes that lie wholly ahead of the eye.
    #[inline(always)]
    fn spans_of_corners<S: Simd>(&self, simd: S, low: [f32x8<S>; 3], high: [f32x8<S>; 3]) -> [Spans<S>; 2] {
        let mut spans = [Spans { low: f32x8::splat(simd, f32::MAX), high: f32x8::splat(simd, f32::MIN) }; 2];
        for x in [low[0], high[0]] {
            for y in [low[1], high[1]] {
                for z in [low[2], high[2]] {
                    let apply = |row: glam::Vec3| x * row.x + y * row.y + z * row.z;
                    let closeness = 1.0 / apply(self.rows[2]);
                    for (spans, row) in spans.iter_mut().zip(self.rows) {
                        let place = apply(row) * closeness;
                        *spans = Spans { low: spans.low.min(place), high: spans.high.max(place) };
                    }
                }
            }
        }
        spans
    }
}

impl OcclusionBuffer {
    /// Whether any pixel of `screen_box` is open at its depth.
    #[inline(always)]
    pub fn shows<S: Simd>(&self, simd: S, screen_box: ScreenBox) -> bool {
        let ends = |range: u32| [range as usize & 0xffff, range as usize >> 16];
        let [left, right] = ends(screen_box.columns);
        let [top, bottom] = ends(screen_box.rows);
        let lane_x = f32x16::load_array(simd, TILE_X);
        let lane_y = f32x16::load_array(simd, TILE_Y);
        let float = |number: usize| number as i32 as f32;
        let in_first = lane_x.simd_ge(float(left % TILE));
        let in_last = lane_x.simd_le(float(right % TILE));
        for band in top / TILE..bottom / TILE + 1 {
            let start = band * self.tiles_across;
            let Some(tiles) = self.closeness.get(start + left / TILE..start + right / TILE + 1) else { return true };
            let Some((last, others)) = tiles.split_last() else { return true };
            let mut is_open = in_first & !in_first;
            let mut is_within = in_first;
            for tile in others {
                is_open |= is_within & f32x16::load_array_ref(simd, &tile.0).simd_le(screen_box.closeness);
                is_within = in_first | !in_first;
            }
            is_open |= is_within & in_last & f32x16::load_array_ref(simd, &last.0).simd_le(screen_box.closeness);
            let y = lane_y + float(band * TILE);
            if (is_open & y.simd_ge(float(top)) & y.simd_le(float(bottom))).any_true() {
                return true;
            }
        }
        false
    }
}
