//! Spatial structures for what a BSP tree does not serve: ray casting, moving objects and outdoor scenes.
//!
//! ```
//! use portcullis_spatial::glam::Vec3;
//! use portcullis_spatial::{Builder, Ray, TriangleBvh};
//!
//! let bvh = TriangleBvh::build(&[[Vec3::X, Vec3::Y, Vec3::Z]], Builder::Sah)?;
//! let hit = bvh.closest_hit(Ray::new(Vec3::ZERO, Vec3::ONE)).unwrap();
//! assert_eq!((hit.triangle, hit.distance), (0, 1.0 / 3.0));
//! # Ok::<(), portcullis_spatial::Error>(())
//! ```

mod box_tree;
mod build;
mod bvh;
mod error;
mod index;
mod node;
mod occlusion;
mod partition;
mod scene;
mod threads;
mod triangles;
mod walk;

pub use box_tree::BoxTree;
pub use build::{Builder, Hierarchy};
pub use bvh::Bvh;
pub use error::Error;
pub use glam;
pub use index::{Found, SpatialIndex};
pub use node::{LEAF, NONE, Node};
pub use occlusion::{EightPoints, OcclusionBuffer, Outline, Perspective, Projection, ScreenBox, ScreenBoxes};
pub use partition::{Division, Partition, Straddling};
pub use portcullis_geom::{Aabb, Frustum, Ray};
pub use scene::{Mesh, Motion, NodeId, Opacity, Playback, SceneNode, SceneTree, Transform, Visible, VisibleCounts};
pub use triangles::{Hit, TriangleBlock, TriangleBvh};
