//! Quake 2's 19 lumps. Qbism stores the wide records, and version 38 the narrow ones.

use super::{BrushSide, LeafLinks, Lumps, Texture};
use crate::lumps::file::{Reader, stored_as};
use crate::lumps::records::{NarrowBounds, NarrowFace, Wide, records};
use crate::lumps::{Bsp, Format, Leaf, Model, Node, TexInfo};
use bytemuck::{Pod, Zeroable, cast_slice};
use glam::Vec3;
use portcullis_format::Run;
use portcullis_format::stage::Error;
use portcullis_geom::Aabb;
use std::borrow::Cow;

pub const LUMP_NAMES: [&str; 19] = [
    "entity",
    "plane",
    "vertex",
    "visibility",
    "node",
    "texinfo",
    "face",
    "lighting",
    "leaf",
    "leaf face",
    "leaf brush",
    "edge",
    "surfedge",
    "model",
    "brush",
    "brush side",
    "pop",
    "area",
    "area portal",
];

records! {
    struct StoredTexInfo {
        axes: [[f32; 4]; 2],
        flags: i32,
        texture: Texture,
    }

    struct StoredModel {
        bounds: Aabb,
        origin: Vec3,
        head: i32,
        faces: Run,
    }

    struct StoredLeaf {
        contents: i32,
        cluster: i32,
        area: u32,
        bounds: Aabb,
        faces: Run,
        brushes: Run,
    }

    struct NarrowLeaf {
        contents: i32,
        cluster: u16,
        area: u16,
        bounds: NarrowBounds,
        faces: [u16; 2],
        brushes: [u16; 2],
    }

    struct NarrowNode {
        plane: u32,
        children: [i32; 2],
        bounds: NarrowBounds,
        faces: [u16; 2],
    }
}

/// An index, of which the highest stands for none.
fn widen_optional(index: u16) -> i32 {
    if index == u16::MAX { -1 } else { index.into() }
}

fn widen_run([first, count]: [u16; 2]) -> Run {
    Run { first: first.into(), count: count.into() }
}

fn narrow_run(run: Run) -> [u16; 2] {
    [run.first as u16, run.count as u16]
}

impl Wide<NarrowLeaf> for StoredLeaf {
    fn widen(leaf: NarrowLeaf, _: usize) -> Self {
        Self {
            contents: leaf.contents,
            cluster: widen_optional(leaf.cluster),
            area: leaf.area.into(),
            bounds: leaf.bounds.widen(),
            faces: widen_run(leaf.faces),
            brushes: widen_run(leaf.brushes),
        }
    }

    fn narrow(self) -> NarrowLeaf {
        NarrowLeaf {
            contents: self.contents,
            cluster: self.cluster as u16,
            area: self.area as u16,
            bounds: NarrowBounds::around(self.bounds),
            faces: narrow_run(self.faces),
            brushes: narrow_run(self.brushes),
        }
    }
}

impl Wide<NarrowNode> for Node {
    fn widen(NarrowNode { plane, children, bounds, faces }: NarrowNode, _: usize) -> Self {
        let [first_face, face_count] = faces.map(u32::from);
        Self { plane, children, bounds: bounds.widen(), first_face, face_count }
    }

    fn narrow(self) -> NarrowNode {
        let Self { plane, children, bounds, first_face, face_count } = self;
        let faces = [first_face as u16, face_count as u16];
        NarrowNode { plane, children, bounds: NarrowBounds::around(bounds), faces }
    }
}

impl Wide<[u16; 2]> for BrushSide {
    fn widen([plane, tex_info]: [u16; 2], _: usize) -> Self {
        Self { plane: plane.into(), tex_info: widen_optional(tex_info) }
    }

    fn narrow(self) -> [u16; 2] {
        [self.plane as u16, self.tex_info as u16]
    }
}

pub fn read(reader: &mut Reader) -> Result<Bsp, Error> {
    let tex_infos: Vec<StoredTexInfo> = reader.table(5)?;
    let leaves = reader.wide_table::<NarrowLeaf, StoredLeaf>(8)?;
    let models: Vec<StoredModel> = reader.table(13)?;
    let tex_info =
        |(stored, texture): (&StoredTexInfo, i32)| TexInfo { axes: stored.axes, texture, flags: stored.flags };
    let leaf = |&StoredLeaf { contents, bounds, faces, .. }| Leaf {
        contents,
        bounds,
        first_face: faces.first,
        face_count: faces.count,
        ..Leaf::default()
    };
    let model = |&StoredModel { bounds, origin, head, faces }| Model {
        bounds,
        origin,
        heads: [head, 0, 0, 0],
        leaf_count: 0,
        first_face: faces.first,
        face_count: faces.count,
    };
    let mut bsp = Bsp {
        entities: reader.table(0)?,
        planes: reader.table(1)?,
        vertices: reader.table(2)?,
        visibility: reader.table(3)?,
        nodes: reader.wide_table::<NarrowNode, _>(4)?,
        tex_infos: tex_infos.iter().zip(0..).map(tex_info).collect(),
        faces: reader.wide_table::<NarrowFace, _>(6)?,
        lighting: reader.table(7)?,
        leaves: leaves.iter().map(leaf).collect(),
        leaf_faces: reader.wide_table::<u16, _>(9)?,
        edges: reader.wide_table::<[u16; 2], _>(11)?,
        face_edges: reader.table(12)?,
        models: models.iter().map(model).collect(),
        quake2: Lumps {
            textures: tex_infos.iter().map(|stored| stored.texture).collect(),
            leaves: leaves
                .iter()
                .map(|&StoredLeaf { cluster, area, brushes, .. }| LeafLinks { cluster, area, brushes })
                .collect(),
            leaf_brushes: reader.wide_table::<u16, _>(10)?,
            brushes: reader.table(14)?,
            brush_sides: reader.wide_table::<[u16; 2], _>(15)?,
            pop: reader.table(16)?,
            areas: reader.table(17)?,
            area_portals: reader.table(18)?,
        },
        ..Bsp::default()
    };
    bsp.count_quake2_world_leaves();
    Ok(bsp)
}

/// The bytes of each lump.
pub fn stored(bsp: &Bsp, format: Format) -> Vec<Cow<'_, [u8]>> {
    let own = &bsp.quake2;
    let tex_info = |(&TexInfo { axes, flags, .. }, &texture)| StoredTexInfo { axes, flags, texture };
    let leaf = |(leaf, &LeafLinks { cluster, area, brushes }): (&Leaf, _)| StoredLeaf {
        contents: leaf.contents,
        cluster,
        area,
        bounds: leaf.bounds,
        faces: Run { first: leaf.first_face, count: leaf.face_count },
        brushes,
    };
    let model = |model: &Model| StoredModel {
        bounds: model.bounds,
        origin: model.origin,
        head: model.heads[0],
        faces: Run { first: model.first_face, count: model.face_count },
    };
    let tex_infos: Vec<_> = bsp.tex_infos.iter().zip(&own.textures).map(tex_info).collect();
    let leaves: Vec<_> = bsp.leaves.iter().zip(&own.leaves).map(leaf).collect();
    let models: Vec<_> = bsp.models.iter().map(model).collect();
    vec![
        (&bsp.entities).into(),
        cast_slice(&bsp.planes).into(),
        cast_slice(&bsp.vertices).into(),
        (&bsp.visibility).into(),
        stored_as::<NarrowNode, _>(&bsp.nodes, format),
        cast_slice(&tex_infos).to_vec().into(),
        stored_as::<NarrowFace, _>(&bsp.faces, format),
        (&bsp.lighting).into(),
        stored_as::<NarrowLeaf, _>(&leaves, format).into_owned().into(),
        stored_as::<u16, _>(&bsp.leaf_faces, format),
        stored_as::<u16, _>(&own.leaf_brushes, format),
        stored_as::<[u16; 2], _>(&bsp.edges, format),
        cast_slice(&bsp.face_edges).into(),
        cast_slice(&models).to_vec().into(),
        cast_slice(&own.brushes).into(),
        stored_as::<[u16; 2], _>(&own.brush_sides, format),
        (&own.pop).into(),
        cast_slice(&own.areas).into(),
        cast_slice(&own.area_portals).into(),
    ]
}
