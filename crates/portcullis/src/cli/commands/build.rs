//! `portcullis build`: every stage, from a source to a file.

use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::{LightFlags, LightMode, RayFlags, SourceFlags, TreeFlags, VisMode};
use crate::cli::input::{Kind, cannot_read};
use crate::cli::inputs::Inputs;
use crate::cli::output_flags::OutputFlags;
use crate::cli::wrong_usage;
use clap::ValueEnum;
use portcullis::{Options, Stage};
use portcullis_format::Level;
use portcullis_format::stage::Error;
use std::io::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  portcullis build level.map                              level.cull, with a full PVS and light
  portcullis build level.map -o level.bsp                 for the map's own game
  portcullis build level.map --light draft --watch        quickly, and again on every save
  portcullis build doom2.wad --level MAP02 -o map02.cull  one level of a Doom WAD";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The source: a .map, .obj, .gltf, .glb or Doom .wad file
    input: PathBuf,
    /// The .cull, .bsp or .glb file to write [default: INPUT as .cull]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Stop after this stage
    #[arg(long, value_name = "STAGE", default_value = "light")]
    until: Until,
    /// How to compute visibility
    #[arg(long, value_name = "MODE", default_value = "full")]
    vis: VisMode,
    /// How to compute lightmaps
    #[arg(long, value_name = "MODE", default_value = "full")]
    light: LightMode,
    /// Build again whenever a source file is saved
    #[arg(long)]
    watch: bool,
    /// Treat any warning as an error, and write nothing
    #[arg(long)]
    deny_warnings: bool,
    /// Only replace the entities of the .bsp that is there
    #[arg(long, conflicts_with = "watch")]
    only_entities: bool,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    tree: TreeFlags,
    #[command(flatten)]
    rays: RayFlags,
    #[command(flatten)]
    lighting: LightFlags,
    #[command(flatten)]
    format: OutputFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Until {
    Parse,
    Tree,
    Vis,
    Light,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    if matches!(Kind::of(&args.input), Some(Kind::Cull | Kind::Bsp)) {
        let error = cannot_read(&args.input, "it is a compiled level, not a source");
        return Err(error.remedy("give the .map file, or use `tree`, `vis`, `light` or `export`").into());
    }
    let path = args.output.clone().unwrap_or_else(|| args.input.with_extension("cull"));
    let quality = args.light.quality().filter(|_| matches!(args.until, Until::Light));
    let light = quality.map(|quality| args.lighting.options(quality));
    let destination = Destination::new(&path, &args.format).sparing(&args.input);
    if args.deny_warnings {
        console.deny_warnings();
    }
    let parse = destination.reading(args.source.options());
    if args.only_entities {
        return super::entities_only::replace(&args.input, &path, parse, console);
    }
    let until = match (args.until, quality) {
        (Until::Parse, _) if destination.is_bsp() => {
            wrong_usage("a .bsp needs a tree, so it cannot stop at `--until parse`")
        }
        (Until::Parse, _) => Stage::Parse,
        (Until::Tree, _) => Stage::Tree,
        (_, None) => Stage::Vis,
        (_, Some(_)) => Stage::Light,
    };
    let options = Options {
        parse,
        tree: args.tree.options(),
        vis: args.vis.vis(&args.rays),
        light: light.unwrap_or_default(),
        until,
        stop_at_leak: args.tree.deny_leaks,
        ..Options::default()
    };
    let build = |previous: Option<&Level<'static>>, files: &Inputs| {
        let build = destination.build(&args.input, previous, &options, files, console)?;
        destination.save_built(&build, args.tree.deny_leaks, files, console)?;
        Ok(build.level)
    };
    if !args.watch {
        return build(None, &Inputs::default()).map(drop);
    }

    let mut previous = None;
    loop {
        let files = Inputs::default();
        let result = build(previous.as_ref(), &files).map(|level| previous = Some(level));
        let _status = console.conclude(result);
        let _ = writeln!(std::io::stderr(), "watching for changes; Ctrl+C stops");
        files.wait_for_change();
    }
}
