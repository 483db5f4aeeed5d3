use portcullis_format::*;

fn small_level() -> Level<'static> {
    let mut level = Level::default();
    level.scene.text = b"room.map".as_slice().into();
    level.scene.files = vec![Run { first: 0, count: 8 }].into();
    level.scene.entities = vec![Entity::default()].into();
    level.scene.occupants = vec![Occupant::default()].into();
    level
}

pub fn bytes_of(level: &Level) -> Vec<u8> {
    let mut bytes = Vec::new();
    level.write(&mut bytes).unwrap();
    bytes
}

fn error_of(bytes: &[u8]) -> String {
    Level::open(&AlignedBytes::new(bytes)).unwrap_err().to_string()
}

#[test]
fn opening_borrows_the_tables() {
    let bytes = AlignedBytes::new(&bytes_of(&small_level()));
    let level = Level::open(&bytes).unwrap();
    assert_eq!(level, small_level());
    assert!(level.sections().iter().all(|section| bytes.as_ptr_range().contains(&section.bytes.as_ptr())));
}

#[test]
fn unknown_sections_survive_rewriting_and_stripping() {
    let mut level = small_level();
    level.unknown.push(Section { name: "game.paths", version: 7, record_size: 3, bytes: b"abcdef" });
    let bytes = AlignedBytes::new(&bytes_of(&level));
    let mut opened = Level::open(&bytes).unwrap();
    assert_eq!(bytes_of(&opened), *bytes);

    opened.strip();
    let bytes = AlignedBytes::new(&bytes_of(&opened));
    let stripped = Level::open(&bytes).unwrap();
    assert!(stripped.stripped && stripped.scene.occupants.is_empty());
    assert_eq!(stripped.unknown, level.unknown);
}

#[test]
fn a_section_that_could_not_be_read_back_is_not_written() {
    for (name, record_size) in [("", 1), ("two words", 1), ("scene.text", 1), ("game.odd", 2), ("game.zero", 0)] {
        let unknown = vec![Section { name, version: 1, record_size, bytes: b"abc" }];
        assert!(Level { unknown, ..small_level() }.write(Vec::new()).is_err(), "{name}");
    }
}

#[test]
fn every_cut_is_refused_by_both_ways_of_opening() {
    let bytes = AlignedBytes::new(&bytes_of(&small_level()));
    assert!((0..bytes.len()).all(|length| Level::open_trusted(&bytes[..length]).is_err()));
    assert!((0..bytes.len()).all(|length| Level::open(&bytes[..length]).is_err()));
}

#[test]
fn errors_name_the_cause() {
    let good = bytes_of(&small_level());
    let changed = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 2;
        error_of(&bytes)
    };
    let mut bad_index = small_level();
    bad_index.scene.occupants.to_mut().push(Occupant { entity: EntityId(1), ..Occupant::default() });
    let mut newer_section = small_level();
    newer_section.unknown.push(Section { name: "tree.nodes", version: 2, record_size: 1, bytes: b"?" });
    let shifted = AlignedBytes::new(&[&[0], &good[..]].concat());

    let errors = [
        changed(0),
        changed(8),
        changed(100),
        changed(good.len() - 1),
        error_of(&good[..good.len() - 1]),
        error_of(&bytes_of(&bad_index)),
        error_of(&bytes_of(&newer_section)),
        Level::open(&shifted[1..]).unwrap_err().to_string(),
    ];
    insta::assert_snapshot!(errors.join("\n"), @r"
    not a .cull file
    the file is of format version 3, and this Portcullis reads up to version 2; update it
    the file is damaged: the header does not match its checksum; build it again
    the file is damaged: scene.occupants does not match its checksum; build it again
    the file is damaged: scene.occupants is cut short; build it again
    the file is damaged: scene.occupants has a reference or value out of range in record 1; build it again
    section tree.nodes is of version 2, which is newer than this Portcullis reads; update it
    the bytes do not start at a multiple of 8 in memory; copy them into `AlignedBytes`
    ");
}
