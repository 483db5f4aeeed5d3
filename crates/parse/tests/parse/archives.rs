//! Textures, palettes and WADs inside PAK and PK3 archives.

use portcullis_format::stage::{Built, Silent};
use portcullis_format::{MaterialFlags, Scene};
use portcullis_parse::{Files, Memory, Options, Reader, parse};
use std::ffi::OsString;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const MAP: &str = "/games/base/maps/level.map";
const STONE: &str = "textures/stone.wal";
/// The bytes in the four levels of a 16 by 16 picture.
const TEXELS: usize = 256 + 64 + 16 + 4;
/// Where a ZIP directory's record has its entry's checksum and unpacked size.
const CHECKSUM_AT: usize = 16;
const SIZE_AT: usize = 24;

type Entries<'a> = [(&'a str, Vec<u8>)];

fn words(words: &[usize]) -> Vec<u8> {
    words.iter().flat_map(|&word| (word as u32).to_le_bytes()).collect()
}

/// The size and level offsets of a 16 by 16 picture whose texels begin at `start`.
fn levels(start: usize) -> Vec<u8> {
    words(&[16, 16, start, start + 256, start + 320, start + 336])
}

fn wal(colour: u8) -> Vec<u8> {
    [vec![0; 32], levels(100), vec![0; 44], vec![colour; TEXELS]].concat()
}

/// A WAD that holds `brick`.
fn wad() -> Vec<u8> {
    let name = format!("{:\0<16}", "brick").into_bytes();
    let lump = [name.clone(), levels(40), vec![4; TEXELS]].concat();
    let directory = [words(&[12, lump.len(), lump.len(), b'D'.into()]), name].concat();
    [b"WAD2".to_vec(), words(&[1, 12 + lump.len()]), lump, directory].concat()
}

fn png() -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    image::GrayImage::from_pixel(4, 2, [90].into()).write_to(&mut png, image::ImageFormat::Png).unwrap();
    png.into_inner()
}

fn pak(entries: &Entries) -> Vec<u8> {
    let mut contents = Vec::new();
    let mut directory = Vec::new();
    for (name, bytes) in entries {
        directory.extend(format!("{name:\0<56}").bytes());
        directory.extend(words(&[12 + contents.len(), bytes.len()]));
        contents.extend(bytes);
    }
    [b"PACK".to_vec(), words(&[12 + contents.len(), directory.len()]), contents, directory].concat()
}

fn zip(entries: &Entries, method: CompressionMethod) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        writer.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn pk3(entries: &Entries) -> Vec<u8> {
    zip(entries, CompressionMethod::Deflated)
}

/// `pk3` with one word of each record in its directory changed.
fn misstated(mut pk3: Vec<u8>, at: usize, word: usize) -> Vec<u8> {
    let records: Vec<_> = memchr::memmem::find_iter(&pk3, b"PK\x01\x02").collect();
    for record in records {
        pk3[record + at..][..4].copy_from_slice(&words(&[word]));
    }
    pk3
}

/// The same entries in each kind of archive, with its file name.
fn each_kind(entries: &Entries) -> [(&'static str, Vec<u8>); 3] {
    [("PAK0.PAK", pak(entries)), ("pak0.pk3", pk3(entries)), ("Stored.PK3", zip(entries, CompressionMethod::Stored))]
}

/// An archive of the kind that `name` says, with `stone` in one colour.
fn stone_archive(name: &str, colour: u8) -> Vec<u8> {
    let entries = [(STONE, wal(colour))];
    if name.ends_with("pk3") { pk3(&entries) } else { pak(&entries) }
}

/// A map that uses `textures`, and these files in its game's folder.
fn game(wads: &str, textures: &[&str], files: &Entries) -> Memory {
    let brushes: String =
        textures.iter().map(|name| format!("{{\n(0 0 0) (0 1 0) (0 0 1) {name} 0 0 0 1 1\n}}\n")).collect();
    let source = format!("{{\n\"classname\" \"worldspawn\"\n\"wad\" \"{wads}\"\n{brushes}}}");
    let mut memory = Memory::default().with(MAP, source);
    for (name, bytes) in files {
        memory = memory.with(Path::new("/games/base").join(name), bytes.clone());
    }
    memory
}

fn stone_game(files: &Entries) -> Memory {
    game("", &["stone"], files)
}

fn build_with(files: &dyn Files, options: &Options) -> Built<Scene<'static>> {
    parse(MAP.as_ref(), files, options, &Silent).unwrap()
}

fn build(files: &dyn Files) -> Built<Scene<'static>> {
    build_with(files, &Options::default())
}

/// Of the first texture, if it was found.
fn colour(built: &Built<Scene>) -> Option<u8> {
    let is_missing = built.value.materials[0].flags.contains(MaterialFlags::MISSING);
    (!is_missing).then(|| built.value.pixels[0])
}

#[track_caller]
fn assert_warns(built: &Built<Scene>, phrases: &[&str]) {
    let warning = built.diagnostics[0].to_string();
    assert!(phrases.iter().all(|phrase| warning.contains(phrase)), "{warning}");
}

#[test]
fn archived_files_give_the_same_scene_as_loose_ones() {
    let entries = [
        ("textures/e1u1/floor.wal", wal(1)),
        ("textures/e1u1/floor.png", png()),
        ("textures/+0lamp.wal", wal(2)),
        ("textures/+1lamp.wal", wal(3)),
        ("textures/#water.png", png()),
        ("wads/base.wad", wad()),
        ("gfx/palette.lmp", vec![8; 768]),
        ("pics/colormap.pcx", [vec![0; 200], vec![9; 768]].concat()),
    ];
    for (textures, palette) in [(&["e1u1/floor", "+0lamp", "*water"][..], 9), (&["brick"], 8)] {
        let build_from = |files: &Entries| build(&game(r"C:\quake\wads\base.wad", textures, files));
        let loose = build_from(&entries).value;
        assert_eq!(loose.palettes[0][0], [palette; 3]);
        for archive in each_kind(&entries) {
            let archived = build_from(&[archive]);
            assert_eq!(archived.diagnostics, []);
            assert_eq!(format!("{:?}", archived.value), format!("{loose:?}"));
        }
    }
}

#[test]
fn entries_match_in_any_case_and_with_backslashes() {
    for archive in each_kind(&[(r"TEXTURES\E1U1\Floor.WAL", wal(5))]) {
        assert_eq!(colour(&build(&game("", &["e1u1/FLOOR"], &[archive]))), Some(5));
    }
}

#[test]
fn later_and_nearer_archives_win() {
    for (loser, winner) in [
        ("pak0.pak", "PAK1.PAK"),
        ("pak9.pak", "pak10.pak"),
        ("pak9.pak", "extra.pak"),
        ("pak9.pak", "a.pk3"),
        ("pak0.pk3", "Zoo.pk3"),
        ("../pak1.pak", "pak0.pak"),
    ] {
        let files = stone_game(&[(loser, stone_archive(loser, 1)), (winner, stone_archive(winner, 2))]);
        assert_eq!(colour(&build(&files)), Some(2), "{winner}");
    }
}

#[test]
fn loose_files_win_and_leave_archives_unopened() {
    let loose = [(STONE, wal(1)), ("PICS/Colormap.pcx", vec![9; 768])];
    let archives = [("maps/pak0.pak", stone_archive("pak", 2)), ("damaged.pk3", vec![])];
    let built = build(&stone_game(&[loose, archives].concat()));
    assert_eq!(colour(&built), Some(1));
    assert_eq!(built.diagnostics, []);
}

#[test]
fn an_asset_path_may_name_an_archive() {
    for name in ["/library/art.pak", "/library/art.pk3"] {
        let files = stone_game(&[(name, stone_archive(name, 1)), ("/library/z.pk3", stone_archive("pk3", 2))]);
        assert_eq!(colour(&build_with(&files, &Options { assets: vec![name.into()], ..Options::default() })), Some(1));
        let external = build_with(&files, &Options { external_assets: vec![name.into()], ..Options::default() });
        assert!(external.value.materials[0].flags.contains(MaterialFlags::EXTERNAL));
    }
}

#[test]
fn a_folder_with_an_archives_name_is_passed_over() {
    let built = build(&stone_game(&[(STONE, wal(1)), ("old.pk3/readme", vec![]), ("._pak0.pak", vec![])]));
    assert_eq!(built.diagnostics, []);
}

#[test]
fn names_that_point_outside_match_nothing() {
    for stem in ["../stone", r"..\stone", "textures/../stone", "/stone", r"\textures\stone", "C:/stone"] {
        for (name, bytes) in each_kind(&[(&format!("{stem}.wal"), wal(1))]) {
            for texture in ["stone", stem] {
                let files = game("", &[texture], &[(&format!("maps/{name}"), bytes.clone())]);
                assert_eq!(colour(&build(&files)), None, "{stem} in {name}");
            }
        }
    }
}

#[test]
fn an_archive_in_an_archive_is_not_opened() {
    for archive in each_kind(&each_kind(&[(STONE, wal(1))])) {
        assert_eq!(colour(&build(&stone_game(&[archive]))), None);
    }
}

/// Files with a home folder, in which `link.pak` leads to another folder.
struct Machine {
    files: Memory,
    home: &'static str,
}

impl Files for Machine {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader + '_>> {
        self.files.open(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        self.files.list(folder)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        if path.ends_with("link.pak") { "/private/art.pak".into() } else { self.files.resolve(path) }
    }

    fn home(&self) -> Option<PathBuf> {
        Some(self.home.into())
    }
}

#[test]
fn archives_at_home_in_the_root_or_behind_links_need_naming() {
    for (name, folder) in [("/games/pak0.pak", "/games"), ("/pak0.pak", "/"), ("link.pak", "/private")] {
        let machine = Machine { files: stone_game(&[(name, stone_archive(name, 1))]), home: "/games" };
        let refused = build(&machine);
        assert_eq!(colour(&refused), None);
        assert_warns(&refused, &["is not taken", "--assets"]);
        let options = Options { assets: vec![folder.into()], ..Options::default() };
        assert_eq!(colour(&build_with(&machine, &options)), Some(1));
    }
}

#[test]
fn a_damaged_archive_costs_only_its_own_files() {
    let whole_pak = stone_archive("pak", 2);
    let whole_pk3 = stone_archive("pk3", 2);
    let huge = words(&[u32::MAX as usize]);
    for (name, damaged) in [
        ("pak1.pak", vec![]),
        ("pak1.pak", whole_pak[..100].to_vec()),
        ("pak1.pak", [&whole_pak[..8], &huge, &whole_pak[12..]].concat()),
        ("pak1.pak", [&whole_pak[..whole_pak.len() - 4], &huge].concat()),
        ("pak1.pk3", vec![]),
        ("pak1.pk3", whole_pk3[..whole_pk3.len() - 30].to_vec()),
    ] {
        let built = build(&stone_game(&[("pak0.pak", stone_archive("pak", 1)), (name, damaged)]));
        assert_eq!(colour(&built), Some(1));
        assert_warns(&built, &["cannot read the archive", name, "replace it"]);
    }
}

#[test]
fn no_changed_byte_causes_a_panic() {
    for (name, whole) in each_kind(&[(STONE, wal(1))]) {
        for at in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[at] ^= 0xff;
            build(&stone_game(&[(name, damaged)]));
        }
    }
}

#[test]
fn an_entry_that_is_not_as_stated_or_too_large_is_skipped() {
    let bomb = pk3(&[(STONE, [wal(1), vec![0; 1 << 20]].concat())]);
    for (at, word, reason) in [(CHECKSUM_AT, 1, "checksum"), (SIZE_AT, 440, ""), (SIZE_AT, 1 << 30, "limit of 128 MiB")]
    {
        let built = build(&stone_game(&[("bomb.pk3", misstated(bomb.clone(), at, word))]));
        assert_eq!(colour(&built), None);
        assert_warns(&built, &[STONE, "bomb.pk3", reason, "replace the archive"]);
    }
}

#[test]
fn entries_have_a_limit_on_their_total_size() {
    let entries = ["a.wal", "b.wal", "c.wal", "d.wal", "e.wal"].map(|name| (name, wal(1)));
    let archive = misstated(pk3(&entries), SIZE_AT, 128 << 20);
    let built = build(&game("", &["a", "b", "c", "d", "e"], &[("maps/bomb.pk3", archive)]));
    assert!(built.diagnostics[4].message.contains("limit of 512 MiB"), "{}", built.diagnostics[4]);
}

#[test]
fn an_archive_with_too_many_entries_is_skipped() {
    let names: Vec<_> = (0..100_001).map(|number| number.to_string()).collect();
    let entries: Vec<_> = names.iter().map(|name| (name.as_str(), vec![])).collect();
    for (name, bytes) in [("many.pak", pak(&entries)), ("many.pk3", zip(&entries, CompressionMethod::Stored))] {
        assert_warns(&build(&stone_game(&[(name, bytes)])), &[name, "limit of 100000 entries"]);
    }
}

#[test]
fn a_pk3_with_too_large_a_directory_is_skipped() {
    let names: Vec<_> = (0..600).map(|number| format!("{number:060000}")).collect();
    let entries: Vec<_> = names.iter().map(|name| (name.as_str(), vec![])).collect();
    let archive = zip(&entries, CompressionMethod::Stored);
    assert_warns(&build(&stone_game(&[("long.pk3", archive)])), &["long.pk3", "limit of 32 MiB"]);
}

/// Files in which `pak0.pak` seems to be 2 GiB long, though only its real bytes can be read.
struct Padded(Memory);

struct PaddedFile<'a>(Box<dyn Reader + 'a>);

impl Files for Padded {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader + '_>> {
        let file = self.0.open(path)?;
        Ok(if path.ends_with("pak0.pak") { Box::new(PaddedFile(file)) } else { file })
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        self.0.list(folder)
    }
}

impl Read for PaddedFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for PaddedFile<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(if position == SeekFrom::End(0) { SeekFrom::Start(2 << 30) } else { position })
    }
}

#[test]
fn an_archive_may_be_larger_than_any_single_file() {
    assert_eq!(colour(&build(&Padded(stone_game(&[("pak0.pak", stone_archive("pak", 1))])))), Some(1));
}
