//! The keys and options with which maps are given their look.

use crate::room::{Room, assert_near, brush, entity, light};
use portcullis_light::Options;

/// What the usual lamp stores on the floor under it.
const UNDER_LAMP: f32 = (300.0 - 128.0) / 2.0;

#[test]
fn the_minimum_may_be_added_or_mottled() {
    assert_near(Room::with("_minlight=40; _addmin=1").lit(&[light("")]).floor(0, 0), UNDER_LAMP + 20.0, 0.0);
    let mottled = Room::with("_minlight=40; _minlight_mottle=1").lit(&[]);
    let levels: Vec<f32> = (-12..12).map(|step| mottled.floor(16 * step, 0)).collect();
    assert!(levels.iter().all(|level| (20.0..=44.0).contains(level)) && levels.iter().any(|&level| level != levels[0]));
}

#[test]
fn glass_tints_light_once_for_each_pane() {
    let pane = |z: i32, keys: &str| entity("func_wall", keys, &brush([-64, -64, z], [64, 64, z + 4], "stone"));
    let under = |panes: &[String]| Room::default().lit(&[&[light("")], panes].concat()).floor(0, 0) / UNDER_LAMP;
    let clear = "_shadow=1; alpha=0.5";
    let one = under(&[pane(40, clear)]);
    assert!((0.5..0.95).contains(&one), "{one}");
    assert!((under(&[pane(40, clear), pane(80, "_shadow=1; _light_alpha=0.5")]) - one * one).abs() < 0.02);
    assert_eq!(under(&[pane(40, "_shadow=1")]), 0.0);
}

#[test]
fn a_lamp_throws_a_texture() {
    // The grate is black on its left and white on its right, and 64 times as wide as it is high.
    let holder = entity("func_wall", "", &brush([200, 200, 0], [210, 210, 10], "{grate"));
    let lit = Room::default()
        .lit(&[light("delay=3; _anglescale=0; _project_texture={grate; _project_mangle=0 -90 0"), holder]);
    assert_eq!([lit.floor(0, -64), lit.floor(0, 64), lit.floor(0, -160), lit.floor(32, -64)], [150.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_sun_may_enter_by_one_sky_only_and_shines_toward_the_origin() {
    let room = Room { ceiling: "sky1", brushes: brush([-256, -256, 240], [0, 256, 256], "sky2"), ..Room::default() };
    let lit = room.lit(&[light("_sun=1; _suntexture=sky2")]);
    assert_eq!([lit.floor(-64, 0), lit.floor(64, 0)], [150.0, 0.0]);
    let slanting = room.lit(&[light("_sun=1; origin=100 0 10")]);
    assert_eq!(slanting.floor(0, 0), 0.0);
}

#[test]
fn a_model_may_take_its_minimum_from_the_light_around_it() {
    let underside = |keys| {
        let lift = entity("func_wall", keys, &brush([-32, -32, 20], [32, 32, 38], "stone"));
        f32::from(Room::default().lit(&[light(""), lift]).colour([0, 0, 20], 0)[0])
    };
    assert_eq!(underside(""), 0.0);
    assert_near(underside("_autominlight=1"), 100.0, 0.0);
}

#[test]
fn a_target_matches_in_any_case_and_a_spotlight_reaches_past_it() {
    let target = entity("info_null", "targetname=spot; origin=0 0 1", "");
    let lit = Room::with("_spotlightautofalloff=1").lit(&[light("target=Spot; angle=90"), target]);
    assert_near(lit.floor(0, 0), 75.0, 0.1);
    assert_eq!(lit.floor(160, 0), 0.0);
}

#[test]
fn a_group_may_refuse_the_worlds_smoothing() {
    let top = |world, keys| {
        let block = entity("func_detail", keys, &brush([-32, -32, 0], [32, 32, 32], "stone"));
        Room::with(world).lit(&[light("origin=200 0 60"), block]).colour([16, 16, 32], 0)
    };
    assert_eq!(top("_phong_angle=100", "_phong=0"), top("", ""));
    assert_ne!(top("_phong_angle=100", ""), top("", ""));
}

#[test]
fn a_wide_surface_light_is_as_bright_as_it_is_tuned_to_be() {
    let room =
        Room { half_width: 512, brushes: brush([-512, -512, 0], [512, 512, 32], "*lava"), ..Room::with("_dirt=1") };
    let lit = room.lit(&[light("_surface=*lava; light=200; wait=1.5")]);
    let readings =
        (-8..8).flat_map(|x| (-8..8).map(move |y| [16 * x, 16 * y, 32])).map(|at| f32::from(lit.colour(at, 0)[0]));
    assert_near(readings.sum::<f32>() / 256.0, 112.0, 12.0);
}

#[test]
fn more_samples_and_softness_widen_a_shadows_edge_and_keep_the_rest() {
    let blocker = brush([-256, -256, 60], [4, 256, 64], "stone");
    let across = |samples, softness| {
        let room = Room {
            brushes: blocker.clone(),
            options: Options { samples, softness, ..Options::default() },
            ..Room::with("_dirt=1; _bounce=1")
        };
        let lit = room.lit(&[light("delay=3; light=200")]);
        [-16, 0, 16, 32, 128].map(|x| lit.floor(x, 0))
    };
    let [plain, fine, soft] = [across(1, 0), across(4, 0), across(4, 4)];
    let step = |levels: [f32; 5]| levels.windows(2).take(3).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
    assert!(step(soft) < 0.7 * step(plain) && step(fine) <= step(plain), "{plain:?} {fine:?} {soft:?}");
    assert!((fine[4] - plain[4]).abs() <= 1.0 && (soft[4] - plain[4]).abs() <= 2.0);
}
