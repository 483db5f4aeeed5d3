//! Textures that are files of their own.

use super::ktx2;
use super::picture::{Colours, Picture, SIZE_LIMIT, level_size};
use super::wal;
use glam::UVec2;
use image::{ImageFormat, ImageReader, Limits, RgbaImage};
use std::io::{self, Cursor};
use std::path::Path;

/// In order of preference. A `.wal` goes first because it holds flags, and sets the size that sides are aligned to.
pub const EXTENSIONS: [&str; 5] = ["wal", "png", "tga", "jpg", "jpeg"];

pub fn decode(path: &Path, bytes: &[u8]) -> io::Result<Picture> {
    if ImageFormat::from_path(path).is_err() { wal::decode(bytes) } else { texels(path, bytes).map(with_levels) }
}

/// The contents tell the format, except for TGA, which only `path` does.
fn reader<'a>(path: &Path, bytes: &'a [u8]) -> io::Result<ImageReader<Cursor<&'a [u8]>>> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(SIZE_LIMIT);
    limits.max_image_height = Some(SIZE_LIMIT);
    let format = ImageFormat::from_path(path).unwrap_or(ImageFormat::Png);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format).with_guessed_format()?;
    reader.limits(limits);
    Ok(reader)
}

pub fn size(path: &Path, bytes: &[u8]) -> io::Result<UVec2> {
    if ktx2::is_ktx2(bytes) {
        return ktx2::size(bytes);
    }
    reader(path, bytes)?.into_dimensions().map(UVec2::from).map_err(io::Error::other)
}

/// Of a picture of this size, with its mip levels.
pub fn byte_count(size: UVec2) -> u64 {
    size.as_u64vec2().element_product() * 16 / 3
}

/// About how many bytes [`decode`] gives.
pub fn decoded_size(path: &Path, bytes: &[u8]) -> u64 {
    if ImageFormat::from_path(path).is_err() { bytes.len() as u64 } else { size(path, bytes).map_or(0, byte_count) }
}

pub fn texels(path: &Path, bytes: &[u8]) -> io::Result<RgbaImage> {
    if ktx2::is_ktx2(bytes) {
        return ktx2::texels(bytes);
    }
    let image = reader(path, bytes)?.decode().map_err(io::Error::other)?.into_rgba8();
    if image.is_empty() { Err(io::Error::other("it has no pixels")) } else { Ok(image) }
}

pub fn with_levels(image: RgbaImage) -> Picture {
    let size = UVec2::from(image.dimensions());
    let levels = size.max_element().ilog2() + 1;
    let mut pixels = image.into_raw();
    let mut start = 0;
    for level in 0..levels - 1 {
        let smaller = halved(pixels[start..].as_chunks().0, level_size(size, level));
        start = pixels.len();
        pixels.extend(smaller.as_flattened());
    }
    Picture { size, levels, colours: Colours::Direct, pixels, flags: None }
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
