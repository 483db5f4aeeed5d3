//! Collision: convex solids and triangles in a hierarchy of boxes, laid out for eight-lane SIMD.

use crate::{BrushId, Contents, Placement, Run, Table, TriangleId};
use glam::{Mat3, Vec3};
use portcullis_geom::{Aabb, Plane};

/// How many boxes or planes are tested at once.
pub const LANES: usize = 8;

/// No path from a model's root to a solid passes more [`BoxNode`]s than this.
pub const BOX_DEPTH_LIMIT: usize = 16;

/// In units, the thickness that a triangle has behind its front.
pub const TRIANGLE_BACKING: f32 = 1.0 / 16.0;

/// What rays and sweeps are tested against.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Collision<'a> {
    /// For each model, the index of its root in [`nodes`](Self::nodes).
    pub roots: Table<'a, u32>,
    /// Model by model, after those of the meshes that are placed often. A child's index is above its parent's.
    pub nodes: Table<'a, BoxNode>,
    /// One for each brush that has contents and volume. A version 1 file has one for each tangible triangle too.
    pub solids: Table<'a, Solid>,
    /// For each solid, its first eight planes: its sides, then the bevels that keep a box from catching on its edges.
    ///
    /// Most solids have no more, and a query fetches these without waiting for the solid's record.
    pub planes: Table<'a, PlaneGroup>,
    /// The solids' other planes.
    pub more_planes: Table<'a, PlaneGroup>,
    /// The corners of the solids and of the triangles.
    pub points: Table<'a, Vec3>,
    /// The tangible triangles, in the order of the nodes. Those of a mesh that is placed often are there once.
    pub triangles: Table<'a, CollisionTriangle>,
    /// Where such meshes are placed.
    pub instances: Table<'a, CollisionInstance>,
    /// The triangles that those leave out.
    pub gaps: Table<'a, u32>,
}

record! {
    /// Up to eight children, each with a box around it. An unused lane has no contents.
    pub struct BoxNode {
        /// For the lowest and then the highest corner, for x, y and z, for each child.
        pub corners: [[[f32; LANES]; 3]; 2],
        /// In [`Collision::nodes`]; or, with [`BoxNode::SOLID`] added, in [`Collision::solids`]; or
        /// [a few triangles](BoxNode::triangles), which all have the lane's contents; or, with [`BoxNode::INSTANCE`]
        /// added, in [`Collision::instances`].
        pub children: [u32; LANES],
        /// Everything that each child holds.
        pub contents: [Contents; LANES],
    }

    /// A convex shape as collision sees it, in its model's coordinates.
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

    /// A triangle of a mesh or a patch. It fills [`TRIANGLE_BACKING`] behind its front.
    pub struct CollisionTriangle {
        /// In [`Collision::points`], counter-clockwise from the front.
        pub corners: [u32; 3],
        /// The triangle it was made from. Below an instance, it is its number in its mesh.
        pub triangle: TriangleId,
    }

    /// One placing of a hierarchy of triangles, whose points and boxes are in coordinates of their own.
    pub struct CollisionInstance {
        /// In [`Collision::nodes`]. There is nothing but triangles below it, and its boxes leave out their backing.
        pub root: u32,
        /// The first of the triangles that it places.
        pub first_triangle: TriangleId,
        /// In [`Collision::gaps`]: the numbers of the mesh's triangles that have no area here, ascending.
        pub gaps: Run,
        /// Undoes the placement's turning and stretching.
        pub inverse: Mat3,
        /// 1 if the placement mirrors, and otherwise 0.
        pub is_mirrored: u32,
        /// From those coordinates to its model's.
        pub placement: Placement,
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

    /// The bits that mark a child as an instance.
    pub const INSTANCE: u32 = 5 << 29;

    /// The bits that mark a child as triangles. Below them are three for their count less one, and then the first.
    const TRIANGLES: u32 = 3 << 30;
    const COUNT_SHIFT: u32 = crate::SCENE_TRIANGLE_LIMIT.ilog2();

    /// The child that stands for one to eight of [`Collision::triangles`].
    pub fn triangles_child(run: Run) -> u32 {
        debug_assert!((1..=LANES as u32).contains(&run.count) && run.first < 1 << Self::COUNT_SHIFT);
        Self::TRIANGLES | (run.count - 1) << Self::COUNT_SHIFT | run.first
    }

    /// The run in [`Collision::triangles`] that `child` stands for; `None` if it is anything else.
    #[inline]
    pub fn triangles(child: u32) -> Option<Run> {
        let bits = child.checked_sub(Self::TRIANGLES)?;
        Some(Run { first: bits % (1 << Self::COUNT_SHIFT), count: (bits >> Self::COUNT_SHIFT) + 1 })
    }

    /// Fills one lane.
    pub fn set(&mut self, lane: usize, child: u32, bounds: Aabb, contents: Contents) {
        set_lane(&mut self.corners, lane, [bounds.min, bounds.max]);
        self.children[lane] = child;
        self.contents[lane] = contents;
    }
}

impl CollisionInstance {
    /// What became of the mesh's triangle of this `number`; `None` if it is one of its `gaps`, which are the level's.
    #[inline]
    pub fn triangle(&self, number: u32, gaps: &[u32]) -> Option<TriangleId> {
        let passed = self.gaps.of(gaps).binary_search(&number).err()?;
        Some(TriangleId(self.first_triangle.0.wrapping_add(number).wrapping_sub(passed as u32)))
    }
}

/// Puts two points in one lane of their `rows` of x, y and z.
#[inline]
pub(super) fn set_lane(rows: &mut [[[f32; LANES]; 3]; 2], lane: usize, points: [Vec3; 2]) {
    for (rows, point) in rows.iter_mut().zip(points) {
        for (row, coordinate) in rows.iter_mut().zip(point.to_array()) {
            row[lane] = coordinate;
        }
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
