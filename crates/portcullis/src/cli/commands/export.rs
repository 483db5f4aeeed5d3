//! `portcullis export`: a built level in another form.

use crate::cli::console::Console;
use crate::cli::flags::OutputFlags;
use crate::cli::input;
use crate::cli::target::Target;
use portcullis::tree;
use portcullis_format::stage::Error;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The .cull file
    file: PathBuf,
    /// The .cull, .bsp or .glb file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// .bsp: keep the outside of the collision hulls, for a level built with this flag
    #[arg(long)]
    no_fill: bool,
    #[command(flatten)]
    format: OutputFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let target = Target::new(&args.output, &args.format)
        .sparing(&args.file)
        .with_hulls(tree::Options { fill: !args.no_fill, ..tree::Options::default() });
    input::with_level(&args.file, console, |level| target.save(&level, console))
}
