//! `portcullis qbsp`: the stages up to the tree, as a stand-in for the Quake tool of that name.

use super::entities_only;
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::{SourceFlags, TreeFlags};
use crate::cli::input::Kind;
use crate::cli::inputs::Inputs;
use crate::cli::output_flags::OutputFlags;
use portcullis::{Options, Stage, parse};
use portcullis_format::stage::Error;
use portcullis_format::{Level, MaterialFlags};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  portcullis qbsp level                          level.map to level.bsp and level.prt
  portcullis qbsp -bsp2 -leaktest a.map out.bsp  with the flags of ericw-tools' qbsp";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .map file; the extension may be left out
    source: PathBuf,
    /// The .bsp file to write [default: SOURCE as .bsp]
    destination: Option<PathBuf>,
    /// Only replace the entities of the .bsp that is there
    #[arg(long)]
    only_entities: bool,
    #[command(flatten)]
    reading: SourceFlags,
    #[command(flatten)]
    tree: TreeFlags,
    #[command(flatten)]
    format: OutputFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let source = match Kind::of(&args.source) {
        Some(Kind::Source) => args.source.clone(),
        Some(Kind::Cull | Kind::Bsp) => args.source.with_extension("map"),
        None => args.source.with_added_extension("map"),
    };
    let path = args.destination.as_ref().unwrap_or(&source).with_extension("bsp");
    let format = args.format.quake_by_default();
    let destination = Destination::new(&path, &format);
    let parse = destination.reading(parse::Options { keep_omitted: true, ..args.reading.options() });
    if args.only_entities {
        return entities_only::replace(&source, &path, parse, console);
    }
    let options = Options { parse, tree: args.tree.options(), until: Stage::Tree, ..Options::default() };
    let files = Inputs::default();
    let build = destination.build(&source, None, &options, &files, console)?;
    // Build scripts look for these words.
    for name in missing_textures(&build.level) {
        let _ = writeln!(std::io::stderr(), "WARNING: unable to find texture {}", name.escape_ascii());
    }
    destination.save_built(&build, args.tree.deny_leaks, &files, console)
}

fn missing_textures<'a>(Level { scene, tree, .. }: &'a Level) -> BTreeSet<&'a [u8]> {
    let materials = tree.faces.iter().map(|face| scene.material_of(face.surface));
    materials
        .filter(|material| material.flags.contains(MaterialFlags::MISSING))
        .map(|material| material.name.of(&scene.text))
        .collect()
}
