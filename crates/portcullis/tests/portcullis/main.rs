//! Tests of the whole pipeline and of the program.

mod cli;
mod desk;
mod doom;
mod engine_needs;
mod ericw;
mod gallery;
mod generated;
mod glb;
mod half_life;
mod hazards;
mod kits;
mod levels;
mod light;
mod limits;
mod mirrors;
mod models;
mod modern_light;
mod planted_faults;
mod quake2;
mod quake_output;
mod rays;
mod repeatable;
mod revis;
mod showcase;
mod snapshots;
mod tree_rules;
mod users_files;
mod walks;
#[cfg(all(feature = "window", target_os = "linux"))]
mod window;
