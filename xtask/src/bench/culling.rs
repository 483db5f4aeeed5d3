//! `cargo xtask bench culling`: what a frame draws and how long it takes to find, beside another culler.

use super::measure::seconds;
use super::setup::{self, Setup, printed};
use super::table::{Column, Table};
use crate::product;
use anyhow::{Result, bail};
use serde_json::Value;
use std::path::{Path, PathBuf};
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

/// What the other culler reports. Each figure is NaN where there is none to ask.
struct PeerFigures {
    triangles: f64,
    mean_microseconds: f64,
    worst_microseconds: f64,
}

impl PeerFigures {
    const ABSENT: Self = Self { triangles: f64::NAN, mean_microseconds: f64::NAN, worst_microseconds: f64::NAN };

    /// Runs `program` on a file of `views`.
    fn measure(program: &Path, views: &Path) -> Result<Self> {
        let text = printed(Command::new(program).arg(views))?;
        let numbers: Result<Vec<f64>, _> = text.split_whitespace().map(str::parse).collect();
        let Ok(&[triangles, mean_microseconds, worst_microseconds]) = numbers.as_deref() else {
            bail!("cannot read the peer's figures");
        };
        Ok(Self { triangles, mean_microseconds, worst_microseconds })
    }
}

pub fn run(args: &Args) -> Result<()> {
    let setup = Setup::new(&args.setup)?;
    let frames = product::build_target("--example=frames")?;
    let mut sources = Vec::from(MAPS.map(|name| setup.map(name)));
    sources.push(args.wad.clone());
    sources.extend(SCENES.map(|path| setup.corpus(&format!("meshes/{path}"))));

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
    for source in sources.iter().filter(|source| setup.is_wanted(setup::name_of(source))) {
        let build = if *source == args.wad { "build --light none --level MAP12" } else { "build --light none" };
        seconds(setup.command(build, source, Some("culled.cull")))?;
        // Our culler writes the views that it measured, and the peer is given the same.
        let views = setup.scratch("culled.views");
        let report = printed(Command::new(&frames).arg(setup.scratch("culled.cull")).arg(&views))?;
        let ours: Value = serde_json::from_str(&report)?;
        let our = |key: &str| ours[key].as_f64().unwrap_or(f64::NAN);
        let peer = match &args.peer {
            Some(program) => PeerFigures::measure(program, &views)?,
            None => PeerFigures::ABSENT,
        };
        table.row(
            &source.file_name().unwrap_or_default().to_string_lossy(),
            [
                our("triangles"),
                our("triangles") / peer.triangles,
                our("missed"),
                our("microseconds"),
                our("microseconds") / peer.mean_microseconds,
                our("worst_microseconds"),
                our("worst_microseconds") / peer.worst_microseconds,
                our("worst_padding"),
                our("draws"),
                our("worst_draws"),
            ],
        );
    }
    table.finish();
    Ok(())
}
