//! Planes, polygons, exact predicates, bounding volumes and frusta.
//!
//! ```
//! use portcullis_geom::glam::DVec3;
//! use portcullis_geom::{DPlane, polygon};
//!
//! let square = [DVec3::ZERO, DVec3::X, DVec3::X + DVec3::Y, DVec3::Y];
//! let half = polygon::clip(&square, DPlane { normal: DVec3::X, distance: 0.5 });
//! assert_eq!(polygon::area(&half), 0.5);
//! ```

pub mod bevel;
mod bounds;
pub mod exact;
mod frustum;
mod plane;
pub mod polygon;
mod polyhedron;
mod ray;
pub mod simd;
mod volumes;

pub use bounds::{Aabb, Sphere};
pub use frustum::{Crossed, Frustum};
pub use glam;
pub use plane::{DPlane, Plane};
pub use polyhedron::{Polyhedron, PolyhedronSide};
pub use ray::Ray;
pub use volumes::{BoundingVolume, Cylinder, Dop, Dop14, Dop18, Dop26, Obb, Side};
