//! Radiosity.

use crate::room::{Room, assert_near, light};
use portcullis_light::Options;
use std::f32::consts::FRAC_PI_4;

/// Every wall gets the same light, so each bounce adds the one before times the albedo.
#[test]
fn a_closed_box_holds_the_sum_of_a_geometric_series() {
    for (keys, albedo) in
        [("_world_units_per_luxel=128", FRAC_PI_4), ("_world_units_per_luxel=128; _bouncescale=0.5", FRAC_PI_4 / 2.0)]
    {
        for bounces in [0, 1, 2, 5] {
            let options = Options { bounces: Some(bounces), ..Options::default() };
            let room = Room { half_width: 4096, height: 8192, options, ..Room::with(keys) };
            let lit = room.lit(&[light("delay=3; light=120; _anglescale=0")]);
            let sum = 60.0 * (1.0 - albedo.powi(bounces as i32 + 1)) / (1.0 - albedo);
            // Within 96 units of another wall a sample gathers less, and that is one sample in sixteen.
            assert_near(lit.floor(0, 0), sum, sum * 0.012 * bounces.saturating_sub(1) as f32);
        }
    }
}

#[test]
fn bounced_light_keeps_its_colour_and_style() {
    let spot = |keys| light(&format!("mangle=0 -90 0; angle=120; delay=3; _color=1 0.5 0; style=2; {keys}"));
    let [red, green, blue] = Room::with("_bounce=1; _bouncestyled=1").lit(&[spot("")]).colour([0, 0, 256], 2);
    assert!(red > 30 && green.abs_diff(red / 2) <= 1 && blue == 0, "{red} {green} {blue}");
    for (world, keys) in [("", ""), ("_bounce=1", ""), ("_bounce=1; _bouncestyled=1", "_bouncescale=0")] {
        assert_eq!(Room::with(world).lit(&[spot(keys)]).colour([0, 0, 256], 2), [0; 3]);
    }
}
