//! One module for each command.

mod build;
mod completions;
mod entities_only;
mod export;
mod inspect;
mod light;
mod link;
mod qbsp;
mod render;
mod tree;
mod verify;
mod view;
mod vis;

use super::console::Console;
use portcullis_format::stage::Error;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile a map, a mesh or a Doom level to a .cull file, a Quake BSP or glTF
    Build(build::Args),
    /// Build the tree of a .cull file
    Tree(tree::Args),
    /// Compile a map to a Quake BSP with no PVS or light, as ericw-tools' qbsp does
    Qbsp(qbsp::Args),
    /// Compute the PVS of a .cull file, or of a Quake BSP from any compiler
    Vis(vis::Args),
    /// Bake the light of a .cull file, or of a Quake BSP from any compiler
    Light(light::Args),
    /// Make programs named qbsp, vis and light, to stand in for ericw-tools'
    Link(link::Args),
    /// Write a .cull file as a Quake BSP, as glTF, or stripped for shipping
    Export(export::Args),
    /// Show what a .cull file or a Quake BSP holds, and how well its PVS works
    Inspect(inspect::Args),
    /// Check a level against its source, or a Quake BSP against itself
    Verify(verify::Args),
    /// Draw a picture of a level, without a GPU
    Render(render::Args),
    /// Walk through a level in a window, which reloads it on every save
    View(view::Args),
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, console: &Console) -> Result<(), Error> {
        match self {
            Self::Build(args) => build::run(&args, console),
            Self::Tree(args) => tree::run(&args, console),
            Self::Qbsp(args) => qbsp::run(&args, console),
            Self::Vis(args) => vis::run(&args, console),
            Self::Light(args) => light::run(&args, console),
            Self::Link(args) => link::run(&args, console),
            Self::Export(args) => export::run(&args, console),
            Self::Inspect(args) => inspect::run(&args, console),
            Self::Verify(args) => verify::run(&args, console),
            Self::Render(args) => render::run(&args, console),
            Self::View(args) => view::run(&args, console),
            Self::Completions(args) => completions::run(&args, console),
        }
    }
}
