//! Visibility and collision queries on a memory-mapped level: what a first-person game needs from its map.
//!
//! A [`World`] borrows the file and never changes. What the game changes is kept beside it, in [`Objects`] and
//! [`AreaPortals`]. Queries take `&self`, allocate nothing, and may run on many threads at once. In a level made of
//! meshes, the tables that list every face are unpacked once, by the first call that needs them.
//!
//! Those two and a [`Frame`] belong to the level that they were made for. Using one with another level panics.
//!
//! ```
//! use portcullis_runtime::glam::Vec3;
//! use portcullis_runtime::*;
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../formats/sample-1.cull");
//! let file = LevelFile::open(path)?;
//! let world = file.world();
//! let (objects, portals) = (Objects::from_entities(&world), AreaPortals::new(&world));
//!
//! // Walk for a second.
//! let controller = Controller::default();
//! let mut player = controller.spawn(&world.player_start().expect("the level has a start"));
//! for _ in 0..60 {
//!     controller.step(&mut player, world.with(&objects), Input { wish: Vec3::X, jump: false }, 1.0 / 60.0);
//! }
//!
//! // Shoot at the floor.
//! let eye = controller.eye(&player);
//! let hit = world.cast_ray(eye, eye - Vec3::Z * 1000.0, Contents::BLOCKS_SHOT).expect("there is a floor");
//! assert_eq!(hit.normal, Vec3::Z);
//!
//! // Find what to draw.
//! let mut frame = Frame::new(&world);
//! frame.cull(&world, &Camera { eye, ..Camera::default() }.view(16.0 / 9.0), &objects, &portals);
//! for batch in frame.batches() {
//!     println!("draw {:?} with {}", batch.indices.range(), world.material_name(batch.material));
//! }
//! # Ok::<(), LoadError>(())
//! ```

mod areas;
mod cells;
mod classes;
mod collide;
mod controller;
mod entity;
mod file;
mod frame;
mod instances;
mod light;
mod made_for;
mod mirrors;
mod objects;
mod sky;
mod world;

pub use areas::AreaPortals;
pub use cells::Volume;
pub use collide::{Overlap, RayHit, SKIN, Shape, Space, Struck, SweepHit};
pub use controller::{Character, Controller, Ground, Input};
pub use entity::EntityView;
pub use file::{LevelFile, LoadError};
pub use frame::{Batch, Blended, Camera, Counts, Culling, Frame, MIRROR_DEPTH, MIRRORS_IN_VIEW, Reflection, View};
pub use instances::{Instance, PrototypeBuffers};
pub use light::{AmbientCube, LightStyles, SHOULDER, tone_mapped};
pub use objects::{Object, ObjectId, Objects, Pose};
pub use sky::flattened_texels;
pub use world::World;

pub use portcullis_format::{
    self as format, CellId, Contents, EntityId, FaceId, Level, MaterialId, MirrorId, ModelId, PrototypeId,
};
pub use portcullis_geom::{Aabb, Frustum, Sphere};
pub use portcullis_spatial as spatial;
pub use portcullis_spatial::OcclusionBuffer;
pub use {bytemuck, glam};
