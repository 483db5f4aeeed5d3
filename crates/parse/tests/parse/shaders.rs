//! Quake 3's shader scripts.

use portcullis_format::stage::{Built, Silent};
use portcullis_format::{BrushFlags, Contents, MaterialFlags, Scene, SurfaceFlags, TriangleFlags};
use portcullis_parse::{Memory, Options, parse};
use std::fmt::Write as _;
use std::io::{Cursor, Write};

const MAP: &str = "/games/base/maps/level.map";
const SCRIPT: &str = "/games/base/scripts/a.shader";
const EVERY_KIND: &str = include_str!("../../../../fixtures/parse/shaders/a.shader");

/// A map with one brush for each of `textures`.
fn map(textures: &[&str]) -> Memory {
    let sides = [
        "0 0 0 ) ( 0 1 0 ) ( 0 0 1",
        "0 0 0 ) ( 0 0 1 ) ( 1 0 0",
        "0 0 0 ) ( 1 0 0 ) ( 0 1 0",
        "9 0 0 ) ( 0 0 9 ) ( 0 9 0",
    ];
    let brush = |texture| format!("{{\n{}}}\n", sides.map(|side| format!("( {side} ) {texture} 0 0 0 1 1\n")).concat());
    let brushes: String = textures.iter().map(brush).collect();
    Memory::default().with(MAP, format!("// Game: Quake 3\n{{\n\"classname\" \"worldspawn\"\n{brushes}}}\n"))
}

fn parsed(files: &Memory) -> Built<Scene<'static>> {
    parse(MAP.as_ref(), files, &Options::default(), &Silent).unwrap()
}

fn png(width: u32, colour: [u8; 3]) -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(width, 2, colour.into()).write_to(&mut png, image::ImageFormat::Png).unwrap();
    png.into_inner()
}

/// The scene of one brush with the shader whose body is `body`.
fn with_shader(body: &str) -> Scene<'static> {
    parsed(&map(&["a/b"]).with(SCRIPT, format!("textures/a/b {{\n{body}\n}}"))).value
}

fn parameters(words: &str) -> String {
    words.split_whitespace().map(|word| format!("surfaceparm {word}\n")).collect()
}

#[test]
fn surface_parameters_decide_what_a_brush_holds() {
    for (words, contents, is_drawn) in [
        ("", Contents::SOLID, true),
        ("nodraw", Contents::SOLID, false),
        ("trans", Contents::FENCE, true),
        ("nodraw trans", Contents::FENCE, false),
        ("nonsolid trans", Contents::ILLUSIONARY, true),
        ("nodraw nonsolid playerclip", Contents::PLAYER_CLIP, false),
        ("nodraw nonsolid botclip", Contents::MONSTER_CLIP, false),
        ("nonsolid playerclip", Contents::FENCE, true),
        ("nonsolid water fog", Contents::WATER, true),
        ("nodraw LAVA", Contents::LAVA, false),
        ("sky", Contents::SKY, true),
        ("nodraw nonsolid hint", Contents::empty(), false),
        ("nodraw nonsolid areaportal", Contents::AREA_PORTAL, false),
    ] {
        let scene = with_shader(&parameters(words));
        let found = (scene.brushes[0].contents, !scene.surfaces[0].flags.contains(SurfaceFlags::NO_DRAW));
        assert_eq!(found, (contents, is_drawn), "{words}");
    }
    for words in ["nodraw nonsolid", "fog nonsolid", "nodraw origin", "nodraw donotenter"] {
        assert!(with_shader(&parameters(words)).brushes.is_empty(), "{words}");
    }
    assert!(with_shader("surfaceparm detail").brushes[0].flags.contains(BrushFlags::DETAIL));
}

#[test]
fn the_first_stage_decides_what_shows_through() {
    for (body, flags) in [
        ("surfaceparm trans { blendfunc add }", MaterialFlags::TRANSLUCENT),
        ("surfaceparm trans { blendFunc GL_ONE GL_ZERO } { blendfunc add }", MaterialFlags::empty()),
        ("surfaceparm trans { alphaFunc GE128 blendfunc blend }", MaterialFlags::ALPHA_TESTED),
        ("{ blendfunc add }", MaterialFlags::empty()),
    ] {
        assert_eq!(with_shader(body).materials[0].flags - MaterialFlags::MISSING, flags, "{body}");
    }
    let is_unlit = |body| with_shader(body).surfaces[0].flags.contains(SurfaceFlags::UNLIT);
    assert!(is_unlit("surfaceparm nolightmap") && !is_unlit("surfaceparm nolightmap { rgbGen exactVertex }"));
}

#[test]
fn names_decide_only_where_no_script_does() {
    let files = map(&["a/sky", "b/sky", "a/glass"]).with(SCRIPT, "textures/a/sky { }\ntextures/a/glass { }");
    let contents: Vec<_> = parsed(&files).value.brushes.iter().map(|brush| brush.contents).collect();
    assert_eq!(contents, [Contents::SOLID, Contents::SKY, Contents::SOLID]);
}

#[test]
fn a_patch_takes_its_shaders_parameters() {
    let row = |x| format!("( ( {x} 0 0 0 0 ) ( {x} 32 0 0 0 ) ( {x} 64 0 0 0 ) )\n");
    let patch = format!("{{ patchDef2 {{ a/b ( 3 3 0 0 0 ) (\n{}) }} }}", [0, 32, 64].map(row).concat());
    let files = Memory::default().with(MAP, format!("{{ \"classname\" \"worldspawn\"\n{patch} }}"));
    let scene = parsed(&files.with(SCRIPT, "textures/a/b { surfaceparm nonsolid cull disable }")).value;
    assert_eq!(scene.triangles[0].flags, TriangleFlags::LOOSE | TriangleFlags::INTANGIBLE | TriangleFlags::TWO_SIDED);
}

#[test]
fn the_picture_is_the_editors_then_the_namesake_then_a_stages_then_the_sky_box() {
    let script = "textures/a/b {\nqer_editorimage textures\\a\\Editor.TGA\nskyparms env/day - -\n\
        { map textures/a/shine.tga tcGen environment } { map $lightmap } { animMap 8 models/one.jpg two.jpg } }";
    let mut files = map(&["a/b"]).with(SCRIPT, script);
    let worst_first = ["env/day_up", "textures/a/shine", "models/one", "textures/a/b", "textures/a/editor"];
    for (path, width) in worst_first.into_iter().zip(1..) {
        files = files.with(format!("/games/base/{path}.png"), png(width, [9; 3]));
        let Built { value: scene, diagnostics } = parsed(&files);
        assert_eq!((scene.images[0].width, scene.materials[0].name.of(&scene.text)), (width, &b"a/b"[..]));
        assert_eq!(diagnostics, []);
    }
}

#[test]
fn a_picture_outside_the_game_is_not_taken() {
    let files = map(&["a/b"]).with(SCRIPT, "textures/a/b { qer_editorimage ../../private/photo.png }");
    let Built { value: scene, diagnostics } = parsed(&files.with("/private/photo.png", png(5, [9; 3])));
    assert!(scene.materials[0].flags.contains(MaterialFlags::MISSING));
    assert!(diagnostics[0].message.contains("photo.png is not taken"), "{diagnostics:?}");
}

#[test]
fn the_list_comes_first_and_a_loose_script_replaces_an_archived_one() {
    let script = |word| format!("textures/a/b {{ surfaceparm {word} }}");
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, word) in [("Scripts/M.shader", "water"), ("scripts/z.shader", "slime"), ("scripts/0/a.shader", "sky")] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(script(word).as_bytes()).unwrap();
    }
    let contents = |files: &Memory| parsed(files).value.brushes[0].contents;
    let files = map(&["a/b"]).with("/games/base/pak0.pk3", zip.finish().unwrap().into_inner());
    assert_eq!(contents(&files), Contents::WATER);
    let files = files.with("/games/base/scripts/shaderlist.txt", "// Mine first\r\nabsent\r\nZ\r\nm\r\n");
    assert_eq!(contents(&files), Contents::SLIME);
    assert_eq!(contents(&files.with("/games/base/scripts/z.shader", script("lava"))), Contents::LAVA);
}

#[test]
fn each_light_becomes_an_entity_that_names_its_line() {
    let files = map(&["a/wall", "a/sky", "a/lamp"]).with("/games/base/textures/a/glow.png", png(4, [100, 50, 0]));
    let scene = parsed(&files.clone().with(SCRIPT, EVERY_KIND)).value;
    let mut text = String::new();
    for entity in &scene.entities[1..] {
        let place = scene.place(entity.source);
        let values = entity.properties.of(&scene.properties).iter().map(|property| property.value.of(&scene.text));
        let values: Vec<_> = values.map(String::from_utf8_lossy).collect();
        writeln!(text, "{}:{} {}", place.file.replace('\\', "/"), place.line, values.join(" | ")).unwrap();
    }
    insta::assert_snapshot!(text, @r"
    ../scripts/a.shader:14 q3map_sun | 100 | 1 0.9 0.8 | 210 -60 0 | 2
    ../scripts/a.shader:14 q3map_skylight | 50 | 1 1 1 | a/sky
    ../scripts/a.shader:24 q3map_surfacelight | 2000 | 1 0.5 0 | a/lamp
    ");

    let from_windows = format!("\u{feff}{}", EVERY_KIND.replace('\n', "\r\n").to_uppercase());
    assert_eq!(parsed(&files.with(SCRIPT, from_windows)).value, scene);
}

#[test]
fn mistakes_are_reported_with_their_lines() {
    let script =
        "textures/a/unused { q3map_sun 1 }\ntextures/a/b {\nq3map_sun 1 1 1\n5 surfaceparm sky }\ntextures/a/c { {";
    let Built { value: scene, diagnostics } = parsed(&map(&["a/b"]).with(SCRIPT, script));
    assert_eq!(scene.brushes[0].contents, Contents::SKY);
    let placed = diagnostics.iter().filter_map(|it| Some((it.place.as_ref()?.line, it.message.as_str())));
    assert_eq!(
        placed.collect::<Vec<_>>(),
        [
            (3, "this `q3map_sun` cannot be read, and is skipped"),
            (5, "this shader never ends, so the rest of its script is skipped")
        ]
    );
}

#[test]
fn scripts_past_the_limits_are_skipped_with_a_warning() {
    let files = map(&["a/b"]).with(SCRIPT, vec![b' '; (64 << 20) + 1]);
    assert!(parsed(&files).diagnostics[0].message.ends_with("more than the limit of 64 MiB"));
    let files =
        (0..=4096).fold(map(&["a/b"]), |files, number| files.with(format!("/games/base/scripts/{number}.shader"), ""));
    assert_eq!(parsed(&files).diagnostics[0].message, "only the first 4096 shader scripts are read");
}

#[test]
fn a_damaged_script_gives_a_sound_scene() {
    let mut random = fastrand::Rng::with_seed(1);
    let files = map(&["a/wall", "a/sky", "a/lamp", "a/grate"]);
    for _ in 0..300 {
        let mut script = EVERY_KIND.as_bytes().to_vec();
        for _ in 0..8 {
            let at = random.usize(..script.len());
            script[at] = *random.choice(b"{}\"/*\n -.e9\xff\0").unwrap();
        }
        let scene = parsed(&files.clone().with(SCRIPT, script)).value;
        assert_eq!(portcullis_parse::lights(&scene).diagnostics, []);
        portcullis_format::Level { scene, ..Default::default() }.check().unwrap();
    }
}
