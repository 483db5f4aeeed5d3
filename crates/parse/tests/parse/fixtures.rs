//! A snapshot of each map in `fixtures/parse`, and what must hold for all of them.

use crate::describe;
use portcullis_format::lights::Falloff;
use portcullis_format::stage::{Built, Error, Progress, Silent};
use portcullis_format::{BrushFlags, Contents, Level, Scene};
use portcullis_parse::{Disk, Game, Memory, Options, parse, parse_bytes};
use std::path::{Path, PathBuf};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/parse");

pub fn maps_in(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        Path::new(FIXTURES).join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn parse_with(name: &str, options: &Options) -> Built<Scene<'static>> {
    parse(&Path::new(FIXTURES).join(name), &Disk, options, &Silent).unwrap()
}

fn describe_folder(folder: &str) -> String {
    const WITH_AXES: [&str; 7] = ["standard", "valve", "quark", "brush_primitives", "numbers", "origins", "external"];
    let describe = |path: &PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let text = match parse(path, &Disk, &Options::default(), &Silent) {
            Ok(built) => {
                Level { scene: built.value.clone(), ..Level::default() }.check().unwrap();
                describe::scene(&built, WITH_AXES.contains(&name))
            }
            Err(error) => format!("{error}\n"),
        };
        format!("== {name}\n{text}\n")
    };
    maps_in(folder).iter().map(describe).collect()
}

#[test]
fn dialects() {
    insta::assert_snapshot!(describe_folder("dialects"));
}

#[test]
fn rules() {
    insta::assert_snapshot!(describe_folder("rules"));
}

#[test]
fn hazards() {
    insta::assert_snapshot!(describe_folder("hazards"));
}

#[test]
fn errors() {
    insta::assert_snapshot!(describe_folder("errors"));
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    for path in [maps_in("dialects"), maps_in("hazards")].concat() {
        let clean = std::fs::read(&path).unwrap();
        let lines: Vec<_> = clean.split(|&byte| byte == b'\n').collect();
        let saved = ["\u{feff}".as_bytes(), &lines.join(&b" \r\n"[..])].concat();
        assert_eq!(parse_bytes(&saved).unwrap().value, parse_bytes(&clean).unwrap().value, "{path:?}");
    }
}

#[test]
fn a_map_may_be_all_one_line() {
    let clean = std::fs::read_to_string(Path::new(FIXTURES).join("rules/classes.map")).unwrap();
    let one_line = clean.split_once('\n').unwrap().1.replace('\n', " ");
    let [clean, one_line] =
        [clean, one_line].map(|source| describe::scene(&parse_bytes(source.as_bytes()).unwrap(), true));
    assert_eq!(clean, one_line);
}

#[test]
fn utf16_is_named_as_the_cause() {
    let source: Vec<_> = "\u{feff}{\n}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(parse_bytes(&source).unwrap_err().to_string().contains("UTF-16"));
}

#[test]
fn the_scene_does_not_depend_on_how_its_path_is_spelt() {
    let direct = parse_with("rules/external.map", &Options::default());
    assert_eq!(direct.value, parse_with("errors/../rules/external.map", &Options::default()).value);
    assert_eq!(describe::text(&direct.value, direct.value.files[1]), "../prefabs/step.map");
}

#[test]
fn opaque_liquids_block_sight() {
    let scene = parse_with("rules/textures.map", &Options { opaque_liquids: true, ..Options::default() }).value;
    assert_eq!(scene.brushes[0].contents, Contents::WATER | Contents::VIS_BLOCKER);
    assert_eq!(scene.brushes[0].flags, BrushFlags::MIRROR_INSIDE);
}

#[test]
fn omitted_layers_can_be_kept() {
    let built = parse_with("hazards/omitted_layer.map", &Options { keep_omitted: true, ..Options::default() });
    assert_eq!(built.value.brushes.len(), 6);
}

#[test]
fn the_game_can_be_stated() {
    let built =
        parse_with("hazards/quake2_tail_in_quake.map", &Options { game: Some(Game::Quake2), ..Options::default() });
    assert_eq!(built.value.brushes[0].contents, Contents::SKY);
}

#[test]
fn maps_that_multiply_each_other_are_refused() {
    let mut files = Memory::default().with("9.map", std::fs::read(&maps_in("prefabs")[0]).unwrap());
    for depth in 0..9 {
        let copy = format!("{{ \"classname\" \"misc_external_map\" \"_external_map\" \"{}.map\" }}\n", depth + 1);
        files = files.with(format!("{depth}.map"), format!("{{ \"classname\" \"worldspawn\" }}\n{}", copy.repeat(100)));
    }
    let error = parse("0.map".as_ref(), &files, &Options::default(), &Silent).unwrap_err();
    assert!(error.to_string().contains("more than the limit"), "{error}");
}

#[test]
fn it_can_be_cancelled() {
    struct Cancelled;
    impl Progress for Cancelled {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    assert!(matches!(parse(&maps_in("rules")[0], &Disk, &Options::default(), &Cancelled), Err(Error::Cancelled)));
}

#[test]
fn a_quake_3_level_with_lamps_is_given_a_minimum_light_unless_it_has_its_own() {
    let minimum = |game: &str, keys: &str| {
        let source =
            format!("// Game: {game}\n{{ \"classname\" \"worldspawn\" {keys} }}\n{{ \"classname\" \"light\" }}\n");
        let scene = portcullis_parse::parse_bytes(source.as_bytes()).unwrap().value;
        portcullis_parse::lights(&scene).value.settings.minimum.x
    };
    assert_eq!(minimum("Quake 3", "\"light\" \"0\""), 128.0);
    assert_eq!(minimum("Quake 3", "\"_minlight\" \"5\""), 5.0);
    assert_eq!(minimum("Quake", ""), 0.0);
}

#[test]
fn only_quake_3_lamps_fall_off_with_the_inverse_square_by_default() {
    let delay = |game: &str, keys: &str| {
        let source =
            format!("// Game: {game}\n{{ \"classname\" \"worldspawn\" }}\n{{ \"classname\" \"light\" {keys} }}\n");
        let scene = portcullis_parse::parse_bytes(source.as_bytes()).unwrap().value;
        portcullis_parse::lights(&scene).value.lamps[0].lamp.falloff
    };
    let linear = "\"spawnflags\" \"1\"";
    let own = "\"delay\" \"5\"";
    let delays = [delay("Quake 3", ""), delay("Quake 3", linear), delay("Quake 3", own), delay("Quake", "")];
    assert_eq!(delays, [Falloff::InverseSquare, Falloff::Linear, Falloff::SoftInverseSquare, Falloff::Linear]);
}
