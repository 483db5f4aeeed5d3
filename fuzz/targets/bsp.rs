//! A Quake BSP: read, reported on, lit, given new visibility and written.

#![no_main]

use portcullis::Relighting;
use portcullis::bsp::{Ambience, Bsp};
use portcullis::format::CellId;
use portcullis::format::stage::Silent;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((mut bsp, format)) = Bsp::read(bytes) else { return };
    portcullis::bsp_report(&bsp);
    if let Ok(mut relighting) = Relighting::new(&bsp, "level.bsp".as_ref(), &Default::default(), &[]) {
        let light = relighting.bake(Default::default(), &Default::default(), &Silent).expect("nothing cancels it");
        bsp.set_light(light.as_ref(), &Default::default());
        bsp.set_entities(&relighting.into_entities());
    }
    let cells: Vec<_> = (0..bsp.world_leaves().len()).map(CellId::new).collect();
    bsp.set_visibility(&bsp.cluster_visibility(), &cells, &Ambience::default());
    if let Ok(written) = bsp.write(format) {
        assert_eq!(Bsp::read(&written).expect("what was written can be read").0.visibility, bsp.visibility);
    }
});
