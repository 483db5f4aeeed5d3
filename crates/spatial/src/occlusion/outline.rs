//! An occluder's edges, clipped and projected eight at a time.
//!
//! An edge and its twin must cancel exactly. So every formula here gives the same number, or its exact negative, when
//! the edge's ends are swapped.

use super::{EightPoints, OcclusionBuffer, PIXEL_REACH, Projection};
use fearless_simd::{f32x8, prelude::*};
use portcullis_geom::{Aabb, Plane};

/// The most edges of one outline.
pub(super) const EDGE_LIMIT: usize = 64;

/// Opaque polygons that face about the same way, known by the edges that they do not share with each other.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    /// It faces their way, and lies behind them all.
    pub plane: Plane,
    /// How far in front of the plane they reach.
    pub thickness: f32,
    /// Around them.
    pub bounds: Aabb,
    /// At most 64.
    pub edge_count: usize,
}

/// Eight edges in the picture.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScreenEdges {
    /// A bit for each lane that holds an edge, and for each whose twin has been drawn.
    pub used: u8,
    pub shared: u8,
    /// `a · column + b · row + c` is positive on an edge's inner side.
    pub a: [f32; 8],
    pub b: [f32; 8],
    pub c: [f32; 8],
    /// Minus one over `a`, but finite.
    pub pace: [f32; 8],
    /// Within [`PIXEL_REACH`] of the edge's first and last column.
    pub left: [f32; 8],
    pub right: [f32; 8],
    /// The rows of its start and its end.
    pub from_row: [f32; 8],
    pub to_row: [f32; 8],
}

/// Eight points, as [`Projection::rows`] give them.
type Points<S> = [f32x8<S>; 3];

#[inline(always)]
fn select<S: Simd>(mask: fearless_simd::mask32x8<S>, a: Points<S>, b: Points<S>) -> Points<S> {
    [mask.select(a[0], b[0]), mask.select(a[1], b[1]), mask.select(a[2], b[2])]
}

impl ScreenEdges {
    #[inline(always)]
    fn new<S: Simd>(projection: &Projection, from: Points<S>, to: Points<S>, used: u8, shared: u8) -> Self {
        let middle = projection.middle;
        // This is twice the cross product of the ends, which taken directly would lose a short edge in rounding.
        let sum = [from[0] + to[0], from[1] + to[1], from[2] + to[2]];
        let back = [from[0] - to[0], from[1] - to[1], from[2] - to[2]];
        let a = sum[1] * back[2] - sum[2] * back[1];
        let b = sum[2] * back[0] - sum[0] * back[2];
        let c = sum[0] * back[1] - sum[1] * back[0] - (a * middle.x + b * middle.y);
        let [from_closeness, to_closeness] = [1.0 / from[2], 1.0 / to[2]];
        let [from_column, from_row] = [from[0] * from_closeness + middle.x, from[1] * from_closeness + middle.y];
        let [to_column, to_row] = [to[0] * to_closeness + middle.x, to[1] * to_closeness + middle.y];
        let left = from_column.min(to_column) - PIXEL_REACH;
        let right = from_column.max(to_column) + PIXEL_REACH;
        Self {
            used,
            shared,
            a: a.to_array(),
            b: b.to_array(),
            c: c.to_array(),
            pace: (-1.0 / a.abs().max(1e-20).copysign(a)).to_array(),
            left: left.to_array(),
            right: right.to_array(),
            from_row: from_row.to_array(),
            to_row: to_row.to_array(),
        }
    }
}

impl OcclusionBuffer {
    /// Draws an `outline` that `projection` [accepts](Projection::accepts). `groups` hold its edges' starts and ends.
    ///
    /// `shared` has a bit for each edge whose twin has been drawn in this frame, through the same projection.
    #[inline(always)]
    pub fn draw_outline<'e, S: Simd>(
        &mut self,
        simd: S,
        projection: &Projection,
        outline: &Outline,
        groups: impl Iterator<Item = &'e [EightPoints; 2]>,
        shared: u64,
    ) {
        // No part of the outline that is in the picture is this near.
        let cut = projection.near / 2.0;
        let mut edges = std::mem::take(&mut self.edges);
        edges.clear();
        let mut hub: Option<Points<S>> = None;
        for (first, [starts, ends]) in (0..outline.edge_count.min(EDGE_LIMIT)).step_by(8).zip(groups) {
            let used = (0xff_u32 >> 8_usize.saturating_sub(outline.edge_count - first)) as u8;
            let shared = (shared >> first) as u8;
            let from = projection.transform(simd, starts);
            let to = projection.transform(simd, ends);
            let enters = from[2].simd_lt(cut);
            let leaves = to[2].simd_lt(cut);
            if (enters | leaves).to_bitmask() as u8 & used == 0 {
                edges.push(ScreenEdges::new(projection, from, to, used, shared));
                continue;
            }

            let inner = select(enters, to, from);
            let outer = select(enters, from, to);
            let share = (inner[2] - cut) / (inner[2] - outer[2]);
            let [x, y] = [inner[0] + (outer[0] - inner[0]) * share, inner[1] + (outer[1] - inner[1]) * share];
            let crossing = [x, y, f32x8::splat(simd, cut)];
            let left_over = used & !(enters & leaves).to_bitmask() as u8;
            let [from, to] = [select(enters, crossing, from), select(leaves, crossing, to)];
            edges.push(ScreenEdges::new(projection, from, to, left_over, shared));

            // The outline is closed again outside the picture, by edges between each crossing and the first of them.
            let crossed = used & (enters ^ leaves).to_bitmask() as u8;
            if crossed != 0 {
                let lane = crossed.trailing_zeros() as usize;
                let first =
                    [f32x8::splat(simd, x.as_array()[lane]), f32x8::splat(simd, y.as_array()[lane]), crossing[2]];
                let hub = *hub.get_or_insert(first);
                let [from, to] = [select(enters, hub, crossing), select(enters, crossing, hub)];
                edges.push(ScreenEdges::new(projection, from, to, crossed, 0));
            }
        }
        self.rasterise(simd, projection, outline, &edges);
        self.edges = edges;
    }
}
