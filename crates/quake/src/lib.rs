//! Reads and writes Quake BSP and portal files.
//!
//! [`export`] writes a compiled level, and [`vis::revis`] gives any compiler's BSP new visibility.
//!
//! ```
//! use portcullis_quake::bsp::{Bsp, Format};
//!
//! let bsp = Bsp { entities: b"{\n\"classname\" \"worldspawn\"\n}\n\0".into(), ..Bsp::default() };
//! let file = bsp.write(Format::Bsp2)?;
//! assert_eq!(Bsp::read(&file)?, (bsp, Format::Bsp2));
//! # Ok::<(), portcullis_quake::format::stage::Error>(())
//! ```

pub mod bsp;
mod export;
pub mod prt;
pub mod vis;

pub use export::{Export, ExportOptions, export};
pub use {
    glam, portcullis_format as format, portcullis_light as light, portcullis_pvs as pvs, portcullis_tree as tree,
};
