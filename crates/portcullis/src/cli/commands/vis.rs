//! `portcullis vis`: the visibility stage alone, also as a stand-in for the Quake tool of that name.

use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::flags::{OutputFlags, VisMode};
use crate::cli::input::{self, Kind, cannot_read};
use crate::cli::inputs::Inputs;
use crate::cli::output::Output;
use crate::cli::wrong_usage;
use portcullis::bsp::{Ambience, PortalFile, silent_tex_infos};
use portcullis::{Build, Options, Vis, pvs};
use portcullis_format::stage::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

const EXAMPLES: &str = "\
Examples:
  portcullis vis level.cull   replace its PVS
  portcullis vis -fast level  level.bsp, with level.prt beside it

The Quake tool's spellings work too: -fast, -threads N and -noambient, -noambientsky and so on.
Its -level and its logging, state and path flags are accepted and change nothing.";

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
    /// .bsp: the ambient sounds to leave out
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = ["sky", "water", "slime", "lava", "all"])]
    no_ambient: Vec<String>,
}

/// Rewrites the single-dash flags of the Quake tool, where the command is `vis`.
pub fn translate_flags(arguments: Vec<OsString>) -> Vec<OsString> {
    let is_option = |argument: &OsString| {
        argument.to_str().is_some_and(|text| text.starts_with('-') || text.parse::<u32>().is_ok())
    };
    if arguments.iter().skip(1).find(|argument| !is_option(argument)).is_none_or(|command| command != "vis") {
        return arguments;
    }
    let mut translated = Vec::new();
    let mut arguments = arguments.into_iter().peekable();
    while let Some(argument) = arguments.next() {
        match argument.to_str().and_then(|text| text.strip_prefix('-')).unwrap_or_default() {
            flag @ ("fast" | "threads" | "help") => translated.push(format!("--{flag}").into()),
            "noambient" => translated.push("--no-ambient=all".into()),
            flag if flag.starts_with("noambient") => translated.push(flag.replace("noambient", "--no-ambient=").into()),
            "level" | "gamedir" | "basedir" | "path" | "filepriority" | "targetchecks" => drop(arguments.next()),
            "lowpriority" | "defaultpaths" | "log" | "logappend" | "nolog" | "verbose" | "v" | "vv" | "noverbose"
            | "quiet" | "nopercent" | "nostat" | "noprogress" | "nocolor" | "nostate" | "autoclean" | "noautoclean" => {
                arguments.next_if(|value| value == "0" || value == "1");
            }
            _ => translated.push(argument),
        }
    }
    translated
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let file = resolve(&args.file);
    let out = args.output.as_ref().unwrap_or(&file);
    let options = if args.fast { VisMode::Fast } else { VisMode::Full }.options();
    if Kind::of(&file) == Some(Kind::Bsp) {
        return revis(&file, out, &options, &args.no_ambient, console);
    }
    let flags = OutputFlags::default();
    let destination = Destination::new(out, &flags);
    let bytes = input::read_cull(&file)?;
    let mut build = Build::from(input::level(&file, &bytes)?);
    build.vis(&Options { vis: Vis::Portals(options), ..Options::default() }, console)?;
    destination.convert(&mut build, Default::default(), console)?;
    destination.save(&build, &Inputs::default(), console)
}

/// The compiled level that `name` stands for. Editors pass a bare name, or that of the source.
fn resolve(name: &Path) -> PathBuf {
    let [bsp, cull] = match Kind::of(name) {
        Some(Kind::Cull | Kind::Bsp) => return name.to_owned(),
        Some(Kind::Source) => ["bsp", "cull"].map(|extension| name.with_extension(extension)),
        None => ["bsp", "cull"].map(|extension| name.with_added_extension(extension)),
    };
    if cull.exists() && !bsp.exists() { cull } else { bsp }
}

fn revis(file: &Path, out: &Path, options: &pvs::Options, silenced: &[String], console: &Console) -> Result<(), Error> {
    if Kind::of(out) != Some(Kind::Bsp) {
        wrong_usage("a .bsp can be written only as a .bsp");
    }
    let start = Instant::now();
    let prt = file.with_extension("prt");
    let keys = file.with_extension("texinfo.json");
    let (mut bsp, format) = input::read_bsp(file)?;
    if !prt.exists() {
        let remedy = "the compiler writes it beside the .bsp, unless the level leaks";
        return Err(cannot_read(&prt, "there is no such file").remedy(remedy).into());
    }
    let portals = PortalFile::read(&prt.to_string_lossy(), &input::read(&prt)?, bsp.world_leaves().len())?;
    let silent_tex_infos =
        if keys.exists() { silent_tex_infos(&keys.to_string_lossy(), &input::read(&keys)?)? } else { Vec::new() };
    let [sky, water, slime, lava] =
        ["sky", "water", "slime", "lava"].map(|kind| !silenced.iter().any(|name| name == kind || name == "all"));
    console.step(
        "read",
        start,
        vec![("leaves", bsp.world_leaves().len()), ("portals", portals.portals.len())],
        Vec::new(),
    );

    let start = Instant::now();
    let ambience = Ambience { sky, water, slime, lava, silent_tex_infos };
    let built = portcullis::revis(&mut bsp, &portals, options, &ambience, console)?;
    console.step(
        "vis",
        start,
        vec![("cells", built.value.rows.len()), ("bytes", bsp.visibility.len())],
        built.diagnostics,
    );

    let bytes = bsp.write(format)?;
    let inputs = Inputs::default();
    let mut output = Output::sparing(&inputs);
    output.write(out, |out| out.write_all(&bytes))?;
    output.commit(console)
}
