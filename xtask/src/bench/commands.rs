//! `cargo xtask bench commands`: every command on a small level, a large one and ten copies of that.

use super::setup::{self, Setup};
use super::table::{Column, Table};
use super::tile::tiled_map;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// One command, and a row of the table.
struct Step {
    name: &'static str,
    words: &'static str,
    /// The scratch file that it reads; `None` for the source.
    input: Option<&'static str>,
    output: Option<&'static str>,
}

/// In order, since each reads what an earlier one wrote.
const STEPS: [Step; 14] = [
    Step { name: "build", words: "build", input: None, output: Some("whole.cull") },
    Step { name: "build --until parse", words: "build --until parse", input: None, output: Some("scene.cull") },
    Step { name: "tree", words: "tree", input: Some("scene.cull"), output: Some("tree.cull") },
    Step { name: "vis", words: "vis", input: Some("tree.cull"), output: Some("unlit.cull") },
    Step { name: "light", words: "light", input: Some("unlit.cull"), output: Some("lit.cull") },
    Step { name: "export .bsp, unlit", words: "export", input: Some("unlit.cull"), output: Some("level.bsp") },
    Step { name: "export .glb", words: "export", input: Some("lit.cull"), output: Some("level.glb") },
    Step { name: "export --strip", words: "export --strip", input: Some("lit.cull"), output: Some("stripped.cull") },
    Step { name: "vis .bsp", words: "vis", input: Some("level.bsp"), output: Some("again.bsp") },
    Step { name: "inspect .cull", words: "inspect", input: Some("lit.cull"), output: None },
    Step { name: "inspect .bsp", words: "inspect", input: Some("level.bsp"), output: None },
    Step { name: "verify", words: "verify", input: Some("lit.cull"), output: None },
    Step { name: "render", words: "render", input: Some("lit.cull"), output: Some("view.png") },
    Step { name: "render --plan", words: "render --plan", input: Some("lit.cull"), output: Some("plan.png") },
];

/// Three maps that no stage was tuned to.
pub fn sizes(setup: &Setup) -> Result<[PathBuf; 3]> {
    let small = setup.corpus("dialects/halflife/zoo_items.map");
    let large = setup.corpus("spacehare/q30_junction.map");
    let huge = setup.derived("ten_junctions.map", &large, tiled_map)?;
    Ok([small, large, huge])
}

/// The seconds of each step.
fn time_steps(setup: &Setup, source: &Path) -> Result<Vec<f64>> {
    let mut seconds = Vec::new();
    for step in STEPS {
        let input = step.input.map_or(source.to_owned(), |name| setup.scratch(name));
        seconds.push(setup.time(step.words, &input, step.output)?.seconds);
    }
    Ok(seconds)
}

pub fn run(args: &setup::Args) -> Result<()> {
    let setup = Setup::new(args)?;
    let [small, large, huge] = sizes(&setup)?;
    let small = time_steps(&setup, &small)?;
    let large = time_steps(&setup, &large)?;
    let huge = time_steps(&setup, &huge)?;
    let columns = [
        Column::plain("Small s", 3),
        Column::plain("Large s", 3),
        Column::plain("Ten times s", 3),
        Column::plain("Growth", 1),
    ];
    let mut table = Table::new("Command", columns);
    for (row, step) in STEPS.iter().enumerate() {
        table.row(step.name, [small[row], large[row], huge[row], huge[row] / large[row]]);
    }
    table.finish();
    Ok(())
}
