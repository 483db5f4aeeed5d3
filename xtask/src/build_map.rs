//! `cargo xtask build-map`: from a source to a level and a picture of it.

use crate::product;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// The .map file [default: the showcase level]
    input: Option<PathBuf>,
    /// More flags for `portcullis build`
    #[arg(last = true)]
    flags: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let program = product::build()?;
    let working = std::env::current_dir()?;
    let root = product::root().strip_prefix(working).unwrap_or(product::root());
    let input = args.input.clone().unwrap_or_else(|| root.join("fixtures/showcase/showcase.map"));
    let name = root.join("out").join(input.file_name().context("INPUT must be a file")?);
    let [level, picture] = ["cull", "png"].map(|extension| name.with_extension(extension));

    finish(Command::new(&program).arg("build").arg(input).arg("-o").arg(&level).args(&args.flags))?;
    finish(Command::new(&program).arg("render").arg(level).arg("-o").arg(picture))
}

/// Runs `command`. If it fails it has said why, and its status becomes ours.
fn finish(command: &mut Command) -> Result<()> {
    let status = command.status().context("cannot run portcullis")?;
    if !status.success() {
        std::process::exit(status.code().unwrap_or(1));
    }
    Ok(())
}
