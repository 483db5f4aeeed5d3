//! `portcullis link`: makes `qbsp`, `vis` and `light`, each of which is this program under that name.

use crate::cli::console::Console;
use crate::cli::ericw::TOOLS;
use portcullis_format::stage::{Diagnostic, Error};
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  portcullis link ~/tools  then put that folder first on PATH")]
pub struct Args {
    /// The folder to make them in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Replace other programs of those names
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let program = std::env::current_exe()
        .and_then(fs::canonicalize)
        .map_err(|error| Diagnostic::error(format!("cannot find this program's own file: {error}")))?;
    let paths = TOOLS.map(|tool| args.folder.join(tool.name).with_extension(std::env::consts::EXE_EXTENSION));
    for path in &paths {
        if !args.force && path.exists() && !have_same_bytes(path, &program) {
            let error = Diagnostic::error(format!("{} is another program", path.display()));
            return Err(error.remedy("name an empty folder, or give --force to replace it").into());
        }
    }

    fs::create_dir_all(&args.folder).map_err(|error| Error::write(&args.folder, error))?;
    for path in &paths {
        let is_linked = path.canonicalize().is_ok_and(|target| target == program);
        if is_linked {
            continue;
        }
        // There may be nothing to remove. If something stays in the way, linking reports it.
        let _ = fs::remove_file(path);
        link(&program, path).map_err(|error| Error::write(path, error))?;
        console.wrote(path, path.symlink_metadata().map_or(0, |metadata| metadata.len()));
    }
    Ok(())
}

fn have_same_bytes(first: &Path, second: &Path) -> bool {
    match (fs::read(first), fs::read(second)) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    }
}

#[cfg(unix)]
fn link(program: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, path)
}

/// Windows lets few users make links.
#[cfg(not(unix))]
fn link(program: &Path, path: &Path) -> io::Result<()> {
    fs::copy(program, path).map(drop)
}
