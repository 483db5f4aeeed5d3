//! Flats, and wall textures put together from patches.

use super::wad::{Name, Wad, signed, word};
use crate::mesh::{Look, Soup};
use crate::textures::picture::{Colours, PLACEHOLDER_SIZE, Picture, SIZE_LIMIT, words};
use crate::textures::{self, PIXEL_LIMIT, palette};
use glam::{DVec2, IVec2, UVec2};
use portcullis_format::stage::Diagnostic;
use portcullis_format::{MaterialFlags, Palette};
use rustc_hash::FxHashMap;

/// The index that the scene takes as a hole. To Doom it is a colour like any other.
const HOLE: u8 = 255;

/// A picture, and how it is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Flat(Name),
    Wall(Name),
    /// A wall texture with its gaps left open.
    Masked(Name),
    Sky,
}

impl Key {
    pub fn flat(name: Name) -> Self {
        if name.is("F_SKY1") { Self::Sky } else { Self::Flat(name) }
    }
}

/// Texels row by row; `None` where no patch covers.
struct Canvas {
    size: UVec2,
    texels: Vec<Option<u8>>,
}

pub struct Textures<'a> {
    palette: Option<Palette>,
    flats: FxHashMap<Name, &'a [u8]>,
    patches: FxHashMap<Name, &'a [u8]>,
    /// Each texture's record and all that follows it, with the patch names that it counts in.
    walls: FxHashMap<Name, (&'a [u8], &'a [[u8; 8]])>,
    sky: Name,
    looks: FxHashMap<Key, (u32, DVec2)>,
    missing: Vec<String>,
    /// How many more texels may be drawn. Patches can be laid over each other without end.
    budget: usize,
}

impl<'a> Textures<'a> {
    /// Where two of `wads` hold a name, the later one counts.
    pub fn new(wads: &[Wad<'a>], level: &str) -> Self {
        let mut flats = FxHashMap::default();
        let mut patches = FxHashMap::default();
        let mut walls = FxHashMap::default();
        let mut patch_names: &[[u8; 8]] = &[];
        for wad in wads {
            let mut in_flats = false;
            for lump in &wad.lumps {
                let is_either = |a, b| lump.name.is(a) || lump.name.is(b);
                in_flats = (in_flats || is_either("F_START", "FF_START")) && !is_either("F_END", "FF_END");
                if in_flats { &mut flats } else { &mut patches }.insert(lump.name, lump.bytes);
            }
            patch_names =
                wad.find("PNAMES").and_then(|lump| lump.get(4..)).map_or(patch_names, |names| names.as_chunks().0);
            // Within one WAD the first of a name counts.
            for lump in ["TEXTURE2", "TEXTURE1"].into_iter().filter_map(|name| wad.find(name)) {
                let Some((count, offsets)) = lump.as_chunks().0.split_first() else { continue };
                let offsets = offsets.iter().take(u32::from_le_bytes(*count) as usize).rev();
                let records = offsets.filter_map(|&offset| lump.get(u32::from_le_bytes(offset) as usize..));
                walls.extend(records.map(|record| (Name::new(record), (record, patch_names))));
            }
        }
        let palette = wads.iter().rev().find_map(|wad| palette::from_bytes(wad.find("PLAYPAL")?));
        let (looks, missing) = Default::default();
        Self { palette, flats, patches, walls, sky: sky_of(level), looks, missing, budget: PIXEL_LIMIT }
    }

    /// Its index in the soup's looks, and its size.
    pub fn look(&mut self, key: Key, soup: &mut Soup) -> (u32, DVec2) {
        if let Some(&known) = self.looks.get(&key) {
            return known;
        }
        let (name, canvas) = match key {
            Key::Flat(name) => (name, self.flat(name)),
            Key::Wall(name) | Key::Masked(name) => (name, self.wall(name)),
            Key::Sky => (self.sky, self.wall(self.sky).map(|sky| sky.clouds())),
        };
        let mut look = Look { name: name.to_string(), ..Look::default() };
        let is_masked = matches!(key, Key::Masked(_)) && canvas.iter().all(|canvas| canvas.texels.contains(&None));
        look.flags.set(MaterialFlags::ALPHA_TESTED, is_masked);
        look.flags.set(MaterialFlags::SKY, key == Key::Sky);
        let mut size = PLACEHOLDER_SIZE;
        if let Some((canvas, palette)) = canvas.zip(self.palette) {
            size = canvas.size;
            look.picture = Some(soup.pictures.len());
            soup.pictures.push(canvas.into_picture(palette, is_masked).into());
        } else {
            look.flags |= MaterialFlags::MISSING;
            self.missing.push(look.name.clone());
        }
        soup.looks.push(look);
        *self.looks.entry(key).or_insert((soup.looks.len() as u32 - 1, size.as_dvec2()))
    }

    pub fn missing(mut self) -> Option<Diagnostic> {
        self.missing.sort_unstable();
        self.missing.dedup();
        let warning = textures::missing_warning(self.missing.into_iter().map(Into::into).collect(), "")?;
        Some(warning.remedy("name the game's own WAD, such as freedoom2.wad, with --assets"))
    }

    fn flat(&self, name: Name) -> Option<Canvas> {
        let texels = self.flats.get(&name)?.get(..64 * 64)?;
        Some(Canvas { size: UVec2::splat(64), texels: texels.iter().copied().map(Some).collect() })
    }

    fn wall(&mut self, name: Name) -> Option<Canvas> {
        let &(record, patch_names) = self.walls.get(&name)?;
        let (header, rest) = record.split_at_checked(22)?;
        let size = UVec2::new(word(header, 6).into(), word(header, 7).into());
        if size.min_element() == 0 || size.max_element() > SIZE_LIMIT {
            return None;
        }
        self.budget = self.budget.checked_sub(size.element_product() as usize)?;
        let mut canvas = Canvas { size, texels: vec![None; size.element_product() as usize] };
        for part in rest.get(..10 * usize::from(word(header, 10)))?.as_chunks::<10>().0 {
            let patch = self.patches.get(&Name::new(patch_names.get(usize::from(word(part, 2)))?))?;
            canvas.draw(patch, IVec2::new(signed(part, 0), signed(part, 1)), &mut self.budget)?;
        }
        Some(canvas)
    }
}

fn sky_of(level: &str) -> Name {
    let number = match (level.as_bytes(), level.strip_prefix("MAP").and_then(|number| number.parse().ok())) {
        (&[b'E', episode @ b'1'..=b'4', ..], _) => episode,
        (_, Some(12..=20)) => b'2',
        (_, Some(21..)) => b'3',
        _ => b'1',
    };
    Name::new(&[b'S', b'K', b'Y', number])
}

impl Canvas {
    /// A patch is columns of runs. `None` if it is damaged.
    fn draw(&mut self, patch: &[u8], at: IVec2, budget: &mut usize) -> Option<()> {
        let width = word(patch.get(..8)?, 0);
        for column in 0..usize::from(width) {
            let [start] = words(patch, 8 + 4 * column).ok()?;
            let mut rest = patch.get(start as usize..)?;
            let mut top = -1;
            *budget = budget.checked_sub(1)?;
            while let [row @ 0..=254, length, _, after @ ..] = rest {
                // In a patch taller than a byte can count, a row that is not below the last is counted from it.
                top = i32::from(*row) + if i32::from(*row) <= top { top.min(1 << 16) } else { 0 };
                let run = after.get(..usize::from(*length))?;
                *budget = budget.checked_sub(run.len() + 4)?;
                for (row, &texel) in (top..).zip(run) {
                    let place = (at + IVec2::new(column as i32, row)).as_uvec2();
                    if place.cmplt(self.size).all() {
                        self.texels[(place.y * self.size.x + place.x) as usize] = Some(texel);
                    }
                }
                rest = after.get(run.len() + 1..)?;
            }
        }
        Some(())
    }

    /// Doom's sky is a panorama, and the scene's is tiled overhead: this is its top, mirrored into a square tile.
    fn clouds(&self) -> Self {
        let side = self.size.x.min(256);
        let rows = (self.size.y / 4).clamp(1, 32);
        let mirrored = |at: u32, span: u32| (at % (2 * span)).min(2 * span - 1 - at % (2 * span));
        let column = |x| if side == self.size.x { x } else { mirrored(x, side / 2) };
        let texel = |x, y| self.texels[(mirrored(y / 2, rows) * self.size.x + column(x)) as usize];
        let texels = (0..side).flat_map(|y| (0..side).map(move |x| texel(x, y))).collect();
        Self { size: UVec2::splat(side), texels }
    }

    fn into_picture(self, palette: Palette, is_masked: bool) -> Picture {
        let apart = |index: &u8| -> u32 {
            let pairs = palette[usize::from(*index)].into_iter().zip(palette[usize::from(HOLE)]);
            pairs.map(|(a, b)| u32::from(a.abs_diff(b))).sum()
        };
        let like_hole = (0..HOLE).min_by_key(apart).unwrap_or(0);
        let index = |texel| match texel {
            Some(HOLE) if is_masked => like_hole,
            None if is_masked => HOLE,
            _ => texel.unwrap_or(0),
        };
        let pixels = self.texels.into_iter().map(index).collect();
        Picture { size: self.size, levels: 1, colours: Colours::Own(palette.into()), pixels, flags: None }
    }
}
