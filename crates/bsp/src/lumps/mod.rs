//! A BSP in memory: every lump as a table of wide records, read from and written to any of the formats.

mod file;
mod limits;
mod quake;
pub mod quake2;
mod records;
pub(crate) mod rows;
mod visibility;

pub use limits::Limit;
pub use records::{ClipNode, Face, Leaf, Model, Node, Plane, TexInfo, contents};
pub use visibility::Ambience;

use crate::Engine;
use glam::Vec3;
use portcullis_format::Run;

/// The magic and the version of a `.lit` file.
pub const LIT_HEADER: &[u8] = b"QLIT\x01\0\0\0";

/// How a BSP is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The original, with 16-bit indices and bounds.
    Bsp29,
    /// The same lumps with 32-bit indices and bounds.
    Bsp2,
    /// Version 30: the records of BSP29, for [`Engine::HalfLife`].
    HalfLife,
    /// Quake 2's version 38, with 16-bit indices and bounds.
    Quake2,
    /// The same lumps with 32-bit indices and bounds.
    Qbism,
}

impl Format {
    /// The engines that load it.
    pub fn engine(self) -> Engine {
        match self {
            Self::Bsp29 | Self::Bsp2 => Engine::Quake,
            Self::HalfLife => Engine::HalfLife,
            Self::Quake2 | Self::Qbism => Engine::Quake2,
        }
    }

    /// What mappers call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bsp29 => "BSP29",
            Self::Bsp2 => "BSP2",
            Self::HalfLife => "BSP30",
            Self::Quake2 => "IBSP38",
            Self::Qbism => "Qbism",
        }
    }

    /// Whether its indices have 32 bits.
    pub fn is_wide(self) -> bool {
        self.engine().wide_format() == Some(self)
    }
}

/// A named lump that follows the standard ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BspxLump {
    /// Padded with zeros.
    pub name: [u8; 24],
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl BspxLump {
    /// A lump named by the first 23 bytes of `name`.
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        let mut padded = [0; 24];
        for (slot, byte) in padded[..23].iter_mut().zip(name.bytes()) {
            *slot = byte;
        }
        Self { name: padded, bytes }
    }
}

/// A whole BSP. Reading does not check that its indices are in range, and the methods do not rely on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bsp {
    /// Whose conventions its lumps follow.
    pub engine: Engine,
    /// The entities as text, with the closing zero byte.
    pub entities: Vec<u8>,
    /// The planes of nodes, clip nodes and faces.
    pub planes: Vec<Plane>,
    /// The texture lump as stored: a count, an offset for each, then their headers and pixels.
    pub textures: Vec<u8>,
    /// The ends of edges.
    pub vertices: Vec<Vec3>,
    /// The run-length coded rows; see [`Self::set_visibility`].
    pub visibility: Vec<u8>,
    /// The drawn trees.
    pub nodes: Vec<Node>,
    /// The ways in which faces are painted.
    pub tex_infos: Vec<TexInfo>,
    /// The polygons.
    pub faces: Vec<Face>,
    /// The faces' lightmaps, with [`Engine::luxel_bytes`] for each luxel.
    pub lighting: Vec<u8>,
    /// The clip hulls.
    pub clip_nodes: Vec<ClipNode>,
    /// Leaf 0, then the world's, then the other models'.
    pub leaves: Vec<Leaf>,
    /// The faces that each leaf lists ("marksurfaces").
    pub leaf_faces: Vec<u32>,
    /// Pairs of vertices. Edge 0 is unused.
    pub edges: Vec<[u32; 2]>,
    /// Each face's edges; a negative one runs backward ("surfedges").
    pub face_edges: Vec<i32>,
    /// The world, then the brush entities.
    pub models: Vec<Model>,
    /// What only Quake 2 has. That game has no texture lump and no clip nodes.
    pub quake2: quake2::Lumps,
    /// The BSPX lumps.
    pub bspx: Vec<BspxLump>,
    /// Whatever else followed the last lump.
    pub trailer: Vec<u8>,
}

impl Bsp {
    /// The leaves that visibility covers: the world's, without leaf 0.
    pub fn world_leaves(&self) -> &[Leaf] {
        Run { first: 1, count: self.models.first().map_or(0, |world| world.leaf_count) }.of(&self.leaves)
    }

    /// The indices of the faces that `leaf` lists.
    pub fn faces_of(&self, leaf: &Leaf) -> &[u32] {
        Run { first: leaf.first_face, count: leaf.face_count }.of(&self.leaf_faces)
    }

    /// Whether `lit` is a `.lit` file that holds this BSP's own light in colour.
    pub fn is_coloured_by(&self, lit: &[u8]) -> bool {
        if let Some(samples) = lit.strip_prefix(crate::light::HDR_HEADER) {
            return samples.len() == 4 * self.lighting.len();
        }
        let Some((luxels, [])) = lit.strip_prefix(LIT_HEADER).map(<[u8]>::as_chunks) else { return false };
        luxels.iter().map(|&[red, green, blue]| red.max(green).max(blue)).eq(self.lighting.iter().copied())
    }

    /// The index of the leaf of the world that holds `point`; `None` in a damaged tree.
    pub fn leaf_at(&self, point: Vec3) -> Option<usize> {
        let mut child = self.models.first()?.heads[0];
        for _ in 0..=self.nodes.len() {
            let Ok(index) = usize::try_from(child) else { return Some(!child as usize) };
            let node = self.nodes.get(index)?;
            let plane = self.planes.get(node.plane as usize)?;
            child = node.children[usize::from(plane.normal.dot(point) < plane.distance)];
        }
        None
    }

    /// The name of a texture, or `None` where the file leaves it out.
    pub fn texture_name(&self, texture: i32) -> Option<&[u8]> {
        let padded = match self.engine {
            Engine::Quake2 => &self.quake2.textures.get(usize::try_from(texture).ok()?)?.name[..],
            Engine::Quake | Engine::HalfLife => self.texture(texture)?.first_chunk::<16>()?,
        };
        padded.split(|&byte| byte == 0).next()
    }

    /// Whether engines draw the faces of `tex_info` without a lightmap, at any size.
    pub fn is_special(&self, tex_info: &TexInfo) -> bool {
        use quake2::surface::{NO_DRAW, SKY, WARP};
        let flags = if self.engine == Engine::Quake2 { (SKY | WARP | NO_DRAW) as i32 } else { TexInfo::SPECIAL };
        tex_info.flags & flags != 0
    }

    /// The texture lump, from a texture's header on.
    pub(crate) fn texture(&self, texture: i32) -> Option<&[u8]> {
        let number = |index: usize| {
            usize::try_from(i32::from_le_bytes(*self.textures.get(index.checked_mul(4)?..)?.first_chunk()?)).ok()
        };
        let count = number(0)?;
        let offset = number(1 + usize::try_from(texture).ok().filter(|&texture| texture < count)?)?;
        self.textures.get(offset..)
    }
}
