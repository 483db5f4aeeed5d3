//! Damaged records may give wrong answers, but no panic and no endless loop.

use crate::{SAMPLE, compile, counting, world};
use portcullis_format::AlignedBytes;
use portcullis_runtime::{Level, World};

/// Calls `test` with copies of the sample in which a few words of one section are changed.
fn for_damaged_copies(count: usize, prefix: &str, mut test: impl FnMut(Level)) {
    let mut bytes = Vec::new();
    world(SAMPLE).level().write(&mut bytes).unwrap();
    let sound = AlignedBytes::new(&bytes);
    let mut random = fastrand::Rng::with_seed(1);
    let level = Level::open(&sound).unwrap();
    let sections: Vec<_> = level.sections().into_iter().filter(|section| section.name.starts_with(prefix)).collect();
    for section in sections.iter().cycle().take(count) {
        let start = section.bytes.as_ptr().addr() - sound.as_ptr().addr();
        let mut bytes = bytes.clone();
        let words = bytes[start..][..section.bytes.len()].as_chunks_mut().0;
        for _ in 0..random.usize(1..6) {
            let small = random.u32(..40);
            let any = random.u32(..);
            let odd =
                [0, small, small | 1 << 31, u32::MAX - small % 2, any, f32::INFINITY.to_bits(), f32::MAX.to_bits()];
            words[random.usize(..words.len())] = odd[random.usize(..odd.len())].to_le_bytes();
        }
        test(Level::open_trusted(&AlignedBytes::new(&bytes)).unwrap());
    }
}

#[test]
fn queries_survive_a_trusted_file_that_is_damaged() {
    for_damaged_copies(1200, "", |level| _ = counting::allocations_in_queries(&World::new(level)));
}

#[test]
fn the_stages_survive_whatever_passes_the_check() {
    let mut passed = 0;
    let mut refused = 0;
    for_damaged_copies(600, "scene", |level| match level.check() {
        Ok(()) => passed += usize::from(compile(level).is_some()),
        Err(_) => refused += 1,
    });
    assert!(passed > 100 && refused > 100, "{passed} {refused}");
}
