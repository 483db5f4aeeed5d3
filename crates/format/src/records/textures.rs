//! Materials and their images.

use crate::{ImageId, MaterialId, PaletteId, Run};

/// The red, green and blue of each of 256 indices.
pub type Palette = [[u8; 3]; 256];

flags! {
    /// How a material is drawn.
    pub struct MaterialFlags {
        /// It shows the sky.
        const SKY = 1;
        /// It is the surface of a liquid.
        const LIQUID = 1 << 1;
        /// Texels of index 255, or of less than half alpha, are holes.
        const ALPHA_TESTED = 1 << 2;
        /// It is blended over what lies behind.
        const TRANSLUCENT = 1 << 3;
        /// No picture of this name was found; its image is a placeholder.
        const MISSING = 1 << 4;
    }
}

record! {
    /// A named texture.
    pub struct Material {
        /// In [`Scene::text`](crate::Scene::text), spelt as where it was found.
        pub name: Run,
        /// Its picture; never `NONE`.
        pub image: ImageId,
        /// How it is drawn.
        pub flags: MaterialFlags,
        /// The next frame of its animation, or `NONE`.
        pub next_frame: MaterialId,
    }

    /// A picture and its mip levels.
    pub struct Image {
        /// Of the first level, in texels.
        pub width: u32,
        /// Of the first level, in texels.
        pub height: u32,
        /// How many levels are stored. Each is half the size of the one before, rounded down but at least 1.
        pub levels: u32,
        /// With a palette a texel is one index; with `NONE` it is red, green, blue and alpha.
        pub palette: PaletteId,
        /// In [`Scene::pixels`](crate::Scene::pixels): the levels one after another, top row first.
        pub pixels: Run,
    }
}
