//! Builds a level's BSP tree, portals and faces with exact predicates.

pub mod areas;
pub mod collision;
pub mod mesh;
