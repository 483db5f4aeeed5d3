//! `cargo xtask bench light`: both programs on the same faces and luxels, and then whole chains, on two threads.

use super::measure;
use super::table::{Column, Table};
use crate::product;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// The corpus: the maps are those that have a .bsp in its `reference` folder
    #[arg(long, value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// The folder that holds the `light` and `vis` of ericw-tools 2.0
    #[arg(long, value_name = "DIR")]
    peer: PathBuf,
    /// The `qbsp` of ericw-tools 0.18.1. With it, the whole chain from source is timed too
    #[arg(long, value_name = "FILE")]
    qbsp: Option<PathBuf>,
    /// Only these levels [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    levels: Vec<String>,
    /// Take the best of this many runs of portcullis; the peer runs once
    #[arg(long, default_value_t = 3)]
    runs: u32,
    /// Where the levels and the peer's times go
    #[arg(long, value_name = "DIR", default_value = "target/bench-light")]
    work: PathBuf,
    /// Take the peer's times from an earlier run in the same folder, where there are any
    #[arg(long)]
    reuse_peer: bool,
}

struct Bench<'a> {
    args: &'a Args,
    program: PathBuf,
    map: &'a Path,
    name: &'a str,
}

impl Bench<'_> {
    fn file(&self, ending: &str) -> PathBuf {
        self.args.work.join(format!("{}{ending}", self.name))
    }

    /// `portcullis COMMAND INPUT -o` the file with this ending.
    fn ours(&self, command: &str, input: &Path, ending: &str, flags: &[&str]) -> Command {
        let mut ours = Command::new(&self.program);
        ours.arg(command).arg(input).arg("-o").arg(self.file(ending)).args(["--threads", "2"]).args(flags);
        ours
    }

    fn peer(&self, tool: &str, flag: &str, ending: &str) -> Command {
        let mut peer = Command::new(self.args.peer.join(tool));
        peer.args(["-threads", "2", "-nolog", flag]).arg(self.file(ending));
        peer
    }

    /// The seconds that `run` gives, kept in the file with this ending.
    fn remembered(&self, ending: &str, run: impl FnOnce() -> Result<f64>) -> Result<f64> {
        let record = self.file(ending);
        if !(self.args.reuse_peer && record.exists()) {
            fs::write(&record, run()?.to_string())?;
        }
        Ok(fs::read_to_string(record)?.parse()?)
    }

    /// The peer lights a BSP of ours. Our own time includes making that BSP, clip hulls and all.
    fn light(&self) -> Result<[f64; 5]> {
        let level = self.file(".cull");
        seconds(self.ours("build", self.map, ".cull", &["--light", "none"]))?;
        let peer = self.remembered("-peer.seconds", || {
            seconds(self.ours("export", &level, "-peer.bsp", &[]))?;
            seconds(self.peer("light", "-lit", "-peer.bsp"))
        })?;
        let ours = measure::best_of(self.args.runs, || Ok(self.ours("light", &level, ".bsp", &[])))?;
        let mut narrower = self.ours("light", &level, "-avx2.bsp", &[]);
        narrower.env("PORTCULLIS_SIMD", "avx2");
        let narrower = seconds(narrower)?;
        ensure!(fs::read(self.file(".bsp"))? == fs::read(self.file("-avx2.bsp"))?, "{} differs with AVX2", self.name);
        Ok([peer, ours.seconds, peer / ours.seconds, peer / narrower, ours.peak_megabytes])
    }

    /// The old `qbsp` finds a leak in one level, and then its chain goes without `vis`.
    fn chain(&self, qbsp: &Path) -> Result<[f64; 3]> {
        let peer = self.remembered("-chain.seconds", || {
            let mut tree = Command::new(qbsp);
            tree.arg("-wadpath").arg(self.map.parent().unwrap_or(self.map)).arg(self.map).arg(self.file("-chain.bsp"));
            let tree = seconds(tree)?;
            let is_sealed = self.file("-chain.prt").exists();
            let vis = if is_sealed { seconds(self.peer("vis", "-nostate", "-chain.bsp"))? } else { 0.0 };
            Ok(tree + vis + seconds(self.peer("light", "-lit", "-chain.bsp"))?)
        })?;
        let ours = measure::best_of(self.args.runs, || Ok(self.ours("build", self.map, ".bsp", &[])))?.seconds;
        Ok([peer, ours, peer / ours])
    }
}

fn seconds(command: Command) -> Result<f64> {
    Ok(measure::within(Duration::MAX, command)?.seconds)
}

/// Adds the wanted maps under `folder`, each with its name.
fn find_maps(args: &Args, folder: &Path, maps: &mut Vec<(String, PathBuf)>) -> Result<()> {
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().display().to_string();
        if path.is_dir() {
            find_maps(args, &path, maps)?;
        } else if path.extension().is_some_and(|extension| extension == "map")
            && args.corpus.join(format!("reference/{name}.bsp")).exists()
            && (args.levels.is_empty() || args.levels.contains(&name))
        {
            maps.push((name, path));
        }
    }
    Ok(())
}

pub fn run(args: &Args) -> Result<()> {
    fs::create_dir_all(&args.work)?;
    let (program, mut maps) = (product::build()?, Vec::new());
    find_maps(args, &args.corpus, &mut maps)?;
    ensure!(!maps.is_empty(), "there is no such level");
    maps.sort();
    let benches = || maps.iter().map(|(name, map)| Bench { args, program: program.clone(), map, name });
    let times = || [Column::plain("Peer s", 2), Column::plain("Ours s", 3), Column::ratio("Times faster", 1)];

    let [peer, ours, ratio] = times();
    let mut table =
        Table::new("Light", [peer, ours, ratio, Column::ratio("With AVX2", 1), Column::plain("Peak MB", 0)]);
    for bench in benches() {
        table.row(bench.name, bench.light()?);
    }
    table.finish();
    let Some(qbsp) = &args.qbsp else { return Ok(()) };
    let mut table = Table::new("Source to lit BSP", times());
    for bench in benches() {
        table.row(bench.name, bench.chain(qbsp)?);
    }
    table.finish();
    Ok(())
}
