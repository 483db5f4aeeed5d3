//! Quake files, from outside.

mod revis;
