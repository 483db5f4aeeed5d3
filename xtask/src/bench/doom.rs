//! `cargo xtask bench doom`: the 2D trees of every level in a WAD, as one process each for us and for `zdbsp`.

use super::measure;
use super::setup::printed;
use super::table::{Column, Table};
use crate::product;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// The WADs; Debian's `freedoom` package installs the default
    #[arg(value_name = "WAD", default_value = "/usr/share/games/doom/freedoom2.wad")]
    wads: Vec<PathBuf>,
    /// The `zdbsp` program
    #[arg(long, value_name = "FILE", default_value = "zdbsp")]
    peer: PathBuf,
    /// Take the best of this many runs of each
    #[arg(long, default_value_t = 5)]
    runs: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let program = product::build_target("--example=doom_trees")?;
    let rebuilt = product::root().join("target/bench-doom.wad");
    let columns = [
        Column::plain("zdbsp s", 3),
        Column::plain("1 thread s", 3),
        Column::plain("2 threads s", 3),
        Column::ratio("Speed-up", 2),
        Column::plain("zdbsp segments", 0),
        Column::plain("Segments", 0),
    ];
    let mut table = Table::new("WAD", columns);
    for wad in &args.wads {
        let peer = measure::best_of(args.runs, || {
            // With no blockmap and no reject table, it builds only the nodes.
            let mut command = Command::new(&args.peer);
            command.args(["--empty-blockmap", "--empty-reject", "-o"]).args([&rebuilt, wad]);
            Ok(command)
        })?;
        let ours = |threads| {
            let mut command = Command::new(&program);
            command.arg(wad).env("RAYON_NUM_THREADS", threads);
            command
        };
        let one = measure::best_of(args.runs, || Ok(ours("1")))?.seconds;
        let two = measure::best_of(args.runs, || Ok(ours("2")))?.seconds;
        let segments = printed(&mut ours("2"))?.trim().parse()?;
        let its_segments = count_segments(&std::fs::read(&rebuilt)?).context("zdbsp wrote no WAD")?;
        let name = wad.file_name().unwrap_or_default().to_string_lossy();
        table.row(&name, [peer.seconds, one, two, peer.seconds / two, its_segments.into(), segments]);
    }
    table.finish();
    Ok(())
}

/// The records in a WAD's `SEGS` lumps.
fn count_segments(wad: &[u8]) -> Option<u32> {
    let directory = wad.get(u32::from_le_bytes(*wad.get(8..)?.first_chunk()?) as usize..)?;
    let lumps = directory.as_chunks::<16>().0.iter().filter(|entry| entry.ends_with(b"SEGS\0\0\0\0"));
    lumps.map(|entry| Some(u32::from_le_bytes(*entry[4..].first_chunk()?) / 12)).sum()
}
