//! `portcullis tree`: the tree stage alone.

use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::TreeFlags;
use crate::cli::input;
use crate::cli::inputs::Inputs;
use crate::cli::output_flags::OutputFlags;
use portcullis::{Build, Options};
use portcullis_format::stage::Error;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  portcullis tree level.cull                            after `build --until parse`
  portcullis tree level.cull --cut axial -o axial.cull  try another cutting policy";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull file
    file: PathBuf,
    /// The file to write [default: FILE]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    tree: TreeFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let bytes = input::read_cull(&args.file)?;
    let flags = OutputFlags::default();
    let destination = Destination::new(args.output.as_ref().unwrap_or(&args.file), &flags);
    let mut build = Build::from(input::level(&args.file, &bytes)?);
    let options = Options { target: destination.target(&build.level), tree: args.tree.options(), ..Options::default() };
    build.tree(&options, console)?;
    destination.save_built(&build, args.tree.deny_leaks, &Inputs::default(), console)
}
