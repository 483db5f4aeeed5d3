//! Materials and their images.

use crate::{ImageId, MaterialId, PaletteId, Run, Scene};
use glam::DVec2;

/// The images of a level, with their mip levels, take no more bytes than this.
pub const PIXEL_LIMIT: usize = 512 << 20;

/// The red, green and blue of each of 256 indices.
pub type Palette = [[u8; 3]; 256];

impl Scene<'_> {
    /// The width and height of a material's picture, and its first level as red, green, blue and alpha.
    ///
    /// Holes are clear, and a translucent picture with no alpha of its own is three fifths opaque.
    pub fn texels(&self, material: MaterialId) -> Option<([u32; 2], Vec<[u8; 4]>)> {
        let material = self.materials.get(material.index())?;
        let (size, mut texels) =
            self.image_texels(material.image, material.flags.contains(MaterialFlags::ALPHA_TESTED))?;
        let is_indexed = self.images[material.image.index()].palette.some().is_some();
        let has_no_alpha = || is_indexed || texels.iter().all(|texel| texel[3] == 255);
        let is_faded = material.flags.contains(MaterialFlags::TRANSLUCENT)
            && !material.flags.contains(MaterialFlags::VERTEX_ALPHA);
        if is_faded && has_no_alpha() {
            for texel in texels.iter_mut() {
                texel[3] = texel[3] / 5 * 3;
            }
        }
        Some((size, texels))
    }

    /// The width and height of a material's picture, in texels.
    #[inline]
    pub(crate) fn picture_size(&self, material: MaterialId) -> Option<DVec2> {
        let image = self.images.get(self.materials.get(material.index())?.image.index())?;
        Some(DVec2::new(image.width.into(), image.height.into()))
    }

    pub(crate) fn image_texels(&self, image: ImageId, has_holes: bool) -> Option<([u32; 2], Vec<[u8; 4]>)> {
        const HOLE: u8 = 255;
        let image = self.images.get(image.index())?;
        let bytes = image.pixels.of(&self.pixels);
        let count = (image.width as usize).checked_mul(image.height as usize).filter(|&count| count > 0)?;
        let texels = match self.palettes.get(image.palette.index()) {
            None => bytes.as_chunks().0.get(..count)?.to_vec(),
            Some(palette) => {
                let colour = |&index: &u8| {
                    let [red, green, blue] = palette[usize::from(index)];
                    [red, green, blue, if has_holes && index == HOLE { 0 } else { 255 }]
                };
                bytes.get(..count)?.iter().map(colour).collect()
            }
        };
        Some(([image.width, image.height], texels))
    }
}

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
        /// Its flat, opaque faces in the world reflect.
        const MIRROR = 1 << 5;
        /// Players have its picture already, so a BSP holds only its name and size.
        const EXTERNAL = 1 << 6;
        /// It shows its own colour, whatever the light and the exposure.
        const UNLIT = 1 << 7;
        /// The alpha of its vertex colours makes it see-through, even where its picture is solid.
        const VERTEX_ALPHA = 1 << 8;
    }
}

impl MaterialFlags {
    /// A picture that does not hide all that is behind it.
    pub const SEE_THROUGH: Self = Self::ALPHA_TESTED.union(Self::TRANSLUCENT);

    /// Whether a face with this material hides all that is behind it, in every engine.
    pub fn is_opaque(self) -> bool {
        !self.intersects(Self::SEE_THROUGH.union(Self::LIQUID))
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

    /// How an image is made from picture files, so that a level file need not hold its texels.
    pub struct Picture {
        /// Of the image's pixels as they were made. If they have changed since, they are stored as they are.
        pub checksum: u64,
        /// The image.
        pub image: ImageId,
        /// In [`Scene::picture_files`](crate::Scene::picture_files): a PNG, JPEG, WebP, KTX2 or TGA file; empty for white.
        pub colours: Run,
        /// Likewise the file that gives the alpha instead, by its own or else by its red; or empty.
        pub mask: Run,
        /// Multiplies every texel, in 255ths.
        pub tint: [u8; 4],
        /// Texels with less alpha become clear, and the rest solid, unless it is [`Picture::BLENDED`].
        pub least_alpha: u32,
        /// A file's picture is halved until no side has more texels than this.
        pub longest_side: u32,
    }
}
