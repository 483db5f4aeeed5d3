//! Damaged records may give wrong answers, but no panic and no endless loop.

use crate::rocks::rocks;
use crate::{SAMPLE, bytes_of, compile, counting, world};
use fastrand::Rng;
use portcullis_format::{AlignedBytes, Section};
use portcullis_runtime::glam::Vec3;
use portcullis_runtime::{Level, World};

/// Changes a few words of `bytes`.
fn damage(bytes: &mut [u8], random: &mut Rng) {
    let words = bytes.as_chunks_mut().0;
    for _ in 0..random.usize(1..6) {
        let small = random.u32(..40);
        let any = random.u32(..);
        let odd = [0, small, small | 1 << 31, u32::MAX - small % 2, any, f32::INFINITY.to_bits(), f32::MAX.to_bits()];
        words[random.usize(..words.len())] = odd[random.usize(..odd.len())].to_le_bytes();
    }
}

/// Calls `test` with copies of the file of `level` in which one section is damaged.
fn for_damaged_copies(level: &Level, count: usize, prefix: &str, mut test: impl FnMut(Level)) {
    let sound = AlignedBytes::new(&bytes_of(level));
    let mut random = Rng::with_seed(1);
    let level = Level::open(&sound).unwrap();
    let sections: Vec<_> = level.sections().into_iter().filter(|section| section.name.starts_with(prefix)).collect();
    for section in sections.iter().cycle().take(count) {
        let start = section.bytes.as_ptr().addr() - sound.as_ptr().addr();
        let mut bytes = sound.to_vec();
        damage(&mut bytes[start..][..section.bytes.len()], &mut random);
        if let Ok(level) = Level::open_trusted(&AlignedBytes::new(&bytes)) {
            test(level);
        }
    }
}

fn use_everything(level: Level) {
    let _ = level.check();
    counting::allocations_in_queries(&World::new(level));
}

#[test]
fn queries_survive_a_trusted_file_that_is_damaged() {
    for_damaged_copies(world(SAMPLE).level(), 1200, "", use_everything);
    for_damaged_copies(&rocks(1, 2, Vec3::ZERO), 150, "", use_everything);
}

/// Deflate would notice damage to a packed section, so here it is done to the records before they are packed.
#[test]
fn damaged_records_are_packed_and_unpacked_as_they_are() {
    let sound = rocks(1, 2, Vec3::ZERO);
    let mut random = Rng::with_seed(2);
    let sections = sound.sections();
    for section in sections.iter().cycle().take(2 * sections.len()) {
        let mut bytes = section.bytes.to_vec();
        damage(&mut bytes, &mut random);
        let mut unknown = sections.clone();
        unknown.retain(|other| other.name != section.name);
        unknown.push(Section { bytes: &bytes, ..*section });
        let plain = AlignedBytes::new(&bytes_of(&Level { unknown, ..Level::default() }));
        let damaged = Level::open_trusted(&plain).unwrap();

        let packed = AlignedBytes::new(&bytes_of(&damaged));
        let opened = Level::open_trusted(&packed).unwrap();
        if !section.name.starts_with("scene.pi") && section.name != "scene.images" {
            assert!(opened.clone().into_owned().sections() == damaged.sections(), "{}", section.name);
        }
        use_everything(opened);
    }
}

#[test]
fn the_stages_survive_whatever_passes_the_check() {
    for (level, count) in [(world(SAMPLE).level().clone(), 600), (rocks(2, 2, Vec3::ZERO), 150)] {
        let mut passed = 0;
        let mut refused = 0;
        for_damaged_copies(&level, count, "scene", |level| match level.check() {
            Ok(()) => passed += usize::from(compile(level).is_some()),
            Err(_) => refused += 1,
        });
        assert!(passed > count / 12 && refused > count / 6, "{passed} {refused}");
    }
}
