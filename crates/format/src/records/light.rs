//! Baked light: an atlas of lightmaps for the mesh, and probes for what moves.

use crate::{LazyTable, Table};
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
    pub vertices: LazyTable<'a, LightVertex>,
    /// The styles that are dark until the game switches them on.
    pub off_styles: Table<'a, u8>,
    /// For each probe its place in the grid, counted along x, then y, then z. They ascend.
    pub probe_places: Table<'a, u32>,
    /// Those points of the grid that are in open space.
    pub probes: Table<'a, Probe>,
    /// One if the light is physical, as a mesh's is; otherwise none, and the next two tables are empty too.
    pub exposure: Table<'a, Exposure>,
    /// The [`atlas`](Self::atlas) in linear light, with high dynamic range. At 1 a surface shows its own colour.
    pub hdr_atlas: Table<'a, HdrColour>,
    /// The sides of the [`probes`](Self::probes), likewise.
    pub hdr_probes: Table<'a, [HdrColour; 6]>,
}

/// Linear red, green and blue in nine bits each, and their exponent in five: the texture format `RGB9_E5`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct HdrColour(pub u32);

impl HdrColour {
    /// What a mantissa of 1 stands for.
    #[inline]
    fn step(exponent: u32) -> f32 {
        f32::from_bits((exponent + 127 - 24) << 23)
    }

    /// The nearest to `light`. A channel is cut off below 0 and above 65,408.
    #[inline]
    pub fn new(light: Vec3) -> Self {
        let fits = |&exponent: &u32| light.max_element() < 511.5 * Self::step(exponent);
        let exponent = (0..31).find(fits).unwrap_or(31);
        let [red, green, blue] = (light / Self::step(exponent) + 0.5).to_array().map(|part| (part as u32).min(511));
        Self(red | green << 9 | blue << 18 | exponent << 27)
    }

    /// Its red, green and blue.
    #[inline]
    pub fn get(self) -> Vec3 {
        (UVec3::new(self.0, self.0 >> 9, self.0 >> 18) & 511).as_vec3() * Self::step(self.0 >> 27)
    }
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

    /// How physical light is scaled for showing.
    pub struct Exposure {
        /// The lux that are stored as 1.
        pub white: f32,
        /// The lux that the sky gave to a surface in the open.
        pub sky: Vec3,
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
