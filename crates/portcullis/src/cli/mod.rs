//! The command line: arguments in, one command run, a report out.

mod commands;
mod console;
mod destination;
mod ericw;
mod flags;
mod input;
mod inputs;
mod messages;
mod output;
mod output_flags;
mod progress;
mod side_files;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use commands::Command;
use console::Console;
use portcullis_format::stage::{Diagnostic, Error};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  portcullis build level.map                 compile to level.cull
  portcullis build level.map -o level.bsp    compile for a Quake engine
  portcullis vis level.bsp                   give any compiler's BSP a new PVS
  portcullis render level.cull -o level.png  draw it from the player's start";

/// A fast, exact level compiler.
#[derive(Parser)]
#[command(name = "portcullis", bin_name = "portcullis", args_override_self = true, version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use; 0 means one for each core
    #[arg(long, global = true, value_name = "N", default_value_t = 0, display_order = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: u16,
    /// Print the result as one JSON object
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

/// Runs the command that the program's arguments name.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse_from(ericw::translate(std::env::args_os().collect())) {
        Ok(cli) => cli,
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => return Console::new(false).status_of_printing(help.print()),
    };
    let console = Console::new(cli.json);
    let result = start_threads(cli.threads).and_then(|()| cli.command.run(&console));
    console.conclude(result)
}

fn start_threads(count: u16) -> Result<(), Error> {
    // The main thread joins the pool, so that a small job never waits for another thread to wake.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.into()).use_current_thread();
    pool.build_global().map_err(|error| Diagnostic::error(format!("cannot start threads: {error}")).into())
}

/// Ends the program as for any other mistake in its arguments.
fn wrong_usage(message: impl AsRef<str>) -> ! {
    Cli::command().error(ErrorKind::InvalidValue, messages::printable(message.as_ref())).exit()
}
