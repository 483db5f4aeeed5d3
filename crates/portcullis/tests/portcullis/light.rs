//! Baked light reaches the runtime, the renderer and Quake output.

use crate::levels::{fixtures, showcase_path};
use glam::{Vec3, Vec4};
use portcullis::bsp::{self, Bsp};
use portcullis::format::Level;
use portcullis::format::stage::Silent;
use portcullis::parse::{Disk, Memory};
use portcullis::runtime::{Camera, LightStyles, World};
use portcullis::{Build, Options, light};
use portcullis_viewer::{Renderer, Shot};

/// Near the player's start.
const LAMP: Vec3 = Vec3::new(-192.0, -96.0, 80.0);

/// A level with one red light that starts off, and one blue one that is steady.
fn level() -> Level<'static> {
    let lamp = |keys| format!("{{ \"classname\" \"light\" \"origin\" \"{} {} {}\" {keys} }}\n", LAMP.x, LAMP.y, LAMP.z);
    let source = std::fs::read_to_string(fixtures().join("tree/bends.map")).unwrap()
        + &lamp(r#""_color" "1 0 0" "targetname" "alarm" "spawnflags" "1""#)
        + &lamp(r#""_color" "0 0 1" "light" "250""#);
    portcullis::build("a.map".as_ref(), &Memory::default().with("a.map", source), &Options::default(), &Silent)
        .unwrap()
        .level
}

#[test]
fn a_picture_shows_the_styles_that_are_on() {
    let world = World::new(level());
    let mut renderer = Renderer::new(&world);
    let shot = Shot { size: [32, 32], ..Shot::from_start(&world) };
    let channels = |renderer: &mut Renderer| {
        let image = renderer.render(&shot).image;
        [0, 1, 2].map(|channel| image.pixels().any(|pixel| pixel[channel] > 0))
    };
    assert_eq!(channels(&mut renderer), [false, false, true]);
    renderer.styles.0[32] = 1.0;
    assert_eq!(channels(&mut renderer), [true, false, true]);
}

#[test]
fn what_moves_is_lit_from_the_side_of_the_lamp() {
    let world = World::new(level());
    let [toward, away] = [Vec3::Z, Vec3::NEG_Z].map(|normal| world.light_at(LAMP - Vec3::Z * 70.0, normal).unwrap());
    assert!(toward.z > 0.3 && toward.x == 0.0 && away.z < toward.z / 2.0, "{toward} and {away}");
    assert_eq!(World::new(Level::default()).light_at(LAMP, Vec3::Z), None);

    let mut styles = LightStyles::new(&world);
    let strobe = [0.05, 0.15, 0.25].map(|seconds| {
        styles.animate(seconds);
        [styles.0[0], styles.0[4], styles.0[32]]
    });
    assert_eq!(strobe, [[1.0, 1.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0]]);
}

#[test]
fn a_bsp_holds_each_lightmap_at_the_size_that_engines_expect() {
    let options = Options { target: bsp::quake_target(), ..Options::default() };
    let mut build = Build::from(level());
    build.fit(&options, &Silent).unwrap();
    build.light(&options, &Silent).unwrap();
    let files = bsp::export(&build.level, &build.target_data, &Default::default()).unwrap().value;
    let bsp = Bsp::read(&files.bsp).unwrap().0;
    let lit = files.lit.unwrap();
    let mut end = 0;
    for face in bsp.faces.iter().filter(|face| face.light_offset >= 0) {
        let edges = &bsp.face_edges[face.first_edge as usize..][..face.edge_count as usize];
        let corners = || {
            edges.iter().flat_map(|edge| bsp.edges[edge.unsigned_abs() as usize]).map(|at| bsp.vertices[at as usize])
        };
        let [width, height] = bsp.tex_infos[face.tex_info as usize].axes.map(|axis| {
            let luxels = || corners().map(|corner| Vec4::from(axis).dot(corner.extend(1.0)) / 16.0);
            (luxels().fold(f32::MIN, f32::max).ceil() - luxels().fold(f32::MAX, f32::min).floor()) as usize + 1
        });
        assert_eq!(face.light_offset as usize, end);
        end += width * height * face.styles.iter().filter(|&&style| style != 255).count();
    }
    assert!(end > 0 && end == bsp.lighting.len());
    let colours = lit.strip_prefix(b"QLIT\x01\0\0\0").unwrap().chunks(3);
    assert!(colours.map(|colour| colour[0].max(colour[2])).eq(bsp.lighting));
    assert!(String::from_utf8_lossy(&bsp.entities).contains("\"style\" \"32\""));
}

#[test]
fn a_prop_takes_the_light_of_the_place_that_it_has_moved_to() {
    let world = World::new(portcullis::build(&showcase_path(), &Disk, &draft(), &Silent).unwrap().level);
    let camera = Camera { eye: Vec3::new(0.0, 900.0, 120.0), yaw: 90.0, ..Camera::default() };
    let shot = Shot { camera, size: [96, 54], ..Shot::from_start(&world) };
    // With every style off the lightmaps are black, and only what the probes light is left.
    let mut renderer = Renderer::new(&world);
    renderer.styles.0.fill(0.0);
    let lit_pixels =
        |renderer: &mut Renderer| renderer.render(&shot).image.pixels().filter(|pixel| pixel[0] > 8).count();
    let with = lit_pixels(&mut renderer);
    renderer.props.scene = Default::default();
    let without = lit_pixels(&mut renderer);
    assert!(with > without + 20, "{with} and {without}");
}

fn draft() -> Options {
    let light = light::Options { quality: light::Quality::Draft, bounces: Some(0), ..Default::default() };
    Options { light, ..Options::default() }
}
