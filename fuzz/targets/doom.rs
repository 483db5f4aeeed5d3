//! A Doom WAD, partitioned and raised.

#![no_main]

use portcullis::{Stage, parse::Memory};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    portcullis_fuzz::build("a.wad", &Memory::default().with("a.wad", bytes), Stage::Parse);
});
