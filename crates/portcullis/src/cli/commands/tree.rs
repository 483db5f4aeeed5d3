//! `portcullis tree`: the tree stage alone.

use crate::cli::console::Console;
use crate::cli::flags::{OutputFlags, TreeFlags};
use crate::cli::input;
use crate::cli::inputs::Inputs;
use crate::cli::target::Target;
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
    let target = Target::new(args.output.as_ref().unwrap_or(&args.file), &flags).with_hulls(args.tree.options());
    let mut build = Build::from(input::level(&args.file, &bytes)?);
    build.tree(&Options { tree: args.tree.options(), ..Options::default() }, console)?;
    target.save_built(&build.level, args.tree.deny_leaks, &Inputs::default(), console)
}
