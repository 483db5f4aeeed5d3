//! What to build, and how.

use crate::{light, parse, pvs, tree};
use portcullis_format::target::Target;

/// A step of the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Source files to a scene.
    Parse,
    /// The tree, its portals and faces, and what the runtime derives from them.
    Tree,
    /// The potentially visible sets.
    Vis,
    /// Lightmaps and probes.
    #[default]
    Light,
}

/// How the potentially visible sets are found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Vis {
    /// There are none, so everything is drawn.
    None,
    /// By following sight through the portals, which never hides what is visible.
    Portals(pvs::Options),
    /// By casting rays, which can hide what is visible.
    Rays(pvs::Rays),
}

impl Default for Vis {
    fn default() -> Self {
        Self::Portals(pvs::Options::default())
    }
}

/// What to build. The default is all of a `.cull` file, at full quality.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What the output needs, such as [`bsp::quake_target`](crate::bsp::quake_target).
    pub target: Target,
    /// How sources are read.
    pub parse: parse::Options,
    /// How the tree is built.
    pub tree: tree::Options,
    /// How visibility is computed.
    pub vis: Vis,
    /// How light is baked.
    pub light: light::Options,
    /// The last stage to run.
    pub until: Stage,
    /// A level that leaks gets no PVS and no light.
    pub stop_at_leak: bool,
}
