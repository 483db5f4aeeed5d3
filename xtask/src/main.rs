//! Project chores: the showcase build and the benchmarks.

mod build_map;
mod product;

use clap::Parser;

/// Project chores.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Run every stage on a map, then draw it
    BuildMap(build_map::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::BuildMap(args) => build_map::run(&args),
    }
}
