//! A `.cull` file, opened both ways and then queried and drawn.

#![no_main]

#[path = "../../crates/runtime/tests/runtime/counting.rs"]
mod counting;

use portcullis::format::{AlignedBytes, Level};
use portcullis_runtime::World;
use portcullis_runtime::glam::Vec3;
use portcullis_viewer::{Renderer, Shot};
use twox_hash::XxHash3_64;

/// Makes the checksums right, as whoever forges a file would. The offsets are those of `formats/cull-1.md`.
fn sign(file: &mut [u8]) -> Option<()> {
    let word = |file: &[u8], at: usize| Some(u64::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let directory = 64..64 + 64 * (word(file, 8)? >> 32);
    file.get(directory.clone())?;
    for entry in directory.clone().step_by(64) {
        let section = file.get(word(file, entry + 40)?..).and_then(|rest| rest.get(..word(file, entry + 48)?));
        let sum = XxHash3_64::oneshot(section.unwrap_or_default());
        file[entry + 56..][..8].copy_from_slice(&sum.to_le_bytes());
    }
    let sum = XxHash3_64::oneshot(&file[24..directory.end]);
    file[16..24].copy_from_slice(&sum.to_le_bytes());
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    sign(&mut file);
    let file = AlignedBytes::new(&file);
    let Ok(trusted) = Level::open_trusted(&file) else { return };
    let world = World::new(trusted);
    counting::allocations_in_queries(&world);
    world.light_at(Vec3::splat(32.0), Vec3::Z);
    if let Ok(level) = Level::open(&file)
        && level.check().is_ok()
    {
        portcullis::pvs::Report::of_tree(&level.tree, &level.visibility);
        Renderer::new(&world).render(&Shot { size: [8, 8], samples: 1, ..Shot::from_start(&world) });
        let _ = portcullis::glb::export(&level);
    }
});
