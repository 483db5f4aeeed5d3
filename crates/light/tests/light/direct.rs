//! Lamps, suns and minimum light.

use crate::room::{Room, assert_near, brush, entity, light};

#[test]
fn each_falloff_follows_its_formula() {
    type Formula = fn(f32) -> f32;
    let formulas: [(&str, Formula); 9] = [
        ("", |distance| 300.0 - distance),
        ("wait=0.5", |distance| 300.0 - distance / 2.0),
        ("_falloff=200", |distance| 300.0 * (1.0 - distance / 200.0)),
        ("delay=1", |distance| 300.0 * 128.0 / distance),
        ("delay=2", |distance| 300.0 * (128.0 / distance).powi(2)),
        ("delay=2; wait=2", |distance| 300.0 * (64.0 / distance).powi(2)),
        ("delay=3", |_| 300.0),
        ("delay=4; _anglescale=1", |_| 300.0),
        ("delay=5", |distance| 300.0 * (128.0 / (distance + 128.0)).powi(2)),
    ];
    for (keys, formula) in formulas {
        let lit = Room::default().lit(&[light(keys)]);
        for x in (0..240).step_by(16) {
            let distance = f32::hypot(x as f32, 128.0);
            let incidence = if keys.starts_with("delay=4") { 1.0 } else { 0.5 + 0.5 * 128.0 / distance };
            assert_near(lit.floor(x, 0), formula(distance).max(0.0) * incidence / 2.0, 0.0);
        }
    }
}

#[test]
fn keys_change_the_light_across_the_floor() {
    let cases = [
        ("", "light=400"),
        ("", "light=400; _anglescale=0"),
        ("", "delay=3; mangle=0 -90 0; angle=100"),
        ("", "delay=3; mangle=0 -90 0; angle=120; _softangle=40"),
        ("", "delay=3; target=mark"),
        ("", "delay=2; _deviance=32"),
        ("_minlight=100", "light=400"),
        ("_minlight=200", "light=-250"),
        ("_maxlight=100", "light=400"),
        ("_gamma=2", "light=400"),
        ("_range=0.25", "light=400"),
        ("_dist=2", "light=400"),
        ("_dirt=1", "delay=3; _anglescale=0"),
        ("_dirt=1; _dirtscale=2", "delay=3; _anglescale=0"),
        ("_dirt=1", "delay=3; _anglescale=0; _dirt=-1"),
    ];
    let row = |(world, keys)| {
        let lit = Room::with(world).lit(&[light(keys), entity("info_null", "targetname=mark; origin=128 0 1", "")]);
        let values: String = (0..=256).step_by(32).map(|x| format!("{:4}", lit.floor(x, 0))).collect();
        format!("{values}   {world} | {keys}\n")
    };
    insta::assert_snapshot!(cases.map(row).concat());
}

#[test]
fn colour_that_is_too_bright_keeps_its_hue() {
    for keys in ["_color=255 128 0; light=2000", "_color=1 0.502 0; light=2000", "_light=255 128 0 2000"] {
        assert_eq!(Room::default().lit(&[light(keys)]).colour([0, 0, 0], 0), [255, 128, 0]);
    }
}

#[test]
fn the_sun_comes_through_the_sky_and_past_the_wall() {
    let keys = "_sunlight=300; _sun_mangle=180 -45 0; _anglescale=1";
    let inside = [entity("info_player_start", "origin=0 0 40", "")];
    let lit = Room { ceiling: "sky1", height: 128, ..Room::with(keys) }.lit(&inside);
    assert_near(lit.floor(128, 0), 150.0 * 0.5_f32.sqrt(), 0.0);
    assert_eq!(lit.floor(144, 0), 0.0);
    assert_eq!(Room { height: 128, ..Room::with(keys) }.lit(&inside).floor(0, 0), 0.0);
}

#[test]
fn a_wide_open_sky_gives_its_whole_brightness() {
    let room = Room {
        ceiling: "sky1",
        height: 8,
        half_width: 2048,
        ..Room::with("_sunlight2=400; _anglescale=0; _world_units_per_luxel=128")
    };
    assert_near(room.lit(&[entity("info_null", "origin=0 0 4", "")]).floor(0, 0), 200.0, 0.0);
}

#[test]
fn a_glowing_panel_follows_the_inverse_square_of_its_area() {
    let room = Room { brushes: brush([-16, -16, 200], [16, 16, 201], "lamp"), ..Room::default() };
    let lit = room.lit(&[light("_surface=lamp; _surface_radiosity=1; _color=1 1 1; light=8000")]);
    assert_near(lit.floor(0, 0), 8000.0 * 32.0 * 32.0 / (198.0 * 198.0) / 2.0, 1.0);
    // The grid cuts it in four, and a copy of the template stands 2 units below each quarter.
    assert_near(
        room.lit(&[light("_surface=lamp; _surface_spotlight=1")]).floor(0, 0),
        4.0 * (300.0 - 197.3) / 2.0,
        0.5,
    );
}

#[test]
fn smoothing_carries_light_around_a_crease() {
    let step = |keys| {
        let pillar = entity("func_detail", keys, &brush([64, 64, 0], [192, 192, 256], "stone"));
        let lit = Room::default().lit(&[light("origin=-200 0 128; delay=3; _anglescale=1"), pillar]);
        let sides = lit.readings(glam::Vec3::new(64.0, 64.0, 128.0), 0, |_| true);
        sides.iter().map(|side| side[0]).max().unwrap() - sides.iter().map(|side| side[0]).min().unwrap()
    };
    assert!(step("") > 80 && step("_phong_angle=95") < 4, "{} and {}", step(""), step("_phong_angle=95"));
}

#[test]
fn styles_and_switches_get_layers_of_their_own() {
    let lit = Room::default().lit(&[
        light("style=5"),
        light("targetname=a; light=200; spawnflags=1"),
        light("targetname=b; light=250"),
    ]);
    assert_eq!([0, 5, 32, 33].map(|style| lit.colour([0, 0, 0], style)[0]), [0, 86, 36, 61]);
    let scene = &lit.level.scene;
    assert_eq!([2, 3].map(|at| scene.value(&scene.entities[at], "style").unwrap()), [b"32", b"33"]);
    assert_eq!(*lit.level.light.off_styles, [32]);
}
