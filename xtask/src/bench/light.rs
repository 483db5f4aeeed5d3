//! `cargo xtask bench light`: both programs on the same faces and luxels, and then whole chains, on two threads.

use super::compile::qbsp;
use super::measure::seconds;
use super::setup::{self, Setup, name_of};
use super::table::{Column, Table};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the `light` and `vis` of ericw-tools 2.0, which run once
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    /// The `qbsp` of ericw-tools 0.18.1. With it, the whole chain from source is timed too
    #[arg(long, value_name = "FILE")]
    qbsp: Option<PathBuf>,
    #[command(flatten)]
    setup: setup::Args,
}

impl Args {
    fn time_peer(&self, tool: &str, flag: &str, bsp: &Path) -> Result<f64> {
        let mut peer = Command::new(self.peer.join(tool));
        peer.args(["-threads", "2", "-nolog", flag]).arg(bsp);
        seconds(peer)
    }

    /// The peer lights a BSP of ours. Our own time includes making that BSP, clip hulls and all.
    fn light(&self, setup: &Setup, map: &Path) -> Result<[f64; 5]> {
        let level = setup.scratch("unlit.cull");
        seconds(setup.command("build --light none", map, Some("unlit.cull")))?;
        seconds(setup.command("export", &level, Some("peer.bsp")))?;
        let peer = self.time_peer("light", "-lit", &setup.scratch("peer.bsp"))?;
        let ours = setup.time("light", &level, Some("ours.bsp"))?;
        let mut narrower = setup.command("light", &level, Some("avx2.bsp"));
        narrower.env("PORTCULLIS_SIMD", "avx2");
        let narrower = seconds(narrower)?;
        ensure!(setup.are_same("ours.bsp", "avx2.bsp")?, "{} differs with AVX2", name_of(map));
        Ok([peer, ours.seconds, peer / ours.seconds, peer / narrower, ours.peak_megabytes])
    }

    /// The old `qbsp` finds a leak in one level, and then its chain goes without `vis`.
    fn chain(&self, setup: &Setup, map: &Path, old_qbsp: &Path) -> Result<[f64; 3]> {
        let bsp = setup.scratch("chain.bsp");
        let portals = setup.scratch("chain.prt");
        let _ = fs::remove_file(&portals);
        let tree = seconds(qbsp(old_qbsp, map, &bsp))?;
        let vis = if portals.exists() { self.time_peer("vis", "-nostate", &bsp)? } else { 0.0 };
        let peer = tree + vis + self.time_peer("light", "-lit", &bsp)?;
        let ours = setup.time("build --keep-omitted", map, Some("ours.bsp"))?.seconds;
        Ok([peer, ours, peer / ours])
    }
}

pub fn run(args: &Args) -> Result<()> {
    let setup = Setup::new(&args.setup)?;
    let [peer, ours, faster] = Column::race();
    let mut table =
        Table::new("Light", [peer, ours, faster, Column::ratio("With AVX2", 1), Column::plain("Peak MB", 0)]);
    for map in setup.maps() {
        table.row(name_of(&map), args.light(&setup, &map)?);
    }
    table.finish();
    let Some(old_qbsp) = &args.qbsp else { return Ok(()) };
    let mut table = Table::new("Source to lit BSP", Column::race());
    for map in setup.maps() {
        table.row(name_of(&map), args.chain(&setup, &map, old_qbsp)?);
    }
    table.finish();
    Ok(())
}
