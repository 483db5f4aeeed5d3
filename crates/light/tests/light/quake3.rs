//! The light of Quake 3's shaders, against values worked out from the rules of its compiler.

use crate::room::{Lit, assert_near, brush, entity};
use portcullis_parse::Memory;
use std::f32::consts::PI;

/// A floor under a ceiling of `a/above`, which has this `shader`.
fn lit(shader: &str, above: &str, keys: &str) -> Lit {
    let floor = brush([-1024, -1024, -16], [1024, 1024, 0], "a/floor");
    let lamp = entity("light", "origin=1000 1000 16; light=1", "");
    let map = format!("// Game: Quake 3\n{}{lamp}", entity("worldspawn", keys, &(floor + above)));
    let files =
        Memory::default().with("a.map", map).with("scripts/a.shader", format!("textures/a/above {{\n{shader}\n}}"));
    Lit::new("a.map", &files, &Default::default())
}

fn under_the_sky(shader: &str, more: &str) -> Lit {
    let sky = brush([-1024, -1024, 32], [1024, 1024, 48], "a/above");
    lit(&format!("surfaceparm sky\n{shader}"), &(sky + more), "")
}

/// What is stored for this value in the game's own lightmap.
fn stored(lightmap: f32) -> f32 {
    2.0 * lightmap
}

#[test]
fn a_sun_shines_from_its_bearing_and_no_minimum_fills_its_shadow() {
    let lit = under_the_sky("q3map_sun 2 1 0 100 90 30", &brush([-64, 0, 0], [64, 16, 30], "a/floor"));
    assert_near(lit.floor(0, 48), stored(100.0 * 0.5), 1.0);
    assert_near(lit.colour([0, 48, 0], 0)[1].into(), stored(50.0 * 0.5), 1.0);
    assert_eq!(lit.floor(0, -32), 0.0);
}

/// A dome is a few rays, whose sum is right to about a tenth.
#[test]
fn a_floor_takes_half_of_a_sky_light_and_three_quarters_of_a_glowing_sky() {
    assert_near(under_the_sky("q3map_skyLight 100 3", "").floor(0, 0), stored(50.0), 11.0);
    assert_near(under_the_sky("q3map_surfaceLight 100", "").floor(0, 0), stored(75.0), 16.0);
}

#[test]
fn a_surface_shines_by_its_form_factor_and_shows_its_own_texture() {
    let lit = lit("q3map_surfacelight 20000\nq3map_lightRGB 1 0 0", &brush([0, 0, 256], [32, 32, 257], "a/above"), "");
    assert_near(lit.floor(16, 16), stored(0.75 * 20000.0 * 32.0 * 32.0 / (PI * 255.0 * 255.0)), 3.0);
    let [red, green, _] = lit.colour([16, 16, 256], 0);
    assert!(red >= 127 && green == 0);
}

#[test]
fn ambient_light_is_added() {
    let sky = brush([-1024, -1024, 32], [1024, 1024, 48], "a/above");
    let lit = lit("surfaceparm sky\nq3map_sun 1 1 1 50 0 90", &sky, "_ambient=10");
    assert_near(lit.floor(0, 0), stored(60.0), 1.0);
}
