//! `cargo xtask bench spatial`: runs the package that holds the peers, on one thread and then on all.

use crate::product;
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

const SCENES: [&str; 2] = ["reference/lq_e1m1.bsp", "meshes/cube2/pandora.obj"];

#[derive(clap::Args)]
pub struct Args {
    /// The folder of public levels; without it only generated scenes are timed
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Embree 4's shared library [default: from the system's library path, or else left out]
    #[arg(long, value_name = "FILE")]
    embree: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let cores = std::thread::available_parallelism()?.get();
    let scenes: Vec<_> = args.corpus.iter().flat_map(|corpus| SCENES.map(|scene| corpus.join(scene))).collect();
    for threads in std::collections::BTreeSet::from([1, cores]) {
        let status = product::bench_package("spatial-bench")
            .args(&scenes)
            .args(["million", "moving"])
            .args((threads == 1).then_some("structures"))
            .env("RAYON_NUM_THREADS", threads.to_string())
            .envs(args.embree.iter().map(|file| ("EMBREE", file)))
            .status()
            .context("cannot run cargo")?;
        ensure!(status.success(), "the benchmark failed");
    }
    Ok(())
}
