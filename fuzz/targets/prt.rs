//! A portal file, and the visibility of whatever it describes.

#![no_main]

use portcullis::bsp::PortalFile;
use portcullis::format::stage::Silent;
use portcullis::pvs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The number of leaves must match a BSP's. It is one of the header's numbers.
    let text = String::from_utf8_lossy(bytes);
    let mut counts = text.split_whitespace().take(4).filter_map(|word| word.parse::<u8>().ok());
    if let Some(file) = counts.find_map(|leaves| PortalFile::read("a.prt", bytes, leaves.into()).ok()) {
        let graph = pvs::Graph { cell_count: file.cell_count, portals: &file.portals, points: &file.points };
        let _ = pvs::compute(&graph, &pvs::Options::default(), &Silent);
    }
});
