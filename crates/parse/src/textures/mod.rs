//! Finds the picture for each texture name, and makes materials of those that are used.

mod found;
pub mod loose;
pub mod named;
pub mod palette;
pub mod picture;
mod search;
mod wad;
mod wal;

pub use found::Found;
pub use search::Search;

use crate::Options;
use crate::map::{Entity, Map, Tail, base_name};
use glam::DVec2;
use picture::{Picture, Placeholder};
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{GameMaterial, Material, MaterialFlags, MaterialId, Palette, Run, Scene, SurfaceFlags};
use portcullis_geom::polygon;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub use portcullis_format::PIXEL_LIMIT;

#[derive(Default)]
struct Texture {
    /// As spelt where it was found.
    name: Vec<u8>,
    picture: Option<Picture>,
    /// The texture that stands for it: itself, unless an earlier name led to the same picture.
    same_as: usize,
    /// Every frame of its animation, itself included: `+0` to `+9`, then `+a` to `+j`; or as `.wal` files name them.
    frames: Vec<usize>,
    /// The frame after it, if a `.wal` names one.
    named_next: Option<usize>,
    materials: Vec<(Look, MaterialId)>,
    is_drawn: bool,
    is_external: bool,
}

/// All that tells apart the materials that show one texture.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub flags: MaterialFlags,
    /// In a game that has such numbers.
    pub game: Option<GameMaterial>,
}

/// The pictures of a map's textures, indexed as [`Map::textures`] is.
pub struct Library {
    textures: Vec<Texture>,
    /// Each material's texture and look.
    materials: Vec<(usize, Look)>,
    palette: Palette,
    /// Where missing textures were looked for.
    searched: String,
}

/// The characters that follow `+` in the two sequences of an animation.
const SEQUENCES: [&[u8]; 2] = [b"0123456789", b"abcdefghij"];

/// What a texture's name says of its place in an animation.
struct AnimationFrame {
    /// Where in the name the frame's character is.
    character: usize,
    /// In [`SEQUENCES`].
    sequence: usize,
    /// In that sequence.
    place: usize,
    /// Whether it is one of Half-Life's tiles, `-0` and on, which are picked at random and do not animate.
    is_tile: bool,
}

fn frame_of(name: &[u8]) -> Option<AnimationFrame> {
    let base = base_name(name);
    let [sign @ (b'+' | b'-'), frame, ..] = base else { return None };
    let place = |sequence: usize| SEQUENCES[sequence].iter().position(|known| known.eq_ignore_ascii_case(frame));
    let character = name.len() - base.len() + 1;
    (0..2).find_map(|sequence| {
        Some(AnimationFrame { character, sequence, place: place(sequence)?, is_tile: *sign == b'-' })
    })
}

impl Texture {
    fn material(&self, look: Look) -> Option<MaterialId> {
        self.materials.iter().find(|(known, _)| *known == look).map(|&(_, id)| id)
    }
}

impl Library {
    /// Reads the pictures that `entities` use, and no others.
    pub fn load(map: &mut Map, entities: &[Entity], mut search: Search, options: &Options) -> Result<Self, Error> {
        let files = search.files;
        let mut is_used = vec![false; map.textures.len()];
        for entity in entities {
            let sides = entity.brushes.iter().flat_map(|brush| brush.sides.of(&map.sides));
            let patches = entity.patches.iter().map(|patch| patch.texture);
            for texture in sides.map(|side| map.paint(side).texture).chain(patches) {
                is_used[texture] = true;
            }
        }
        let mut wanted: Vec<_> = (0..is_used.len()).filter(|&texture| is_used[texture]).collect();
        let mut animations = Vec::new();
        let mut wal_links = Vec::new();
        for &texture in &wanted {
            let wal_frames = wal::animation(map, &mut search, files, texture);
            wal_links
                .extend(wal_frames.iter().flat_map(|frames| polygon::edges(frames)).filter(|(from, to)| from != to));
            animations.push(wal_frames.unwrap_or_else(|| frames(map, &mut search, texture)));
        }
        wanted.extend(animations.iter().flatten());
        wanted.sort_unstable();
        wanted.dedup();

        let untouched =
            |(same_as, name): (usize, &Vec<u8>)| Texture { name: name.clone(), same_as, ..Texture::default() };
        let mut textures: Vec<_> = map.textures.iter().enumerate().map(untouched).collect();
        for frames in &animations {
            for &frame in frames.iter() {
                textures[frame].frames.extend(frames);
            }
        }
        for (frame, next) in wal_links {
            textures[frame].named_next = Some(next);
        }
        let sources: Vec<_> =
            wanted.iter().filter_map(|&index| Some((index, search.locate(&map.textures[index])?))).collect();
        if sources.par_iter().map(|(_, source)| source.decoded_size(files)).sum::<u64>() > PIXEL_LIMIT as u64 {
            return Err(too_many_pixels());
        }
        let pictures: Vec<_> = sources.par_iter().map(|(_, source)| source.read(files)).collect();
        let mut first_with_name = FxHashMap::default();
        for ((index, source), picture) in sources.into_iter().zip(pictures) {
            let texture = &mut textures[index];
            texture.is_external = options.external_assets.iter().any(|folder| source.file.path().starts_with(folder));
            texture.name = source.name;
            texture.same_as = *first_with_name.entry(texture.name.clone()).or_insert(index);
            match picture {
                Ok(picture) => texture.picture = Some(picture),
                Err(warning) => map.diagnostics.push(*warning),
            }
        }
        let is_quake2 = textures.iter().flat_map(|texture| &texture.picture).any(|picture| picture.flags.is_some());
        let palette = search.palette(is_quake2).unwrap_or(palette::QUAKE);
        map.diagnostics.extend(search.take_warnings());
        Ok(Self { textures, materials: Vec::new(), palette, searched: search.describe() })
    }

    /// The Quake 2 flags stored with the picture, if it is a `.wal`.
    pub fn flags(&self, texture: usize) -> Option<Tail> {
        self.textures[texture].picture.as_ref().and_then(|picture| picture.flags)
    }

    /// In texels.
    pub fn size(&self, texture: usize) -> DVec2 {
        self.textures[texture].picture.as_ref().map_or(picture::PLACEHOLDER_SIZE, |picture| picture.size).as_dvec2()
    }

    /// The material that shows `texture` with this `look`, for a surface with the flags `surface`.
    pub fn material(&mut self, texture: usize, look: Look, surface: SurfaceFlags) -> MaterialId {
        let index = self.textures[texture].same_as;
        let texture = &mut self.textures[index];
        texture.is_drawn |= !surface.contains(SurfaceFlags::NO_DRAW);
        if let Some(known) = texture.material(look) {
            return known;
        }
        let id = MaterialId::new(self.materials.len());
        texture.materials.push((look, id));
        self.materials.push((index, look));
        for frame in texture.frames.clone() {
            self.material(frame, look, SurfaceFlags::NO_DRAW);
        }
        id
    }

    fn next_frame(&self, texture: &Texture) -> Option<&Texture> {
        let frame_at = |index: usize| &self.textures[self.textures[index].same_as];
        if let Some(next) = texture.named_next {
            return Some(frame_at(next));
        }
        let own = frame_of(&texture.name).filter(|own| !own.is_tile)?;
        let steps_ahead = |frame: &Texture| {
            let other = frame_of(&frame.name)?;
            (other.sequence == own.sequence && other.place != own.place).then_some((other.place + 10 - own.place) % 10)
        };
        let frames = texture.frames.iter().map(|&frame| frame_at(frame));
        let (_, next) =
            frames.filter_map(|frame| Some((steps_ahead(frame)?, frame))).min_by_key(|&(steps, _)| steps)?;
        Some(next)
    }

    /// A scene that holds only the materials and their pictures, with their names added to `text`.
    pub fn finish(mut self, text: &mut Vec<u8>, diagnostics: &mut Vec<Diagnostic>) -> Scene<'static> {
        diagnostics.extend(self.report_missing());
        let mut scene = Scene { palettes: vec![self.palette].into(), ..Scene::default() };
        let pictures = self.textures.iter().flat_map(|texture| &texture.picture);
        scene.pixels.to_mut().reserve(pictures.map(|picture| picture.pixels.len()).sum());
        let mut found = FxHashMap::default();
        let mut placeholders = FxHashMap::default();
        for &(index, look) in &self.materials {
            let Look { flags, game } = look;
            scene.game_materials.to_mut().extend(game);
            let next_frame = self.next_frame(&self.textures[index]).and_then(|next| next.material(look));
            let next_frame = next_frame.unwrap_or(MaterialId::NONE);
            let texture = &mut self.textures[index];
            if let Some(picture) = texture.picture.take() {
                found.insert(index, picture.store(&mut scene));
            }
            let (image, flags) = found.get(&index).map(|&image| (image, flags)).unwrap_or_else(|| {
                let placeholder = Placeholder::new(&texture.name, flags);
                let image = placeholders.entry(placeholder).or_insert_with(|| placeholder.picture().store(&mut scene));
                (*image, flags | MaterialFlags::MISSING)
            });
            let mut flags = flags | crate::mirrors::flags(&texture.name);
            flags.set(MaterialFlags::EXTERNAL, texture.is_external);
            let name = Run::append(text, texture.name.iter().copied());
            scene.materials.to_mut().push(Material { name, image, flags, next_frame });
        }
        scene
    }

    fn report_missing(&self) -> Option<Diagnostic> {
        let missing = self.textures.iter().filter(|texture| texture.is_drawn && texture.picture.is_none());
        let mut names: Vec<_> = missing.map(|texture| String::from_utf8_lossy(&texture.name)).collect();
        names.sort_unstable();
        missing_warning(names, &self.searched)
    }
}

fn too_many_pixels() -> Error {
    let message = format!("the textures take more than the limit of {} MiB", PIXEL_LIMIT >> 20);
    Diagnostic::error(message).remedy("use fewer or smaller images").into()
}

/// One warning for all the textures that were not found, after a search that `searched` describes.
pub fn missing_warning(names: Vec<Cow<str>>, searched: &str) -> Option<Diagnostic> {
    let subject = match names.len() {
        0 => return None,
        1 => "1 texture is missing and gets a placeholder".into(),
        count => format!("{count} textures are missing and get placeholders"),
    };
    let warning = Diagnostic::warning(format!("{subject}: {}", names.join(", ")));
    Some(warning.remedy(format!("{searched}; name the folder that holds them with --assets")))
}

/// The frames that go with `texture`: those that exist, and all before them, since engines refuse a gap.
fn frames(map: &mut Map, search: &mut Search, texture: usize) -> Vec<usize> {
    let name = map.textures[texture].clone();
    let Some(AnimationFrame { character: at, .. }) = frame_of(&name) else { return Vec::new() };
    let mut frames = Vec::new();
    for sequence in SEQUENCES {
        let names: Vec<_> = sequence.iter().map(|&frame| [&name[..at], &[frame], &name[at + 1..]].concat()).collect();
        let last = names.iter().rposition(|frame| frame.eq_ignore_ascii_case(&name) || search.locate(frame).is_some());
        frames.extend(names[..last.map_or(0, |last| last + 1)].iter().map(|frame| map.texture(frame)));
    }
    frames
}
