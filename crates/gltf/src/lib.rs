//! Writes a level as binary glTF: in metres with Y up, in chunks by room and material.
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

mod buffer;
mod chunks;
mod extras;
mod materials;

pub use portcullis_format as format;

use buffer::Buffer;
use glam::Vec3;
use materials::Materials;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{Level, ModelId, Piece};
use portcullis_runtime::{Objects, World};
use serde_json::{Value, json};

/// The bytes of a `.glb` file. The entities and any PVS are in its `extras`, under `portcullis`.
///
/// # Errors
/// If the level has no mesh, or is too large for the format.
pub fn export(level: &Level) -> Result<Vec<u8>, Error> {
    if level.mesh.model_pieces.is_empty() {
        return Err(Diagnostic::error("a .glb needs the level's mesh").remedy("run `portcullis tree` on it").into());
    }
    let world = World::new(level.borrowed());
    let mut document = Document::new(level);
    for (index, room) in chunks::rooms(&world).into_iter().enumerate() {
        let extras = json!({ "cells": extras::ranges(room.cells) });
        document.add_node(format!("room {index}"), &room.pieces, Vec3::ZERO, extras);
    }
    let objects = Objects::from_entities(&world);
    let drawn: Vec<ModelId> = objects.iter().filter_map(|(_, object)| object.model.filter(|_| object.drawn)).collect();
    for (index, entity) in world.entities().enumerate() {
        if let Some(model) = entity.model().filter(|model| drawn.contains(model)) {
            let name = format!("{} {index}", entity.classname());
            document.add_node(name, world.model_pieces(model), entity.origin(), json!({ "entity": index }));
        }
    }
    document.finish(extras::describe(&world))
}

/// A direction of the map's, in glTF's axes.
fn y_up(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, vector.z, 0.0 - vector.y)
}

struct Document<'a> {
    level: &'a Level<'a>,
    buffer: Buffer,
    materials: Materials,
    nodes: Vec<Value>,
    meshes: Vec<Value>,
}

impl<'a> Document<'a> {
    fn new(level: &'a Level) -> Self {
        Self { level, buffer: Buffer::default(), materials: Materials::default(), nodes: vec![], meshes: vec![] }
    }

    /// `pieces` are sorted by material.
    fn add_node(&mut self, name: String, pieces: &[Piece], origin: Vec3, extras: Value) {
        let mut primitives = Vec::new();
        for alike in pieces.chunk_by(|a, b| a.material == b.material) {
            if let Some(mut primitive) = self.buffer.add_triangles(self.level, alike) {
                primitive["material"] = self.materials.index(alike[0].material).into();
                primitives.push(primitive);
            }
        }
        if primitives.is_empty() {
            return;
        }
        let mut node = json!({ "name": name, "mesh": self.meshes.len(), "extras": { "portcullis": extras } });
        if origin != Vec3::ZERO {
            node["translation"] = json!((y_up(origin) / self.level.units_per_metre).to_array());
        }
        self.nodes.push(node);
        self.meshes.push(Value::from_iter([("name", Value::from(name)), ("primitives", primitives.into())]));
    }

    fn finish(mut self, extras: Value) -> Result<Vec<u8>, Error> {
        let generator = concat!("Portcullis ", env!("CARGO_PKG_VERSION"));
        let mut root = json!({ "asset": { "version": "2.0", "generator": generator } });
        if !self.nodes.is_empty() {
            root["scene"] = 0.into();
            root["scenes"] = json!([{ "nodes": (0..self.nodes.len()).collect::<Vec<_>>() }]);
            root["nodes"] = self.nodes.into();
            root["meshes"] = self.meshes.into();
            self.materials.write(&self.level.scene, &mut self.buffer, &mut root);
        }
        root["extras"]["portcullis"] = extras;
        self.buffer.into_file(root).ok_or_else(|| Diagnostic::error("a .glb holds at most 4 GiB").into())
    }
}
