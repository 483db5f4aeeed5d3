//! Keys that cannot be used.

use crate::room::{Room, brush, entity, light};

#[test]
fn a_malformed_key_gets_a_warning_with_its_line_and_the_default() {
    let bad = "light=bright; wait=1,5; delay=7; _color=255 0; style=300; mangle=down; _anglescale=nan; target=nobody; _glow=1";
    let lit =
        Room::with("_bounce=many; _gamma=0; _sky_surface=1 1 1").lit(&[light(bad), light("light=0; _glow=2; delay=")]);
    assert_eq!(lit.level.light, Room::default().lit(&[light("")]).level.light);
    insta::assert_snapshot!(lit.diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect::<String>());
}

#[test]
fn no_value_of_any_key_panics() {
    let keys = "light wait delay _falloff _color style mangle angle _softangle _deviance _samples origin _surface _sun \
                _sunlight2 _surface_radiosity _surface_offset _dirt _dirtgain _dirtscale _bouncescale _gamma _range \
                _dist _minlight _maxlight _phong_angle _light_channel_mask _object_channel_mask targetname _shadow \
                _project_texture _project_fov _project_mangle _suntexture _light_alpha _autominlight _minlight_mottle _addmin";
    let keys: Vec<_> = keys.split_whitespace().collect();
    let values = ["0", "1", "-1", "2", "1e9", "-1e9", "1e-30", "inf", "stone", "1e9 1e9 1e9", "0 0 0", "é"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut some = || {
        (0..6)
            .map(|_| format!("{}={};", keys[random.usize(..keys.len())], values[random.usize(..values.len())]))
            .collect::<String>()
    };
    for _ in 0..60 {
        let room = Room {
            half_width: 64,
            height: 160,
            ceiling: "sky1",
            ..Room::with(format!("_bounce=2; {}", some()).leak())
        };
        let wall = entity("func_wall", &some().replace("origin", "other"), &brush([8, 8, 0], [24, 24, 24], "stone"));
        // `lit` checks the level.
        room.lit(&[light(""), light(&some()), light(&some()), wall]);
    }
}
