//! The `.cull` level file and its records, which are also what the compile stages hand to each other.

mod records;
pub mod stage;

pub use records::*;
