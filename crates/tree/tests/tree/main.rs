//! The tree stage on its own. Whole levels are tested through the pipeline, in the `portcullis` package.

mod hulls;
mod meshes;
mod node_trees;
mod scenes;
