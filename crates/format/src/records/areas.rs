//! Areas: the parts into which area portals divide the cells.

use crate::{AreaId, EntityId, Run, Table};

/// Which cells can be cut off from which. Empty in a level with no area portal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Areas<'a> {
    /// In the order of their first cells.
    pub areas: Table<'a, Area>,
    /// The areas' neighbours.
    pub neighbours: Table<'a, AreaId>,
    /// For each cell, its area.
    pub cell_areas: Table<'a, AreaId>,
}

record! {
    /// Cells that are joined whatever the game closes: the inside of one area portal, or what lies between them.
    pub struct Area {
        /// The area portal that it is the inside of, or `NONE`.
        pub portal: EntityId,
        /// In [`Areas::neighbours`]: the areas that it opens into.
        pub neighbours: Run,
    }
}
