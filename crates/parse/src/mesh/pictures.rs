//! Makes the pictures of a mesh's materials from image files and colours.

use super::{Look, Soup};
use crate::files::{self, Files, Finder};
use crate::textures::picture::{Picture, SIZE_LIMIT};
use crate::textures::{self, PIXEL_LIMIT, loose};
use crate::trust::Trust;
use glam::{DVec3, UVec2, Vec3};
use portcullis_format::pictures::fitted;
use portcullis_format::stage::Diagnostic;
use portcullis_format::{ImageId, MaterialFlags, MaterialId, Run, Scene, srgb};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::io;
use std::path::{Path, PathBuf};

/// Where an image is.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// In a file, by the path that the source gives.
    File(&'a Path),
    /// In the source itself.
    Bytes(&'a [u8]),
}

/// What becomes of a picture's alpha.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Alpha {
    Opaque,
    /// Texels with less than this are holes.
    Cutoff(u8),
    Blend,
}

impl Alpha {
    /// As a level records it.
    fn least(self) -> u32 {
        match self {
            Self::Opaque => 0,
            Self::Cutoff(least) => least.into(),
            Self::Blend => portcullis_format::Picture::BLENDED,
        }
    }
}

/// A material's picture, with what a level keeps in place of its texels, if anything.
pub struct MeshPicture {
    picture: Picture,
    source: Option<Source>,
}

struct Source {
    record: portcullis_format::Picture,
    /// Those of its colours and its mask. Either may be empty.
    files: [Vec<u8>; 2],
}

impl From<Picture> for MeshPicture {
    fn from(picture: Picture) -> Self {
        Self { picture, source: None }
    }
}

impl MeshPicture {
    /// Adds it to the scene's tables. `known_files` says where the files of earlier pictures went.
    pub fn store(self, scene: &mut Scene, known_files: &mut FxHashMap<Vec<u8>, Run>) -> ImageId {
        let image = self.picture.store(scene);
        if let Some(Source { mut record, files }) = self.source {
            [record.colours, record.mask] = files.map(|file| {
                let append = |file: &Vec<u8>| Run::append(scene.picture_files.to_mut(), file.iter().copied());
                *known_files.entry(file).or_insert_with_key(append)
            });
            let record = record.giving(image, scene.images[image.index()].pixels.of(&scene.pixels));
            scene.pictures.to_mut().push(record);
        }
        image
    }
}

/// How a material's picture is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// The image that gives its colours.
    pub image: Option<usize>,
    /// The image that gives its alpha instead: by its own, or by its red if it has none.
    pub mask: Option<usize>,
    /// Multiplies every texel.
    pub tint: [u8; 4],
    pub alpha: Alpha,
}

impl Recipe {
    /// The colours of an image, as they are.
    fn of(image: usize) -> Self {
        Self { image: Some(image), mask: None, tint: [u8::MAX; 4], alpha: Alpha::Opaque }
    }

    fn images(&self) -> impl Iterator<Item = usize> {
        self.image.into_iter().chain(self.mask)
    }
}

/// Finds the files that a source names, even by another machine's paths.
pub struct Companions<'a> {
    pub files: &'a dyn Files,
    pub trust: Trust<'a>,
    finder: Finder<'a>,
    /// The source's folder, then the asset folders.
    roots: Vec<PathBuf>,
}

impl<'a> Companions<'a> {
    pub fn new(files: &'a dyn Files, source: &Path, assets: &[PathBuf]) -> Self {
        let folder = source.parent().unwrap_or(Path::new("")).to_owned();
        let trust = Trust::new(files, source, assets);
        Self { files, trust, finder: Finder::new(files), roots: [&[folder], assets].concat() }
    }

    /// The same for a model at `path` that the source places. It is trusted no further than the source is.
    pub fn beside(mut self, path: &Path) -> Self {
        self.roots.insert(0, path.parent().unwrap_or(Path::new("")).to_owned());
        self
    }

    /// The picture, material file or buffer that the source names, if it may be taken.
    pub fn find(&mut self, written: &Path) -> Option<PathBuf> {
        let in_textures = written.file_name().map(|name| Path::new("textures").join(name));
        let paths = [written.to_owned()].into_iter().chain(files::endings(written)).chain(in_textures);
        for path in paths {
            let mut found = self.roots.iter().filter_map(|root| self.finder.find_file(root, &path));
            if let Some(allowed) = found.find(|found| self.trust.allows(found)) {
                return Some(allowed);
            }
        }
        None
    }

    /// The WAD of this name beside the source or in an asset folder.
    pub fn find_wad(&mut self, name: &Path) -> Option<PathBuf> {
        self.roots.iter().find_map(|root| self.finder.find_file(root, name))
    }
}

/// An image that has been found, and not yet decoded.
struct Found<'a> {
    origin: Origin<'a>,
    path: PathBuf,
}

impl Found<'_> {
    fn read<T>(&self, files: &dyn Files, then: impl FnOnce(&Path, &[u8]) -> io::Result<T>) -> io::Result<T> {
        match self.origin {
            Origin::File(_) => then(&self.path, &files::read(files, &self.path)?),
            Origin::Bytes(bytes) => then(&self.path, bytes),
        }
    }
}

/// Gives each of the soup's looks the picture of its recipe. Recipes name `images`, each with a name for messages.
pub fn make_pictures(soup: &mut Soup, recipes: &[Option<Recipe>], images: &[(String, Origin)], near: &mut Companions) {
    for (look, recipe) in soup.looks.iter_mut().zip(recipes) {
        if let Some(image) = recipe.and_then(|recipe| recipe.image) {
            look.flags |= crate::mirrors::flags(images[image].0.as_bytes());
        }
    }
    let mut places = FxHashMap::default();
    let mut distinct = Vec::new();
    let of_emission = soup.looks.iter().filter_map(|look| look.emission_image).map(Recipe::of);
    for recipe in recipes.iter().flatten().copied().chain(of_emission) {
        places.entry(recipe).or_insert_with(|| {
            distinct.push(recipe);
            distinct.len() - 1
        });
    }
    let mut found = FxHashMap::default();
    let mut missing = Vec::new();
    for index in distinct.iter().flat_map(Recipe::images) {
        let (name, origin) = &images[index];
        let path = if let Origin::File(written) = origin { near.find(written) } else { Some(name.into()) };
        match path {
            Some(path) => drop(found.insert(index, Found { origin: *origin, path })),
            None => missing.push(name.as_str().into()),
        }
    }
    missing.sort_unstable();
    missing.dedup();
    soup.diagnostics.extend(textures::missing_warning(missing, "looked beside the source"));

    let files = near.files;
    let size = |recipe: &Recipe| found.get(&recipe.images().next()?)?.read(files, loose::size).ok();
    let sizes: Vec<_> = distinct.par_iter().filter_map(size).collect();
    let longest = longest_side(&sizes);
    if sizes.iter().any(|size| size.max_element() > longest) {
        let message = format!("images are reduced to {longest} texels a side, to fit in {} MiB", PIXEL_LIMIT >> 20);
        soup.diagnostics.push(Diagnostic::warning(message).remedy("use fewer or smaller images"));
    }
    let decode = |index: usize| -> Result<_, Option<Box<Diagnostic>>> {
        let both = |path: &Path, bytes: &[u8]| Ok((bytes.to_vec(), loose::texels(path, bytes)?));
        found.get(&index).ok_or(None)?.read(files, both).map_err(|error| {
            let warning = Diagnostic::warning(format!("cannot read the image {}: {error}", images[index].0));
            Some(Box::new(warning.remedy("save it as PNG, JPEG, TGA, WebP or KTX2")))
        })
    };
    let make = |recipe: &Recipe| {
        let (image_file, image) = recipe.image.map(decode).transpose()?.unzip();
        let (mask_file, mask) = recipe.mask.map(decode).transpose()?.unzip();
        let record = portcullis_format::Picture::new(recipe.tint, recipe.alpha.least(), longest);
        let files = [image_file, mask_file].map(Option::unwrap_or_default);
        Ok(MeshPicture {
            picture: loose::with_levels(record.mixed(image, mask)),
            source: Some(Source { record, files }),
        })
    };
    let pictures: Vec<Result<_, Option<Box<Diagnostic>>>> = distinct.par_iter().map(make).collect();
    let mut store = |picture: Result<_, Option<Box<Diagnostic>>>| {
        soup.pictures.push(picture.map_err(|warning| soup.diagnostics.extend(warning.map(|warning| *warning))).ok()?);
        Some(soup.pictures.len() - 1)
    };
    let stored: Vec<_> = pictures.into_iter().map(&mut store).collect();
    for (look, recipe) in soup.looks.iter_mut().zip(recipes) {
        for recipe in recipe.iter() {
            dress(look, recipe.alpha, stored[places[recipe]], &soup.pictures);
        }
        if let Some(image) = look.emission_image {
            look.emission_picture = stored[places[&Recipe::of(image)]];
            // Without its picture, a few lit windows would become a whole glowing wall.
            look.emission *= f32::from(look.emission_picture.is_some());
        }
    }
}

fn dress(look: &mut Look, alpha: Alpha, picture: Option<usize>, pictures: &[MeshPicture]) {
    // Exporters mark many solid materials as blended, and those can hide what is behind them.
    let is_solid =
        |picture: usize| pictures[picture].picture.pixels.iter().skip(3).step_by(4).all(|&alpha| alpha == u8::MAX);
    let is_faded = look.flags.contains(MaterialFlags::VERTEX_ALPHA);
    let alpha =
        if alpha == Alpha::Opaque || !is_faded && picture.is_some_and(is_solid) { Alpha::Opaque } else { alpha };
    look.picture = picture;
    look.flags.set(MaterialFlags::MISSING, picture.is_none());
    look.flags.set(MaterialFlags::ALPHA_TESTED, matches!(alpha, Alpha::Cutoff(_)));
    look.flags.set(MaterialFlags::TRANSLUCENT, alpha == Alpha::Blend);
}

/// The longest side at which images of `sizes`, with their mip levels, keep within the limit.
fn longest_side(sizes: &[UVec2]) -> u32 {
    let bytes = |longest| sizes.iter().map(|&size| loose::byte_count(fitted(size, longest))).sum();
    let mut sides = (0..=SIZE_LIMIT.ilog2()).rev().map(|power| 1 << power);
    sides.find(|&longest| PIXEL_LIMIT as u64 >= bytes(longest)).unwrap_or(1)
}

/// The mean of the picture that multiplies a material's emission, in linear light.
pub fn mean_emission(scene: &Scene, material: MaterialId) -> Vec3 {
    let Some((_, texels)) = scene.emission_texels(material) else { return Vec3::ONE };
    (texels.iter().map(|&texel| srgb::colour(texel).as_dvec3()).sum::<DVec3>() / texels.len() as f64).as_vec3()
}

/// A share from 0 to 1 as a byte.
pub fn byte(share: f32) -> u8 {
    (share * 255.0).round() as u8
}
