//! What the pipeline tells of each step.

use portcullis_format::stage::{Diagnostic, Progress, Silent};
use std::time::Duration;

/// What one step took and made.
#[derive(Clone, Debug)]
pub struct StageReport {
    /// A short word for it.
    pub name: &'static str,
    /// By the clock on the wall.
    pub time: Duration,
    /// How many it made of each thing.
    pub counts: Vec<(&'static str, usize)>,
    /// Its warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// Hears of each step as it ends, so that a leak is known before visibility is computed.
pub trait Observer: Progress {
    /// A step has ended.
    fn finished(&self, _report: &StageReport) {}
}

impl Observer for Silent {}
