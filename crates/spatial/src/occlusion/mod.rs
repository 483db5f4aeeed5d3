//! A small depth buffer that never hides what can be seen, at any resolution of the picture.
//!
//! A pixel takes a depth only when all of it is covered, and then the farthest depth of what covers it. An occluder
//! that covers a whole pixel does so at once. Along its outline it only adds to the pixel's *count*: how many layers
//! cover the pixel's centre, less one for each edge in the pixel that has the centre on its inner side. No point of
//! the pixel lies under fewer layers than that, so a count of one closes it. When the occluder on the other side of an
//! edge is drawn, the edge stops counting. So seams, creases and corners close, and a slit of any width stays open.

mod boxes;
mod outline;
mod projection;
mod raster;

pub use boxes::{ScreenBox, ScreenBoxes};
pub use outline::Outline;
pub use projection::{Perspective, Projection};

use fearless_simd::{Level, dispatch};
use glam::Vec3;
use portcullis_geom::{Aabb, Frustum, Plane, polygon};
use rustc_hash::FxHashMap;

/// The buffer is made of square tiles of this many pixels a side, each one SIMD vector.
const TILE: usize = 4;
const TILE_PIXELS: usize = TILE * TILE;
/// Where each of a tile's pixels is in it.
const TILE_X: [f32; TILE_PIXELS] = [0., 1., 2., 3., 0., 1., 2., 3., 0., 1., 2., 3., 0., 1., 2., 3.];
const TILE_Y: [f32; TILE_PIXELS] = [0., 0., 0., 0., 1., 1., 1., 1., 2., 2., 2., 2., 3., 3., 3., 3.];
/// A pixel counts as reaching this far from its centre. The excess over a half covers rounding, ours and a renderer's.
const PIXEL_REACH: f32 = 0.5 + 1.0 / 32.0;

/// For x, y and z, the coordinate of each of eight points.
pub type EightPoints = [[f32; 8]; 3];

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Tile<T>([T; TILE_PIXELS]);

/// What the outlines that pass through a tile's pixels add up to.
#[derive(Clone, Copy, Debug)]
struct Partial {
    counts: Tile<i32>,
    /// The least closeness of their occluders.
    closeness: Tile<f32>,
}

const NO_PARTIAL: Partial = Partial { counts: Tile([0; TILE_PIXELS]), closeness: Tile([f32::MAX; TILE_PIXELS]) };

/// Depths of occluders, to test boxes against. It needs no level: anything opaque may be drawn into it.
///
/// It hides most when the occluders are drawn from front to back.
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
    /// In pixels.
    size: [usize; 2],
    tiles_across: usize,
    /// One over the depth behind which each pixel hides everything, by rows of tiles from the top.
    closeness: Vec<Tile<f32>>,
    partials: Vec<Partial>,
    /// For one row of tiles, how an outline's sums change from each tile to the next. All zero between draws.
    steps: Vec<Tile<i32>>,
    /// `None` while it hides nothing.
    projection: Option<Projection>,
    simd: Level,
    /// The edges from [`draw_surface`](Self::draw_surface) that have no twin yet, by the bits of their ends.
    open_edges: FxHashMap<[[u32; 3]; 2], u32>,
    corners: Vec<Vec3>,
    edges: Vec<outline::ScreenEdges>,
}

impl Default for OcclusionBuffer {
    fn default() -> Self {
        Self::new(0, 0)
    }
}

impl OcclusionBuffer {
    /// A buffer in which nothing is hidden. A hundred or two pixels across are enough.
    pub fn new(width: u16, height: u16) -> Self {
        let size = [width, height].map(usize::from);
        let [tiles_across, tiles_down] = size.map(|side| side.div_ceil(TILE));
        Self {
            size,
            tiles_across,
            closeness: vec![Tile([0.0; TILE_PIXELS]); tiles_across * tiles_down],
            partials: vec![NO_PARTIAL; tiles_across * tiles_down],
            steps: vec![Tile([0; TILE_PIXELS]); tiles_across + 1],
            projection: None,
            simd: Level::new(),
            open_edges: FxHashMap::default(),
            corners: Vec::with_capacity(outline::EDGE_LIMIT),
            edges: Vec::with_capacity(2 * outline::EDGE_LIMIT / 8),
        }
    }

    /// Empties it, for a new frame from `camera`.
    pub fn begin(&mut self, camera: &Perspective) {
        self.begin_with(Projection::of_camera(camera, self.size));
    }

    /// Empties it, for a new frame that takes in `frustum`. The renderer draws nothing nearer than `near`, or than the
    /// frustum's own near plane. If the frustum is not a pyramid with its tip at `eye`, nothing will be hidden.
    pub fn begin_in(&mut self, eye: Vec3, frustum: &Frustum, near: f32) {
        self.begin_with(Projection::of_frustum(eye, frustum, near, self.size));
    }

    /// Makes it hide nothing until it is begun again.
    pub fn end(&mut self) {
        self.projection = None;
    }

    fn begin_with(&mut self, projection: Option<Projection>) {
        self.projection = projection.filter(|_| !self.closeness.is_empty());
        dispatch!(self.simd, simd => self.clear(simd));
        self.open_edges.clear();
    }

    /// How it sees the world in this frame; `None` if it hides nothing.
    #[inline]
    pub fn projection(&self) -> Option<&Projection> {
        self.projection.as_ref()
    }

    /// Draws opaque, flat polygons of up to 64 corners. Only those that run counter-clockwise as seen occlude.
    ///
    /// Where two that are drawn in one frame share an edge, end for end, it leaves no gap.
    pub fn draw_surface(&mut self, polygons: impl IntoIterator<Item = impl IntoIterator<Item = Vec3>>) {
        let Some(projection) = self.projection else { return };
        let mut corners = std::mem::take(&mut self.corners);
        for polygon in polygons {
            corners.clear();
            corners.extend(polygon.into_iter().map(|corner| corner + 0.0));
            if (3..=outline::EDGE_LIMIT).contains(&corners.len()) {
                self.draw_polygon(&projection, &corners);
            }
        }
        self.corners = corners;
    }

    fn draw_polygon(&mut self, projection: &Projection, corners: &[Vec3]) {
        let offsets = polygon::edges(corners).map(|(from, to)| (from - corners[0]).cross(to - corners[0]));
        let Some(normal) = offsets.sum::<Vec3>().try_normalize() else { return };
        let heights = corners.iter().map(|corner| normal.dot(*corner));
        let distance = heights.clone().fold(f32::MAX, f32::min);
        let thickness = heights.fold(f32::MIN, f32::max) - distance;
        let bounds = Aabb::around(corners.iter().copied());
        let outline = Outline { plane: Plane { normal, distance }, thickness, bounds, edge_count: corners.len() };
        if !projection.accepts(&outline) {
            return;
        }

        let bits = |point: Vec3| point.to_array().map(f32::to_bits);
        let mut groups = [[[[0.0; 8]; 3]; 2]; outline::EDGE_LIMIT / 8];
        let mut shared = 0;
        for (index, (from, to)) in polygon::edges(corners).enumerate() {
            for axis in 0..3 {
                groups[index / 8][0][axis][index % 8] = from[axis];
                groups[index / 8][1][axis][index % 8] = to[axis];
            }
            if let Some(count @ 1..) = self.open_edges.get_mut(&[bits(to), bits(from)]) {
                *count -= 1;
                shared |= 1 << index;
            } else {
                *self.open_edges.entry([bits(from), bits(to)]).or_default() += 1;
            }
        }
        dispatch!(self.simd, simd => self.draw_outline(simd, projection, &outline, groups.iter(), shared));
    }

    /// Whether any part of `bounds` may be seen past what has been drawn. `false` is certain.
    pub fn may_show(&self, bounds: Aabb) -> bool {
        let Some(projection) = self.projection.as_ref().filter(|_| bounds.size().is_finite()) else { return true };
        let corners = [bounds.min, bounds.max].map(|corner| corner.to_array().map(|coordinate| [coordinate; 8]));
        dispatch!(self.simd, simd => {
            let boxes = projection.project_boxes(simd, &corners);
            boxes.on_screen & 1 != 0 && self.shows(simd, boxes.get(0))
        })
    }

    /// For each pixel, by rows from the top, the depth beyond which it hides everything; infinite where it is open.
    pub fn depths(&self) -> impl Iterator<Item = f32> {
        let depth = |x: usize, y: usize| {
            self.closeness[y / TILE * self.tiles_across + x / TILE].0[y % TILE * TILE + x % TILE].recip()
        };
        (0..self.size[1]).flat_map(move |y| (0..self.size[0]).map(move |x| depth(x, y)))
    }
}
