//! Collision: convex solids in a hierarchy of boxes, laid out for eight-lane SIMD.

use crate::{BrushId, Contents, Run, Table, TriangleId};
use glam::Vec3;
use portcullis_geom::{Aabb, Plane};

/// How many boxes or planes are tested at once.
pub const LANES: usize = 8;

/// No path from a model's root to a solid passes more [`BoxNode`]s than this.
pub const BOX_DEPTH_LIMIT: usize = 16;

/// What rays and sweeps are tested against.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Collision<'a> {
    /// For each model, the index of its root in [`nodes`](Self::nodes).
    pub roots: Table<'a, u32>,
    /// Model by model; a child's index is above its parent's.
    pub nodes: Table<'a, BoxNode>,
    /// One for each brush that has contents and volume, and for each tangible triangle.
    pub solids: Table<'a, Solid>,
    /// For each solid, its first eight planes: its sides, then the bevels that keep a box from catching on its edges.
    ///
    /// Most solids have no more, and a query fetches these without waiting for the solid's record.
    pub planes: Table<'a, PlaneGroup>,
    /// The solids' other planes.
    pub more_planes: Table<'a, PlaneGroup>,
    /// The solids' corners.
    pub points: Table<'a, Vec3>,
}

record! {
    /// Up to eight children, each with a box around it. An unused lane has no contents.
    pub struct BoxNode {
        /// For the lowest and then the highest corner, for x, y and z, for each child.
        pub corners: [[[f32; LANES]; 3]; 2],
        /// In [`Collision::nodes`] or, with [`BoxNode::SOLID`] added, in [`Collision::solids`].
        pub children: [u32; LANES],
        /// Everything that each child holds.
        pub contents: [Contents; LANES],
    }

    /// A brush, or a triangle with a thin backing, as collision sees it, in its model's coordinates.
    pub struct Solid {
        /// In [`Collision::more_planes`].
        pub more_planes: Run,
        /// How many of those groups hold sides. A ray needs no others.
        pub more_sides: u32,
        /// In [`Collision::points`].
        pub points: Run,
        /// What fills it.
        pub contents: Contents,
        /// The brush it was made from, or `NONE`.
        pub brush: BrushId,
        /// The triangle it was made from, or `NONE`.
        pub triangle: TriangleId,
    }

    /// Eight planes that face out of a solid. Spare lanes repeat an earlier plane.
    pub struct PlaneGroup {
        /// For x, y and z, for each plane.
        pub normals: [[f32; LANES]; 3],
        /// For each plane.
        pub distances: [f32; LANES],
    }
}

impl BoxNode {
    /// The bit that marks a child as a solid.
    pub const SOLID: u32 = 1 << 31;

    /// Fills one lane.
    pub fn set(&mut self, lane: usize, child: u32, bounds: Aabb, contents: Contents) {
        for axis in 0..3 {
            self.corners[0][axis][lane] = bounds.min[axis];
            self.corners[1][axis][lane] = bounds.max[axis];
        }
        self.children[lane] = child;
        self.contents[lane] = contents;
    }
}

impl PlaneGroup {
    /// Packs one to eight planes.
    pub fn new(planes: &[Plane]) -> Self {
        let plane = |lane: usize| planes.get(lane).unwrap_or(&planes[0]);
        Self {
            normals: std::array::from_fn(|axis| std::array::from_fn(|lane| plane(lane).normal[axis])),
            distances: std::array::from_fn(|lane| plane(lane).distance),
        }
    }

    /// The plane in `lane`.
    #[inline]
    pub fn plane(&self, lane: usize) -> Plane {
        let [x, y, z] = &self.normals;
        Plane { normal: Vec3::new(x[lane], y[lane], z[lane]), distance: self.distances[lane] }
    }
}
