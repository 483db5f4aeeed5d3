//! Basis Universal pictures in KTX2 files.

use super::SIZE_LIMIT;
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use glam::UVec2;
use image::RgbaImage;
use std::io;

/// Whether a file starts as one of KTX2 does.
pub fn is_ktx2(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xabKTX 20\xbb\r\n\x1a\n")
}

pub(super) fn size(bytes: &[u8]) -> io::Result<UVec2> {
    let size = UVec2::from(words(bytes, 20)?);
    if size.min_element() == 0 || size.max_element() > SIZE_LIMIT {
        return Err(io::Error::other(format!("it is not a picture of 1 to {SIZE_LIMIT} texels a side")));
    }
    Ok(size)
}

/// Its largest level.
pub(super) fn texels(bytes: &[u8]) -> io::Result<RgbaImage> {
    let size = size(bytes)?;
    let [_depth, layers, faces, levels] = words(bytes, 28)?;
    let [inflated, inflated_high] = words(bytes, 96)?;
    // The transcoder makes room for whatever the header claims.
    if layers > 1 || faces > 1 || levels > 32 || inflated_high > 0 || inflated > 4 * (size + 12).element_product() {
        return Err(io::Error::other("it is damaged, or not one flat picture"));
    }
    let transcoder = Transcoder::new(bytes).map_err(|_| io::Error::other("it is damaged, or not ETC1S or UASTC"))?;
    let texels = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(|_| damaged())?;
    RgbaImage::from_raw(size.x, size.y, texels).ok_or_else(damaged)
}

fn words<const N: usize>(bytes: &[u8], offset: usize) -> io::Result<[u32; N]> {
    bytes.get(offset..offset + 4 * N).map(bytemuck::pod_read_unaligned).ok_or_else(damaged)
}

fn damaged() -> io::Error {
    io::Error::other("it is cut short or damaged")
}
