//! `portcullis completions`: a script that teaches a shell the commands and flags.

use crate::cli::Cli;
use crate::cli::console::Console;
use clap::CommandFactory;
use portcullis_format::stage::Error;

const EXAMPLES: &str = "\
Examples:
  source <(portcullis completions bash)                                in ~/.bashrc
  portcullis completions fish > ~/.config/fish/completions/portcullis.fish
  portcullis completions powershell | Out-String | Invoke-Expression   in $PROFILE";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Which shell
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "portcullis", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.finding("script", script.as_ref().into(), &script);
    Ok(())
}
