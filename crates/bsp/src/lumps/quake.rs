//! The 15 lumps of Quake and Half-Life. BSP2 stores the wide records, and the other two formats the narrow ones.

use super::file::{Reader, stored_as};
use super::records::{NarrowClipNode, NarrowFace, NarrowLeaf, NarrowNode};
use super::{Bsp, Format};
use bytemuck::cast_slice;
use portcullis_format::stage::Error;
use std::borrow::Cow;

pub const LUMP_NAMES: [&str; 15] = [
    "entity",
    "plane",
    "texture",
    "vertex",
    "visibility",
    "node",
    "texinfo",
    "face",
    "lighting",
    "clipnode",
    "leaf",
    "marksurface",
    "edge",
    "surfedge",
    "model",
];

pub fn read(reader: &mut Reader) -> Result<Bsp, Error> {
    Ok(Bsp {
        entities: reader.table(0)?,
        planes: reader.table(1)?,
        textures: reader.table(2)?,
        vertices: reader.table(3)?,
        visibility: reader.table(4)?,
        nodes: reader.wide_table::<NarrowNode, _>(5)?,
        tex_infos: reader.table(6)?,
        faces: reader.wide_table::<NarrowFace, _>(7)?,
        lighting: reader.table(8)?,
        clip_nodes: reader.wide_table::<NarrowClipNode, _>(9)?,
        leaves: reader.wide_table::<NarrowLeaf, _>(10)?,
        leaf_faces: reader.wide_table::<u16, _>(11)?,
        edges: reader.wide_table::<[u16; 2], _>(12)?,
        face_edges: reader.table(13)?,
        models: reader.table(14)?,
        ..Bsp::default()
    })
}

/// The bytes of each lump.
pub fn stored(bsp: &Bsp, format: Format) -> Vec<Cow<'_, [u8]>> {
    vec![
        (&bsp.entities).into(),
        cast_slice(&bsp.planes).into(),
        (&bsp.textures).into(),
        cast_slice(&bsp.vertices).into(),
        (&bsp.visibility).into(),
        stored_as::<NarrowNode, _>(&bsp.nodes, format),
        cast_slice(&bsp.tex_infos).into(),
        stored_as::<NarrowFace, _>(&bsp.faces, format),
        (&bsp.lighting).into(),
        stored_as::<NarrowClipNode, _>(&bsp.clip_nodes, format),
        stored_as::<NarrowLeaf, _>(&bsp.leaves, format),
        stored_as::<u16, _>(&bsp.leaf_faces, format),
        stored_as::<[u16; 2], _>(&bsp.edges, format),
        cast_slice(&bsp.face_edges).into(),
        cast_slice(&bsp.models).into(),
    ]
}
