//! One texture as a BSP stores it: a name, and four sizes of the picture in the game's palette.

use portcullis_format::{Image, Material, MaterialFlags, Palette, PaletteId, Scene};
use rustc_hash::FxHashMap;

/// The longest name, in bytes.
pub(super) const NAME_LIMIT: usize = 15;
const LEVELS: u32 = 4;
const HEADER_SIZE: u32 = 40;
/// Engines refuse a texture whose sides are not multiples of this.
const SIDE_STEP: u32 = 16;
/// From this index on, colours glow in the dark.
const FIRST_GLOWING: usize = 224;
/// A hole, in a texture that has them.
const HOLE: u8 = 255;

fn stored_size(image: &Image) -> [u32; 2] {
    [image.width, image.height].map(|side| side.max(1).next_multiple_of(SIDE_STEP))
}

/// How much wider and taller the stored picture is than `image`.
pub(super) fn stretch(image: &Image) -> [f32; 2] {
    let [width, height] = stored_size(image);
    [width as f32 / image.width.max(1) as f32, height as f32 / image.height.max(1) as f32]
}

pub(super) fn encode(scene: &Scene, name: &[u8], material: &Material) -> Vec<u8> {
    let image = &scene.images[material.image.index()];
    let [width, height] = stored_size(image);
    let mut bytes = name.to_vec();
    bytes.resize(NAME_LIMIT + 1, 0);
    let start = |level: u32| HEADER_SIZE + (0..level).map(|above| (width >> above) * (height >> above)).sum::<u32>();
    bytes.extend([width, height].into_iter().chain((0..LEVELS).map(start)).flat_map(u32::to_le_bytes));

    let has_holes = material.flags.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::SKY);
    // The front layer of a sky has its holes at index 0.
    let hole = if material.flags.contains(MaterialFlags::SKY) { 0 } else { HOLE };
    let mut known = FxHashMap::default();
    let mut index_of = |texel: &[u8]| match *texel {
        [index] if image.palette == PaletteId(0) || (has_holes && index == hole) => index,
        [index] => {
            let colour = scene.palettes[image.palette.index()][usize::from(index)];
            *known.entry(colour).or_insert_with(|| nearest(&scene.palettes[0], colour))
        }
        [red, green, blue, alpha] if alpha >= 128 || !has_holes => {
            *known.entry([red, green, blue]).or_insert_with(|| nearest(&scene.palettes[0], [red, green, blue]))
        }
        _ => hole,
    };
    let texel_size = if image.palette == PaletteId::NONE { 4 } else { 1 };
    let (mut source, mut size) =
        (image.pixels.of(&scene.pixels), [image.width, image.height].map(|side| side as usize));
    for level in 0..LEVELS {
        let [columns, rows] = [width, height].map(|side| (side >> level) as usize);
        if image.palette == PaletteId(0) && size == [columns, rows] {
            bytes.extend(&source[..columns * rows]);
        } else {
            for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
                let at = row * size[1] / rows * size[0] + column * size[0] / columns;
                bytes.push(index_of(&source[at * texel_size..][..texel_size]));
            }
        }
        if level + 1 < image.levels {
            (source, size) = (&source[size[0] * size[1] * texel_size..], size.map(|side| (side / 2).max(1)));
        }
    }
    bytes
}

/// The index nearest to `colour`. One that glows is taken only for its exact colour.
fn nearest(palette: &Palette, colour: [u8; 3]) -> u8 {
    let error = |index: &usize| (0..3).map(|c| u32::from(palette[*index][c].abs_diff(colour[c])).pow(2)).sum::<u32>();
    let allowed = (0..usize::from(HOLE)).filter(|&index| index < FIRST_GLOWING || palette[index] == colour);
    allowed.min_by_key(error).unwrap_or_default() as u8
}
