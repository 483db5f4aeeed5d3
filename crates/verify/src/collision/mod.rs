//! The runtime's rays, sweeps and character controller, against the source.

mod probe;
mod sweeps;
mod walks;
mod walls;

pub use sweeps::sweeps;
pub use walks::walks;
pub use walls::Walls;

/// How many units deep anything may get into a brush. It is the rounding of single precision far from the origin.
const DEPTH: f64 = 1.0 / 32.0;
