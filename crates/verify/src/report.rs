//! What verification found.

use glam::Vec3;
use portcullis_format::stage::{Diagnostic, Place};

/// A check must judge one in this many of its samples, or it proves too little.
const LEAST_JUDGED: usize = 20;

/// The result of [`verify`](super::verify).
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// In the order they ran.
    pub checks: Vec<Check>,
}

/// One way of looking for faults, and what it found.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// What it looked at.
    pub name: &'static str,
    /// How many samples it could judge.
    pub samples: usize,
    /// How many others fell where there is nothing to judge, such as inside a wall.
    pub skipped: usize,
    /// How many samples were wrong.
    pub faults: usize,
    /// The first few.
    pub first: Vec<Fault>,
}

/// One place where the level is wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// Where, in the coordinates of the model concerned.
    pub position: Vec3,
    /// What is wrong there.
    pub message: String,
    /// The source line concerned, if there is one.
    pub place: Option<Place>,
}

impl Check {
    /// Whether it could judge enough of its samples: one in twenty.
    pub fn is_conclusive(&self) -> bool {
        self.samples * LEAST_JUDGED >= self.samples + self.skipped
    }
}

impl Report {
    /// How many faults all the checks found.
    pub fn faults(&self) -> usize {
        self.checks.iter().map(|check| check.faults).sum()
    }

    /// Whether every check is conclusive and found no fault.
    pub fn passes(&self) -> bool {
        self.faults() == 0 && self.checks.iter().all(Check::is_conclusive)
    }

    /// An error for each fault that is described, and for each check that could judge too little.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for check in &self.checks {
            for Fault { position, message, place } in &check.first {
                let error = Diagnostic::error(format!("at {position:.2}: {message}"));
                diagnostics.push(Diagnostic { place: place.clone(), ..error });
            }
            if !check.is_conclusive() {
                let Check { name, samples, skipped, .. } = check;
                let message = format!("the check `{name}` judged only {samples} samples, and skipped {skipped}");
                diagnostics.push(Diagnostic::error(message).remedy("see whether the level has open space to stand in"));
            }
        }
        diagnostics
    }
}
