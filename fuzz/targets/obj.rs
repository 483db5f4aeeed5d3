//! An OBJ and its MTL.

#![no_main]

use portcullis::{Stage, parse::Memory};
use portcullis_fuzz::{build, halves};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [obj, mtl] = halves(bytes);
    build("hut.obj", &Memory::default().with("hut.obj", obj).with("hut.mtl", mtl), Stage::Parse);
});
