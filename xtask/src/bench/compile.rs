//! `cargo xtask bench compile`: from a map to a BSP without visibility or light, beside `qbsp`.

use super::setup::{self, Setup, folder_of, name_of};
use super::table::{Column, Table};
use super::tile::tiled_map;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The levels that are also built at ten times their size.
const TILED: [&str; 2] = ["lq_e1m2", "lq_e0m2"];
/// The peer builds every layer, so both do.
const BUILD: &str = "build --keep-omitted --light none --vis";

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the `qbsp` of ericw-tools 0.18.1
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    #[command(flatten)]
    setup: setup::Args,
}

/// The `qbsp` of ericw-tools 0.18.1 at `program`, from `map` to `bsp`.
pub fn qbsp(program: &Path, map: &Path, bsp: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(["-nopercent", "-wadpath"]).args([folder_of(map), map, bsp]);
    command
}

pub fn run(args: &Args) -> Result<()> {
    let setup = Setup::new(&args.setup)?;
    let ours = |map: &Path, vis: &str, assets: &Path| {
        setup.best(|| {
            let mut command = setup.command(&format!("{BUILD} {vis}"), map, Some("ours.bsp"));
            command.arg("--assets").arg(assets);
            Ok(command)
        })
    };
    let [peer_time, time, faster] = Column::race();
    let peer_memory = Column::plain("Peer MB", 0);
    let memory = Column::plain("Ours MB", 0);
    let share = Column::ratio("Memory / peer's", 2);
    let with_vis = Column::plain("Ours with PVS s", 3);
    let mut table = Table::new("Level", [peer_time, time, faster, peer_memory, memory, share, with_vis]);
    for map in setup.maps() {
        let peer = setup.best(|| Ok(qbsp(&args.peer.join("qbsp"), &map, &setup.scratch("peer.bsp"))))?;
        let with_vis = ours(&map, "full", folder_of(&map))?.seconds;
        let ours = ours(&map, "none", folder_of(&map))?;
        let faster = peer.seconds / ours.seconds;
        let share = ours.peak_megabytes / peer.peak_megabytes;
        table.row(
            name_of(&map),
            [peer.seconds, ours.seconds, faster, peer.peak_megabytes, ours.peak_megabytes, share, with_vis],
        );
    }
    table.finish();

    let mut table = Table::new(
        "Ten copies",
        [Column::plain("Seconds", 2), Column::ratio("Time / one's", 1), Column::ratio("Memory / one's", 1)],
    );
    for map in setup.maps().filter(|map| TILED.contains(&name_of(map))) {
        let big = setup.derived("tiled.map", &map, tiled_map)?;
        let one = ours(&map, "none", folder_of(&map))?;
        let ten = ours(&big, "none", folder_of(&map))?;
        table.row(name_of(&map), [ten.seconds, ten.seconds / one.seconds, ten.peak_megabytes / one.peak_megabytes]);
    }
    table.finish();
    Ok(())
}
