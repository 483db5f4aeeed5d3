//! `portcullis vis`: the visibility stage alone, also as a stand-in for the Quake tool of that name.

use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::VisMode;
use crate::cli::input::{self, Kind, cannot_read};
use crate::cli::inputs::Inputs;
use crate::cli::output::Output;
use crate::cli::output_flags::{AmbientFlags, OutputFlags};
use crate::cli::wrong_usage;
use portcullis::bsp::{Ambience, PortalFile};
use portcullis::{Build, Options, Vis, pvs};
use portcullis_format::stage::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

const EXAMPLES: &str = "\
Examples:
  portcullis vis level.cull   replace its PVS
  portcullis vis -fast level  level.bsp, with level.prt beside it

The flags of ericw-tools' vis work too.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull file, or a .bsp with its .prt beside it; the extension may be left out
    file: PathBuf,
    /// The file to write [default: FILE]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// A loose PVS, quickly
    #[arg(long)]
    fast: bool,
    #[command(flatten)]
    ambient: AmbientFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let file = input::compiled_level(&args.file);
    let out = args.output.as_ref().unwrap_or(&file);
    let options = if args.fast { VisMode::Fast } else { VisMode::Full }.options();
    if Kind::of(&file) == Some(Kind::Bsp) {
        return revis(&file, out, &options, args.ambient.ambience(), console);
    }
    let flags = OutputFlags::default();
    let destination = Destination::new(out, &flags);
    let bytes = input::read_cull(&file)?;
    let mut build = Build::from(input::level(&file, &bytes)?);
    build.vis(&Options { vis: Vis::Portals(options), ..Options::default() }, console)?;
    destination.convert(&mut build, Default::default(), console)?;
    destination.save(&build, &Inputs::default(), console)
}

fn revis(file: &Path, out: &Path, options: &pvs::Options, ambience: Ambience, console: &Console) -> Result<(), Error> {
    if Kind::of(out) != Some(Kind::Bsp) {
        wrong_usage("a .bsp can be written only as a .bsp");
    }
    let start = Instant::now();
    let prt = file.with_extension("prt");
    let (mut bsp, format) = input::read_bsp(file)?;
    if !prt.exists() {
        let remedy = "the compiler writes it beside the .bsp, unless the level leaks";
        return Err(cannot_read(&prt, "there is no such file").remedy(remedy).into());
    }
    let portals = PortalFile::read(&prt.to_string_lossy(), &input::read(&prt)?, bsp.cluster_count())?;
    let silent_tex_infos = input::read_tex_info_keys(file)?.silent();
    let counts = vec![("leaves", bsp.world_leaves().len()), ("portals", portals.portals.len())];
    console.step("read", start, counts, Vec::new());

    let start = Instant::now();
    let ambience = Ambience { silent_tex_infos, ..ambience };
    let built = portcullis::revis(&mut bsp, &portals, options, &ambience, console)?;
    let counts = vec![("cells", built.value.rows.len()), ("bytes", bsp.visibility.len())];
    console.step("vis", start, counts, built.diagnostics);

    let bytes = bsp.write(format)?;
    let inputs = Inputs::default();
    let mut output = Output::sparing(&inputs);
    output.write(out, |out| out.write_all(&bytes))?;
    output.commit(console)
}
