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
//!
//! // The same stages, for a Quake engine.
//! let options = portcullis::Options { target: portcullis::bsp::quake_target(), ..Default::default() };
//! let build = portcullis::build("rock.map".as_ref(), &files, &options, &Silent)?;
//! let export = portcullis::bsp::export(&build.level, &build.target_data, &Default::default())?.value;
//! assert_eq!(export.bsp[0], 29);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod games;
mod options;
mod pipeline;
mod relight;
mod report;
mod reuse;
mod revis;

pub use games::{engine_of, game_of};
pub use options::{Options, Stage, Vis};
pub use pipeline::{Build, build, rebuild};
#[cfg(feature = "verify")]
pub use portcullis_verify as verify;
#[cfg(feature = "viewer")]
pub use portcullis_viewer as viewer;
pub use relight::Relighting;
pub use report::{Observer, StageReport};
pub use revis::{bsp_report, revis};
pub use {
    glam, portcullis_bsp as bsp, portcullis_format as format, portcullis_geom as geom, portcullis_gltf as glb,
    portcullis_light as light, portcullis_parse as parse, portcullis_pvs as pvs, portcullis_runtime as runtime,
    portcullis_tree as tree,
};
