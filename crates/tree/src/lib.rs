//! Builds a level's BSP tree, portals and faces with exact predicates.
