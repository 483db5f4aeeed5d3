//! Tests of the parse stage.

mod archives;
mod describe;
mod fixtures;
mod gltf;
mod obj;
mod patches;
mod properties;
mod textures;
