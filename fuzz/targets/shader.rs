//! A shader script and, after a zero byte, a `shaderlist.txt`.

#![no_main]

use portcullis::{Stage, parse::Memory};

const MAP: &str = r#"// Game: Quake 3
{ "classname" "worldspawn" {
( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) a/wall 0 0 0 1 1
( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) a/sky 0 0 0 1 1
( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) a/lamp 0 0 0 1 1
( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) a/grate 0 0 0 1 1
} }"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [script, list] = portcullis_fuzz::halves(bytes);
    let files =
        Memory::default().with("a.map", MAP).with("scripts/a.shader", script).with("scripts/shaderlist.txt", list);
    if let Some(level) = portcullis_fuzz::build("a.map", &files, Stage::Parse) {
        portcullis::parse::lights(&level.scene);
    }
});
