//! The visibility stage, from outside.

mod cases;
mod properties;
mod world;
