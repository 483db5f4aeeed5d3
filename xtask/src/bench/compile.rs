//! `cargo xtask bench compile`: from a map to a BSP without visibility or light, beside `qbsp`.

use super::measure::{self, Cost};
use super::table::{Column, Table};
use super::tile::tiled;
use crate::product;
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The corpus's sealed levels, smallest first.
const LEVELS: [&str; 12] = [
    "librequake/lq1/maps/src/dm/lqdm11",
    "librequake/lq1/maps/src/dm/lqdm1",
    "librequake/lq1/maps/src/e0/lq_e0m1",
    "librequake/lq1/maps/src/e1/lq_e1m2",
    "librequake/lq1/maps/src/e2/lq_e2m2",
    "spacehare/sm231_rabbit",
    "librequake/lq1/maps/src/dm/lqdm3",
    "librequake/lq1/maps/src/e3/lq_e3m4",
    "librequake/lq1/maps/src/e1/lq_e1m1",
    "librequake/lq1/maps/src/e0/lq_e0m2",
    "spacehare/xmjr_rabbit",
    "librequake/lq1/maps/src/e4/lq_e4m4",
];
/// Those that are also built at ten times their size.
const TILED: [&str; 2] = [LEVELS[3], LEVELS[9]];

#[derive(clap::Args)]
pub struct Args {
    /// The corpus of maps
    #[arg(long, value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// The folder that holds the `qbsp` of ericw-tools 0.18.1
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    /// Take the best of this many runs of each program
    #[arg(long, default_value_t = 3)]
    runs: u32,
    /// Where the results go
    #[arg(long, value_name = "DIR", default_value = "target/bench-compile")]
    work: PathBuf,
}

impl Args {
    fn map(&self, level: &str) -> PathBuf {
        self.corpus.join(level).with_extension("map")
    }

    /// The peer builds every layer, so both do.
    fn ours(&self, program: &Path, map: &Path, assets: &Path, vis: &str) -> Result<Cost> {
        measure::best_of(self.runs, || {
            let mut command = Command::new(program);
            command.arg("build").arg(map).arg("-o").arg(self.work.join("ours.bsp")).arg("--assets").arg(assets);
            command.args(["--vis", vis, "--light", "none", "--threads", "2", "--keep-omitted"]);
            Ok(command)
        })
    }

    fn peers(&self, map: &Path) -> Result<Cost> {
        measure::best_of(self.runs, || {
            let mut command = Command::new(self.peer.join("qbsp"));
            command.arg("-nopercent").arg("-wadpath").arg(folder(map)).arg(map).arg(self.work.join("peer.bsp"));
            Ok(command)
        })
    }
}

fn folder(map: &Path) -> &Path {
    map.parent().unwrap_or(map)
}

fn name(level: &str) -> &str {
    level.rsplit('/').next().unwrap_or(level)
}

pub fn run(args: &Args) -> Result<()> {
    fs::create_dir_all(&args.work)?;
    let program = product::build()?;
    let [peer_time, time] = [Column::plain("Peer s", 2), Column::plain("Ours s", 3)];
    let [peer_memory, memory] = [Column::plain("Peer MB", 0), Column::plain("Ours MB", 0)];
    let (faster, share) = (Column::ratio("Times faster", 1), Column::ratio("Memory / peer's", 2));
    let mut table =
        Table::new("Level", [peer_time, time, faster, peer_memory, memory, share, Column::plain("Ours with PVS s", 3)]);
    for level in LEVELS {
        let map = args.map(level);
        let (peer, ours) = (args.peers(&map)?, args.ours(&program, &map, folder(&map), "none")?);
        let with_vis = args.ours(&program, &map, folder(&map), "full")?.seconds;
        let (faster, share) = (peer.seconds / ours.seconds, ours.peak_megabytes / peer.peak_megabytes);
        table.row(
            name(level),
            [peer.seconds, ours.seconds, faster, peer.peak_megabytes, ours.peak_megabytes, share, with_vis],
        );
    }
    table.finish();

    let mut table = Table::new(
        "Ten copies",
        [Column::plain("Seconds", 2), Column::ratio("Time / one's", 1), Column::ratio("Memory / one's", 1)],
    );
    for level in TILED {
        let (map, big) = (args.map(level), args.work.join("tiled.map"));
        let text = fs::read(&map).with_context(|| format!("cannot read {}", map.display()))?;
        fs::write(&big, tiled(&String::from_utf8_lossy(&text), 10))?;
        let (one, ten) =
            (args.ours(&program, &map, folder(&map), "none")?, args.ours(&program, &big, folder(&map), "none")?);
        table.row(name(level), [ten.seconds, ten.seconds / one.seconds, ten.peak_megabytes / one.peak_megabytes]);
    }
    table.finish();
    Ok(())
}
