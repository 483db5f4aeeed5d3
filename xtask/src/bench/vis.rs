//! `cargo xtask bench vis`: both programs on copies of the same BSPs and portal files, on two threads.

use super::measure::{self, Cost};
use super::table::{Column, Table};
use super::town::town;
use crate::product;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const PEER_LIMIT: Duration = Duration::from_secs(20 * 60);
/// Gives a little over 50,000 portals.
const TOWN_LOTS: u32 = 48;

#[derive(clap::Args)]
pub struct Args {
    /// The corpus: its `reference` folder holds the .bsp and .prt files
    #[arg(long, value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// The folder that holds the `vis` and `qbsp` of ericw-tools 2.0
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    /// Only these levels [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    levels: Vec<String>,
    /// Time the hard cases instead: two levels with their detail made structural, and an open town
    #[arg(long)]
    hard: bool,
    /// Take the best of this many runs of portcullis; the peer runs once
    #[arg(long, default_value_t = 3)]
    runs: u32,
    /// Where the copies and the peer's results go
    #[arg(long, value_name = "DIR", default_value = "target/bench-vis")]
    work: PathBuf,
    /// Take the peer's times from an earlier run in the same folder, where there are any
    #[arg(long)]
    reuse_peer: bool,
}

struct Bench<'a> {
    args: &'a Args,
    program: PathBuf,
}

/// Copies are written afresh, since the corpus may be read-only.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let bytes = fs::read(from).with_context(|| format!("cannot read {}", from.display()))?;
    fs::write(to, bytes).with_context(|| format!("cannot write {}", to.display()))
}

impl Bench<'_> {
    /// The copy of `level` that belongs to one kind of run.
    fn copy_for(&self, level: &Path, run: &str) -> PathBuf {
        self.args.work.join(format!("{}-{run}.bsp", name_of(level)))
    }

    fn fresh_copy(&self, level: &Path, run: &str) -> Result<PathBuf> {
        let bsp = self.copy_for(level, run);
        copy(level, &bsp)?;
        copy(&level.with_extension("prt"), &bsp.with_extension("prt"))?;
        Ok(bsp)
    }

    fn visible_pairs(&self, level: &Path, run: &str) -> Result<f64> {
        let output = Command::new(&self.program).args(["inspect", "--json"]).arg(self.copy_for(level, run)).output()?;
        let report: Value = serde_json::from_slice(&output.stdout)?;
        report["pvs"]["visible_pairs"].as_f64().context("inspect reported no visible pairs")
    }

    fn ours(&self, level: &Path, run: &str, threads: &str, simd: &str) -> Result<Cost> {
        measure::best_of(self.args.runs, || {
            let mut command = Command::new(&self.program);
            command.arg("vis").arg(self.fresh_copy(level, run)?).args(["--threads", threads]);
            command.args((run == "fast").then_some("--fast")).env("PORTCULLIS_SIMD", simd);
            Ok(command)
        })
    }

    /// The peer's seconds, and its visible pairs unless it was stopped.
    fn peer(&self, level: &Path, run: &str) -> Result<(f64, f64)> {
        let record = self.copy_for(level, run).with_extension("json");
        if !(self.args.reuse_peer && record.exists()) {
            let mut command = Command::new(self.args.peer.join("vis"));
            command.args(["-threads", "2", "-nostate", "-nolog"]).args((run == "peer-fast").then_some("-fast"));
            command.arg(self.fresh_copy(level, run)?);
            let cost = measure::within(PEER_LIMIT, command)?;
            fs::write(&record, json!({ "seconds": cost.seconds, "stopped": cost.was_stopped }).to_string())?;
        }
        let record: Value = serde_json::from_slice(&fs::read(record)?)?;
        let pairs = if record["stopped"] == true { f64::NAN } else { self.visible_pairs(level, run)? };
        Ok((record["seconds"].as_f64().context("the peer's record has no time")?, pairs))
    }

    fn full_mode(&self, levels: &[PathBuf]) -> Result<()> {
        let mut table = Table::new(
            "Full",
            [
                Column::plain("Peer s", 2),
                Column::plain("Ours s", 3),
                Column::ratio("Times faster", 1),
                Column::ratio("With AVX2", 1),
                Column::ratio("2 threads / 1", 2),
                Column::ratio("Pairs / peer's", 4),
                Column::plain("Peak MB", 0),
            ],
        );
        for level in levels {
            let (peer, peer_pairs) = self.peer(level, "peer")?;
            let ours = self.ours(level, "full", "2", "best")?;
            let variant = |threads, simd| {
                if self.args.hard {
                    return Ok(f64::NAN);
                }
                let seconds = self.ours(level, "variant", threads, simd)?.seconds;
                let is_same = fs::read(self.copy_for(level, "full"))? == fs::read(self.copy_for(level, "variant"))?;
                ensure!(is_same, "{} differs with {threads} threads and {simd} SIMD", name_of(level));
                Ok(seconds)
            };
            let (avx2, alone) = (variant("2", "avx2")?, variant("1", "best")?);
            let (Cost { seconds, peak_megabytes, .. }, pairs) = (ours, self.visible_pairs(level, "full")? / peer_pairs);
            let name = name_of(level) + if peer_pairs.is_nan() { " (peer stopped)" } else { "" };
            table.row(&name, [peer, seconds, peer / seconds, peer / avx2, alone / seconds, pairs, peak_megabytes]);
        }
        table.finish();
        Ok(())
    }

    fn fast_mode(&self, levels: &[PathBuf]) -> Result<()> {
        let [peer, ours] = [Column::plain("Peer s", 2), Column::plain("Ours s", 3)];
        let mut table =
            Table::new("Fast", [peer, ours, Column::ratio("Times faster", 1), Column::ratio("Pairs / peer's", 3)]);
        for level in levels {
            let (peer, peer_pairs) = self.peer(level, "peer-fast")?;
            let ours = self.ours(level, "fast", "2", "best")?.seconds;
            table.row(&name_of(level), [peer, ours, peer / ours, self.visible_pairs(level, "fast")? / peer_pairs]);
        }
        table.finish();
        Ok(())
    }

    fn is_wanted(&self, name: &str) -> bool {
        self.args.levels.is_empty() || self.args.levels.iter().any(|wanted| wanted == name)
    }

    /// Smallest portal file first.
    fn reference_levels(&self) -> Result<Vec<PathBuf>> {
        let folder = self.args.corpus.join("reference");
        let mut levels = Vec::new();
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot list {}", folder.display()))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "prt") && self.is_wanted(&name_of(&path)) {
                levels.push((path.metadata()?.len(), path.with_extension("bsp")));
            }
        }
        levels.sort();
        Ok(levels.into_iter().map(|(_, level)| level).collect())
    }

    /// Compiled by the peer, so that both programs get its portals.
    fn hard_levels(&self) -> Result<Vec<PathBuf>> {
        let structural = |map: &str| {
            let path = self.args.corpus.join(map);
            let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let text = String::from_utf8_lossy(&text).replace("\"func_detail\"", "\"func_group\"");
            anyhow::Ok(text.replace("\"func_detail_wall\"", "\"func_group\""))
        };
        let maps = [
            ("lq_e1m1_structural", structural("librequake/lq1/maps/src/e1/lq_e1m1.map")?),
            ("xmjr_rabbit_structural", structural("spacehare/xmjr_rabbit.map")?),
            ("town", town(TOWN_LOTS)),
        ];
        let compile = |(name, text): (&str, String)| {
            let map = self.args.work.join(name).with_extension("map");
            fs::write(&map, text)?;
            let mut command = Command::new(self.args.peer.join("qbsp"));
            command.args(["-bsp2", "-noclip", "-nolog"]).arg(&map);
            measure::within(PEER_LIMIT, command)?;
            Ok(map.with_extension("bsp"))
        };
        maps.into_iter().filter(|(name, _)| self.is_wanted(name)).map(compile).collect()
    }
}

fn name_of(level: &Path) -> String {
    level.file_stem().unwrap_or_default().display().to_string()
}

pub fn run(args: &Args) -> Result<()> {
    fs::create_dir_all(&args.work)?;
    let bench = Bench { args, program: product::build()? };
    let levels = if args.hard { bench.hard_levels()? } else { bench.reference_levels()? };
    ensure!(!levels.is_empty(), "there is no such level");
    bench.full_mode(&levels)?;
    if args.hard { Ok(()) } else { bench.fast_mode(&levels) }
}
