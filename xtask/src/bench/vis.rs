//! `cargo xtask bench vis`: both programs on copies of the same BSPs and portal files, on two threads.

use super::measure::{self, Cost};
use super::setup::{self, Setup, name_of, read};
use super::table::{Column, Table};
use super::town::town;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const PEER_LIMIT: Duration = Duration::from_secs(20 * 60);
/// Gives a little over 50,000 portals.
const TOWN_LOTS: u32 = 48;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the `vis` and `qbsp` of ericw-tools 2.0, which run once
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    /// Time the hard cases instead: two levels with their detail made structural, and an open town
    #[arg(long)]
    hard: bool,
    #[command(flatten)]
    setup: setup::Args,
}

struct Bench<'a> {
    args: &'a Args,
    setup: Setup<'a>,
}

impl Bench<'_> {
    fn visible_pairs(&self, bsp: &str) -> Result<f64> {
        let report = self.setup.report("inspect", &self.setup.scratch(bsp), None)?;
        report["pvs"]["visible_pairs"].as_f64().context("inspect reported no visible pairs")
    }

    /// The peer's seconds, and its visible pairs unless it was stopped.
    fn peer(&self, level: &Path, flags: &[&str]) -> Result<(f64, f64)> {
        let copy = self.setup.scratch("peer.bsp");
        // Written afresh, since the corpus may be read-only.
        for extension in ["bsp", "prt"] {
            fs::write(copy.with_extension(extension), read(&level.with_extension(extension))?)?;
        }
        let mut command = Command::new(self.args.peer.join("vis"));
        command.args(["-threads", "2", "-nostate", "-nolog"]).args(flags).arg(copy);
        let cost = measure::within(PEER_LIMIT, command)?;
        Ok((cost.seconds, if cost.was_stopped { f64::NAN } else { self.visible_pairs("peer.bsp")? }))
    }

    /// The seconds with other settings, which must give the same bytes.
    fn variant(&self, level: &Path, words: &str, simd: &str) -> Result<f64> {
        if self.args.hard {
            return Ok(f64::NAN);
        }
        let cost = self.setup.best(|| {
            let mut command = self.setup.command(words, level, Some("variant.bsp"));
            command.env("PORTCULLIS_SIMD", simd);
            Ok(command)
        })?;
        let is_same = self.setup.are_same("ours.bsp", "variant.bsp")?;
        ensure!(is_same, "{} differs with `{words}` and {simd} SIMD", name_of(level));
        Ok(cost.seconds)
    }

    fn full_mode(&self, levels: &[PathBuf]) -> Result<()> {
        let [peer, ours, faster] = Column::race();
        let avx2 = Column::ratio("With AVX2", 1);
        let threads = Column::ratio("2 threads / 1", 2);
        let pairs = Column::ratio("Pairs / peer's", 4);
        let memory = Column::plain("Peak MB", 0);
        let mut table = Table::new("Full", [peer, ours, faster, avx2, threads, pairs, memory]);
        for level in levels {
            let (peer, peer_pairs) = self.peer(level, &[])?;
            let Cost { seconds, peak_megabytes, .. } = self.setup.time("vis", level, Some("ours.bsp"))?;
            let avx2 = self.variant(level, "vis", "avx2")?;
            let alone = self.variant(level, "vis --threads 1", "best")?;
            let pairs = self.visible_pairs("ours.bsp")? / peer_pairs;
            let name = name_of(level).to_owned() + if peer_pairs.is_nan() { " (peer stopped)" } else { "" };
            table.row(&name, [peer, seconds, peer / seconds, peer / avx2, alone / seconds, pairs, peak_megabytes]);
        }
        table.finish();
        Ok(())
    }

    fn fast_mode(&self, levels: &[PathBuf]) -> Result<()> {
        let [peer, ours, faster] = Column::race();
        let mut table = Table::new("Fast", [peer, ours, faster, Column::ratio("Pairs / peer's", 3)]);
        for level in levels {
            let (peer, peer_pairs) = self.peer(level, &["-fast"])?;
            let ours = self.setup.time("vis --fast", level, Some("ours.bsp"))?.seconds;
            table.row(name_of(level), [peer, ours, peer / ours, self.visible_pairs("ours.bsp")? / peer_pairs]);
        }
        table.finish();
        Ok(())
    }

    /// Compiled by the peer, so that both programs get its portals.
    fn hard_levels(&self) -> Result<Vec<PathBuf>> {
        let structural = |name: &str| {
            self.setup.derived(&format!("{name}_structural.map"), &self.setup.map(name), |text| {
                text.replace("\"func_detail\"", "\"func_group\"").replace("\"func_detail_wall\"", "\"func_group\"")
            })
        };
        let maps = [structural("lq_e1m1")?, structural("xmjr_rabbit")?, self.setup.scratch("town.map")];
        fs::write(&maps[2], town(TOWN_LOTS))?;
        let compile = |map: &PathBuf| {
            let mut command = Command::new(self.args.peer.join("qbsp"));
            command.args(["-bsp2", "-noclip", "-nolog"]).arg(map);
            measure::seconds(command).map(|_| map.with_extension("bsp"))
        };
        maps.iter().filter(|map| self.setup.is_wanted(name_of(map))).map(compile).collect()
    }
}

pub fn run(args: &Args) -> Result<()> {
    let bench = Bench { args, setup: Setup::new(&args.setup)? };
    if args.hard {
        return bench.full_mode(&bench.hard_levels()?);
    }
    let levels: Vec<_> = bench.setup.maps().map(|map| bench.setup.reference(&map)).collect();
    bench.full_mode(&levels)?;
    bench.fast_mode(&levels)
}
