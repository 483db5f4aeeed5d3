//! The polygons that the tree is built from.

use crate::tolerance::{self, THIN};
use portcullis_geom::Aabb;
use portcullis_geom::exact::ExactPolygon;

/// Pieces of a lower rank divide space first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rank {
    /// The mapper's own cut between cells.
    Hint,
    /// It bounds a cell.
    Structure,
    /// It only divides a cell into leaves.
    Detail,
}

/// From which sides a piece is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Drawn {
    /// It is hidden, and only divides space.
    Never,
    /// It is exposed, but its side shows nothing.
    Blank,
    Front,
    Both,
}

/// Where a piece came from and what it is for; its parts inherit this.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Role {
    /// The index of its brush side or its polygon.
    pub source: u32,
    pub rank: Rank,
    pub drawn: Drawn,
    /// Whether its brush is opaque.
    pub is_opaque: bool,
    /// Whether a detail wall may stand on it.
    pub is_under_wall: bool,
    /// Whether what is behind it can be other than solid: sky, say, which is kept apart from the filled outside.
    pub may_be_hollow: bool,
}

impl Role {
    /// For a polygon that is not part of a brush.
    pub fn of_polygon(source: u32, rank: Rank, drawn: Drawn) -> Self {
        Self { source, rank, drawn, is_opaque: false, is_under_wall: false, may_be_hollow: true }
    }
}

/// Part of a brush's side, across which contents may change, or of a wall.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub polygon: ExactPolygon,
    pub bounds: Aabb,
    pub area: f32,
    /// Too thin to be worth a divider of its own.
    pub is_thin: bool,
    pub role: Role,
}

impl Piece {
    pub fn new(polygon: ExactPolygon, role: Role) -> Self {
        let bounds = polygon.bounds();
        let area = polygon.area();
        let is_thin = tolerance::width(area, bounds) <= THIN;
        Self { polygon, bounds, area: area as f32, is_thin, role }
    }

    pub fn is_structural(&self) -> bool {
        self.role.rank != Rank::Detail
    }
}

pub(crate) fn is_thin(polygon: &ExactPolygon) -> bool {
    tolerance::width(polygon.area(), polygon.bounds()) <= THIN
}
