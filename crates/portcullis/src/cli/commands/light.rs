//! `portcullis light`: the light stage alone, also as a stand-in for the Quake tool of that name.

use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::{LightFlags, WorldFlags, checked_assets};
use crate::cli::input::{self, Kind};
use crate::cli::inputs::Inputs;
use crate::cli::output::Output;
use crate::cli::output_flags::BspLightFlags;
use crate::cli::side_files::SideFile;
use crate::cli::wrong_usage;
use portcullis::bsp::LightFiles;
use portcullis::light::{self, Quality};
use portcullis::{Build, Options, Relighting, parse};
use portcullis_format::stage::Error;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  portcullis light level.cull --bounce 2 --supersample 2  for release
  portcullis light level.cull --draft -o level.bsp        a preview for a Quake engine
  portcullis light -extra4 -bounce -dirt level            level.bsp, from any compiler

The flags of ericw-tools' light work too.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull or .bsp file; the extension may be left out
    file: PathBuf,
    /// The .cull or .bsp file to write [default: FILE]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// A quick preview
    #[arg(long)]
    draft: bool,
    /// From a .bsp: only give its switchable lights their styles
    #[arg(long)]
    only_entities: bool,
    /// From a .bsp: only write a .lit that colours the light it has
    #[arg(long, conflicts_with = "only_entities")]
    only_lit: bool,
    /// From a .bsp: a folder, PAK or PK3 to search for Quake 2's textures or Half-Life's lights.rad; may be repeated
    #[arg(long, value_name = "DIR")]
    assets: Vec<PathBuf>,
    #[command(flatten)]
    world: WorldFlags,
    #[command(flatten)]
    light: LightFlags,
    #[command(flatten)]
    bsp: BspLightFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let light = args.light.options(if args.draft { Quality::Draft } else { Quality::Full });
    let file = input::compiled_level(&args.file);
    let out = args.output.as_ref().unwrap_or(&file);
    if Kind::of(&file) == Some(Kind::Bsp) {
        return relight(args, &file, out, &light, console);
    } else if args.only_entities || args.only_lit {
        wrong_usage("--only-entities and --only-lit need a .bsp to read");
    }
    let bytes = input::read_cull(&file)?;
    let flags = args.bsp.clone().into();
    let destination = Destination::new(out, &flags);
    let mut build = Build::from(input::level(&file, &bytes)?);
    build.level.require_tree()?;
    parse::set_world_keys(&mut build.level.scene, &args.world.set);
    let options = Options { target: destination.target(&build.level), light, ..Options::default() };
    if destination.is_bsp() {
        build.fit(&options, console)?;
    }
    build.light(&options, console)?;
    destination.save(&build, &Inputs::default(), console)
}

fn relight(args: &Args, file: &Path, out: &Path, options: &light::Options, console: &Console) -> Result<(), Error> {
    if Kind::of(out) != Some(Kind::Bsp) {
        wrong_usage("a .bsp can be written only as a .bsp");
    }
    let (mut bsp, format) = input::read_bsp(file)?;
    let mut relighting = Relighting::new(&bsp, file, &input::read_tex_info_keys(file)?, &args.world.set)?;
    if args.only_lit && bsp.engine.luxel_bytes() > 1 {
        wrong_usage("this BSP holds its own colours, so --only-lit and -litonly have nothing to write");
    }
    let inputs = Inputs::default();
    console.report(&relighting.add_assets(file, &inputs, checked_assets(&args.assets))?);
    let mut output = Output::sparing(&inputs);
    let mut files = None;
    if !args.only_entities {
        let light = relighting.bake(args.bsp.extras(), options, console)?;
        if args.only_lit {
            let lit = bsp.lit_for(&light.unwrap_or_default(), &args.bsp.output());
            output.side_file(SideFile::ColouredLight, out, Some(&lit))?;
            return output.commit(console);
        }
        files = Some(bsp.set_light(light.as_ref(), &args.bsp.output()));
    }
    console.report(&bsp.set_entities(&relighting.into_entities()));
    let bytes = bsp.write(format)?;
    output.write(out, |out| out.write_all(&bytes))?;
    if let Some(LightFiles { lit, lux }) = files {
        output.side_file(SideFile::ColouredLight, out, lit.as_deref())?;
        output.side_file(SideFile::LightDirections, out, lux.as_deref())?;
    }
    output.commit(console)
}
