//! `cargo xtask bench runtime`: builds the levels, and hands them to the package that holds the peers.

use crate::product;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

/// In the corpus, each with a reference BSP.
const LEVELS: [&str; 3] = ["e1/lq_e1m1", "e3/lq_e3m4", "e0/lq_e0m2"];

#[derive(clap::Args)]
pub struct Args {
    /// The corpus [default: the showcase level, and for qbsp our own BSP of it]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

pub fn run(Args { corpus }: &Args) -> Result<()> {
    let (program, root) = (product::build()?, product::root());
    let folder = root.join("target/runtime-bench");
    std::fs::create_dir_all(&folder)?;
    let build = |map: &Path, extension: &str| {
        let output = folder.join(map.with_extension(extension).file_name().context("a map has a name")?);
        let built = Command::new(&program).arg("build").arg(map).arg("-o").arg(&output).output()?;
        ensure!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        Ok(output)
    };

    let mut files = Vec::new();
    if let Some(corpus) = corpus {
        for level in LEVELS {
            let cull = build(&corpus.join(format!("librequake/lq1/maps/src/{level}.map")), "cull")?;
            files.extend([cull, corpus.join(format!("reference/{}.bsp", &level[3..]))]);
        }
    } else {
        let map = root.join("fixtures/showcase/showcase.map");
        files.extend([build(&map, "cull")?, build(&map, "bsp")?]);
    }

    ensure!(product::bench_package("runtime-bench").args(files).status()?.success(), "the benchmark failed");
    Ok(())
}
