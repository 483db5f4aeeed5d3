//! The level's tables.

use crate::room::{Room, brush, entity, light};
use portcullis_format::stage::{Error, Progress, Silent};
use portcullis_geom::simd::SimdLevel;
use portcullis_light::{Options, bake_level};

#[test]
fn the_bytes_are_the_same_at_any_thread_count_and_simd_level_and_without_the_pvs() {
    let keys = "_dirt=1; _bounce=2; _sunlight=200; _sun_mangle=30 -50 0; _sunlight_penumbra=5; _sunlight2=100";
    let walls = [[-100, -256], [0, -200], [100, -256]].map(|[x, y]| brush([x, y, 0], [x + 16, y + 456, 256], "stone"));
    let lights = [light("origin=-200 0 99; style=1"), light("origin=200 0 99; delay=2; _deviance=8")];
    let mut level = Room { ceiling: "sky1", brushes: walls.concat(), ..Room::with(keys) }.lit(&lights).level;
    let lights = portcullis_parse::lights(&level.scene).value;
    for (threads, simd) in [(1, SimdLevel::Baseline), (3, SimdLevel::Avx2), (8, SimdLevel::Best)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let again = pool.install(|| bake_level(&level, &lights, &Options { simd, ..Options::default() }, &Silent));
        assert!(again.unwrap().value.unwrap() == level.light, "{threads} threads");
        level.visibility = Default::default();
    }
}

#[test]
fn a_level_without_lights_is_left_unlit() {
    let door = entity("func_door", "_minlight=50", &brush([0, 0, 0], [8, 8, 8], "stone"));
    let pillars: String = (1..4).map(|at| brush([at * 40, 0, 0], [at * 40 + 8, 8, 8], "stone")).collect();
    assert_eq!(Room { brushes: pillars, ..Room::default() }.lit(&[door]).level.light, Default::default());
    assert_eq!(Room::with("_minlight=100").lit(&[entity("info_null", "origin=0 0 9", "")]).floor(0, 0), 50.0);
}

#[test]
fn probes_are_lit_on_the_side_of_the_lamp() {
    let light = Room::default().lit(&[light("origin=0 0 250; delay=3; _anglescale=1")]).level.light;
    let bake = light.bake[0];
    assert!(light.probes.len() > 200);
    for (place, probe) in light.probe_places.iter().zip(&*light.probes) {
        let [x, y, _] = bake.probe_counts.to_array();
        let at = bake.probe_origin
            + glam::UVec3::new(place % x, place / x % y, place / (x * y)).as_vec3() * bake.probe_spacing;
        let way = (glam::Vec3::Z * 250.0 - at).normalize();
        for (side, stored) in probe.sides.iter().enumerate().filter(|_| at.z < 256.0) {
            let cosine = way[side / 2] * if side % 2 == 0 { 1.0 } else { -1.0 };
            crate::room::assert_near(stored[0].into(), 150.0 * cosine.max(0.0), 0.0);
        }
    }
}

#[test]
fn a_bake_can_be_cancelled() {
    struct Impatient;
    impl Progress for Impatient {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let level = Room::default().lit(&[light("")]).level;
    let lights = portcullis_parse::lights(&level.scene).value;
    assert!(matches!(bake_level(&level, &lights, &Options::default(), &Impatient), Err(Error::Cancelled)));
}
