//! Tests of the parse stage.

mod describe;
mod fixtures;
mod properties;
mod textures;
