//! A glTF, as text or binary, or a picture that one shows.

#![no_main]

use portcullis::{Stage, parse::Memory};

const YARD: &str = include_str!("../../fixtures/meshes/yard.gltf");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    portcullis_fuzz::build("a.gltf", &Memory::default().with("a.gltf", bytes), Stage::Parse);
    portcullis_fuzz::build("a.gltf", &Memory::default().with("a.gltf", YARD).with("cobbles.png", bytes), Stage::Parse);
});
