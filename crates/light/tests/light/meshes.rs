//! Physical light, in scenes whose answers are known.

use crate::room::Lit;
use crate::stage_set::{METRE, Set, assert_within, block, floor, grey, room, square};
use glam::Vec3;
use portcullis_geom::simd::SimdLevel;
use std::f32::consts::PI;

const GLOWING: &str = r#", "emissiveFactor": [1, 1, 1]"#;
const TWO_SIDED: &str = r#", "doubleSided": true"#;

/// The lux on the floor at `point` from a bare lamp.
fn from_lamp(lamp: Vec3, candelas: f32, point: Vec3) -> f32 {
    candelas * lamp.z / lamp.distance(point).powi(3)
}

#[test]
fn lamps_and_suns_give_the_lux_that_gltf_specifies() {
    let lit = |members: &str| Set::dark().with(grey(0.5, ""), [floor(4.0)]).light([0.0, 0.0, 2.0], members).lit();
    let bare = lit(r#""type": "point", "intensity": 100"#);
    let ranged = lit(r#""type": "point", "intensity": 100, "range": 3"#);
    let spot = lit(r#""type": "spot", "intensity": 100, "spot": {"outerConeAngle": 0.8}"#);
    for x in [0.0_f32, 0.5, 1.0, 1.5] {
        let distance = x.hypot(2.0);
        let exact = from_lamp(Vec3::Z * 2.0, 100.0, Vec3::X * x);
        assert_within(bare.lux(x, 0.0), exact, 0.01);
        assert_within(ranged.lux(x, 0.0), exact * (1.0 - (distance / 3.0).powi(4)), 0.02);
        let in_cone = (2.0 / distance - 0.8_f32.cos()) / (1.0 - 0.8_f32.cos());
        assert_within(spot.lux(x, 0.0), exact * in_cone * in_cone, 0.04);
    }
    assert_eq!([ranged.lux(2.5, 0.0), spot.lux(2.5, 0.0)], [0.0; 2]);
    assert_within(lit(r#""type": "directional", "intensity": 100000"#).lux(1.0, 1.0), 100_000.0, 0.01);
}

#[test]
fn a_white_furnace_conserves_energy() {
    // Under an even sky, white things of any shape have the sky's light all over, deep corners too.
    let mut things = vec![floor(2.0)];
    things.extend(block([-1.5, -1.5, 0.0], [-0.5, 1.5, 1.5]));
    things.extend(block([0.5, -1.5, 0.0], [1.5, 1.5, 1.5]));
    things.extend(block([-1.5, -1.0, 1.5], [1.5, 1.0, 1.75]));
    let lit = Set::dark().key("_sky_light", "1000").key("_bounce", "32").with(grey(1.0, TWO_SIDED), things).lit();
    for y in [0.0, 0.7, 1.4, 1.9] {
        assert_within(lit.lux(0.1, y), 1000.0, 0.04);
        assert_within(lit.all_lux([-0.5, y * 0.7, 1.2], Vec3::X)[0], 1000.0, 0.04);
    }
}

#[test]
fn a_closed_room_that_glows_adds_up_its_bounces() {
    let closed = |bounces| {
        Set::dark().key("_bounce", bounces).with(grey(0.5, GLOWING), room([-1.0, -1.0, 0.0], [1.0, 1.0, 2.0])).lit()
    };
    for (bounces, sum) in [("0", 1.0), ("1", 1.5), ("32", 2.0)] {
        let lit = closed(bounces);
        for x in [0.0, 0.5, 0.9] {
            assert_within(lit.lux(x, 0.2), PI * sum, 0.06);
        }
        let light = &lit.level.light;
        let sides = light.hdr_probes.as_flattened().iter().map(|side| side.get().x * light.exposure[0].white);
        let inside = light.probe_places.iter().position(|&place| place == 13).unwrap();
        assert_within(sides.skip(6 * inside).take(6).sum::<f32>() / 6.0, PI * sum, 0.08);
    }
}

#[test]
fn a_glowing_square_gives_its_form_factor_however_finely_it_is_divided() {
    for count in [1, 24] {
        let half = 0.5 / count as f32;
        let centre = |at: i32| (2 * at + 1) as f32 * half - 0.5;
        let tile = |at| square(Vec3::new(centre(at % count), centre(at / count), 1.0), Vec3::Y * half, Vec3::X * half);
        let set = Set::dark().with(grey(0.0, ""), [floor(1.0)]).with(grey(0.0, GLOWING), (0..count * count).map(tile));
        let side = 0.5 / 1.25_f32.sqrt();
        assert_within(set.lit().lux(0.0, 0.0), 4.0 * side * side.atan(), 0.04);
    }
}

#[test]
fn many_lamps_give_what_their_sum_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut lamp =
        |_| (Vec3::new(random.f32() * 8.0 - 4.0, random.f32() * 8.0 - 4.0, 1.0 + random.f32()), random.f32());
    let lamps: Vec<_> = (0..400).map(&mut lamp).collect();
    let set = Set::dark().with(grey(0.5, ""), [floor(4.0)]);
    let lit = lamps.iter().fold(set, |set, &(place, candelas)| set.lamp(place.into(), candelas)).lit();
    let points = (-7..8).map(|step| Vec3::new(step as f32 * 0.5, step as f32 * 0.25, 0.0));
    let error = |point: Vec3| {
        let exact: f32 = lamps.iter().map(|&(place, candelas)| from_lamp(place, candelas, point)).sum();
        (lit.lux(point.x, point.y) / exact - 1.0).abs()
    };
    let mean = points.map(error).sum::<f32>() / 15.0;
    assert!(mean < 0.06, "{mean}");
}

#[test]
fn no_light_passes_a_wall_of_any_thickness_at_any_angle() {
    let mut random = fastrand::Rng::with_seed(2);
    for thickness in [0.0, 0.0, 0.03, 0.1, 0.15, 0.3] {
        let normal = glam::Vec2::from_angle(random.f32() - 0.5).extend(0.0);
        let along = Vec3::Z.cross(normal);
        let foot = normal * random.f32() * 0.2;
        let sides = [
            square(foot + Vec3::Z, Vec3::Z * 1.2, along * 3.0),
            square(foot + Vec3::Z + normal * thickness, along * 3.0, Vec3::Z * 1.2),
        ];
        let set = Set::dark().key("_sky_light", "50").with(grey(0.8, ""), room([-2.0, -1.5, 0.0], [2.0, 1.5, 2.0]));
        let set =
            if thickness == 0.0 { set.with(grey(0.8, TWO_SIDED), [sides[0]]) } else { set.with(grey(0.8, ""), sides) };
        let lit = set.lamp([-1.3, 0.0, 1.0], 100.0).lit();
        assert!(lit.lux(-1.0, 0.0) > 100.0);
        for step in 0..200 {
            let point = foot + along * (random.f32() * 2.0 - 1.0) + normal * (thickness + 0.001 + step as f32 * 0.002);
            assert!(lit.lux(point.x, point.y) < 0.05, "{thickness} {point} {}", lit.lux(point.x, point.y));
        }
    }
}

#[test]
fn a_box_or_a_rug_leaves_no_dark_rim_on_the_floor() {
    for more in ["", TWO_SIDED] {
        let things = [
            block([-1.03, -0.53, 0.0], [-0.22, 0.47, 0.6]),
            vec![square(Vec3::new(1.0, 0.0, 0.01), Vec3::X * 0.47, Vec3::Y * 0.47)],
        ];
        let set = Set::dark().with(grey(0.0, more), things.concat()).with(grey(0.0, ""), [floor(2.0)]);
        let lit = set.light([0.0; 3], r#""type": "directional", "intensity": 10"#).lit();
        for x in [-1.04, -0.21, 0.52, 1.48] {
            assert_within(lit.lux(x, 0.0), 10.0, 0.1);
        }
    }
}

#[test]
fn a_wall_through_a_row_of_luxels_passes_no_light() {
    // The floor's luxels are 4 units apart from its edge, so some lie in the wall.
    let wall = square(Vec3::Z, Vec3::Z * 1.2, Vec3::Y * 3.0);
    let set =
        Set::dark().with(grey(0.8, ""), room([-2.0, -1.5, 0.0], [2.0, 1.5, 2.0])).with(grey(0.8, TWO_SIDED), [wall]);
    for side in [-1.0, 1.0] {
        let lit = set.clone().lamp([side, 0.0, 1.0], 100.0).lit();
        for step in 0..40 {
            assert_eq!(lit.lux(-side * (0.001 + step as f32 * 0.04), 0.3), 0.0, "{side} {step}");
        }
    }
}

#[test]
fn a_long_hollow_wall_leaves_no_dark_rim_on_the_floor() {
    let set = Set::dark()
        .with(grey(0.0, TWO_SIDED), [block([-0.27, -3.0, -0.5], [0.29, 3.0, 3.0]), vec![floor(2.0)]].concat());
    let lit = set.light([0.0; 3], r#""type": "directional", "intensity": 10"#).lit();
    for step in -15..15 {
        assert_within(lit.lux(-0.28, step as f32 * 0.1), 10.0, 0.02);
        assert_within(lit.lux(0.3, step as f32 * 0.1), 10.0, 0.02);
    }
}

#[test]
fn a_styled_lamp_bounces_and_sets_the_exposure_as_a_steady_one_does() {
    let set = Set::dark().with(grey(0.7, ""), room([-1.0, -1.0, 0.0], [1.0, 1.0, 2.0])).lamp([0.0, 0.0, 1.0], 50.0);
    let steady = set.clone().lit();
    let styled = set.clone().styled(5).lit();
    let unreflected = set.styled(5).key("_bouncestyled", "0").lit();
    assert_eq!(styled.level.light.exposure, steady.level.light.exposure);
    let shown = |lit: &Lit, style| f32::from(lit.colour([8, 8, 0], style)[0]);
    assert_eq!(shown(&styled, 0), 0.0);
    assert_within(shown(&styled, 5), shown(&steady, 0), 0.02);
    assert!(shown(&unreflected, 5) < 0.8 * shown(&steady, 0));
}

#[test]
fn a_key_takes_a_shadow_away() {
    let set =
        Set::dark().with(grey(0.0, ""), [floor(1.0), square(Vec3::Z, Vec3::X, Vec3::Y)]).lamp([0.0, 0.0, 2.0], 40.0);
    assert_eq!(set.lit().lux(0.0, 0.0), 0.0);
    let mut shadowless = set;
    shadowless.extras = r#""classname": "func_group", "_shadow": -1"#;
    assert_within(shadowless.lit().lux(0.0, 0.0), 10.0, 0.01);
}

#[test]
fn charts_agree_where_they_meet() {
    let half = |x: f32| [square(Vec3::X * x, Vec3::X, Vec3::Y * 2.0)];
    let set = Set::dark().key("_sky_light", "5").with(grey(0.5, ""), half(-1.0)).with(grey(0.6, ""), half(1.0));
    let lit = set.with(grey(0.8, ""), block([-0.6, -0.3, 0.5], [0.4, 0.3, 0.8])).lamp([0.7, 0.6, 2.0], 50.0).lit();
    for step in -19..20 {
        let sides = lit.all_lux([0.0, step as f32 * 0.1, 0.0], Vec3::Z);
        assert_eq!(sides.len(), 2);
        assert_within(sides[0], sides[1], 0.01);
    }
}

#[test]
fn translucent_things_pass_their_share() {
    let glass = r#"{"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 0.25]}, "alphaMode": "BLEND"}"#;
    let pane = square(Vec3::Z * 0.2, Vec3::Y * 3.0, Vec3::X * 3.0);
    let set = Set::dark().key("_sky_light", "10").with(grey(0.0, ""), [floor(1.0)]).with(glass.into(), [pane]);
    let lit = set.light([0.0; 3], r#""type": "directional", "intensity": 10"#).lit();
    assert_within(lit.lux(0.3, 0.1), 15.0, 0.04);
}

#[test]
fn the_picture_is_the_same_in_any_unit_of_light() {
    let lit = |unit: f32| {
        let set = Set::default().key("_emission_nits", "0").with(grey(0.5, ""), [floor(2.0)]);
        set.with(grey(0.5, ""), block([-0.3; 3], [0.3; 3]))
            .lamp([1.0, 0.0, 1.5], unit)
            .lamp([-1.0, 1.0, 1.0], 3.0 * unit)
            .lit()
    };
    let [dim, bright] = [0.25, 4096.0].map(|unit| lit(unit).level.light);
    assert_within(bright.exposure[0].white / dim.exposure[0].white, 16384.0, 0.001);
    assert!(dim.exposure[0].sky.x > 0.0);
    assert!(dim.atlas.iter().zip(bright.atlas.iter()).all(|(dim, bright)| dim[0].abs_diff(bright[0]) <= 1));
    assert!(dim.atlas.iter().any(|luxel| luxel[0] > 128) && dim.atlas.iter().all(|luxel| luxel[0] < 255));
}

#[test]
fn keys_set_the_exposure() {
    let lit =
        |key, value| Set::dark().key(key, value).with(grey(0.5, ""), [floor(1.0)]).lamp([0.0, 0.0, 2.0], 400.0).lit();
    let white = |key, value| lit(key, value).level.light.exposure[0].white;
    assert_within(white("_exposure", "0") / white("_exposure", "1.5"), 8.0_f32.sqrt(), 0.001);
    assert_eq!(lit("_white_light", "100").colour([0, 0, 0], 0), [128; 3]);
}

#[test]
fn a_sealed_room_with_one_small_glow_is_left_unlit_and_says_why() {
    let set =
        || Set::default().key("_world_units_per_luxel", "8").with(grey(0.5, ""), room([-3.0, -3.0, 0.0], [3.0; 3]));
    let glow = |half: f32| [square(Vec3::Z * 2.9, Vec3::Y * half, Vec3::X * half)];
    let led = || grey(0.5, &format!(r#"{GLOWING}, "name": "led""#));
    let lit = set().with(led(), glow(0.01)).lit();
    assert!(lit.level.light.atlas.is_empty());
    insta::assert_snapshot!(lit.diagnostics[0].message, @"the level is drawn evenly lit: it has no lamps, the sky does not reach the start, and what glows, such as led, is too faint");
    assert!(set().with(led(), glow(0.5)).lit().colour([0, 0, 0], 0)[0] > 100);
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count_and_simd_level() {
    let baked = |threads, simd| {
        let mut set =
            Set::dark().key("_sky_light", "3").with(grey(0.7, TWO_SIDED), [floor(1.5)]).lamp([1.0, 1.0, 1.0], 9.0);
        set.options.simd = simd;
        let set = set.with(grey(0.5, GLOWING), block([-0.3, -0.3, 0.1], [0.3; 3]));
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| set.lit().level.light)
    };
    let light = baked(1, SimdLevel::Baseline);
    assert!(light == baked(3, SimdLevel::default()));
    assert_eq!(light.bake[0].probe_spacing, METRE);
}
