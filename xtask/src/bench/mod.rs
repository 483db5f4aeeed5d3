//! `cargo xtask bench`: times the product beside its peers.

mod commands;
mod compile;
mod culling;
mod doom;
mod light;
mod measure;
mod meshes;
mod runtime;
mod setup;
mod spatial;
mod table;
mod tile;
mod town;
mod vis;

/// What to time.
#[derive(clap::Subcommand)]
pub enum Bench {
    /// The 2D trees of Doom levels beside `zdbsp`
    Doom(doom::Args),
    /// `portcullis build` to a BSP beside the `qbsp` of ericw-tools 0.18.1
    Compile(compile::Args),
    /// `portcullis vis` beside the `vis` of ericw-tools 2.0
    Vis(vis::Args),
    /// `portcullis light` beside the `light` of ericw-tools 2.0, and `build` beside the whole chain
    Light(light::Args),
    /// How well meshes cull, and how long they take to build
    Meshes(setup::Args),
    /// What a frame draws and how long it takes to find, beside another culler
    Culling(culling::Args),
    /// Every command on a small, a large and a ten-times level
    Commands(setup::Args),
    /// The runtime's sweeps, rays and opening beside parry3d and qbsp
    Runtime(runtime::Args),
    /// Ray casts, builds and moving objects beside Embree 4, obvhs and parry3d
    Spatial(spatial::Args),
}

pub fn run(bench: &Bench) -> anyhow::Result<()> {
    match bench {
        Bench::Doom(args) => doom::run(args),
        Bench::Compile(args) => compile::run(args),
        Bench::Vis(args) => vis::run(args),
        Bench::Light(args) => light::run(args),
        Bench::Meshes(args) => meshes::run(args),
        Bench::Culling(args) => culling::run(args),
        Bench::Commands(args) => commands::run(args),
        Bench::Runtime(args) => runtime::run(args),
        Bench::Spatial(args) => spatial::run(args),
    }
}
