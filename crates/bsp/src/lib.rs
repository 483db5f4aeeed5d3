//! Reads and writes the BSP and portal files of Quake, Half-Life and Quake 2.
//!
//! [`Engine::target`] tells the compile stages what an engine needs, and [`export`] writes a level built for it.
//! [`import`] reads any compiler's BSP as a level, whose light [`Bsp::set_light`] writes back.
//!
//! ```
//! use portcullis_bsp::{Bsp, Format};
//!
//! let bsp = Bsp { entities: b"{\n\"classname\" \"worldspawn\"\n}\n\0".into(), ..Bsp::default() };
//! let file = bsp.write(Format::Bsp2)?;
//! assert_eq!(Bsp::read(&file)?, (bsp, Format::Bsp2));
//! # Ok::<(), portcullis_bsp::format::stage::Error>(())
//! ```

mod engine;
mod export;
mod import;
mod light;
mod lumps;
mod prt;
mod target;

pub use engine::Engine;
pub use export::{Export, ExportOptions, export};
pub use import::{TexInfoKeys, import};
pub use light::{LightFiles, LightOutput};
pub use lumps::{
    Ambience, Bsp, BspxLump, ClipNode, Face, Format, LIT_HEADER, Leaf, Limit, Model, Node, Plane, TexInfo, contents,
    quake2,
};
pub use prt::PortalFile;
pub use target::{FaceSizes, IMPORTED_FACES, quake_target};
pub use {glam, portcullis_format as format};
