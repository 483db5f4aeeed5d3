//! What culling from the eye needs: the world's faces in a hierarchy of boxes, and the surfaces that hide things.

use super::collision::set_lane;
use crate::{FaceId, LANES, LazyTable, PieceId, Run, Table};
use glam::Vec3;
use portcullis_geom::{Aabb, Plane};

/// No occluder has more edges than this.
pub const OCCLUDER_EDGE_LIMIT: usize = 64;

/// In units, how far a box stands off its face, so that no face is hidden by rounding in an occluder that it lies in.
pub const FACE_PADDING: f32 = 1.0 / 16.0;

/// The tables of occlusion culling. Without them a level is culled by its PVS alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occlusion<'a> {
    /// The root first; a child's index is above its parent's.
    pub nodes: LazyTable<'a, FaceNode>,
    /// The world's faces, in the order of a walk through the nodes.
    pub faces: LazyTable<'a, SortedFace>,
    /// Model by model.
    pub occluders: LazyTable<'a, Occluder>,
    /// For each model, its run in [`occluders`](Self::occluders).
    pub model_occluders: Table<'a, Run>,
    /// The occluders' outlines.
    pub edges: LazyTable<'a, EdgeGroup>,
}

record! {
    /// Up to eight children, each a node or one face, with a box around it.
    pub struct FaceNode {
        /// For the lowest and then the highest corner, for x, y and z, for each child.
        pub corners: [[[f32; LANES]; 3]; 2],
        /// In [`Occlusion::nodes`]; all ones for one face, and in an unused lane.
        pub children: [u32; LANES],
        /// In [`Occlusion::faces`]: all that each child holds. An unused lane has none.
        pub faces: [Run; LANES],
    }

    /// All that culling reads of a face.
    pub struct SortedFace {
        /// Facing the viewer.
        pub plane: Plane,
        /// The face.
        pub face: FaceId,
        /// Its triangles.
        pub piece: PieceId,
        /// In [`Occlusion::occluders`]: the one that it is part of, or all ones.
        pub occluder: u32,
    }

    /// Opaque faces that hang together and are nearly flat, known only by their outline.
    pub struct Occluder {
        /// It faces their way, and lies behind them all.
        pub plane: Plane,
        /// Around them.
        pub bounds: Aabb,
        /// How far in front of the plane they reach, in units.
        pub thickness: f32,
        /// In square units.
        pub area: f32,
        /// In [`Occlusion::edges`]: its first group.
        pub first_group: u32,
        /// How many edges it has, up to [`OCCLUDER_EDGE_LIMIT`].
        pub edge_count: u32,
    }

    /// Eight edges of an outline, which runs counter-clockwise from the front. Spare lanes repeat the first.
    pub struct EdgeGroup {
        /// For the start and then the end, for x, y and z, for each edge.
        pub ends: [[[f32; LANES]; 3]; 2],
        /// For each edge, the occluder that has its twin: the same edge run the other way. All ones if none has.
        pub neighbours: [u32; LANES],
    }
}

impl FaceNode {
    /// Gives one lane its box.
    #[inline]
    pub fn set_bounds(&mut self, lane: usize, bounds: Aabb) {
        set_lane(&mut self.corners, lane, [bounds.min, bounds.max]);
    }
}

impl EdgeGroup {
    /// The start and the end of the edge in `lane`.
    #[inline]
    pub fn edge(&self, lane: usize) -> [Vec3; 2] {
        self.ends.each_ref().map(|[x, y, z]| Vec3::new(x[lane], y[lane], z[lane]))
    }

    /// Fills one lane.
    #[inline]
    pub fn set(&mut self, lane: usize, ends: [Vec3; 2], neighbour: u32) {
        set_lane(&mut self.ends, lane, ends);
        self.neighbours[lane] = neighbour;
    }
}

impl Occluder {
    /// In [`Occlusion::edges`].
    #[inline]
    pub fn groups(&self) -> Run {
        Run { first: self.first_group, count: self.edge_count.div_ceil(LANES as u32) }
    }
}
