//! Picture files, and how the texels of an image are made from them.

mod ktx2;

pub use image::{ImageFormat, RgbaImage};
pub use ktx2::is_ktx2;

use crate::file::checksum;
use crate::{ImageId, Picture, Run};
use glam::UVec2;
use image::{ImageReader, Limits, imageops};
use std::io::{self, Cursor};

/// No picture may be wider or higher than this many texels.
pub const SIZE_LIMIT: u32 = 8192;

/// The side of a plain colour's picture: the least that a Quake BSP takes.
const PLAIN_SIZE: u32 = 16;

fn reader(file: &[u8], likely: ImageFormat) -> io::Result<ImageReader<Cursor<&[u8]>>> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(SIZE_LIMIT);
    limits.max_image_height = Some(SIZE_LIMIT);
    let mut reader = ImageReader::with_format(Cursor::new(file), likely).with_guessed_format()?;
    reader.limits(limits);
    Ok(reader)
}

/// The width and height of the picture in `file`.
///
/// # Errors
/// As [`decode`].
pub fn size(file: &[u8], likely: ImageFormat) -> io::Result<UVec2> {
    if is_ktx2(file) {
        return ktx2::size(file);
    }
    reader(file, likely)?.into_dimensions().map(UVec2::from).map_err(io::Error::other)
}

/// The texels of a PNG, JPEG, WebP, KTX2 or TGA `file`. It is of the `likely` format unless its contents tell another.
///
/// # Errors
/// If it is damaged, of another format, or too large.
pub fn decode(file: &[u8], likely: ImageFormat) -> io::Result<RgbaImage> {
    if is_ktx2(file) {
        return ktx2::texels(file);
    }
    let image = reader(file, likely)?.decode().map_err(io::Error::other)?.into_rgba8();
    if image.is_empty() { Err(io::Error::other("it has no pixels")) } else { Ok(image) }
}

/// `size`, halved until no side is longer than `longest`.
pub fn fitted(mut size: UVec2, longest: u32) -> UVec2 {
    while size.max_element() > longest.max(1) {
        size = (size / 2).max(UVec2::ONE);
    }
    size
}

/// The size of a mip level of a picture of this `size`.
pub fn level_size(size: UVec2, level: u32) -> UVec2 {
    (size >> level).max(UVec2::ONE)
}

/// How many mip levels a picture of this `size` has, down to one texel.
pub fn level_count(size: UVec2) -> u32 {
    size.max_element().ilog2() + 1
}

/// The bytes of `image`, and then those of all its mip levels.
pub fn with_levels(image: RgbaImage) -> Vec<u8> {
    let size = UVec2::from(image.dimensions());
    let mut pixels = image.into_raw();
    let mut start = 0;
    for level in 0..level_count(size) - 1 {
        let smaller = halved(pixels[start..].as_chunks().0, level_size(size, level));
        start = pixels.len();
        pixels.extend(smaller.as_flattened());
    }
    pixels
}

/// The next mip level: each texel is the mean of four.
fn halved(texels: &[[u8; 4]], size: UVec2) -> Vec<[u8; 4]> {
    let half = level_size(size, 1);
    let texel = |x: u32, y: u32| texels[(y.min(size.y - 1) * size.x + x.min(size.x - 1)) as usize];
    let mean = |x, y| {
        let four = [texel(x, y), texel(x + 1, y), texel(x, y + 1), texel(x + 1, y + 1)];
        std::array::from_fn(|channel| ((four.iter().map(|texel| u16::from(texel[channel])).sum::<u16>() + 2) / 4) as u8)
    };
    (0..half.y).flat_map(|y| (0..half.x).map(move |x| mean(2 * x, 2 * y))).collect()
}

impl Picture {
    /// The value of [`least_alpha`](Self::least_alpha) that keeps each texel's own alpha.
    pub const BLENDED: u32 = 256;

    /// One that is still to be given its image and its files.
    pub fn new(tint: [u8; 4], least_alpha: u32, longest_side: u32) -> Self {
        let no_file = Run::default();
        Self { checksum: 0, image: ImageId::NONE, colours: no_file, mask: no_file, tint, least_alpha, longest_side }
    }

    /// Its first level, from what its two files show.
    pub fn mixed(&self, colours: Option<RgbaImage>, mask: Option<RgbaImage>) -> RgbaImage {
        let [colours, mask] = [colours, mask].map(|image| image.map(|image| self.reduced(image)));
        let mut image = colours.unwrap_or_else(|| {
            let (width, height) = mask.as_ref().map_or((PLAIN_SIZE, PLAIN_SIZE), RgbaImage::dimensions);
            RgbaImage::from_pixel(width, height, [u8::MAX; 4].into())
        });
        if let Some(mask) = mask {
            let channel = if mask.pixels().any(|texel| texel[3] < u8::MAX) { 3 } else { 0 };
            let (width, height) = image.dimensions();
            for (x, y, texel) in image.enumerate_pixels_mut() {
                texel[3] = mask[(x * mask.width() / width, y * mask.height() / height)][channel];
            }
        }
        for texel in image.as_chunks_mut::<4>().0 {
            for (channel, tint) in texel.iter_mut().zip(self.tint) {
                *channel = ((u16::from(*channel) * u16::from(tint) + 127) / 255) as u8;
            }
            if self.least_alpha != Self::BLENDED {
                texel[3] = if u32::from(texel[3]) < self.least_alpha { 0 } else { u8::MAX };
            }
        }
        image
    }

    fn reduced(&self, image: RgbaImage) -> RgbaImage {
        let size = fitted(image.dimensions().into(), self.longest_side);
        if size == image.dimensions().into() { image } else { imageops::thumbnail(&image, size.x, size.y) }
    }

    /// The same, noting that it gave `image`, whose levels are `pixels`.
    #[must_use]
    pub fn giving(self, image: ImageId, pixels: &[u8]) -> Self {
        Self { image, checksum: checksum(pixels), ..self }
    }

    pub(crate) fn gave(&self, pixels: &[u8]) -> bool {
        self.checksum == checksum(pixels)
    }

    /// All the levels of its image; `None` if one of its `files` is damaged.
    pub(crate) fn pixels(&self, files: &[u8]) -> Option<Vec<u8>> {
        // Only TGA cannot be told by its contents.
        let read = |file: Run| (file.count > 0).then(|| decode(file.of(files), ImageFormat::Tga)).transpose().ok();
        Some(with_levels(self.mixed(read(self.colours)?, read(self.mask)?)))
    }
}
