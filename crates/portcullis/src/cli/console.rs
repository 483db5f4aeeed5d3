//! What a command tells its user: messages as they come, then a table or one JSON object.

use super::messages::{Messages, printable};
use super::progress::Bar;
use portcullis::{Observer, StageReport};
use portcullis_format::stage::Severity;
use portcullis_format::stage::{Diagnostic, Error, Progress};
use serde_json::{Map, Value, json};
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub struct Console {
    denies_warnings: AtomicBool,
    json: bool,
    bar: Bar,
    run: Mutex<Run>,
}

/// What has happened since the last conclusion.
struct Run {
    start: Instant,
    messages: Messages,
    diagnostics: Vec<Diagnostic>,
    stages: Vec<StageReport>,
    written: Vec<(PathBuf, u64)>,
    /// A command's own findings, for people and for programs.
    text: String,
    fields: Map<String, Value>,
}

impl Default for Run {
    fn default() -> Self {
        Self {
            start: Instant::now(),
            messages: Messages::default(),
            diagnostics: Vec::new(),
            stages: Vec::new(),
            written: Vec::new(),
            text: String::new(),
            fields: Map::new(),
        }
    }
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { denies_warnings: AtomicBool::new(false), json, bar: Bar::default(), run: Mutex::default() }
    }

    fn run(&self) -> MutexGuard<'_, Run> {
        self.run.lock().expect("no thread panics while it reports")
    }

    /// The source at `path` is about to be read; messages will quote it and the files beside it.
    pub fn open_source(&self, path: &Path) {
        let mut run = self.run();
        run.start = Instant::now();
        run.messages = Messages::quoting(path.parent().unwrap_or(Path::new("")));
    }

    pub fn report(&self, diagnostics: &[Diagnostic]) {
        self.bar.clear();
        let mut run = self.run();
        let located: Vec<_> = diagnostics.iter().map(|diagnostic| run.messages.locate(diagnostic)).collect();
        run.messages.print(&located);
        run.diagnostics.extend(located);
    }

    /// Reports a step of the command's own, which began at `start`.
    pub fn step(
        &self,
        name: &'static str,
        start: Instant,
        counts: Vec<(&'static str, usize)>,
        diagnostics: Vec<Diagnostic>,
    ) {
        self.finished(&StageReport { name, time: start.elapsed(), counts, diagnostics });
    }

    /// From now on, [`check_warnings`](Self::check_warnings) fails once there has been a warning.
    pub fn deny_warnings(&self) {
        self.denies_warnings.store(true, Ordering::Relaxed);
    }

    pub fn check_warnings(&self) -> Result<(), Error> {
        let has_warned = self.run().diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Warning);
        if has_warned && self.denies_warnings.load(Ordering::Relaxed) {
            return Err(Diagnostic::error("there were warnings, and --deny-warnings is set")
                .remedy("mend them")
                .into());
        }
        Ok(())
    }

    pub fn wrote(&self, path: &Path, bytes: u64) {
        self.run().written.push((path.to_owned(), bytes));
    }

    /// Adds one finding: `text` for people, and `value` under `key` for programs.
    pub fn finding(&self, key: &str, value: Value, text: &str) {
        let mut run = self.run();
        run.text += text;
        run.fields.insert(key.into(), value);
    }

    /// Prints the result, and starts afresh.
    pub fn conclude(&self, result: Result<(), Error>) -> ExitCode {
        match &result {
            Ok(()) => self.bar.clear(),
            Err(error) => self.report(&[error.diagnostic()]),
        }
        let run = std::mem::take(&mut *self.run());
        let text = if self.json { run.json(result.is_ok()) } else { run.table(result.is_ok()) };
        let status = self.status_of_printing(io::stdout().write_all(text.as_bytes()));
        if result.is_ok() { status } else { ExitCode::FAILURE }
    }

    /// Flushes what was `printed` to standard output, and says so if it did not all arrive.
    pub fn status_of_printing(&self, printed: io::Result<()>) -> ExitCode {
        let Err(error) = printed.and_then(|()| io::stdout().flush()) else { return ExitCode::SUCCESS };
        // A reader that has gone away, as `head` does, wants no message.
        if error.kind() != io::ErrorKind::BrokenPipe {
            self.report(&[Diagnostic::error(format!("cannot write to standard output: {error}"))]);
        }
        ExitCode::FAILURE
    }
}

impl Run {
    fn table(self, succeeded: bool) -> String {
        let mut table = String::new();
        if succeeded && !self.stages.is_empty() {
            for stage in &self.stages {
                let counts: Vec<_> = stage.counts.iter().map(|(name, count)| format!("{count} {name}")).collect();
                let row = format!("{:<8}{:>10}  {}", stage.name, duration(stage.time), counts.join(", "));
                let _ = writeln!(table, "{}", row.trim_end());
            }
            let _ = writeln!(table, "{:<8}{:>10}", "total", duration(self.start.elapsed()));
        }
        for (path, bytes) in &self.written {
            let _ = writeln!(table, "wrote {} ({})", printable(&path.to_string_lossy()), indicatif::HumanBytes(*bytes));
        }
        table + &self.text
    }

    fn json(self, succeeded: bool) -> String {
        let stage = |stage: &StageReport| {
            let counts: Map<_, _> = stage.counts.iter().map(|&(name, count)| (name.into(), count.into())).collect();
            json!({ "name": stage.name, "seconds": stage.time.as_secs_f64(), "counts": counts })
        };
        let diagnostic = |diagnostic: &Diagnostic| {
            let place = diagnostic.place.as_ref();
            json!({
                "severity": format!("{:?}", diagnostic.severity).to_lowercase(),
                "message": diagnostic.message,
                "file": place.map(|place| &place.file),
                "line": place.map(|place| place.line),
                "column": place.and_then(|place| place.column),
                "remedy": diagnostic.remedy,
            })
        };
        let file = |(path, bytes): &(PathBuf, u64)| json!({ "path": path.to_string_lossy(), "bytes": bytes });
        let mut object = json!({
            "ok": succeeded,
            "seconds": self.start.elapsed().as_secs_f64(),
            "stages": self.stages.iter().map(stage).collect::<Value>(),
            "written": self.written.iter().map(file).collect::<Value>(),
            "diagnostics": self.diagnostics.iter().map(diagnostic).collect::<Value>(),
        });
        for (key, value) in self.fields {
            object[key] = value;
        }
        format!("{object}\n")
    }
}

fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..1.0 => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s "),
    }
}

impl Progress for Console {
    fn begin(&self, step: &'static str, total: u64) {
        self.bar.begin(step, total);
    }

    fn advance(&self, amount: u64) {
        self.bar.advance(amount);
    }
}

impl Observer for Console {
    fn finished(&self, report: &StageReport) {
        self.report(&report.diagnostics);
        self.run().stages.push(report.clone());
    }
}
