//! The same source gives the same bytes, however it is built.

use crate::levels::{fixtures, showcase_path};
use portcullis::format::stage::Silent;
use portcullis::format::{AlignedBytes, Level};
use portcullis::parse::Disk;
use portcullis::{Build, Options, Stage, Vis, bsp, light, pvs};
use std::path::{Path, PathBuf};

fn maps() -> [PathBuf; 4] {
    let fixture = |name| fixtures().join(format!("tree/{name}.map"));
    [showcase_path(), fixture("small_fixture"), fixture("water_corridor"), fixture("leak")]
}

fn draft() -> Options {
    Options { light: light::Options { quality: light::Quality::Draft, ..Default::default() }, ..Options::default() }
}

fn bytes(level: &Level) -> Vec<u8> {
    let mut file = Vec::new();
    level.write(&mut file).unwrap();
    file
}

/// The `.cull` and the `.bsp`.
fn outputs(map: &Path, options: &Options, threads: usize) -> [Vec<u8>; 2] {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let level = portcullis::build(map, &Disk, options, &Silent).unwrap().level;
        let for_quake = Options { target: bsp::quake_target(), ..options.clone() };
        let build = portcullis::build(map, &Disk, &for_quake, &Silent).unwrap();
        let export = bsp::export(&build.level, &build.target_data, &Default::default());
        [bytes(&level), export.unwrap().value.bsp]
    })
}

#[test]
fn threads_and_simd_change_no_byte() {
    let vis = Vis::Portals(pvs::Options { simd: pvs::SimdLevel::Baseline, ..Default::default() });
    let lowest_simd = Options { vis, ..draft() };
    for map in maps() {
        let expected = outputs(&map, &draft(), 1);
        for (options, threads) in [(&draft(), 2), (&draft(), 8), (&lowest_simd, 2)] {
            assert!(outputs(&map, options, threads) == expected, "{} on {threads} threads", map.display());
        }
    }
}

#[test]
fn stage_by_stage_through_files_equals_one_build() {
    let options = draft();
    for map in maps() {
        let parsed = portcullis::build(&map, &Disk, &Options { until: Stage::Parse, ..options.clone() }, &Silent);
        let mut file = bytes(&parsed.unwrap().level);
        for stage in [Stage::Tree, Stage::Vis, Stage::Light] {
            let input = AlignedBytes::new(&file);
            let mut build = Build::from(Level::open(&input).unwrap());
            let run = match stage {
                Stage::Tree => Build::tree,
                Stage::Vis => Build::vis,
                _ => Build::light,
            };
            run(&mut build, &options, &Silent).unwrap();
            file = bytes(&build.level);
        }
        assert!(file == bytes(&portcullis::build(&map, &Disk, &options, &Silent).unwrap().level), "{}", map.display());
    }
}
