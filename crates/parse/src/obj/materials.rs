//! MTL files.

use super::lines::Statements;
use crate::files::{self, written_path};
use crate::map::shown;
use crate::mesh::pictures::{self, Alpha, Companions, Origin, Recipe, byte};
use crate::mesh::{Look, Soup};
use crate::syntax::tokens::{number, numbers, word};
use glam::{DVec2, DVec3, Vec3};
use portcullis_format::stage::{Diagnostic, Place};
use portcullis_format::{MaterialFlags, Sampler};
use rustc_hash::FxHashMap;
use std::io;
use std::path::{Path, PathBuf};

/// An image, and how it is laid on.
#[derive(Clone)]
struct Texture {
    path: PathBuf,
    scale: DVec2,
    offset: DVec2,
    sampler: Sampler,
}

/// What is done to texture coordinates.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub scale: DVec2,
    pub offset: DVec2,
    pub sampler: Sampler,
}

/// What a library says of one material.
#[derive(Clone, Default)]
struct Definition {
    colour: Option<Vec3>,
    glow: Vec3,
    opacity: Option<f32>,
    transparency: Option<f32>,
    texture: Option<Texture>,
    mask: Option<Texture>,
    glow_texture: Option<Texture>,
}

/// The materials of every library read, and those that faces use.
#[derive(Default)]
pub struct Materials {
    defined: FxHashMap<Vec<u8>, Definition>,
    has_lost_library: bool,
    /// Indexed as the soup's looks.
    used: Vec<(Vec<u8>, Option<Definition>)>,
    looks: FxHashMap<Vec<u8>, u32>,
}

impl Materials {
    /// Reads the libraries of one `mtllib` statement: one name that may hold spaces, or several names.
    pub fn read(&mut self, names: &[u8], place: Place, near: &mut Companions, soup: &mut Soup) {
        let whole = path(names);
        let several = || names.split(u8::is_ascii_whitespace).filter(|name| !name.is_empty()).map(path);
        let is_list = near.find(&whole).is_none() && several().all(|name| name.extension().is_some());
        for name in if is_list { several().collect() } else { vec![whole] } {
            let found = near.find(&name).or_else(|| near.find(&Path::new(&soup.file).with_extension("mtl")));
            let found = found.ok_or_else(|| io::Error::other("it is missing"));
            match found.and_then(|found| files::read(near.files, &found)) {
                Ok(source) => self.define(&source, name.parent().unwrap_or(Path::new(""))),
                Err(error) => {
                    let warning = Diagnostic::warning(format!("cannot read {}: {error}", name.display()));
                    let remedy =
                        "its materials get placeholders; put it beside the OBJ file or name its folder with --assets";
                    soup.diagnostics.push(warning.at(place.clone()).remedy(remedy));
                    self.has_lost_library = true;
                }
            }
        }
    }

    fn define(&mut self, source: &[u8], folder: &Path) {
        let mut nameless = Definition::default();
        let mut material = &mut nameless;
        for statement in Statements::new(source) {
            let (keyword, rest) = statement.parts();
            let share = number(rest.strip_prefix(b"-halo").unwrap_or(rest)).ok().map(|(_, share)| share as f32);
            let colour = numbers(rest).map(|(_, colour)| DVec3::from(colour).as_vec3()).ok().or(share.map(Vec3::splat));
            match &*keyword.to_ascii_lowercase() {
                b"newmtl" => material = self.defined.entry(rest.into()).insert_entry(Definition::default()).into_mut(),
                b"kd" => material.colour = colour,
                b"ke" => material.glow = colour.filter(|glow| glow.is_finite()).unwrap_or_default(),
                b"d" => material.opacity = share,
                b"tr" => material.transparency = share,
                b"map_kd" => material.texture = Texture::read(rest, folder),
                b"map_ke" => material.glow_texture = Texture::read(rest, folder),
                b"map_d" => material.mask = Texture::read(rest, folder),
                _ => {}
            }
        }
    }

    /// The look of the material called `name`, which is empty for faces that have none.
    pub fn look(&mut self, name: &[u8]) -> u32 {
        *self.looks.entry(name.into()).or_insert_with(|| {
            let in_any_case = || self.defined.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name));
            let definition = self.defined.get(name).or_else(|| Some(in_any_case().min_by_key(|(known, _)| *known)?.1));
            self.used.push((name.into(), definition.cloned()));
            self.used.len() as u32 - 1
        })
    }

    /// `None` if a look's texture coordinates make no difference.
    pub fn mapping(&self, look: u32) -> Option<Mapping> {
        let Some(definition) = &self.used[look as usize].1 else {
            return Some(Mapping { scale: DVec2::ONE, offset: DVec2::ZERO, sampler: Sampler::empty() });
        };
        let Texture { scale, offset, sampler, .. } = *definition.first_texture()?;
        // The file's coordinates run up the image.
        Some(Mapping { scale, offset: DVec2::new(offset.x, 1.0 - scale.y - offset.y), sampler })
    }

    /// Gives the soup its looks and their pictures.
    pub fn finish(self, near: &mut Companions, soup: &mut Soup) {
        let mut images = Vec::new();
        let mut places = FxHashMap::default();
        let mut recipes = vec![];
        let mut unknown = vec![];
        for (name, definition) in &self.used {
            let mut look = Look { name: String::from_utf8_lossy(name).into(), ..Look::default() };
            if name.is_empty() {
                look.name = "default".into();
            } else if definition.is_none() {
                look.flags = MaterialFlags::MISSING;
                unknown.push(shown(name));
            }
            let mut recipe = None;
            if let Some(definition) = definition {
                let [image, mask, glow] =
                    [&definition.texture, &definition.mask, &definition.glow_texture].map(|texture| {
                        let path = &texture.as_ref()?.path;
                        Some(*places.entry(path).or_insert_with(|| {
                            images.push((path.display().to_string(), Origin::File(path)));
                            images.len() - 1
                        }))
                    });
                look.emission = definition.glow.max(Vec3::ZERO);
                look.emission_image = glow.filter(|_| look.emission != Vec3::ZERO);
                look.sampler = definition.first_texture().map_or(Sampler::empty(), |texture| texture.sampler);
                look.emission_sampler = look.sampler;
                recipe = Some(definition.recipe(image, mask));
            }
            recipes.push(recipe);
            soup.looks.push(look);
        }
        if !unknown.is_empty() && !self.has_lost_library {
            let message = format!("no library defines these materials, which get placeholders: {}", unknown.join(", "));
            soup.diagnostics.push(Diagnostic::warning(message).remedy("export the scene again with its materials"));
        }
        pictures::make_pictures(soup, &recipes, &images, near);
    }
}

impl Definition {
    /// The one whose options count for all.
    fn first_texture(&self) -> Option<&Texture> {
        self.texture.as_ref().or(self.mask.as_ref()).or(self.glow_texture.as_ref())
    }

    fn recipe(&self, image: Option<usize>, mask: Option<usize>) -> Recipe {
        // Programs disagree on which way `Tr` runs, but none means a material that cannot be seen.
        let opacity = self.opacity.or(self.transparency.map(|share| 1.0 - share).filter(|&share| share > 0.0));
        // Beside an image, programs write any colour, black too, and show the image alone.
        let colour = if image.is_some() { Vec3::ONE } else { self.colour.unwrap_or(Vec3::splat(0.8)) };
        let tint = colour.extend(opacity.unwrap_or(1.0)).to_array().map(byte);
        let alpha = match (tint[3], mask) {
            (0..=254, _) => Alpha::Blend,
            (_, Some(_)) => Alpha::Cutoff(128),
            (_, None) => Alpha::Opaque,
        };
        Recipe { image, mask, tint, alpha }
    }
}

impl Texture {
    /// Options, and then a name that may hold spaces.
    fn read(mut rest: &[u8], folder: &Path) -> Option<Self> {
        let mut scale = DVec2::ONE;
        let mut offset = DVec2::ZERO;
        let mut unused = DVec2::ZERO;
        let mut sampler = Sampler::SMOOTH;
        loop {
            let (option, after) = word(rest);
            let (most, values) = match option {
                b"-s" => (3, &mut scale),
                b"-o" => (3, &mut offset),
                b"-t" | b"-mm" => (3, &mut unused),
                b"-blendu" | b"-blendv" | b"-bm" | b"-boost" | b"-cc" | b"-clamp" | b"-colorspace" | b"-imfchan"
                | b"-texres" | b"-type" => {
                    let (value, after) = word(after.trim_ascii_start());
                    if option == b"-clamp" && value == b"on" {
                        sampler |= Sampler::CLAMP_ACROSS | Sampler::CLAMP_DOWN;
                    }
                    rest = after.trim_ascii_start();
                    continue;
                }
                _ => return (!rest.is_empty()).then(|| Self { path: folder.join(path(rest)), scale, offset, sampler }),
            };
            rest = after;
            for index in 0..most {
                let Ok((after @ [b' ' | b'\t', ..], value)) = number(rest) else { break };
                if let Some(slot) = values.as_mut().get_mut(index) {
                    *slot = value;
                }
                rest = after;
            }
            rest = rest.trim_ascii_start();
        }
    }
}

fn path(written: &[u8]) -> PathBuf {
    written_path(written.strip_prefix(b"\"").and_then(|inside| inside.strip_suffix(b"\"")).unwrap_or(written))
}
