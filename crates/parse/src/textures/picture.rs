//! A texture's texels, and the ones that stand in when it is missing.

use crate::map::Tail;
use glam::UVec2;
use portcullis_format::pictures::level_size;
use portcullis_format::{Image, ImageId, MaterialFlags, Palette, PaletteId, Run, Scene};
use std::io;

pub use portcullis_format::pictures::SIZE_LIMIT;

/// How many mip levels Quake's own formats hold.
pub const QUAKE_LEVELS: u32 = 4;
pub const PLACEHOLDER_SIZE: UVec2 = UVec2::splat(64);

pub enum Colours {
    /// Red, green, blue and alpha.
    Direct,
    /// Indices into the game's palette.
    Game,
    /// Indices into this.
    Own(Box<Palette>),
}

pub struct Picture {
    pub size: UVec2,
    pub levels: u32,
    pub colours: Colours,
    /// The levels one after another.
    pub pixels: Vec<u8>,
    /// What a Quake 2 texture says about the sides that it is on.
    pub flags: Option<Tail>,
}

pub fn damaged() -> io::Error {
    io::Error::other("it is cut short or damaged")
}

/// `N` little-endian words from `offset` on.
pub fn words<const N: usize>(bytes: &[u8], offset: usize) -> io::Result<[u32; N]> {
    let (words, _) = bytes.get(offset..offset + 4 * N).ok_or_else(damaged)?.as_chunks();
    Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
}

impl Picture {
    /// Reads the width, height and four level offsets at `header`, as WADs and `.wal` files store them.
    /// Also gives the bytes that follow the last level.
    pub fn from_quake_levels(bytes: &[u8], header: usize) -> io::Result<(Self, &[u8])> {
        let [width, height, offsets @ ..] = words::<6>(bytes, header)?;
        let size = UVec2::new(width, height);
        if size.min_element() == 0 || size.max_element() > SIZE_LIMIT || offsets[0] == 0 {
            return Err(damaged());
        }
        // Sizes that do not halve evenly are rounded differently by different tools.
        let levels = QUAKE_LEVELS.min((width | height).trailing_zeros() + 1);
        let mut pixels = Vec::with_capacity(bytes.len().min(size.element_product() as usize * 4 / 3));
        let mut rest = bytes;
        for (level, offset) in (0..QUAKE_LEVELS).zip(offsets) {
            let length = (size >> level).element_product() as usize;
            let texels;
            (texels, rest) =
                bytes.get(offset as usize..).and_then(|from| from.split_at_checked(length)).ok_or_else(damaged)?;
            pixels.extend(if level < levels { texels } else { &[] });
        }
        Ok((Self { size, levels, colours: Colours::Game, pixels, flags: None }, rest))
    }

    /// Adds it to the scene's tables.
    pub fn store(self, scene: &mut Scene) -> ImageId {
        let palette = match self.colours {
            Colours::Direct => PaletteId::NONE,
            Colours::Game => PaletteId(0),
            Colours::Own(own) => PaletteId(Run::append(scene.palettes.to_mut(), [*own]).first),
        };
        let pixels = Run::append(scene.pixels.to_mut(), self.pixels);
        let image = Image { width: self.size.x, height: self.size.y, levels: self.levels, palette, pixels };
        ImageId(Run::append(scene.images.to_mut(), [image]).first)
    }
}

/// A chequerboard whose colour follows from the name, so that a level with no textures can still be read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Placeholder {
    size: UVec2,
    shades: [u8; 2],
}

impl Placeholder {
    pub fn new(name: &[u8], flags: MaterialFlags) -> Self {
        // Pairs of shades in Quake's palette.
        const WALLS: [[u8; 2]; 8] =
            [[6, 9], [26, 31], [41, 45], [117, 123], [135, 131], [151, 147], [167, 163], [182, 177]];
        const SKY: [u8; 2] = [45, 47];
        const HOLE: u8 = 255;
        let hash = name.iter().fold(0usize, |hash, byte| (hash * 31 + usize::from(byte.to_ascii_lowercase())) % 1021);
        let (size, mut shades) = if flags.contains(MaterialFlags::SKY) {
            // Quake's engines take only this size, as two layers.
            (UVec2::new(256, 128), SKY)
        } else {
            (PLACEHOLDER_SIZE, WALLS[hash % WALLS.len()])
        };
        if flags.contains(MaterialFlags::ALPHA_TESTED) {
            shades[0] = HOLE;
        }
        Self { size, shades }
    }

    pub fn picture(self) -> Picture {
        let Self { size, shades } = self;
        let mut pixels = Vec::new();
        for level in 0..QUAKE_LEVELS {
            let size = level_size(size, level);
            let square = 4 - level;
            for y in 0..size.y {
                pixels.extend((0..size.x).map(|x| shades[((x ^ y) >> square & 1) as usize]));
            }
        }
        Picture { size, levels: QUAKE_LEVELS, colours: Colours::Game, pixels, flags: None }
    }
}
