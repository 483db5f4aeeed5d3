//! Generated input against slow, obvious answers.

use crate::fixtures::maps_in;
use fastrand::Rng;
use glam::{DQuat, DVec2, DVec3};
use portcullis_format::stage::Silent;
use portcullis_format::{Level, Scene, Side};
use portcullis_parse::{Memory, Options, parse, parse_bytes};

fn world(sides: &str) -> String {
    format!("{{\n\"classname\" \"worldspawn\"\n{{\n{sides}\n}}\n}}\n")
}

fn written(points: [DVec3; 3]) -> String {
    points.map(|point| format!("( {} {} {} )", point.x, point.y, point.z)).join(" ")
}

fn vector(random: &mut Rng, reach: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| (random.f64() * 2.0 - 1.0) * reach))
}

/// The texels at a side's three points.
fn texels(scene: &Scene, side: &Side) -> [DVec2; 3] {
    let axes = scene.surfaces[side.surface.index()].axes;
    side.points.map(|point| axes.map(|row| row.axis.as_dvec3().dot(point) + f64::from(row.offset)).into())
}

fn assert_near(found: [DVec2; 3], wanted: [DVec2; 3]) {
    assert!((0..3).all(|index| found[index].distance(wanted[index]) < 0.1), "{found:?} against {wanted:?}");
}

#[test]
fn numbers_round_as_the_standard_library_rounds_them() {
    let mut random = Rng::with_seed(1);
    for _ in 0..5000 {
        let mut digits = |most| (0..random.usize(1..=most)).map(|_| random.digit(10)).collect::<String>();
        let whole = digits(6);
        let fraction = digits(19);
        let exponent = digits(1);
        let forms = [format!("-{whole}"), format!("{whole}.{fraction}"), format!("-.{fraction}e-{exponent}")];
        let source = world(&format!("( {} ) ( 0 0 1 ) ( 0 1 7 ) stone 0 0 0 1 1", forms.join(" ")));
        let wanted = DVec3::from(forms.map(|form| form.parse::<f64>().unwrap()));
        assert_eq!(parse_bytes(source.as_bytes()).unwrap().value.sides[0].points[0], wanted, "{source}");
    }
}

#[test]
fn quark_points_are_the_corners_of_128_texels() {
    let mut random = Rng::with_seed(2);
    for _ in 0..200 {
        let points = [(); 3].map(|()| vector(&mut random, 300.0));
        let across = DVec2::X * 128.0;
        let up = DVec2::Y * -128.0;
        for (mark, wanted) in [("TX1", [DVec2::ZERO, up, across]), ("TX2", [DVec2::ZERO, across, up])] {
            let source = world(&format!("{} stone 0 0 0 1 1 //{mark}", written(points)));
            let scene = parse_bytes(source.as_bytes()).unwrap().value;
            assert_near(texels(&scene, &scene.sides[0]), wanted);
        }
    }
}

#[test]
fn a_brush_primitive_turns_with_its_plane() {
    let mut random = Rng::with_seed(3);
    for _ in 0..200 {
        // On a wall that faces +x, the plane's coordinates are y and -z.
        let turn = DQuat::from_rotation_z(random.f64() * 6.0) * DQuat::from_rotation_y(random.f64() * 3.0 - 1.5);
        let on_wall = [DVec3::new(40.0, 16.0, 0.0), DVec3::X * 40.0, DVec3::new(40.0, 0.0, 32.0)];
        let side = format!("{{ {} ( ( 0.5 0 1 ) ( 0 0.25 2 ) ) stone }}", written(on_wall.map(|point| turn * point)));
        let scene = parse_bytes(world(&side).as_bytes()).unwrap().value;
        let wanted = on_wall.map(|point| DVec2::new(0.5 * point.y + 1.0, 0.25 * -point.z + 2.0) * 64.0);
        assert_near(texels(&scene, &scene.sides[0]), wanted);
    }
}

#[test]
fn a_placed_prefab_keeps_its_texture_and_its_inside() {
    let mut random = Rng::with_seed(4);
    for _ in 0..200 {
        let points = [(); 3].map(|()| vector(&mut random, 100.0));
        let prefab = world(&format!("{} stone 3 5 20 0.5 2", written(points)));
        let [origin, angles, scale] = [200.0, 180.0, 2.0].map(|reach| vector(&mut random, reach));
        let keys =
            [("origin", origin), ("_external_map_angles", angles), ("_external_map_scale", scale + scale.signum())];
        let keys = keys.map(|(key, v)| format!("\"{key}\" \"{} {} {}\"\n", v.x, v.y, v.z)).concat();
        let source = format!(
            r#"{{ "classname" "worldspawn" }} {{ "classname" "misc_external_map" "_external_map" "p.map" {keys} }}"#
        );
        let files = Memory::default().with("level.map", source).with("p.map", prefab.clone());
        let placed = parse("level.map".as_ref(), &files, &Options::default(), &Silent).unwrap().value;
        let alone = parse_bytes(prefab.as_bytes()).unwrap().value;

        let mut wanted = texels(&alone, &alone.sides[0]);
        if scale.element_product() < 0.0 {
            wanted.reverse();
        }
        assert_near(texels(&placed, &placed.sides[0]), wanted);
        let is_behind = |scene: &Scene, point| scene.sides[0].plane().unwrap().distance_to(point) < 0.0;
        assert_eq!(is_behind(&placed, origin), is_behind(&alone, DVec3::ZERO));
    }
}

#[test]
fn damaged_maps_give_a_sound_scene_or_an_error_with_its_place() {
    const SPLICES: [&str; 12] = ["{", "}", "(", ")", "[", "\"", "\\", "\n", " nan ", " 1e308 ", "//", "\u{0}"];
    let mut random = Rng::with_seed(5);
    let sources: Vec<_> =
        ["dialects", "rules", "hazards"].into_iter().flat_map(maps_in).flat_map(std::fs::read).collect();
    for _ in 0..4000 {
        let mut source = sources[random.usize(..sources.len())].clone();
        let start = random.usize(..source.len());
        let end = if random.u8(..8) == 0 { source.len() } else { source.len().min(start + random.usize(..4)) };
        source.splice(start..end, SPLICES[random.usize(..SPLICES.len())].bytes());
        match parse_bytes(&source) {
            Ok(built) => Level { scene: built.value, ..Level::default() }.check().unwrap(),
            Err(error) => assert!(error.to_string().starts_with("level.map:"), "{error}"),
        }
    }
}
