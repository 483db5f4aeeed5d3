//! Writes a level as binary glTF, in metres with Y up.
//!
//! Meshes keep their artist's nodes, instances and materials, and a map's faces are grouped by room and material.
//! Lightmaps, the PVS, entities and collision are added to both.
//!
//! ```
//! use portcullis_gltf::format::{Level, stage::Silent};
//!
//! let source = b"{ \"classname\" \"worldspawn\" {
//!     ( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) stone 0 0 0 1 1
//!     ( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) stone 0 0 0 1 1
//!     ( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) stone 0 0 0 1 1
//!     ( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) stone 0 0 0 1 1
//! } }";
//! let scene = portcullis_parse::parse_bytes(source)?.value;
//! let tree = portcullis_tree::build(&scene, &Default::default(), &Silent)?.value;
//! let level = Level { mesh: portcullis_tree::derived::drawing(&scene, &tree).0, scene, tree, ..Level::default() };
//! assert!(portcullis_gltf::export(&level)?.starts_with(b"glTF"));
//! # Ok::<(), portcullis_gltf::format::stage::Error>(())
//! ```

mod collision;
mod document;
mod extras;
mod lightmaps;
mod materials;
mod meshes;
mod nodes;
mod objects;
mod rooms;
mod shape;

pub use portcullis_format as format;

use document::Document;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use lightmaps::Lightmaps;
use meshes::Meshes;
use objects::Objects;
use portcullis_format::Level;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_runtime::World;

/// How to write a level.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Paints the light into the pictures of unlit materials, for viewers that take no lightmaps.
    pub bake_in: bool,
}

/// The bytes of a `.glb` file. What glTF has no place for is in its `extras`, under `portcullis`.
///
/// # Errors
/// If the level has no mesh, is damaged, or is too large for the format.
pub fn export(level: &Level) -> Result<Vec<u8>, Error> {
    export_with(level, &Options::default())
}

/// As [`export`], with options.
///
/// # Errors
/// As [`export`], and if there is no light to bake in.
pub fn export_with(level: &Level, options: &Options) -> Result<Vec<u8>, Error> {
    if level.mesh.model_pieces.is_empty() {
        return Err(Diagnostic::error("a .glb needs the level's mesh").remedy("run `portcullis tree` on it").into());
    }
    if options.bake_in && level.light.atlas.is_empty() {
        let error = Diagnostic::error("the level has no light to bake in");
        return Err(error.remedy("give it lights, and build it without `--light none`").into());
    }
    level.require_unpacked()?;
    let world = World::new(level.borrowed());
    let mut document = Document::default();
    let mut objects = Objects::new(&world);
    let lightmaps = Lightmaps::new(level, &mut objects, options.bake_in, &mut document);
    let mut meshes = Meshes::new(level, &objects, &lightmaps);
    let mut root = nodes::write(&world, &objects, &mut meshes, &mut document);

    let mut ours = extras::describe(&world);
    lightmaps.describe(&mut ours);
    ours["collision"] = collision::write(&world, &mut document);
    extras::attach(&mut root, ours);
    document.into_file(root).ok_or_else(|| Diagnostic::error("a .glb holds at most 4 GiB").into())
}

/// A direction of the map's, in glTF's axes.
fn y_up(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, vector.z, 0.0 - vector.y)
}

/// A point of the map's, in glTF's axes and units.
fn in_metres(level: &Level, point: Vec3) -> Vec3 {
    y_up(point) / level.units_per_metre
}

/// The other way.
fn to_map(level: &Level) -> DAffine3 {
    DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y) * f64::from(level.units_per_metre))
}
