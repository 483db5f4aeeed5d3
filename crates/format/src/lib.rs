//! The `.cull` level file and its records, which are also what the compile stages hand to each other.
//!
//! A [`Level`] is a set of tables. Opening a file borrows them from its bytes, and a stage replaces those it makes.
//! In a level made of meshes, the tables that list every placed triangle are [unpacked](LazyTable) on first use.
//!
//! ```
//! use portcullis_format::{AlignedBytes, Level};
//!
//! let mut level = Level::default();
//! level.scene.text = b"Hello".as_slice().into();
//! let mut file = Vec::new();
//! level.write(&mut file)?;
//!
//! let bytes = AlignedBytes::new(&file);
//! assert_eq!(Level::open(&bytes)?, level);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(target_endian = "big")]
compile_error!("records are cast straight from the file's little-endian bytes");

mod file;
mod level;
pub mod lights;
mod pack;
pub mod pictures;
mod records;
pub mod srgb;
pub mod stage;
mod table;
pub mod target;

pub use file::{AlignedBytes, MAGIC, OpenError, OpenedFrom, VERSION};
pub use level::{Level, Section};
pub use pack::Unpacked;
pub use records::*;
pub use table::{LazyTable, Table};
pub use {glam, portcullis_geom as geom};
