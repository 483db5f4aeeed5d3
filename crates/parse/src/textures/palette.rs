//! The colours of indexed pictures.

use portcullis_format::Palette;

/// The standard Quake palette: the 768 bytes of `gfx/palette.lmp`, taken from LibreQuake.
pub const QUAKE: Palette = bytemuck::must_cast(*include_bytes!("quake.pal"));

/// The palette at the start of `bytes`.
pub fn from_bytes(bytes: &[u8]) -> Option<Palette> {
    bytes.as_chunks().0.first_chunk().copied()
}
