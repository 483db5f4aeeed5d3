//! Draws a compiled level: one draw list, and two back ends.
//!
//! [`Renderer`] draws on the CPU, so its pictures need no display and repeat exactly. With the `window` feature,
//! `window::run` draws the same list with wgpu and lets you walk about. Both use only the runtime's public interface.
//!
//! ```
//! use portcullis_viewer::runtime::LevelFile;
//! use portcullis_viewer::{Renderer, Shot};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../formats/sample-1.cull");
//! let file = LevelFile::open(path)?;
//! let world = file.world();
//! let shot = Shot { size: [160, 90], ..Shot::from_start(&world) };
//! let picture = Renderer::new(&world).render(&shot);
//! assert_eq!(picture.image.dimensions(), (160, 90));
//! # Ok::<(), portcullis_viewer::runtime::LoadError>(())
//! ```

mod cpu;
mod draws;
mod look;
mod props;
mod sight;
mod texture;
mod tour;
#[cfg(feature = "window")]
pub mod window;

pub use cpu::{Picture, Renderer, Shot, Walk};
pub use image;
pub use props::Props;
pub use tour::Tour;
pub use {glam, portcullis_runtime as runtime};
