//! `portcullis export`: a built level in another form.

use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::SourceFlags;
use crate::cli::input;
use crate::cli::inputs::Inputs;
use crate::cli::output_flags::OutputFlags;
use portcullis::{Build, tree};
use portcullis_format::stage::Error;
use portcullis_format::{Level, SourceLine};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  portcullis export level.cull -o level.glb             as glTF, with lightmaps
  portcullis export level.cull -o level.glb --bake-in   as glTF that any viewer shows lit
  portcullis export level.cull -o shipped.cull --strip  without what only the compiler needs";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull file, or a source to build first
    file: PathBuf,
    /// The .cull, .bsp or .glb file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// .bsp: keep the outside of the collision hulls, for a level built with this flag
    #[arg(long)]
    no_fill: bool,
    #[command(flatten)]
    format: OutputFlags,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let destination = Destination::new(&args.output, &args.format).sparing(&args.file);
    let tree = tree::Options { fill: !args.no_fill, ..tree::Options::default() };
    let inputs = Inputs::default();
    input::with_level(&args.file, &args.source, &inputs, console, |level| {
        let name = level.scene.place(SourceLine::default()).file;
        let units = args.source.options().units_per_metre(name.as_ref());
        let mut build = Build::from(Level { units_per_metre: units.unwrap_or(level.units_per_metre), ..level });
        destination.convert(&mut build, tree, console)?;
        destination.save(&build, &inputs, console)
    })
}
