//! The records of a BSP's lumps. The wide ones are laid out as BSP2 stores them.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use portcullis_geom::Aabb;

macro_rules! records {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident { $($fields:tt)* })+) => {$(
        $(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
        $visibility struct $name { $($fields)* }
    )+};
}
pub(super) use records;

/// What fills a leaf, and the children that end a clip hull.
pub mod contents {
    /// Open air.
    pub const EMPTY: i32 = -1;
    /// A wall.
    pub const SOLID: i32 = -2;
    /// A liquid.
    pub const WATER: i32 = -3;
    /// A liquid.
    pub const SLIME: i32 = -4;
    /// A liquid.
    pub const LAVA: i32 = -5;
    /// The inside of a sky brush.
    pub const SKY: i32 = -6;
    /// Half-Life's water that flows toward +X. Counting down come +Y, -X, -Y and +Z.
    pub const FIRST_CURRENT: i32 = -9;
    /// Half-Life's water that flows down.
    pub const LAST_CURRENT: i32 = -14;
    /// Half-Life's see-through volume.
    pub const TRANSLUCENT: i32 = -15;
}

records! {
    /// The points where `normal · p = distance`.
    pub struct Plane {
        /// Of unit length.
        pub normal: Vec3,
        /// From the origin, along the normal.
        pub distance: f32,
        /// 0 to 2 for a normal along X, Y or Z; 3 to 5 for one that is nearest to that axis.
        pub kind: i32,
    }

    /// A division of the drawn tree.
    pub struct Node {
        /// In [`Bsp::planes`](super::Bsp::planes).
        pub plane: u32,
        /// Front and back: a node's index, or the complement (`!`) of a leaf's.
        pub children: [i32; 2],
        /// Around all that is below it.
        pub bounds: Aabb,
        /// In [`Bsp::faces`](super::Bsp::faces).
        pub first_face: u32,
        /// How many faces lie on its plane.
        pub face_count: u32,
    }

    /// How a texture lies on faces.
    pub struct TexInfo {
        /// For each of the texture's two axes, a direction and then an offset, in texels.
        pub axes: [[f32; 4]; 2],
        /// In [`Bsp::textures`](super::Bsp::textures), or in Quake 2's [own](super::quake2::Lumps::textures).
        pub texture: i32,
        /// [`Self::SPECIAL`] or 0; or Quake 2's [flags](super::quake2::surface).
        pub flags: i32,
    }

    /// A convex polygon.
    pub struct Face {
        /// In [`Bsp::planes`](super::Bsp::planes).
        pub plane: u32,
        /// 1 if it faces against its plane.
        pub side: u32,
        /// In [`Bsp::face_edges`](super::Bsp::face_edges).
        pub first_edge: u32,
        /// How many edges it has, clockwise from the front.
        pub edge_count: u32,
        /// In [`Bsp::tex_infos`](super::Bsp::tex_infos).
        pub tex_info: u32,
        /// The light style of each of its lightmaps; 255 for none.
        pub styles: [u8; 4],
        /// In [`Bsp::lighting`](super::Bsp::lighting), or -1.
        pub light_offset: i32,
    }

    /// A division of a clip hull.
    pub struct ClipNode {
        /// In [`Bsp::planes`](super::Bsp::planes).
        pub plane: u32,
        /// Front and back: a clip node's index, or one of the [`contents`].
        pub children: [i32; 2],
    }

    /// A convex volume of the drawn tree. Leaf 0 stands for all solid space.
    pub struct Leaf {
        /// One of the [`contents`], or Quake 2's [flags](super::quake2::contents).
        pub contents: i32,
        /// In [`Bsp::visibility`](super::Bsp::visibility); -1 if it sees everything.
        pub visibility_offset: i32,
        /// Around the leaf.
        pub bounds: Aabb,
        /// In [`Bsp::leaf_faces`](super::Bsp::leaf_faces).
        pub first_face: u32,
        /// How many faces it lists.
        pub face_count: u32,
        /// The volumes of the water, sky, slime and lava sounds.
        pub ambient: [u8; 4],
    }

    /// The world or a brush entity.
    pub struct Model {
        /// Around its brushes.
        pub bounds: Aabb,
        /// Unused by engines.
        pub origin: Vec3,
        /// The top of its drawn tree, then of each clip hull.
        pub heads: [i32; 4],
        /// How many leaves it has besides leaf 0.
        pub leaf_count: u32,
        /// In [`Bsp::faces`](super::Bsp::faces).
        pub first_face: u32,
        /// How many faces it has.
        pub face_count: u32,
    }

    pub(super) struct NarrowNode {
        plane: u32,
        children: [u16; 2],
        bounds: NarrowBounds,
        faces: [u16; 2],
    }

    pub(super) struct NarrowFace {
        plane: u16,
        side: u16,
        first_edge: u32,
        edge_count: u16,
        tex_info: u16,
        styles: [u8; 4],
        light_offset: i32,
    }

    pub(super) struct NarrowClipNode {
        plane: u32,
        children: [u16; 2],
    }

    pub(super) struct NarrowLeaf {
        contents: i32,
        visibility_offset: i32,
        bounds: NarrowBounds,
        faces: [u16; 2],
        ambient: [u8; 4],
    }

    pub(super) struct NarrowBounds {
        min: [i16; 3],
        max: [i16; 3],
    }
}

impl TexInfo {
    /// Sky or liquid: the face has no lightmap and is not subdivided.
    pub const SPECIAL: i32 = 1;
}

/// A record that the original formats store as `Narrow`, in 16-bit fields. Narrowing what was widened gives the same bytes.
pub(super) trait Wide<Narrow: Pod>: Pod {
    /// `count` is the number of records in the lump.
    fn widen(narrow: Narrow, count: usize) -> Self;

    /// The caller has checked the format's limits.
    fn narrow(self) -> Narrow;
}

/// Limit-raising engines take a child as negative only if it cannot be an index.
fn widen_children(children: [u16; 2], count: usize) -> [i32; 2] {
    children.map(|child| if usize::from(child) < count { child.into() } else { i32::from(child) - 0x1_0000 })
}

impl NarrowBounds {
    pub fn around(bounds: Aabb) -> Self {
        let narrow = |corner: Vec3| corner.to_array().map(|coordinate| coordinate as i16);
        Self { min: narrow(bounds.min.floor()), max: narrow(bounds.max.ceil()) }
    }

    pub fn widen(self) -> Aabb {
        Aabb { min: self.min.map(f32::from).into(), max: self.max.map(f32::from).into() }
    }
}

impl Wide<NarrowNode> for Node {
    fn widen(NarrowNode { plane, children, bounds, faces }: NarrowNode, count: usize) -> Self {
        let [first_face, face_count] = faces.map(u32::from);
        Self { plane, children: widen_children(children, count), bounds: bounds.widen(), first_face, face_count }
    }

    fn narrow(self) -> NarrowNode {
        NarrowNode {
            plane: self.plane,
            children: self.children.map(|child| child as u16),
            bounds: NarrowBounds::around(self.bounds),
            faces: [self.first_face as u16, self.face_count as u16],
        }
    }
}

impl Wide<NarrowFace> for Face {
    fn widen(face: NarrowFace, _: usize) -> Self {
        let NarrowFace { first_edge, styles, light_offset, .. } = face;
        let [plane, side, edge_count, tex_info] =
            [face.plane, face.side, face.edge_count, face.tex_info].map(u32::from);
        Self { plane, side, first_edge, edge_count, tex_info, styles, light_offset }
    }

    fn narrow(self) -> NarrowFace {
        let Self { first_edge, styles, light_offset, .. } = self;
        let [plane, side, edge_count, tex_info] =
            [self.plane, self.side, self.edge_count, self.tex_info].map(|field| field as u16);
        NarrowFace { plane, side, first_edge, edge_count, tex_info, styles, light_offset }
    }
}

impl Wide<NarrowClipNode> for ClipNode {
    fn widen(NarrowClipNode { plane, children }: NarrowClipNode, count: usize) -> Self {
        Self { plane, children: widen_children(children, count) }
    }

    fn narrow(self) -> NarrowClipNode {
        NarrowClipNode { plane: self.plane, children: self.children.map(|child| child as u16) }
    }
}

impl Wide<NarrowLeaf> for Leaf {
    fn widen(NarrowLeaf { contents, visibility_offset, bounds, faces, ambient }: NarrowLeaf, _: usize) -> Self {
        let [first_face, face_count] = faces.map(u32::from);
        Self { contents, visibility_offset, bounds: bounds.widen(), first_face, face_count, ambient }
    }

    fn narrow(self) -> NarrowLeaf {
        let Self { contents, visibility_offset, ambient, .. } = self;
        let faces = [self.first_face as u16, self.face_count as u16];
        NarrowLeaf { contents, visibility_offset, bounds: NarrowBounds::around(self.bounds), faces, ambient }
    }
}

impl Wide<u16> for u32 {
    fn widen(index: u16, _: usize) -> Self {
        index.into()
    }

    fn narrow(self) -> u16 {
        self as u16
    }
}

impl Wide<[u16; 2]> for [u32; 2] {
    fn widen(edge: [u16; 2], _: usize) -> Self {
        edge.map(u32::from)
    }

    fn narrow(self) -> [u16; 2] {
        self.map(u32::narrow)
    }
}
