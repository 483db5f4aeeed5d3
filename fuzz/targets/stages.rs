//! A `.map` or an OBJ through every stage, and out as a BSP.

#![no_main]

use portcullis::format::stage::Silent;
use portcullis::{Stage, parse::Memory, quake};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.contains(&b'"') { "a.map" } else { "a.obj" };
    if let Some(level) = portcullis_fuzz::build(name, &Memory::default().with(name, bytes), Stage::Light) {
        let options = quake::ExportOptions { light: Some(Default::default()), brush_list: true, ..Default::default() };
        let _ = quake::export(&level.scene, &level.tree, Some(&level.visibility), &options, &Silent);
    }
});
