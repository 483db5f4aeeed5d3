//! What every compile stage takes and gives besides its records: progress, cancellation and diagnostics.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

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
#[error("{}", self.diagnostic())]
#[non_exhaustive]
pub enum Error {
    /// Its [`Progress`] asked it to stop.
    Cancelled,
    /// A file could not be read.
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// A file could not be written.
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// A file was read, but it or one that it names cannot be used.
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        diagnostic: Box<Diagnostic>,
    },
    /// The level has not been through the tree stage.
    NoTree,
    /// The level has been stripped of what the compile stages need.
    Stripped,
    /// The input is unusable in some other way, such as being past a limit.
    Failed(Box<Diagnostic>),
}

impl Error {
    /// An [`Error::Read`].
    pub fn read(path: &Path, cause: io::Error) -> Self {
        Self::Read { path: path.to_owned(), cause: Arc::new(cause) }
    }

    /// An [`Error::Write`].
    pub fn write(path: &Path, cause: io::Error) -> Self {
        Self::Write { path: path.to_owned(), cause: Arc::new(cause) }
    }

    /// Blames the file at `path` for an error that names no file yet.
    #[must_use]
    pub fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Failed(diagnostic) => Self::Invalid { path: path.to_owned(), diagnostic },
            other => other,
        }
    }

    /// The file concerned, if there is one.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Read { path, .. } | Self::Write { path, .. } | Self::Invalid { path, .. } => Some(path),
            Self::Cancelled | Self::NoTree | Self::Stripped | Self::Failed(_) => None,
        }
    }

    /// The message for the user.
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::Cancelled => Diagnostic::error("cancelled"),
            Self::Read { path, cause } => Diagnostic::error(format!("cannot read {}: {cause}", path.display())),
            Self::Write { path, cause } => Diagnostic::error(format!("cannot write {}: {cause}", path.display())),
            Self::NoTree => Diagnostic::error("the level has no tree yet").remedy("run `portcullis tree` on it first"),
            Self::Stripped => Diagnostic::error("the level was stripped of its brushes and portals")
                .remedy("use the file that it was stripped from, or build it again"),
            Self::Invalid { diagnostic, .. } | Self::Failed(diagnostic) => (**diagnostic).clone(),
        }
    }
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
