//! What every compile stage takes and gives besides its records: progress, cancellation and diagnostics.

use std::fmt;

/// Hears how far a stage has come, from any thread, and may cancel it.
pub trait Progress: Sync {
    /// A step of `total` units of work begins.
    fn begin(&self, _step: &'static str, _total: u64) {}

    /// The current step has done `amount` more units.
    fn advance(&self, _amount: u64) {}

    /// Whether the stage should stop with [`Error::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }

    /// [`Error::Cancelled`] once the stage should stop.
    fn checkpoint(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// The [`Progress`] that shows nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Progress for Silent {}

/// A stage's result, with what its user should hear about.
#[derive(Clone, Debug)]
pub struct Built<T> {
    /// What the stage made.
    pub value: T,
    /// Warnings and notes, in a repeatable order.
    pub diagnostics: Vec<Diagnostic>,
}

/// Why a stage has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Its [`Progress`] asked it to stop.
    #[error("cancelled")]
    Cancelled,
    /// Its input is unusable.
    #[error("{0}")]
    Failed(Box<Diagnostic>),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Failed(Box::new(diagnostic))
    }
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// The result may not be what was meant.
    Warning,
    /// There is no result.
    Error,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1; `None` where the whole line is meant.
    pub column: Option<u32>,
}

/// One message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What happened.
    pub message: String,
    /// Where, if it concerns one place.
    pub place: Option<Place>,
    /// What to do about it.
    pub remedy: Option<String>,
}

impl Diagnostic {
    fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, message: message.into(), place: None, remedy: None }
    }

    /// A [`Severity::Note`].
    pub fn note(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message)
    }

    /// A [`Severity::Warning`].
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    /// A [`Severity::Error`].
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// Adds the place.
    #[must_use]
    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    /// Adds the remedy.
    #[must_use]
    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        self.remedy.as_ref().map_or(Ok(()), |remedy| write!(f, " ({remedy})"))
    }
}
