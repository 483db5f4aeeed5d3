//! Checks a built level against its source, with none of the compiler's code.
//!
//! The source's brushes and triangles, in plain double precision, are the truth that the tree, the faces, the PVS and
//! collision are held against. The compiler may move a face by a few hundredths of a unit, and close a gap of 0.2.
//!
//! ```
//! use portcullis_verify::format::stage::Silent;
//! use portcullis_verify::format::{AlignedBytes, Level};
//! use portcullis_verify::{Options, verify};
//!
//! let bytes = AlignedBytes::new(&std::fs::read("../../formats/sample-1.cull")?);
//! let report = verify(&Level::open(&bytes)?, &Options { seed: 0, samples: 2000 }, &Silent)?;
//! assert!(report.passes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod collision;
mod contents;
mod faces;
mod geometry;
mod pictures;
mod quake;
mod quake2;
mod report;
mod sampler;
mod sight;
mod source;
mod subject;
mod surface;

pub use quake::verify_bsp;
pub use report::{Check, Fault, Report};
pub use {glam, portcullis_format as format};

use portcullis_format::Level;
use portcullis_format::stage::{Error, Progress};
use portcullis_runtime::World;
use sampler::Sampler;
use subject::Subject;

/// In units, how far a face or a change of contents may lie from where the source puts it.
pub const SHIFT: f64 = 0.125;

/// In units, how deep a ray may get into a brush before it must have met a face.
const SKIN: f64 = 1.0 / 16.0;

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
/// If `progress` cancels it, or the level has no tree yet or no source any more.
pub fn verify(level: &Level, options: &Options, progress: &dyn Progress) -> Result<Report, Error> {
    level.require_tree()?;
    let subject = Subject::new(level);
    let sampler = Sampler { options, progress };
    let mut checks = vec![
        contents::occupants(&subject, &sampler)?,
        contents::points(&subject, &sampler)?,
        contents::open_air(&subject, &sampler)?,
        surface::at_sides(&subject, &sampler)?,
        faces::shapes(&subject, &sampler)?,
        surface::at_open_edges(&subject, &sampler)?,
        sight::lines(&subject, &sampler)?,
        sight::borders(&subject, &sampler)?,
    ];
    if !subject.triangles.is_empty() {
        checks.push(surface::at_triangles(&subject, &sampler)?);
    }
    // A level that is bound for a Quake BSP has nothing for the runtime.
    if !level.collision.roots.is_empty() {
        let world = World::new(level.borrowed());
        let walls = collision::Walls::new(&subject);
        checks.push(pictures::culling(&subject, &world, &sampler)?);
        checks.push(collision::sweeps(&subject, &walls, &world, &sampler)?);
        checks.push(collision::walks(&subject, &walls, &world, &sampler)?);
    }
    Ok(Report { checks })
}
