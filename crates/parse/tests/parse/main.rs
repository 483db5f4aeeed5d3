//! Tests of the parse stage.

mod archives;
mod artists;
mod describe;
mod fixtures;
mod gltf;
mod obj;
mod patches;
mod properties;
mod shaders;
mod textures;
