//! What stops light.

use crate::room::{Lit, Room, assert_near, brush, entity, light};
use glam::Vec3;
use portcullis_light::Options;
use portcullis_parse::Memory;

/// Gives 100 wherever it reaches.
fn even(keys: &str) -> String {
    light(&format!("delay=3; light=200; _anglescale=0; {keys}"))
}

fn slab(texture: &str) -> String {
    brush([-64, -64, 64], [64, 64, 65], texture)
}

#[test]
fn a_hard_shadow_ends_where_similar_triangles_put_it() {
    // Halfway up, the slab's edge at 64 falls at 128.
    let room = |samples| Room {
        brushes: slab("stone"),
        options: Options { samples, ..Options::default() },
        ..Room::default()
    };
    let lit = room(1).lit(&[even("")]);
    assert_eq!([0, 112, 144].map(|x| lit.floor(x, 0)), [0.0, 0.0, 100.0]);
    let smooth = room(4).lit(&[even("")]);
    assert_eq!([112, 128, 144].map(|x| smooth.floor(x, 0)), [0.0, 50.0, 100.0]);
}

#[test]
fn a_sealed_room_beside_a_bright_one_is_black() {
    // The wall is thinner than a luxel, and lies between two columns of them.
    for keys in ["", "_bounce=3; _dirt=1"] {
        let room = Room { brushes: brush([5, -256, 0], [6, 256, 256], "stone"), ..Room::with(keys) };
        let lit = room.lit(&[light("origin=-2 0 20; light=100000"), entity("info_player_start", "origin=99 0 40", "")]);
        assert_eq!(lit.floor(4, 0), 255.0);
        let mut level = lit.level;
        level.visibility = Default::default();
        let lights = portcullis_parse::lights(&level.scene).value;
        let light =
            portcullis_light::bake_level(&level, &lights, &Options::default(), &portcullis_format::stage::Silent);
        let vertices = light.unwrap().value.unwrap().vertices;
        let dark: Vec<_> = level.mesh.vertices.iter().zip(&*vertices).filter(|(at, _)| at.position.x >= 6.0).collect();
        assert!(dark.len() >= 24 && dark.iter().all(|(_, light)| light.styles == [255; 4]));
    }
}

#[test]
fn each_kind_of_brush_casts_the_shadow_that_its_keys_ask_for() {
    let cases = [
        ("func_detail", "", "stone", true),
        ("func_detail", "_shadow=-1", "stone", false),
        ("func_detail", "", "*water", false),
        ("func_detail_illusionary", "", "stone", false),
        ("func_detail_illusionary", "_shadow=1", "stone", true),
        ("func_wall", "", "stone", false),
        ("func_wall", "_shadow=1", "stone", true),
        ("func_wall", "_shadow=1", "skip", true),
        ("func_wall", "_shadowself=1", "stone", false),
        ("func_wall", "_shadowworldonly=1", "stone", true),
        ("func_wall", "_object_channel_mask=2", "stone", false),
    ];
    for (class, keys, texture, casts) in cases {
        let lit = Room::default().lit(&[even(""), entity(class, keys, &slab(texture))]);
        assert_eq!(lit.floor(0, 0), if casts { 0.0 } else { 100.0 }, "{class} {keys} {texture}");
    }
}

#[test]
fn light_passes_the_holes_in_a_grate() {
    let lit = Room::default().lit(&[even(""), entity("func_detail_fence", "", &slab("{grate"))]);
    assert_eq!([-96, -32, 32, 96].map(|x| lit.floor(x, 0)), [100.0, 0.0, 100.0, 0.0]);
}

#[test]
fn a_switchable_shadow_holds_the_light_that_it_blocks() {
    let lit = Room::default().lit(&[even(""), entity("func_wall", "_switchableshadow=1", &slab("stone"))]);
    assert_eq!([0, 192].map(|x| [0, 32].map(|style| lit.colour([x, 0, 0], style)[0])), [[0, 100], [100, 0]]);
    assert_eq!(lit.level.scene.value(&lit.level.scene.entities[2], "switchshadstyle").unwrap(), b"32");
}

#[test]
fn no_dark_seam_shows_where_a_floor_runs_under_something() {
    for class in ["func_detail", "func_detail_wall", "func_wall"] {
        let block = entity(class, "_shadow=1", &brush([60, -64, 0], [200, 64, 32], "stone"));
        assert_eq!(Room::default().lit(&[even(""), block]).floor(59, 0), 100.0, "{class}");
    }
}

#[test]
fn a_mesh_is_lit_up_to_a_wall_that_stands_on_its_floor() {
    // Y is up and a metre is 32 units. The wall is at x = 62, between two luxels, and faces the light.
    let source = "v -8 0 8\nv 8 0 8\nv 8 0 -8\nv -8 0 -8\nf 1 2 3 4\n\
                  v 1.9375 -1 -8\nv 1.9375 -1 8\nv 1.9375 8 8\nv 1.9375 8 -8\nf 5 6 7 8\n";
    let by_quakes_rules =
        portcullis_parse::Options { world_keys: vec![("_physical".into(), "0".into())], ..Default::default() };
    let files = Memory::default().with("mesh.obj", source);
    let mut level = Lit::read("mesh.obj", &files, &by_quakes_rules, &Options::default()).level;
    assert_eq!(level.light, Default::default());

    let donor = Room::default().lit(&[even("")]).level.scene;
    let scene = &mut level.scene;
    let mut store = |run: portcullis_format::Run| {
        portcullis_format::Run::append(scene.text.to_mut(), run.of(&donor.text).iter().copied())
    };
    let keys = donor.entities[1].properties.of(&donor.properties).iter();
    let keys: Vec<_> =
        keys.map(|&key| portcullis_format::Property { key: store(key.key), value: store(key.value), ..key }).collect();
    let properties = portcullis_format::Run::append(scene.properties.to_mut(), keys);
    scene.entities.to_mut().push(portcullis_format::Entity { properties, ..donor.entities[1] });
    let lights = portcullis_parse::lights(&level.scene).value;
    level.light = portcullis_light::bake_level(&level, &lights, &Options::default(), &portcullis_format::stage::Silent)
        .unwrap()
        .value
        .unwrap();
    let lit = Lit { level, diagnostics: Vec::new() };
    assert_eq!([0, 63, 128].map(|x| lit.floor(x, 0)), [100.0, 100.0, 0.0]);
}

#[test]
fn faces_that_meet_in_a_plane_agree_along_the_seam() {
    let room = Room { brushes: brush([-40, -256, -8], [28, 256, 0], "carpet"), ..Room::with("_dirt=1; _bounce=1") };
    let lit = room.lit(&[light("origin=30 10 60")]);
    for y in (-240..=240).step_by(16) {
        let sides = lit.readings(Vec3::new(28.0, y as f32, 0.0), 0, |_| true);
        assert!(sides.len() >= 2 && sides.iter().all(|side| side[0] > 0 && *side == sides[0]), "{y}: {sides:?}");
    }
}

/// Whether the segment passes through the box, by slabs.
fn crosses(from: Vec3, to: Vec3, min: Vec3, max: Vec3) -> bool {
    let a = (min - from) / (to - from);
    let b = (max - from) / (to - from);
    a.min(b).max_element().max(0.0) < a.max(b).min_element().min(1.0)
}

#[test]
fn shadows_of_random_boxes_are_those_of_one_ray_for_each_luxel() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut lit_count = 0;
    let mut dark_count = 0;
    for _ in 0..6 {
        let corner = |_| [random.i32(-250..200), random.i32(-250..200), random.i32(8..150)];
        let lows: Vec<_> = (0..30).map(corner).collect();
        let boxes: Vec<_> = lows.into_iter().map(|low| (low, low.map(|at| at + random.i32(1..50)))).collect();
        let lamp = Vec3::new(random.i32(-200..200) as f32, random.i32(-200..200) as f32, 240.0);
        let brushes = boxes.iter().map(|&(low, high)| brush(low, high, "stone")).collect();
        let lit = Room { brushes, ..Room::default() }.lit(&[even(&format!("origin={} {} 240", lamp.x, lamp.y))]);
        for (x, y) in (0..31 * 31).map(|at| (at % 31 * 16 - 240, at / 31 * 16 - 240)) {
            let is_dark = |margin: f32| {
                let corner = |at: [i32; 3]| glam::IVec3::from(at).as_vec3();
                let from = Vec3::new(x as f32, y as f32, 1.0);
                boxes.iter().any(|&(low, high)| crosses(from, lamp, corner(low) - margin, corner(high) + margin))
            };
            if is_dark(0.2) == is_dark(-0.2) {
                assert_near(lit.floor(x, y), if is_dark(0.0) { 0.0 } else { 100.0 }, 0.0);
                *if is_dark(0.0) { &mut dark_count } else { &mut lit_count } += 1;
            }
        }
    }
    assert!(lit_count > 1000 && dark_count > 500, "{lit_count} and {dark_count}");
}
