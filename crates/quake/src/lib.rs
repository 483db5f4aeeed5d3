//! Reads and writes Quake BSP and portal files.

pub mod bsp;
