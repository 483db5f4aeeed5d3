//! Times whole processes.

use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use wait4::Wait4;

/// What one run of a program took.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// From its start to its end.
    pub seconds: f64,
    pub peak_megabytes: f64,
    /// Whether it was stopped at its time limit.
    pub was_stopped: bool,
}

/// Runs `command` for at most `limit`. If it fails, the error holds the end of what it printed.
pub fn within(limit: Duration, mut command: Command) -> Result<Cost> {
    let name = command.get_program().display().to_string();
    let (mut reader, writer) = std::io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot run {name}"))?;
    // With our ends of the pipe closed, its end of file says that the program has ended.
    drop(command);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut printed = Vec::new();
        sender.send(reader.read_to_end(&mut printed).map(|_| printed))
    });
    let printed = receiver.recv_timeout(limit).ok().transpose()?;
    if printed.is_none() {
        child.kill()?;
    }
    let end = child.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    if let Some(printed) = &printed {
        let last_words = String::from_utf8_lossy(&printed[printed.len().saturating_sub(2000)..]);
        ensure!(end.status.success(), "{name} failed ({}):\n{last_words}", end.status);
    }
    Ok(Cost { seconds, peak_megabytes: end.rusage.maxrss as f64 / 1e6, was_stopped: printed.is_none() })
}

/// How long one run of `command` takes.
pub fn seconds(command: Command) -> Result<f64> {
    Ok(within(Duration::MAX, command)?.seconds)
}

/// The quickest of `runs` runs of the command that `prepare` makes.
pub fn best_of(runs: u32, mut prepare: impl FnMut() -> Result<Command>) -> Result<Cost> {
    let costs = (0..runs).map(|_| within(Duration::MAX, prepare()?)).collect::<Result<Vec<_>>>()?;
    costs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("at least one run is needed")
}
