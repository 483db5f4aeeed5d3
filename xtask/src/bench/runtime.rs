//! `cargo xtask bench runtime`: builds the levels, and hands them to the package that holds the peers.

use super::commands::sizes;
use super::measure::seconds;
use super::setup::{self, Setup, name_of};
use crate::product;
use anyhow::{Result, ensure};
use std::path::Path;

const LEVELS: [&str; 3] = ["lq_e1m1", "lq_e3m4", "lq_e0m2"];

#[derive(clap::Args)]
pub struct Args {
    /// Use the three maps of `bench commands`, and for qbsp our own BSPs of them
    #[arg(long)]
    sizes: bool,
    #[command(flatten)]
    setup: setup::Args,
}

pub fn run(args: &Args) -> Result<()> {
    let setup = Setup::new(&args.setup)?;
    let build = |map: &Path, extension: &str| {
        let name = format!("{}.{extension}", name_of(map));
        seconds(setup.command("build --light none", map, Some(&name))).map(|_| setup.scratch(&name))
    };
    let maps = if args.sizes { sizes(&setup)? } else { LEVELS.map(|name| setup.map(name)) };
    let mut files = Vec::new();
    for map in maps {
        files.push(build(&map, "cull")?);
        files.push(if args.sizes { build(&map, "bsp")? } else { setup.reference(&map) });
    }
    ensure!(product::bench_package("runtime-bench").args(files).status()?.success(), "the benchmark failed");
    Ok(())
}
