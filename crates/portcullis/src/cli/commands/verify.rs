//! `portcullis verify`: a level held against its source brushes.

use crate::cli::console::Console;
use crate::cli::flags::SourceFlags;
use crate::cli::input::{self, Kind};
use crate::cli::inputs::Inputs;
use portcullis::verify::{Check, Options, verify, verify_bsp};
use portcullis_format::stage::{Diagnostic, Error};
use serde_json::json;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  portcullis verify level.cull                 exits with 1 on any fault
  portcullis verify level.map --samples 20000  a quicker look";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull file, a BSP from any compiler, or a source to build first
    file: PathBuf,
    /// Picks other samples
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// How many points or lines each check draws
    #[arg(long, value_name = "N", default_value_t = Options::default().samples)]
    samples: usize,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let options = Options { seed: args.seed, samples: args.samples };
    let report = if Kind::of(&args.file) == Some(Kind::Bsp) {
        let (bsp, _) = input::read_bsp(&args.file)?;
        verify_bsp(&bsp, &input::read_tex_info_keys(&args.file)?, &options, console)
            .map_err(|error| error.in_file(&args.file))?
    } else {
        input::with_level(&args.file, &args.source, &Inputs::default(), console, |level| {
            verify(&level, &options, console)
        })?
    };
    console.report(&report.diagnostics());

    let mut objects = Vec::new();
    let mut table = format!("{:<24}{:>10}{:>10}{:>8}\n", "check", "samples", "skipped", "faults");
    for Check { name, samples, skipped, faults, .. } in &report.checks {
        objects.push(json!({ "name": name, "samples": samples, "skipped": skipped, "faults": faults }));
        table += &format!("{name:<24}{samples:>10}{skipped:>10}{faults:>8}\n");
    }
    console.finding("checks", objects.into(), &table);
    if report.passes() {
        return Ok(());
    }
    Err(Diagnostic::error(format!("the level fails verification; faults: {}", report.faults())).into())
}
