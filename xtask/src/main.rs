//! Project chores: the showcase build and the benchmarks.
fn main() {}
