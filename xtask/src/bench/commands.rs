//! `cargo xtask bench commands`: every command on a small level, a large one and ten copies of that.

use super::setup::{self, Setup};
use super::table::{Column, Table};
use super::tile::tiled_map;
use anyhow::Result;
use std::path::PathBuf;

/// Each with its row's name, the file that it reads (or else the source) and the one that it writes.
const STEPS: [(&str, &str, Option<&str>, Option<&str>); 14] = [
    ("build", "build", None, Some("whole.cull")),
    ("build --until parse", "build --until parse", None, Some("scene.cull")),
    ("tree", "tree", Some("scene.cull"), Some("tree.cull")),
    ("vis", "vis", Some("tree.cull"), Some("unlit.cull")),
    ("light", "light", Some("unlit.cull"), Some("lit.cull")),
    ("export .bsp, unlit", "export", Some("unlit.cull"), Some("level.bsp")),
    ("export .glb", "export", Some("lit.cull"), Some("level.glb")),
    ("export --strip", "export --strip", Some("lit.cull"), Some("stripped.cull")),
    ("vis .bsp", "vis", Some("level.bsp"), Some("again.bsp")),
    ("inspect .cull", "inspect", Some("lit.cull"), None),
    ("inspect .bsp", "inspect", Some("level.bsp"), None),
    ("verify", "verify", Some("lit.cull"), None),
    ("render", "render", Some("lit.cull"), Some("view.png")),
    ("render --plan", "render --plan", Some("lit.cull"), Some("plan.png")),
];

/// Three maps that no stage was tuned to.
pub fn sizes(setup: &Setup) -> Result<[PathBuf; 3]> {
    let small = setup.corpus("dialects/halflife/zoo_items.map");
    let large = setup.corpus("spacehare/q30_junction.map");
    let huge = setup.derived("ten_junctions.map", &large, tiled_map)?;
    Ok([small, large, huge])
}

pub fn run(args: &setup::Args) -> Result<()> {
    let setup = Setup::new(args)?;
    let mut seconds = Vec::new();
    for source in sizes(&setup)? {
        let time = |(_, words, input, output): (&str, &str, Option<&str>, _)| {
            Ok(setup.time(words, &input.map_or(source.clone(), |name| setup.scratch(name)), output)?.seconds)
        };
        seconds.push(STEPS.into_iter().map(time).collect::<Result<Vec<_>>>()?);
    }
    let [small, large, huge] = ["Small s", "Large s", "Ten times s"].map(|heading| Column::plain(heading, 3));
    let mut table = Table::new("Command", [small, large, huge, Column::plain("Growth", 1)]);
    for (step, (name, ..)) in STEPS.into_iter().enumerate() {
        let [small, large, huge] = [0, 1, 2].map(|size| seconds[size][step]);
        table.row(name, [small, large, huge, huge / large]);
    }
    table.finish();
    Ok(())
}
