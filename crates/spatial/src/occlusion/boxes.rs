//! Tests boxes against the buffer.

use super::projection::dot;
use super::{EightPoints, OcclusionBuffer, PIXEL_REACH, Projection, TILE};
use fearless_simd::{f32x8, f32x16, i32x8, mask32x8, mask32x16, prelude::*};
use glam::Vec3;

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

/// Eight boxes, as offsets from the eye.
#[derive(Clone, Copy)]
struct Boxes<S: Simd> {
    low: [f32x8<S>; 3],
    high: [f32x8<S>; 3],
}

impl<S: Simd> Boxes<S> {
    /// How far each reaches along `direction`.
    #[inline(always)]
    fn reach(&self, direction: Vec3) -> f32x8<S> {
        let Self { low, high } = *self;
        (low[0] * direction.x).max(high[0] * direction.x)
            + (low[1] * direction.y).max(high[1] * direction.y)
            + (low[2] * direction.z).max(high[2] * direction.z)
    }

    #[inline(always)]
    fn distance(&self) -> f32x8<S> {
        let Self { low, high } = *self;
        let [x, y, z] = [low[0].max(-high[0]).max(0.0), low[1].max(-high[1]).max(0.0), low[2].max(-high[2]).max(0.0)];
        (x * x + y * y + z * z).sqrt()
    }

    /// Loose bounds on `row` over depth, for boxes whose closeness in the picture is within `closeness`.
    #[inline(always)]
    fn loose_spans(&self, row: Vec3, closeness: Spans<S>) -> Spans<S> {
        let [low, high] = [-self.reach(-row), self.reach(row)];
        Spans {
            low: (low * closeness.low).min(low * closeness.high),
            high: (high * closeness.low).max(high * closeness.high),
        }
    }
}

impl<S: Simd> Spans<S> {
    /// The first pixel and the last, packed as in a [`ScreenBox`], and whether there is any.
    #[inline(always)]
    fn pixels(self, middle: f32, last: f32) -> ([u32; 8], mask32x8<S>) {
        let first = (self.low + (middle + 1.0 - PIXEL_REACH)).max(0.0).min(last + 1.0).to_int::<i32x8<S>>();
        let past = (self.high + (middle + 1.0 + PIXEL_REACH)).max(0.0).min(last + 1.0).to_int::<i32x8<S>>();
        ((first | (past - 1) << 16).cast_unsigned().to_array(), first.simd_lt(past))
    }
}

impl Projection {
    /// Where eight boxes are in the picture, from their lowest and their highest `corners`.
    #[inline(always)]
    pub fn project_boxes<S: Simd>(&self, simd: S, corners: &[EightPoints; 2]) -> ScreenBoxes {
        let boxes = Boxes { low: self.offsets(simd, &corners[0]), high: self.offsets(simd, &corners[1]) };
        let [across, down, forward] = self.rows;
        let nearest = -boxes.reach(-forward);
        let mut spans = self.spans_of_corners(simd, boxes.low, boxes.high);
        let mut is_on_screen = mask32x8::splat(simd, true);
        let mut closeness = (1.0 + DEPTH_SLACK) / nearest;

        let is_beside = nearest.simd_lt(NEAREST);
        if is_beside.any_true() {
            // What is beside the eye has no depth, but in the picture it is no nearer than its distance allows.
            closeness = (1.0 + DEPTH_SLACK) / nearest.max(boxes.distance() * self.longest_ray.recip()).max(NEAREST);
            let farthest = boxes.reach(forward);
            is_on_screen = farthest.simd_gt(0.0);
            for (spans, (row, middle)) in spans.iter_mut().zip([(across, self.middle.x), (down, self.middle.y)]) {
                let loose = boxes.loose_spans(row, Spans { low: 1.0 / farthest, high: closeness });
                spans.low = is_beside.select(loose.low, spans.low);
                spans.high = is_beside.select(loose.high, spans.high);
                let side = forward * (middle + 1.0);
                is_on_screen &= boxes.reach(side + row).simd_ge(0.0) & boxes.reach(side - row).simd_ge(0.0);
            }
        }

        let (columns, has_columns) = spans[0].pixels(self.middle.x, self.last.x);
        let (rows, has_rows) = spans[1].pixels(self.middle.y, self.last.y);
        is_on_screen &= closeness.simd_ge(self.least_closeness);
        let on_screen = (is_on_screen & has_columns & has_rows).to_bitmask() as u8;
        ScreenBoxes { on_screen, columns, rows, closeness: closeness.to_array() }
    }

    /// The columns and the rows, from the middle, of boxes that lie wholly ahead of the eye.
    #[inline(always)]
    fn spans_of_corners<S: Simd>(&self, simd: S, low: [f32x8<S>; 3], high: [f32x8<S>; 3]) -> [Spans<S>; 2] {
        let mut spans = [Spans { low: f32x8::splat(simd, f32::MAX), high: f32x8::splat(simd, f32::MIN) }; 2];
        for x in [low[0], high[0]] {
            for y in [low[1], high[1]] {
                for z in [low[2], high[2]] {
                    let closeness = 1.0 / dot([x, y, z], self.rows[2]);
                    for (spans, row) in spans.iter_mut().zip(self.rows) {
                        let place = dot([x, y, z], row) * closeness;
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
        let [left, right] = [screen_box.columns as usize & 0xffff, screen_box.columns as usize >> 16];
        let [top, bottom] = [screen_box.rows as usize & 0xffff, screen_box.rows as usize >> 16];
        let [first_tile, last_tile] = [left / TILE, right / TILE];
        let [first_band, last_band] = [top / TILE, bottom / TILE];
        let [from_left, from_top] = [FROM_COLUMN[left % TILE], FROM_ROW[top % TILE]];
        let [to_right, to_bottom] = [!FROM_COLUMN[right % TILE + 1], !FROM_ROW[bottom % TILE + 1]];
        let closeness = f32x16::splat(simd, screen_box.closeness);

        // Most boxes lie in two tiles by two at most. Those are tested without a branch.
        if last_tile <= first_tile + 1 && last_band <= first_band + 1 {
            let [in_first, in_last] = both_ends(from_left, to_right, first_tile == last_tile);
            let [in_top, in_bottom] = both_ends(from_top, to_bottom, first_band == last_band);
            let [upper, lower] = [first_band * self.tiles_across, last_band * self.tiles_across];
            let open_above = self.open_pixels(upper + first_tile, closeness) & in_first
                | self.open_pixels(upper + last_tile, closeness) & in_last;
            let open_below = self.open_pixels(lower + first_tile, closeness) & in_first
                | self.open_pixels(lower + last_tile, closeness) & in_last;
            return open_above & in_top | open_below & in_bottom != 0;
        }

        let [in_first, in_last] = both_ends(from_left, to_right, first_tile == last_tile);
        let mut in_rows = from_top;
        for band in first_band..last_band + 1 {
            let start = band * self.tiles_across;
            let mut open = self.open_pixels(start + first_tile, closeness) & in_first
                | self.open_pixels(start + last_tile, closeness) & in_last;
            let mut inner = mask32x16::splat(simd, false);
            for tile in self.closeness.get(start + first_tile + 1..start + last_tile).unwrap_or_default() {
                inner |= f32x16::load_array_ref(simd, &tile.0).simd_le(closeness);
            }
            open |= inner.to_bitmask() as u16;
            if open & in_rows & if band == last_band { to_bottom } else { u16::MAX } != 0 {
                return true;
            }
            in_rows = u16::MAX;
        }
        false
    }

    /// A bit for each pixel of a tile that hides nothing at this `closeness`.
    #[inline(always)]
    fn open_pixels<S: Simd>(&self, tile: usize, closeness: f32x16<S>) -> u16 {
        let Some(tile) = self.closeness.get(tile) else { return u16::MAX };
        f32x16::load_array_ref(closeness.simd, &tile.0).simd_le(closeness).to_bitmask() as u16
    }
}

/// A bit for each pixel of a tile from some column on, and from some row on.
const FROM_COLUMN: [u16; TILE + 1] = [0xffff, 0xeeee, 0xcccc, 0x8888, 0];
const FROM_ROW: [u16; TILE + 1] = [0xffff, 0xfff0, 0xff00, 0xf000, 0];

/// The pixels of a box in its first tile and in its last, which may be the same.
#[inline(always)]
fn both_ends(from_start: u16, to_end: u16, is_one_tile: bool) -> [u16; 2] {
    let free = u16::from(is_one_tile).wrapping_sub(1);
    [from_start & (to_end | free), to_end & (from_start | free)]
}
