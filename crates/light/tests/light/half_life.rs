//! Half-Life's lights, against values worked out from the rules of Valve's compiler.

use crate::room::{Room, assert_near, brush, entity, light};

/// `MaxRange` marks a Half-Life map.
const UNREFLECTED: &str = "MaxRange=4096; _bounce=0";

/// What is stored for this much direct light.
fn stored(direct: f32) -> f32 {
    256.0 * (2.0 * direct / 256.0).sqrt()
}

/// The light of a lamp whose brightest channel is `most`, where it falls squarely.
fn lamp(most: f32, distance: f32) -> f32 {
    most.powi(3) / 10.0 / (distance * distance)
}

#[test]
fn a_lamp_falls_off_with_the_square_and_the_cosine() {
    let lit = Room::with(UNREFLECTED).lit(&[light("_light=255 128 0 200; light=9999")]);
    let [red, green, blue] = lit.colour([0, 0, 0], 0).map(f32::from);
    assert_near(red, stored(lamp(200.0, 128.0)), 1.0);
    assert_near(green, stored(lamp(200.0, 128.0) * 128.0 / 255.0), 1.0);
    assert_eq!(blue, 0.0);
    assert_near(lit.floor(96, 0), stored(lamp(200.0, 160.0) * 0.8), 1.0);
}

#[test]
fn a_spot_dims_off_its_axis_and_fades_between_its_cones() {
    let spot = |aim: &str| entity("light_spot", &format!("origin=0 0 129; _light=200; _cone=30; _cone2=45; {aim}"), "");
    let target = entity("info_null", "targetname=down; origin=0 0 8", "");
    let fade = (0.8 - 45_f32.to_radians().cos()) / (30_f32.to_radians().cos() - 45_f32.to_radians().cos());
    for aim in ["pitch=-90; angles=20 0 0", "pitch=0; angles=-90 0 0", "angle=-2", "target=down"] {
        let lit = Room::with(UNREFLECTED).lit(&[spot(aim), target.clone()]);
        assert_near(lit.floor(0, 0), stored(lamp(200.0, 128.0)), 1.0);
        assert_near(lit.floor(96, 0), stored(lamp(200.0, 160.0) * 0.8 * 0.8 * fade), 1.0);
        assert_eq!(lit.floor(144, 0), 0.0);
    }
}

#[test]
fn the_environment_is_a_sun_and_an_eighth_as_much_from_the_open_sky() {
    let field = Room { half_width: 2048, height: 32, ceiling: "sky", ..Room::with(UNREFLECTED) };
    let lit = field.lit(&[entity("light_environment", "origin=900 0 16; _light=100; pitch=-30", "")]);
    assert_near(lit.floor(0, 0), stored(100.0 * 0.5 + 100.0 / 8.0), 2.0);
}

#[test]
fn a_texture_shines_by_its_area_and_lights_itself() {
    let room = Room { brushes: brush([0, 0, 248], [32, 32, 256], "panel"), ..Room::with(UNREFLECTED) };
    for list in [entity("info_texlights", "PANEL=20000", ""), entity("light_surface", "_tex=panel; _light=20000", "")] {
        let lit = room.lit(&[list]);
        assert_near(lit.floor(16, 16), stored(20000.0 * 32.0 * 32.0 * 0.1 / (247.0 * 247.0)), 2.0);
        assert_eq!(lit.colour([16, 16, 248], 0), [255; 3]);
    }
}

#[test]
fn light_bounces_once_by_default() {
    let behind_a_block = |keys| {
        let room = Room { brushes: brush([64, -64, 0], [96, 64, 200], "stone"), ..Room::with(keys) };
        room.lit(&[light("_light=300")]).floor(160, 0)
    };
    assert_eq!(behind_a_block(UNREFLECTED), 0.0);
    assert!(behind_a_block("MaxRange=4096") > 10.0);
}

#[test]
fn a_models_minimum_of_one_is_128() {
    let block = entity("func_wall", "_minlight=0.5", &brush([-32, -32, 20], [32, 32, 38], "stone"));
    let lit = Room::with("MaxRange=4096; _bounce=0; light=50").lit(&[light("_light=100"), block]);
    assert_near(lit.colour([0, 0, 20], 0)[0].into(), stored(32.0), 1.0);
    assert!(lit.floor(240, 240) < 20.0);
}
