//! The samples are frozen. Sections may be added, but a record that changes needs a new version and a new sample.

use crate::container::bytes_of;
use glam::Vec3;
use portcullis_format::*;
use std::collections::BTreeSet;

fn read(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../formats/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A file with one record in every section, whose words are the numbers 1, 2, 3 and so on.
fn numbered_file() -> AlignedBytes {
    let numbers: Vec<u8> = (1..=256_u32).flat_map(u32::to_le_bytes).collect();
    let fill = |section: Section<'static>| Section { bytes: &numbers[..section.record_size as usize], ..section };
    let unknown = Level::known_sections().into_iter().map(fill).collect();
    AlignedBytes::new(&bytes_of(&Level { unknown, ..Level::default() }))
}

#[test]
fn the_sample_opens_answers_and_is_written_back_unchanged() {
    let bytes = AlignedBytes::new(&read("sample-1.cull"));
    let level = Level::open(&bytes).unwrap();
    assert!(level.unknown.is_empty() && bytes_of(&level) == *bytes);

    let scene = &level.scene;
    let tree = &level.tree;
    assert_eq!(scene.value(&scene.entities[0], "message"), Some(&b"Sample"[..]));
    let leaf = |x, y, z| tree.leaves[tree.leaf_below(tree.models[0].root, Vec3::new(x, y, z)).index()];
    let [first, second, passage] = [leaf(48.0, 0.0, 48.0), leaf(400.0, 0.0, 48.0), leaf(48.0, 200.0, 48.0)];
    assert!(level.visibility.sees(first.cell, second.cell) && !level.visibility.sees(first.cell, passage.cell));
    assert_ne!(level.areas.cell_areas[first.cell.index()], level.areas.cell_areas[second.cell.index()]);
    assert_eq!((leaf(500.0, -64.0, 8.0).contents, leaf(48.0, 0.0, -8.0).contents), (Contents::WATER, Contents::SOLID));
}

/// Each packed table has a checksum, so this fails if any guess changes by one bit.
#[test]
fn the_sample_of_version_2_unpacks() {
    let bytes = AlignedBytes::new(&read("sample-2.cull"));
    let level = Level::open(&bytes).unwrap();
    assert_eq!(level.sections().iter().filter(|section| section.is_packed()).count(), 21);
    assert_eq!(level.check(), Ok(()));
    assert!(level.unknown.is_empty() && Level::open(&AlignedBytes::new(&bytes_of(&level))).unwrap() == level);
}

#[test]
fn the_specification_lists_every_section_with_its_size() {
    let bytes = numbered_file();
    let mut stripped = Level::open_trusted(&bytes).unwrap();
    // A level of instances would keep its triangles.
    stripped.scene.prototype_instances.to_mut()[0].triangles.count = 0;
    stripped.strip();
    let row = |Section { name, record_size, .. }| {
        let mark = if stripped.sections().iter().any(|kept| kept.name == name) { "" } else { " ✂" };
        format!("`{name}`{mark} | {record_size}")
    };
    let specification = String::from_utf8([read("cull-1.md"), read("cull-2.md")].concat()).unwrap();
    let rows = specification.lines().map(|line| line.trim_start_matches("| ").split(" | ").take(2).collect::<Vec<_>>());
    let listed = rows.filter(|cells| cells.len() == 2 && cells[0].starts_with('`') && cells[0].contains('.'));
    assert_eq!(
        listed.map(|cells| cells.join(" | ")).collect::<BTreeSet<_>>(),
        Level::known_sections().into_iter().map(row).collect()
    );
}

/// Each field shows the number of its word in the record.
#[test]
fn no_field_has_moved() {
    let bytes = numbered_file();
    let mut level = Level::open_trusted(&bytes).unwrap();
    level.scene.palettes = Table::default();
    let as_float = |number: u32| format!(" {:?}", f32::from_bits(number));
    let text = format!("{level:?}").replace("Vec3(", "( ").replace("Vec2(", "( ").replace('[', "[ ");
    let text = (1..=64).fold(text, |text, number| text.replace(&as_float(number), &format!(" {number}.")));
    insta::assert_snapshot!(text.replace("}], ", "}],\n").replace("}] }, ", "}] },\n"));
}
