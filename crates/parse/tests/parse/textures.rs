//! Where pictures are found, and what they become.

use crate::describe::text;
use portcullis_format::stage::{Built, Silent};
use portcullis_format::{Contents, Image, Material, MaterialFlags, PaletteId, Scene};
use portcullis_parse::{Memory, Options, parse};
use std::io::Cursor;

const MAP: &str = "game/maps/level.map";
/// The bytes in the four levels of a 16 by 16 picture.
const TEXELS: usize = 256 + 64 + 16 + 4;

fn words(words: &[usize]) -> Vec<u8> {
    words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect()
}

/// The size and level offsets of a 16 by 16 picture whose texels begin at `start`.
fn levels(start: usize) -> Vec<u8> {
    words(&[16, 16, start, start + 256, start + 320, start + 336])
}

/// An archive of pictures that are each one colour.
fn wad(magic: &str, textures: &[(&str, u8)]) -> Vec<u8> {
    let mut lumps = Vec::new();
    let mut directory = Vec::new();
    for &(name, colour) in textures {
        let name = format!("{name:\0<16}").into_bytes();
        let (kind, palette) =
            if magic == "WAD3" { (b'C', [vec![0, 1], vec![colour; 768]].concat()) } else { (b'D', vec![]) };
        let lump = [name.clone(), levels(40), vec![colour; TEXELS], palette].concat();
        directory.extend([words(&[12 + lumps.len(), lump.len(), lump.len(), kind.into()]), name].concat());
        lumps.extend(lump);
    }
    [magic.into(), words(&[textures.len(), 12 + lumps.len()]), lumps, directory].concat()
}

/// Parses a map with an empty world, and in a layer one brush for each of `textures`.
fn parse_using(files: Memory, wads: &str, textures: &[&str], options: &Options) -> Built<Scene<'static>> {
    let brushes: String =
        textures.iter().map(|name| format!("{{\n(0 0 0) (0 1 0) (0 0 1) {name} 0 0 0 1 1\n}}\n")).collect();
    let source = format!(
        "{{\n\"classname\" \"worldspawn\"\n\"wad\" \"{wads}\"\n}}\n{{\n\"classname\" \"func_group\"\n{brushes}}}"
    );
    parse(MAP.as_ref(), &files.with(MAP, source), options, &Silent).unwrap()
}

fn scene(files: Memory, wads: &str, textures: &[&str]) -> Scene<'static> {
    let built = parse_using(files, wads, textures, &Options::default());
    assert_eq!(built.diagnostics, []);
    built.value
}

fn picture<'a>(scene: &'a Scene, material: usize) -> (Image, &'a [u8]) {
    let image = scene.images[scene.materials[material].image.index()];
    (image, image.pixels.of(&scene.pixels))
}

#[test]
fn a_wad_is_found_under_another_machines_path() {
    let options = Options { assets: vec!["library".into()], ..Options::default() };
    for (written, stored) in [
        ("../wads/base.wad", "game/wads/base.wad"),
        (r"..\WADS\Base.WAD", "game/wads/base.wad"),
        (r"C:\Quake\id1\wads\base.wad", "game/wads/base.wad"),
        ("/home/mapper/base.wad", "game/maps/base.wad"),
        ("absent.wad; gfx/base.wad", "gfx/base.wad"),
        ("base.wad", "library/base.wad"),
        ("absent.wad", "game/maps/level.wad"),
    ] {
        let built =
            parse_using(Memory::default().with(stored, wad("WAD2", &[("stone", 7)])), written, &["stone"], &options);
        assert_eq!(picture(&built.value, 0).1, [7; TEXELS], "{written}");
    }
}

#[test]
fn names_match_in_any_case_and_folder_and_take_the_wads_spelling() {
    let files = Memory::default().with("a.wad", wad("WAD2", &[("Stone", 1), ("unused", 2)]));
    let scene = scene(files, "a.wad", &["STONE", "stone", "castle/stone"]);
    assert_eq!(scene.materials.iter().map(|material| text(&scene, material.name)).collect::<Vec<_>>(), ["Stone"]);
    assert_eq!(scene.surfaces.len(), 1);
}

#[test]
fn the_later_wad_wins() {
    let files =
        Memory::default().with("a.wad", wad("WAD2", &[("stone", 1)])).with("b.wad", wad("WAD2", &[("stone", 2)]));
    assert_eq!(picture(&scene(files, "a.wad;b.wad", &["stone"]), 0).1[0], 2);
}

#[test]
fn an_animation_brings_all_its_frames() {
    let frames = ["+0lamp", "+1lamp", "+2lamp", "+Alamp", "+blamp", "+0other"].map(|name| (name, 1));
    let scene = scene(Memory::default().with("a.wad", wad("WAD2", &frames)), "a.wad", &["+1lamp"]);
    let step = |material: &Material| {
        [material, &scene.materials[material.next_frame.index()]].map(|frame| text(&scene, frame.name)).join(">")
    };
    let mut steps: Vec<_> = scene.materials.iter().map(step).collect();
    steps.sort();
    assert_eq!(steps, ["+0lamp>+1lamp", "+1lamp>+2lamp", "+2lamp>+0lamp", "+Alamp>+blamp", "+blamp>+Alamp"]);
}

#[test]
fn the_games_palette_replaces_quakes_and_wad3_brings_its_own() {
    assert_eq!(scene(Memory::default(), "", &[]).palettes[0][255], [159, 91, 83]);
    let files = Memory::default().with("game/gfx/palette.lmp", [9; 768]).with("a.wad", wad("WAD3", &[("stone", 5)]));
    let scene = scene(files, "a.wad", &["stone"]);
    assert_eq!(*scene.palettes, [[[9; 3]; 256], [[5; 3]; 256]]);
    assert_eq!(picture(&scene, 0).0.palette, PaletteId(1));
}

#[test]
fn a_loose_image_may_have_a_long_name_and_gets_mip_levels() {
    let mut png = Cursor::new(Vec::new());
    let stripes = image::GrayImage::from_fn(4, 2, |x, _| [if x % 2 == 0 { 0 } else { 200 }].into());
    stripes.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let files = Memory::default().with("game/Textures/castle/#a_very_long_name_for_water.PNG", png.into_inner());
    let scene = scene(files, "", &["castle/*a_very_long_name_for_water"]);
    let (image, pixels) = picture(&scene, 0);
    assert_eq!((image.width, image.height, image.levels, image.palette), (4, 2, 3, PaletteId::NONE));
    assert_eq!(pixels[32..], [100, 100, 100, 255].repeat(3));
    assert_eq!(scene.materials[0].flags, MaterialFlags::LIQUID);
}

#[test]
fn a_file_may_spell_out_the_sign_that_starts_a_name() {
    let mut tga = Cursor::new(Vec::new());
    image::RgbImage::new(1, 1).write_to(&mut tga, image::ImageFormat::Tga).unwrap();
    let names = ["star_lava", "plus_0lamp", "+1lamp"].map(|name| format!("game/maps/{name}.tga"));
    let files = names.iter().fold(Memory::default(), |files, name| files.with(name, tga.get_ref().clone()));
    assert_eq!(scene(files, "", &["*lava", "+0lamp"]).materials.len(), 3);
}

#[test]
fn a_wal_gives_its_flags_to_a_side_that_has_none() {
    let wal = [vec![0; 32], levels(100), vec![0; 32], words(&[8, 16, 0]), vec![3; TEXELS]].concat();
    let scene = scene(Memory::default().with("game/textures/e1u1/goo.wal", wal), "", &["e1u1/goo"]);
    assert_eq!((scene.brushes[0].contents, picture(&scene, 0).1[0]), (Contents::SLIME, 3));
}

#[test]
fn missing_textures_keep_their_names_and_share_one_message() {
    let files = Memory::default().with("a.wad", wad("WAD2", &[]));
    let built = parse_using(files, "a.wad;b.wad", &["Stone", "sky1", "skip"], &Options::default());
    assert_eq!(text(&built.value, built.value.materials[0].name), "Stone");
    assert_eq!(built.value.materials[0].flags, MaterialFlags::MISSING);
    assert_eq!(picture(&built.value, 1).0.width, 256);
    let messages: Vec<_> = built.diagnostics.iter().map(ToString::to_string).collect();
    insta::assert_snapshot!(messages.join("\n"), @"2 textures are missing and get placeholders: Stone, sky1 (looked in a.wad, game/maps; did not find b.wad; name the folder that holds them with --assets)");
}

#[test]
fn a_damaged_wad_costs_only_its_textures() {
    let whole = wad("WAD2", &[("stone", 1)]);
    let with_word = |at: usize, word: usize| [&whole[..at], &words(&[word]), &whole[at + 4..]].concat();
    let huge = u32::MAX as usize;
    let length_in_directory = whole.len() - 28;
    for damaged in [
        whole[..100].to_vec(),
        vec![],
        with_word(4, huge),
        with_word(28, huge),
        with_word(36, huge),
        with_word(length_in_directory, huge),
    ] {
        let built = parse_using(Memory::default().with("a.wad", damaged), "a.wad", &["stone"], &Options::default());
        assert!(built.value.materials[0].flags.contains(MaterialFlags::MISSING));
        assert!(built.diagnostics[0].message.starts_with("cannot read"), "{}", built.diagnostics[0]);
    }
}
