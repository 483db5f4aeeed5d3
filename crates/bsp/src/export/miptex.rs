//! One texture as a BSP stores it: a name, and four sizes of the picture in the game's palette or its own.

use super::names::NAME_LIMIT;
use crate::Engine;
use portcullis_format::{Image, Material, MaterialFlags, Palette, PaletteId, Scene};
use rustc_hash::{FxHashMap, FxHashSet};

const LEVELS: u32 = 4;
const HEADER_SIZE: u32 = 40;
/// Engines refuse a texture whose sides are not multiples of this.
const SIDE_STEP: u32 = 16;
/// Engines read a sky as two square layers side by side: the front one, and the back.
const SKY_SIZE: [u32; 2] = [256, 128];
/// From this index on, colours glow in the dark.
const FIRST_GLOWING: usize = 224;
/// The index of a hole in a fence, and in the front layer of a sky.
const HOLE: u8 = 255;
const SKY_HOLE: u8 = 0;

/// Whether `image` is a sky that is laid out as the engines' two layers.
fn has_sky_layers(image: &Image) -> bool {
    image.width == 2 * image.height
}

fn stored_size(image: &Image, flags: MaterialFlags) -> [u32; 2] {
    let is_quake_sky = has_sky_layers(image) && image.palette == PaletteId(0);
    if flags.contains(MaterialFlags::SKY) && !is_quake_sky {
        return SKY_SIZE;
    }
    [image.width, image.height].map(|side| side.max(1).next_multiple_of(SIDE_STEP))
}

/// How much wider and taller the stored picture of `material` is than its own.
pub(super) fn stretch(scene: &Scene, material: &Material) -> [f32; 2] {
    let image = &scene.images[material.image.index()];
    let [width, height] = stored_size(image, material.flags);
    [width as f32 / image.width.max(1) as f32, height as f32 / image.height.max(1) as f32]
}

pub(super) fn encode(scene: &Scene, engine: Engine, name: &[u8], material: &Material) -> Vec<u8> {
    let image = &scene.images[material.image.index()];
    let has_own_palette = engine == Engine::HalfLife;
    let palette = if has_own_palette && image.palette != PaletteId::NONE { image.palette } else { PaletteId(0) };
    // Half-Life draws a box of other pictures in place of its sky, which so needs no layers.
    let flags = if engine == Engine::HalfLife { material.flags - MaterialFlags::SKY } else { material.flags };
    let material = &Material { flags, ..*material };
    let [width, height] = stored_size(image, material.flags);
    let mut bytes = name.to_vec();
    bytes.resize(NAME_LIMIT + 1, 0);
    if material.flags.contains(MaterialFlags::EXTERNAL) {
        bytes.extend([width, height, 0, 0, 0, 0].into_iter().flat_map(u32::to_le_bytes));
        return bytes;
    }
    let start = |level: u32| HEADER_SIZE + (0..level).map(|above| (width >> above) * (height >> above)).sum::<u32>();
    bytes.extend([width, height].into_iter().chain((0..LEVELS).map(start)).flat_map(u32::to_le_bytes));

    // Any other sky becomes the back layer, behind a front one that is clear.
    let lacks_front_layer = material.flags.contains(MaterialFlags::SKY) && !has_sky_layers(image);
    let mut fitter = Fitter::new(scene, material, palette);
    let texel_size = if image.palette == PaletteId::NONE { 4 } else { 1 };
    let mut source = image.pixels.of(&scene.pixels);
    let mut size = [image.width, image.height].map(|side| side as usize);
    for level in 0..LEVELS {
        let rows = (height >> level) as usize;
        let clear_columns = if lacks_front_layer { rows } else { 0 };
        let columns = (width >> level) as usize - clear_columns;
        if image.palette == palette && size == [columns, rows] && !lacks_front_layer {
            bytes.extend(&source[..columns * rows]);
        } else {
            for row in 0..rows {
                bytes.resize(bytes.len() + clear_columns, SKY_HOLE);
                for column in 0..columns {
                    let at = row * size[1] / rows * size[0] + column * size[0] / columns;
                    bytes.push(fitter.index(&source[at * texel_size..][..texel_size]));
                }
            }
        }
        if level + 1 < image.levels {
            source = &source[size[0] * size[1] * texel_size..];
            size = size.map(|side| (side / 2).max(1));
        }
    }
    if has_own_palette {
        bytes.extend(256_u16.to_le_bytes());
        bytes.extend(scene.palettes[palette.index()].as_flattened());
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}

/// Fits one picture's texels to the palette that it is stored in.
struct Fitter<'a> {
    stored: &'a Palette,
    /// The picture's own palette, if it has one that is not that.
    own: Option<&'a Palette>,
    hole: Option<u8>,
    may_glow: bool,
    known: FxHashMap<[u8; 3], u8>,
}

impl<'a> Fitter<'a> {
    fn new(scene: &'a Scene, material: &Material, palette: PaletteId) -> Self {
        let image = &scene.images[material.image.index()];
        let stored = &scene.palettes[palette.index()];
        let hole = if material.flags.contains(MaterialFlags::SKY) {
            Some(SKY_HOLE)
        } else {
            material.flags.contains(MaterialFlags::ALPHA_TESTED).then_some(HOLE)
        };
        let texels = image.pixels.of(&scene.pixels).as_chunks().0.iter().take((image.width * image.height) as usize);
        let may_glow = image.palette == PaletteId::NONE && is_painted_in(stored, texels);
        let own = scene.palettes.get(image.palette.index()).filter(|_| image.palette != palette);
        Self { stored, own, hole, may_glow, known: FxHashMap::default() }
    }

    /// The index for a texel, which is an index itself or red, green, blue and alpha.
    fn index(&mut self, texel: &[u8]) -> u8 {
        let colour = match (texel, self.own, self.hole) {
            (&[index], Some(own), hole) if hole != Some(index) => own[usize::from(index)],
            (&[.., _, alpha], _, Some(hole)) if alpha < 128 => return hole,
            (&[red, green, blue, _], ..) => [red, green, blue],
            _ => return texel[0],
        };
        *self.known.entry(colour).or_insert_with(|| {
            let error = |index: &usize| -> u32 {
                (0..3).map(|channel| u32::from(self.stored[*index][channel].abs_diff(colour[channel])).pow(2)).sum()
            };
            let is_allowed = |&index: &usize| index < FIRST_GLOWING || (self.may_glow && self.stored[index] == colour);
            (0..usize::from(HOLE)).filter(is_allowed).min_by_key(error).unwrap_or_default() as u8
        })
    }
}

/// Whether a picture was painted in `palette`, so that its glowing colours are meant to glow.
fn is_painted_in<'a>(palette: &Palette, texels: impl Iterator<Item = &'a [u8; 4]>) -> bool {
    /// With fewer colours, such as black and white, it may match by chance.
    const FEWEST_COLOURS: usize = 4;
    let mut colours = FxHashSet::default();
    for &[red, green, blue, alpha] in texels {
        if alpha >= 128 && colours.insert([red, green, blue]) && !palette.contains(&[red, green, blue]) {
            return false;
        }
    }
    colours.len() >= FEWEST_COLOURS
}
