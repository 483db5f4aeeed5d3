//! The files that go beside a level, and how to tell one that a compiler wrote from somebody's work.

use super::input;
use portcullis::bsp::{Bsp, LIT_HEADER};
use std::hash::Hasher;
use std::path::{Path, PathBuf};

/// A kind of file that describes the level beside it.
#[derive(Clone, Copy, PartialEq)]
pub enum SideFile {
    /// The way out of a level that leaks.
    LeakPath,
    /// The lightmaps in colour.
    ColouredLight,
    /// For each luxel, the direction that its light comes from.
    LightDirections,
    /// The portals, for `vis` and editors.
    Portals,
    /// The lighting keys of each texture alignment, which a BSP has no room for.
    LightKeys,
}

impl SideFile {
    /// Where it goes for the level at `level`.
    pub fn path(self, level: &Path) -> PathBuf {
        level.with_extension(match self {
            Self::LeakPath => "pts",
            Self::ColouredLight => "lit",
            Self::LightDirections => "lux",
            Self::Portals => "prt",
            Self::LightKeys => "texinfo.json",
        })
    }

    /// Whether an engine or a tool would load a stale one unasked, and misread the level by it.
    pub fn is_loaded_unasked(self) -> bool {
        self != Self::LeakPath
    }

    /// `contents` as they are written. The kinds that people edit end with a signature.
    pub fn signed(self, contents: &[u8]) -> Vec<u8> {
        match self {
            Self::LeakPath | Self::LightKeys => [contents, &signature(contents)].concat(),
            Self::ColouredLight | Self::LightDirections | Self::Portals => contents.to_vec(),
        }
    }

    /// Whether a compiler wrote `bytes` for the level that is now at `level`, and nobody has changed them.
    pub fn is_compiled(self, bytes: &[u8], level: &Path) -> bool {
        match self {
            Self::LeakPath | Self::LightKeys => is_signed(bytes),
            Self::ColouredLight => input::read_bsp(level).is_ok_and(|(bsp, _)| bsp.is_coloured_by(bytes)),
            Self::LightDirections => {
                input::read_bsp(level).is_ok_and(|(bsp, _)| has_a_direction_per_luxel(bytes, &bsp))
            }
            Self::Portals => bytes.starts_with(b"PRT"),
        }
    }
}

fn has_a_direction_per_luxel(file: &[u8], bsp: &Bsp) -> bool {
    let Some(directions) = file.strip_prefix(LIT_HEADER) else { return false };
    // A direction takes three bytes.
    directions.len() * bsp.engine.luxel_bytes() == 3 * bsp.lighting.len()
}

fn is_signed(file: &[u8]) -> bool {
    file.split_last_chunk().is_some_and(|(contents, last)| *last == signature(contents))
}

/// A hash of `contents`, spelt in spaces and tabs so that every reader of the file passes over it.
fn signature(contents: &[u8]) -> [u8; 32] {
    let mut hasher = twox_hash::XxHash3_64::new();
    hasher.write(contents);
    let hash = hasher.finish();
    std::array::from_fn(|bit| if hash >> bit & 1 == 0 { b' ' } else { b'\t' })
}
