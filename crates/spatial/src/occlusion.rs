//! A small depth buffer that never hides what can be seen.
//!
//! A pixel takes a depth only if one surface covers all of it, and then the farthest depth of that surface in it.
//! A surface of many polygons covers a pixel if it covers the pixel's middle and no edge of its outline passes
//! through the pixel. So a slit of any width leaves its pixels open, and a seam inside a surface does not.

use glam::{DMat3, DVec2, DVec3, Vec2, Vec3};
use portcullis_geom::{Aabb, DPlane, Frustum, polygon};
use std::ops::Range;

/// A pixel counts as reaching this far from its middle. The excess over a half covers rounding, ours and a renderer's.
const PIXEL_REACH: f64 = 0.5 + 1.0 / 64.0;
/// A box must be behind an occluder by this share of its depth to be hidden.
const DEPTH_SLACK: f32 = 1e-4;

/// A perspective camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Perspective {
    /// Where it is.
    pub eye: Vec3,
    /// Of unit length.
    pub forward: Vec3,
    /// Of unit length, at right angles to `forward`.
    pub up: Vec3,
    /// The tangents of half the horizontal and half the vertical field of view.
    pub spread: Vec2,
    /// The renderer draws nothing nearer than this, so nothing nearer occludes. Above zero.
    pub near: f32,
}

impl Perspective {
    /// What it takes in.
    pub fn frustum(&self) -> Frustum {
        Frustum::perspective(self.eye, self.forward, self.up, self.spread)
    }
}

/// What the surface being drawn does in one pixel.
#[derive(Clone, Copy, Debug)]
struct Cover {
    /// The least closeness of the polygons that touch it; zero once the outline has.
    closeness: f32,
    middle: bool,
}

const UNTOUCHED: Cover = Cover { closeness: f32::INFINITY, middle: false };

/// Depths of occluders, to test boxes against. It needs no level: anything opaque may be drawn into it.
///
/// ```
/// use glam::{Vec2, Vec3, vec3};
/// use portcullis_spatial::{Aabb, OcclusionBuffer, Perspective};
///
/// let mut buffer = OcclusionBuffer::new(128, 72);
/// buffer.begin(&Perspective { eye: Vec3::ZERO, forward: Vec3::X, up: Vec3::Z, spread: Vec2::ONE, near: 0.1 });
/// buffer.draw_surface([[vec3(9.0, 5.0, -5.0), vec3(9.0, -5.0, -5.0), vec3(9.0, 0.0, 5.0)]]);
/// assert!(!buffer.may_show(Aabb::around([Vec3::X * 20.0]).grown(1.0)));
/// assert!(buffer.may_show(Aabb::around([Vec3::X * 5.0]).grown(1.0)));
/// ```
#[derive(Clone, Debug)]
pub struct OcclusionBuffer {
    size: [usize; 2],
    /// One over the depth behind which each pixel hides everything, by rows from the top.
    closeness: Vec<f32>,
    eye: DVec3,
    near: f64,
    /// From an offset from the eye to pixel coordinates times depth, and depth.
    projection: DMat3,
    covers: Vec<Cover>,
    /// For each row, the columns of `covers` that the surface has touched.
    touched: Vec<Range<usize>>,
    /// The surface's edges: the bits of both ends, the lesser first, and +1 or -1 for the way it runs.
    edges: Vec<([[u64; 2]; 2], i32)>,
    corners: Vec<DVec3>,
}

impl OcclusionBuffer {
    /// A buffer in which nothing is hidden. A few hundred pixels across are enough.
    pub fn new(width: u16, height: u16) -> Self {
        let size @ [width, height] = [width, height].map(usize::from);
        let closeness = vec![0.0; width * height];
        let covers = vec![UNTOUCHED; width * height];
        let eye = DVec3::ZERO;
        let projection = DMat3::ZERO;
        let touched = vec![0..0; height];
        Self { size, closeness, eye, near: 1.0, projection, covers, touched, edges: vec![], corners: vec![] }
    }

    /// Empties it, for a new frame from `camera`.
    pub fn begin(&mut self, camera: &Perspective) {
        let forward = camera.forward.as_dvec3();
        let up = camera.up.as_dvec3();
        let spread = camera.spread.as_dvec2();
        let across = (forward + forward.cross(up) / spread.x) * (self.size[0] as f64 / 2.0);
        let down = (forward - up / spread.y) * (self.size[1] as f64 / 2.0);
        self.projection = DMat3::from_cols(across, down, forward).transpose();
        self.eye = camera.eye.as_dvec3();
        self.near = f64::from(camera.near).max(1e-6);
        self.closeness.fill(0.0);
    }

    /// Draws opaque, flat, convex polygons. Only those that run counter-clockwise as seen occlude.
    ///
    /// Where two of them share an edge, end for end, it leaves no gap. Give one object or one wall in a call: a seam
    /// takes the depth of the farthest polygon of the call behind it.
    pub fn draw_surface(&mut self, polygons: impl IntoIterator<Item = impl IntoIterator<Item = Vec3>>) {
        let mut corners = std::mem::take(&mut self.corners);
        for polygon in polygons {
            corners.clear();
            corners.extend(polygon.into_iter().map(|corner| self.project(corner)));
            if corners.iter().any(|corner| corner.z < self.near) {
                corners = polygon::clip(&corners, DPlane { normal: DVec3::NEG_Z, distance: -self.near });
            }
            for corner in corners.iter_mut() {
                *corner = corner.with_z(1.0) / corner.z;
            }
            self.draw_polygon(&corners);
        }
        self.corners = corners;
        self.open_outline();
        for (row, columns) in self.touched.iter_mut().enumerate() {
            let columns = std::mem::take(columns);
            let pixels = row * self.size[0] + columns.start..row * self.size[0] + columns.end;
            for (closeness, cover) in self.closeness[pixels.clone()].iter_mut().zip(&mut self.covers[pixels]) {
                *closeness = if cover.middle && cover.closeness > *closeness { cover.closeness } else { *closeness };
                *cover = UNTOUCHED;
            }
        }
    }

    /// Whether any part of `bounds` may be seen past what has been drawn. `false` is certain.
    pub fn may_show(&self, bounds: Aabb) -> bool {
        let mut low = DVec3::INFINITY;
        let mut high = DVec3::NEG_INFINITY;
        for corner in bounds.corners().map(|corner| self.project(corner)) {
            if corner.z < self.near || !corner.is_finite() {
                return true;
            }
            let corner = corner.with_z(1.0) / corner.z;
            low = low.min(corner);
            high = high.max(corner);
        }
        let columns = self.touching(0, low.x, high.x);
        let closest = high.z as f32 * (1.0 + DEPTH_SLACK);
        self.touching(1, low.y, high.y).any(|row| {
            let pixels = &self.closeness[row * self.size[0]..][columns.clone()];
            pixels.iter().fold(false, |shows, &closeness| shows | (closeness <= closest))
        })
    }

    /// For each pixel, by rows from the top, the depth beyond which it hides everything; infinite where it is open.
    pub fn depths(&self) -> impl Iterator<Item = f32> {
        self.closeness.iter().map(|closeness| closeness.recip())
    }

    fn project(&self, point: Vec3) -> DVec3 {
        self.projection * (point.as_dvec3() - self.eye)
    }

    /// The columns or rows whose middles lie from `low` to `high`.
    fn between(&self, axis: usize, low: f64, high: f64) -> Range<usize> {
        let end = ((high + 0.5) as usize).min(self.size[axis]);
        ((low + (0.5 - 1e-9)) as usize).min(end)..end
    }

    /// The columns or rows that reach what lies from `low` to `high`.
    fn touching(&self, axis: usize, low: f64, high: f64) -> Range<usize> {
        self.between(axis, low - PIXEL_REACH, high + PIXEL_REACH)
    }

    /// `corners` hold pixel coordinates and closeness, which varies linearly across the picture.
    fn draw_polygon(&mut self, corners: &[DVec3]) {
        let (low, high) = corners.iter().fold((DVec3::MAX, DVec3::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let columns = self.touching(0, low.x, high.x);
        let rows = self.touching(1, low.y, high.y);
        if corners.len() < 3 || columns.is_empty() || rows.is_empty() {
            return;
        }
        // Rows run downwards, which makes a front face's area negative.
        let normal = polygon::area_vector(corners);
        if !(normal.z < 0.0 && normal.is_finite()) {
            return;
        }
        let slope = normal.truncate() / -normal.z;
        let level = corners.iter().fold(f64::MAX, |level, at| level.min(at.z - slope.dot(at.truncate())));
        let farthest_at_origin = level + slope.element_sum() * 0.5 - slope.abs().element_sum() * PIXEL_REACH;

        for row in rows {
            // The polygon's left and right limits for the middles of pixels that it touches, halves and fills.
            let mut limits = [[low.x - PIXEL_REACH, high.x + PIXEL_REACH]; 3];
            for (from, to) in polygon::edges(corners) {
                let step = (to - from).truncate();
                let offset = step.x * (row as f64 + 0.5 - from.y);
                let reach = step.abs().element_sum() * PIXEL_REACH;
                let pace = step.y.recip();
                for ([left, right], margin) in limits.iter_mut().zip([reach, reach * 1e-6, -reach]) {
                    let crossing = from.x + (offset - margin) * pace;
                    if step.y > 0.0 {
                        *left = left.max(crossing);
                    } else if step.y < 0.0 {
                        *right = right.min(crossing);
                    } else if offset > margin {
                        *right = f64::MIN;
                    }
                }
            }
            let [touched, halved, filled] = limits.map(|[left, right]| self.between(0, left, right));
            let start = row * self.size[0];
            let first = farthest_at_origin + slope.y * row as f64;
            let closeness = |column: usize| (first + slope.x * f64::from(column as i32)).max(low.z) as f32;
            for (pixel, column) in self.closeness[start..][filled.clone()].iter_mut().zip(filled.clone()) {
                *pixel = pixel.max(closeness(column));
            }
            // Only the rim can need the neighbours' help.
            let inner = if filled.is_empty() { touched.end..touched.end } else { filled };
            for column in (touched.start..inner.start).chain(inner.end..touched.end) {
                let cover = &mut self.covers[start + column];
                cover.closeness = cover.closeness.min(closeness(column));
                cover.middle |= halved.contains(&column);
            }
            widen(&mut self.touched[row], touched);
        }
        self.edges.extend(polygon::edges(corners).map(|(from, to)| {
            let [from, to] = [from, to].map(|end| [end.x.to_bits(), end.y.to_bits()]);
            if from < to { ([from, to], 1) } else { ([to, from], -1) }
        }));
    }

    /// Opens the pixels under each edge that no other polygon runs back along.
    fn open_outline(&mut self) {
        self.edges.sort_unstable();
        for same in
            self.edges.chunk_by(|a, b| a.0 == b.0).filter(|same| same.iter().map(|edge| edge.1).sum::<i32>() != 0)
        {
            let [a, b] = same[0].0.map(|end| DVec2::from_array(end.map(f64::from_bits)));
            let (top, bottom) = if a.y < b.y { (a, b) } else { (b, a) };
            let lean = (bottom.x - top.x) / (bottom.y - top.y);
            for row in self.touching(1, top.y, bottom.y) {
                let [upper, lower] = [-PIXEL_REACH, PIXEL_REACH].map(|reach| row as f64 + 0.5 + reach);
                let from = if upper <= top.y { top.x } else { top.x + (upper - top.y) * lean };
                let to = if lower >= bottom.y { bottom.x } else { top.x + (lower - top.y) * lean };
                let columns = self.touching(0, from.min(to), from.max(to));
                for cover in self.covers[row * self.size[0]..][columns.clone()].iter_mut() {
                    cover.closeness = 0.0;
                }
                widen(&mut self.touched[row], columns);
            }
        }
        self.edges.clear();
    }
}

fn widen(range: &mut Range<usize>, more: Range<usize>) {
    if !more.is_empty() {
        *range = if range.start == range.end { more } else { range.start.min(more.start)..range.end.max(more.end) };
    }
}
