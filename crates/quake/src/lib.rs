//! Reads and writes Quake BSP and portal files.

pub mod bsp;
mod export;

pub use export::{Export, ExportOptions, export};
pub mod prt;
pub mod vis;
