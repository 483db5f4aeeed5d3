//! A WAD2 or WAD3, and the same bytes as a Quake 2 texture and a palette.

#![no_main]

use portcullis::{Stage, parse::Memory};

const MAP: &str = r#"{ "classname" "worldspawn" "wad" "a.wad" {
( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) stone 0 0 0 1 1
( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) +0lamp 0 0 0 1 1
( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) {grate 0 0 0 1 1
( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) loose 0 0 0 1 1
} }"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let names = ["a.wad", "textures/loose.wal", "gfx/palette.lmp"];
    let files = names.iter().fold(Memory::default().with("a.map", MAP), |files, name| files.with(name, bytes));
    portcullis_fuzz::build("a.map", &files, Stage::Parse);
});
