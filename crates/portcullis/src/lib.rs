//! A fast, exact level compiler: BSP tree, visibility and collision in one memory-mapped file.
//!
//! [`build`] runs every stage. Each is also a crate of its own, re-exported here.
//!
//! ```
//! use portcullis::format::stage::Silent;
//! use portcullis::parse::Memory;
//!
//! let source = r#"{
//! "classname" "worldspawn"
//! {
//! ( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) stone 0 0 0 1 1
//! ( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) stone 0 0 0 1 1
//! ( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) stone 0 0 0 1 1
//! ( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) stone 0 0 0 1 1
//! }
//! }"#;
//! let files = Memory::default().with("rock.map", source);
//! let build = portcullis::build("rock.map".as_ref(), &files, &portcullis::Options::default(), &Silent)?;
//! assert_eq!(build.level.tree.faces.len(), 4);
//!
//! let mut file = Vec::new();
//! build.level.write(&mut file)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod glb;
mod pipeline;
mod plan;
mod reuse;

pub use pipeline::{Build, Observer, Options, Stage, StageReport, build, rebuild};
pub use plan::partition;
pub use {
    glam, portcullis_format as format, portcullis_geom as geom, portcullis_light as light, portcullis_parse as parse,
    portcullis_pvs as pvs, portcullis_quake as quake, portcullis_runtime as runtime, portcullis_tree as tree,
    portcullis_verify as verify, portcullis_viewer as viewer,
};
