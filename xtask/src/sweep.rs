//! `cargo xtask sweep`: builds and verifies every source under a folder.

use crate::product;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to search, at any depth
    folder: PathBuf,
    /// The program to try [default: this workspace's, built for release]
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// Flags for `portcullis verify`, such as --samples 20000
    #[arg(last = true)]
    flags: Vec<String>,
}

/// What became of one source.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Sound,
    /// The program would not build it, and said why.
    Refused,
    /// It fails verification, or the program crashed.
    Faulty,
}

/// One line of the table.
struct Row {
    outcome: Outcome,
    seconds: f64,
    judged: u64,
    skipped: u64,
    faults: u64,
    remark: String,
}

pub fn run(args: &Args) -> Result<()> {
    let mut sources = Vec::new();
    find_sources(&args.folder, &mut sources)?;
    ensure!(!sources.is_empty(), "there is no source under {}", args.folder.display());
    let program = args.program.clone().map_or_else(product::build, Ok)?;

    let names: Vec<_> =
        sources.iter().map(|path| path.strip_prefix(&args.folder).unwrap_or(path).display().to_string()).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    println!("{:<width$}  {:<8}{:>8}{:>10}{:>10}{:>8}", "Source", "Result", "Seconds", "Judged", "Skipped", "Faults");
    let mut outcomes = Vec::new();
    for (source, name) in sources.iter().zip(&names) {
        let Row { outcome, seconds, judged, skipped, faults, remark } = verify(&program, source, &args.flags)?;
        let result = match outcome {
            Outcome::Sound => "sound",
            Outcome::Refused => "refused",
            Outcome::Faulty => "FAULTY",
        };
        let line = format!("{name:<width$}  {result:<8}{seconds:>8.1}{judged:>10}{skipped:>10}{faults:>8}  {remark}");
        println!("{}", line.trim_end());
        outcomes.push(outcome);
    }

    let [sound, refused, faulty] = [Outcome::Sound, Outcome::Refused, Outcome::Faulty]
        .map(|wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count());
    println!("\n{sound} sound, {refused} refused, {faulty} faulty");
    ensure!(faulty == 0, "some levels are faulty");
    Ok(())
}

fn find_sources(folder: &Path, sources: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::path);
    for entry in entries {
        if entry.file_type()?.is_dir() {
            find_sources(&entry.path(), sources)?;
        } else if is_source(&entry.path()) {
            sources.push(entry.path());
        }
    }
    Ok(())
}

fn is_source(path: &Path) -> bool {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("map" | "obj" | "gltf" | "glb") => true,
        // Quake's WADs hold only textures.
        Some("wad") => {
            let mut magic = [0; 4];
            File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic.ends_with(b"WAD")
        }
        _ => false,
    }
}

fn verify(program: &Path, source: &Path, flags: &[String]) -> Result<Row> {
    let output = Command::new(program).args(["verify", "--json"]).arg(source).args(flags).output()?;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let checks = report["checks"].as_array();
    let total = |key: &str| checks.into_iter().flatten().filter_map(|check| check[key].as_u64()).sum();
    let messages = || report["diagnostics"].as_array().into_iter().flatten();
    let error = messages().find(|message| message["severity"] == "error").and_then(|error| error["message"].as_str());
    let leaks = messages().any(|message| message["message"].as_str().is_some_and(|text| text.contains("level leaks")));

    let (outcome, remark) = match (output.status.code(), error) {
        (Some(0), _) => (Outcome::Sound, if leaks { "leaks".into() } else { String::new() }),
        (Some(1), Some(error)) if checks.is_none() => (Outcome::Refused, error.into()),
        (Some(1), Some(error)) => (Outcome::Faulty, error.into()),
        _ => (Outcome::Faulty, format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim())),
    };
    let seconds = report["seconds"].as_f64().unwrap_or(0.0);
    Ok(Row { outcome, seconds, judged: total("samples"), skipped: total("skipped"), faults: total("faults"), remark })
}
