//! What the runtime needs besides the tree: triangles to draw, solids to hit, occluders, and the areas between area portals.

mod areas;
mod collider;
mod collision;
mod mesh;
mod occluders;
mod occlusion;

pub use areas::areas;
pub use collision::collision;
pub use mesh::mesh;
pub use occlusion::occlusion;
