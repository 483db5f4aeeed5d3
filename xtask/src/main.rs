//! Project chores: the showcase build, the sweep and the benchmarks.

mod bench;
mod build_map;
mod product;
mod sweep;

use clap::Parser;

/// Project chores.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Run every stage on a map, then draw it
    BuildMap(build_map::Args),
    /// Build and verify every source under a folder
    Sweep(sweep::Args),
    /// Time the product beside its peers
    #[command(subcommand)]
    Bench(bench::Bench),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::BuildMap(args) => build_map::run(&args),
        Task::Sweep(args) => sweep::run(&args),
        Task::Bench(bench) => bench::run(&bench),
    }
}
