//! Textures that are files of their own.

use super::picture::{Colours, Picture};
use super::wal;
use glam::UVec2;
use portcullis_format::pictures::{self, ImageFormat, RgbaImage};
use std::io;
use std::path::Path;

/// In order of preference. A `.wal` goes first because it holds flags, and sets the size that sides are aligned to.
pub const EXTENSIONS: [&str; 5] = ["wal", "png", "tga", "jpg", "jpeg"];

pub fn decode(path: &Path, bytes: &[u8]) -> io::Result<Picture> {
    if ImageFormat::from_path(path).is_err() { wal::decode(bytes) } else { texels(path, bytes).map(with_levels) }
}

/// The contents tell the format, except for TGA, which only `path` does.
fn likely_format(path: &Path) -> ImageFormat {
    ImageFormat::from_path(path).unwrap_or(ImageFormat::Png)
}

pub fn size(path: &Path, bytes: &[u8]) -> io::Result<UVec2> {
    pictures::size(bytes, likely_format(path))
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
    pictures::decode(bytes, likely_format(path))
}

pub fn with_levels(image: RgbaImage) -> Picture {
    let size = UVec2::from(image.dimensions());
    let pixels = pictures::with_levels(image);
    Picture { size, levels: pictures::level_count(size), colours: Colours::Direct, pixels, flags: None }
}
