//! `cargo xtask bench culling`: what a frame draws and how long it takes to find, beside another culler.

use super::measure::seconds;
use super::setup::{self, Setup, printed};
use super::table::{Column, Table};
use crate::product;
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

const MAPS: [&str; 5] = ["lq_e1m1", "lq_e3m4", "lq_e4m4", "lqdm3", "xmjr_rabbit"];
/// In the corpus's `meshes` folder.
const SCENES: [&str; 10] = [
    "cubes/cube_dungeon.map",
    "cubes/cube_dungeon.gltf",
    "recast/dungeon.obj",
    "cube2/fdm6.obj",
    "godot/living_room.glb",
    "cube2/pandora.obj",
    "godot/room.glb",
    "kaykit/kit_dungeon.glb",
    "bike-game/bike_town.glb",
    "apartment/apartment.glb",
];

#[derive(clap::Args)]
pub struct Args {
    /// A program that culls a file of views, and prints its mean triangles and its mean and worst microseconds
    #[arg(long, value_name = "PROGRAM")]
    peer: Option<PathBuf>,
    /// Freedoom's second WAD
    #[arg(long, value_name = "FILE", default_value = "/usr/share/games/doom/freedoom2.wad")]
    wad: PathBuf,
    #[command(flatten)]
    setup: setup::Args,
}

pub fn run(args: &Args) -> Result<()> {
    let setup = Setup::new(&args.setup)?;
    let frames = product::build_target("--example=frames")?;
    let mut levels = Vec::from(MAPS.map(|name| (setup.map(name), "build --light none")));
    levels.push((args.wad.clone(), "build --light none --level MAP12"));
    levels.extend(SCENES.map(|path| (setup.corpus(&format!("meshes/{path}")), "build --light none")));

    let columns = [
        Column::plain("Triangles", 0),
        Column::ratio("Of peer's", 2),
        Column::plain("Missed", 0),
        Column::plain("Mean µs", 1),
        Column::ratio("Of peer's", 2),
        Column::plain("Worst µs", 0),
        Column::ratio("Of peer's", 2),
        Column::plain("Worst padding", 2),
        Column::plain("Draws", 0),
        Column::plain("Most", 0),
    ];
    let mut table = Table::new("Level", columns);
    for (source, words) in levels.iter().filter(|(source, _)| setup.is_wanted(setup::name_of(source))) {
        seconds(setup.command(words, source, Some("culled.cull")))?;
        let views = setup.scratch("culled.views");
        let ours: Value =
            serde_json::from_str(&printed(Command::new(&frames).arg(setup.scratch("culled.cull")).arg(&views))?)?;
        let our = |key: &str| ours[key].as_f64().unwrap_or(f64::NAN);
        let [triangles, mean, worst] = match &args.peer {
            Some(peer) => {
                three_numbers(&printed(Command::new(peer).arg(&views))?).context("cannot read the peer's figures")?
            }
            None => [f64::NAN; 3],
        };
        table.row(
            &source.file_name().unwrap_or_default().to_string_lossy(),
            [
                our("triangles"),
                our("triangles") / triangles,
                our("missed"),
                our("microseconds"),
                our("microseconds") / mean,
                our("worst_microseconds"),
                our("worst_microseconds") / worst,
                our("worst_padding"),
                our("draws"),
                our("worst_draws"),
            ],
        );
    }
    table.finish();
    Ok(())
}

fn three_numbers(text: &str) -> Option<[f64; 3]> {
    text.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}
