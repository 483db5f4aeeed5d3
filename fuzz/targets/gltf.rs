//! A glTF, as text or binary.

#![no_main]

use portcullis::{Stage, parse::Memory};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    portcullis_fuzz::build("a.gltf", &Memory::default().with("a.gltf", bytes), Stage::Parse);
});
