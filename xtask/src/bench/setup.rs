//! What every benchmark of whole processes starts from: the corpus, a scratch folder and the program.

use super::measure::{self, Cost};
use crate::product;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The corpus's sealed levels, smallest first.
const SEALED: [&str; 12] = [
    "librequake/lq1/maps/src/dm/lqdm11.map",
    "librequake/lq1/maps/src/dm/lqdm1.map",
    "librequake/lq1/maps/src/e0/lq_e0m1.map",
    "librequake/lq1/maps/src/e1/lq_e1m2.map",
    "librequake/lq1/maps/src/e2/lq_e2m2.map",
    "spacehare/sm231_rabbit.map",
    "librequake/lq1/maps/src/dm/lqdm3.map",
    "librequake/lq1/maps/src/e3/lq_e3m4.map",
    "librequake/lq1/maps/src/e1/lq_e1m1.map",
    "librequake/lq1/maps/src/e0/lq_e0m2.map",
    "spacehare/xmjr_rabbit.map",
    "librequake/lq1/maps/src/e4/lq_e4m4.map",
];

#[derive(clap::Args)]
#[group(id = "setup")]
pub struct Args {
    /// The corpus of public levels
    #[arg(long, value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// Only these levels [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    levels: Vec<String>,
    /// Take the best of this many runs
    #[arg(long, default_value_t = 3)]
    runs: u32,
    /// Where the levels are written
    #[arg(long, value_name = "DIR", default_value = "target/bench")]
    work: PathBuf,
}

pub struct Setup<'a> {
    args: &'a Args,
    program: PathBuf,
}

impl<'a> Setup<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        ensure!(args.corpus.is_dir(), "there is no corpus at {}; name it with --corpus", args.corpus.display());
        fs::create_dir_all(&args.work)?;
        Ok(Self { args, program: product::build()? })
    }

    pub fn is_wanted(&self, name: &str) -> bool {
        self.args.levels.is_empty() || self.args.levels.iter().any(|wanted| wanted == name)
    }

    pub fn corpus(&self, path: &str) -> PathBuf {
        self.args.corpus.join(path)
    }

    /// The sources of the wanted sealed levels.
    pub fn maps(&self) -> impl Iterator<Item = PathBuf> {
        SEALED.iter().map(|path| self.corpus(path)).filter(|map| self.is_wanted(name_of(map)))
    }

    /// The source of the sealed level `name`.
    pub fn map(&self, name: &str) -> PathBuf {
        self.corpus(SEALED.iter().find(|path| name_of(Path::new(path)) == name).expect("a sealed level's name"))
    }

    /// What ericw-tools 2.0 made of `map`.
    pub fn reference(&self, map: &Path) -> PathBuf {
        self.corpus(&format!("reference/{}.bsp", name_of(map)))
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.args.work.join(name)
    }

    /// A scratch file that holds what `change` makes of the text at `path`.
    pub fn derived(&self, name: &str, path: &Path, change: impl FnOnce(&str) -> String) -> Result<PathBuf> {
        fs::write(self.scratch(name), change(&String::from_utf8_lossy(&read(path)?)))?;
        Ok(self.scratch(name))
    }

    /// `portcullis WORDS INPUT`, on two threads unless the words say otherwise, and with `-o` for a scratch file.
    pub fn command(&self, words: &str, input: &Path, output: Option<&str>) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["--threads", "2"]).args(words.split(' ')).arg(input);
        command.args(output.iter().flat_map(|name| ["-o".into(), self.scratch(name)]));
        command
    }

    /// The quickest run of the command that `prepare` makes.
    pub fn best(&self, prepare: impl FnMut() -> Result<Command>) -> Result<Cost> {
        measure::best_of(self.args.runs, prepare)
    }

    /// The quickest run of a [`command`](Self::command).
    pub fn time(&self, words: &str, input: &Path, output: Option<&str>) -> Result<Cost> {
        self.best(|| Ok(self.command(words, input, output)))
    }

    /// What a [`command`](Self::command) says with `--json`.
    pub fn report(&self, words: &str, input: &Path, output: Option<&str>) -> Result<Value> {
        Ok(serde_json::from_str(&printed(self.command(words, input, output).arg("--json"))?)?)
    }

    pub fn are_same(&self, first: &str, second: &str) -> Result<bool> {
        Ok(read(&self.scratch(first))? == read(&self.scratch(second))?)
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The standard output of a command that must succeed.
pub fn printed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub fn name_of(path: &Path) -> &str {
    path.file_stem().and_then(OsStr::to_str).unwrap_or_default()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
