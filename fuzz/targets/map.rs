//! A `.map`, and one that it may include.

#![no_main]

use portcullis::{Stage, parse::Memory};
use portcullis_fuzz::{build, halves};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [map, prefab] = halves(bytes);
    build("a.map", &Memory::default().with("a.map", map).with("../prefabs/step.map", prefab), Stage::Parse);
});
