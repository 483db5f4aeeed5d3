//! Checks a built level by means that share none of the compiler's logic.
//!
//! The source brushes, as plain floating-point half-spaces, are the truth that the tree, the faces and the PVS
//! are held against. The compiler may move a face by a hundredth of a unit and close a gap a few times as wide,
//! so a disagreement is a fault only if it is still there a [`SHIFT`] away in every direction.

mod boxes;
mod clearance;
mod contents;
mod cracks;
mod pictures;
mod report;
mod sight;
mod subject;
mod surfaces;
mod sweeps;
mod triangles;
mod walks;

pub use report::{Check, Fault, Report};

use portcullis_format::Level;
use portcullis_format::stage::{Diagnostic, Error, Progress};
use subject::Subject;

/// How many units away a disagreement must hold as well. Any less, and the compiler's rounding counts as faults.
pub const SHIFT: f64 = 0.125;

/// Within this many units, two surfaces are the same one.
const NEAR: f64 = 0.06;

/// How [`verify`] samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Picks the samples. The same seed gives the same report at any thread count.
    pub seed: u64,
    /// How many points or lines each sampled check draws.
    pub samples: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, samples: 200_000 }
    }
}

/// Runs every check on `level`. One without a PVS sees everything, and passes if its leaves list the right faces.
///
/// # Errors
///
/// If `progress` cancels it, or the level has no tree yet or no brushes any more.
pub fn verify(level: &Level, options: &Options, progress: &dyn Progress) -> Result<Report, Error> {
    if !level.has_tree() {
        return Err(Diagnostic::error("the level has no tree to verify").remedy("run `portcullis tree` on it").into());
    }
    if level.stripped {
        let problem = Diagnostic::error("the level was stripped of the source brushes that it is checked against");
        return Err(problem.remedy("verify the file that it was stripped from").into());
    }
    let subject = Subject::new(level);
    let sampler = report::Sampler { options, progress };
    let mut checks = vec![
        contents::occupants(&subject, &sampler)?,
        contents::points(&subject, &sampler)?,
        contents::open_air(&subject, &sampler)?,
        surfaces::have_faces(&subject, &sampler)?,
        surfaces::faces_lie_on_brushes(&subject, &sampler)?,
        cracks::edges(&subject, &sampler)?,
        sight::lines(&subject, &level.visibility, &sampler)?,
    ];
    if !subject.sheets.is_empty() {
        checks.push(triangles::have_faces(&subject, &sampler)?);
    }
    // A level that is bound for a Quake BSP has nothing for the runtime.
    if !level.collision.roots.is_empty() {
        let world = portcullis_runtime::World::new(level.borrowed());
        let walls = clearance::Walls::new(&subject);
        checks.push(pictures::culling(&subject, &world, &sampler)?);
        checks.push(sweeps::stops(&subject, &walls, &world, &sampler)?);
        checks.push(walks::steps(&subject, &walls, &world, &sampler)?);
    }
    Ok(Report { checks })
}
