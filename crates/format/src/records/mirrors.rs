//! Mirrors: the world's reflecting faces, grouped by their planes.

use crate::{CellId, FaceId, Run, Table};
use portcullis_geom::Plane;

/// No level has more mirrors than this.
pub const MIRROR_LIMIT: usize = 256;

/// The world's mirrors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mirrors<'a> {
    /// The largest first.
    pub mirrors: Table<'a, Mirror>,
    /// Each mirror's faces, in order.
    pub faces: Table<'a, FaceId>,
    /// The cells in front of each mirror.
    pub cells: Table<'a, CellId>,
}

record! {
    /// All the reflecting faces in one plane.
    pub struct Mirror {
        /// Facing the viewer.
        pub plane: Plane,
        /// In [`Mirrors::faces`].
        pub faces: Run,
        /// In [`Mirrors::cells`].
        pub cells: Run,
    }
}
