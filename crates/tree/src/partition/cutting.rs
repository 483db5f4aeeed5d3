//! The choices of how space is cut into rooms.

use portcullis_geom::DPlane;

/// Where the planes between rooms come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dividers {
    /// The planes of the polygons.
    #[default]
    Polygons,
    /// Only planes across an axis: those of polygons where there are any, and otherwise through the middle.
    Axial,
}

/// How space is cut into rooms, the cells that visibility works on. Inside a room, polygons divide it into leaves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cutting {
    /// Where the planes come from.
    pub dividers: Dividers,
    /// Planes that cut first, in this order, every room that they pass through.
    pub first: Vec<DPlane>,
    /// Whether a mesh's triangles are split between rooms. Otherwise each stays whole and is listed in every room
    /// that it touches. Brushes' faces are always split.
    pub split_triangles: bool,
    /// In units: a room whose polygons fit in a cube of this size is cut no further. `None` sets no limit for
    /// brushes, and 128 for a mesh.
    pub room_size: Option<f32>,
    /// The most cuts on the way to a room.
    pub depth: Option<u32>,
}
