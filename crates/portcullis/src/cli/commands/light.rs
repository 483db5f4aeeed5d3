//! `portcullis light`: the light stage alone.

use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::{LightFlags, OutputFlags};
use crate::cli::input;
use crate::cli::inputs::Inputs;
use portcullis::light::Quality;
use portcullis::{Build, Options};
use portcullis_format::stage::Error;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  portcullis light level.cull --bounce 2 --supersample 2  for release
  portcullis light level.cull --draft -o level.bsp        a preview for a Quake engine";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull file
    file: PathBuf,
    /// The .cull or .bsp file to write [default: FILE]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// A quick preview
    #[arg(long)]
    draft: bool,
    #[command(flatten)]
    light: LightFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let light = args.light.options(if args.draft { Quality::Draft } else { Quality::Full });
    let bytes = input::read_cull(&args.file)?;
    let flags = OutputFlags::default();
    let destination = Destination::new(args.output.as_ref().unwrap_or(&args.file), &flags);
    let mut build = Build::from(input::level(&args.file, &bytes)?);
    let options = Options { target: destination.target(), light, ..Options::default() };
    if destination.is_bsp() {
        build.fit(&options, console)?;
    }
    build.light(&options, console)?;
    destination.save(&build, &Inputs::default(), console)
}
