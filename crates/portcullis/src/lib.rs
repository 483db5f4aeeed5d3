//! A fast, exact level compiler: BSP tree, visibility and collision in one memory-mapped file.

pub mod verify;
