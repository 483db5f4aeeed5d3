//! Baked light: an atlas of lightmaps for the mesh, and probes for what moves.

use crate::Table;
use glam::{UVec3, Vec2, Vec3};

/// The value of a luxel or a probe at which a texture shows its own colour.
pub const FULL_LIGHT: f32 = 128.0;

/// Marks a layer that is absent.
pub const NO_STYLE: u8 = 255;

/// The light stage's result. A level that is unlit, or has no lights, has none of these tables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lighting<'a> {
    /// Exactly one.
    pub bake: Table<'a, Bake>,
    /// Red, green, blue and 255, top row first. It is sampled with bilinear filtering, and has no mip levels.
    pub atlas: Table<'a, [u8; 4]>,
    /// One for each of the mesh's vertices.
    pub vertices: Table<'a, LightVertex>,
    /// The styles that are dark until the game switches them on.
    pub off_styles: Table<'a, u8>,
    /// For each probe its place in the grid, counted along x, then y, then z. They ascend.
    pub probe_places: Table<'a, u32>,
    /// Those points of the grid that are in open space.
    pub probes: Table<'a, Probe>,
}

record! {
    /// The sizes of the atlas and of the probes' grid, and how they were baked.
    pub struct Bake {
        /// The atlas's width and height, in luxels.
        pub atlas_size: [u32; 2],
        /// The grid's lowest point.
        pub probe_origin: Vec3,
        /// The distance between its points.
        pub probe_spacing: f32,
        /// How many points it has along each axis.
        pub probe_counts: UVec3,
        /// 1 for a draft, and 0 for full quality.
        pub is_draft: u32,
        /// How often light was reflected.
        pub bounces: u32,
        /// Each luxel is the mean of this many samples across by as many down.
        pub samples: u32,
    }

    /// Where a vertex's light is in the atlas. The light is the sum of its layers, each times its style's brightness.
    pub struct LightVertex {
        /// Of the first layer, in atlas widths and heights.
        pub uv: Vec2,
        /// How much farther across each next layer is.
        pub layer_step: f32,
        /// Each layer's style, then [`NO_STYLE`].
        pub styles: [u8; 4],
    }

    /// The light at a point in open space, with every style at its normal brightness and every switch as it starts.
    pub struct Probe {
        /// On surfaces that face +x, -x, +y, -y, +z and -z: red, green, blue and 255.
        pub sides: [[u8; 4]; 6],
    }
}
