//! A `.map` or an OBJ through every stage, and out as a BSP.

#![no_main]

use portcullis::format::stage::Silent;
use portcullis::{Build, Options, Stage, bsp, parse::Memory};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.contains(&b'"') { "a.map" } else { "a.obj" };
    if let Some(level) = portcullis_fuzz::build(name, &Memory::default().with(name, bytes), Stage::Light) {
        let options = Options { target: bsp::quake_target(), ..Options::default() };
        let mut build = Build::from(level);
        if build.fit(&options, &Silent).and_then(|()| build.light(&options, &Silent)).is_ok() {
            let _ = bsp::export(
                &build.level,
                &build.target_data,
                &bsp::ExportOptions { brush_list: true, ..Default::default() },
            );
        }
    }
});
