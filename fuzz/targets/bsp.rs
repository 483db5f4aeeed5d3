//! A Quake BSP: read, reported on, given new visibility and written.

#![no_main]

use portcullis::bsp::{Ambience, Bsp};
use portcullis::format::CellId;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((mut bsp, format)) = Bsp::read(bytes) else { return };
    portcullis::bsp_report(&bsp);
    let cells: Vec<_> = (0..bsp.world_leaves().len()).map(CellId::new).collect();
    bsp.set_visibility(&bsp.leaf_visibility(), &cells, &Ambience::default());
    if let Ok(written) = bsp.write(format) {
        assert_eq!(Bsp::read(&written).expect("what was written can be read").0.visibility, bsp.visibility);
    }
});
