//! Where textures are looked for: the map's WADs, then folders of images, then the game's archives.

use super::found::Found;
use super::picture::Picture;
use super::wad::{self, Lump};
use super::{loose, palette};
use crate::archives::Archives;
use crate::files::{self, Files, Finder, written_path};
use crate::map::{Entity, Map, base_name, shown};
use crate::trust::Trust;
use portcullis_format::Palette;
use portcullis_format::stage::Diagnostic;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The game's folder may be this many levels above the map's, as in `game/maps/src/episode`.
const LEVELS_ABOVE: usize = 4;

/// Where one texture is.
pub struct Source {
    /// As spelt there.
    pub name: Vec<u8>,
    pub file: Found,
    lump: Option<Lump>,
}

impl Source {
    /// About how many bytes its picture takes, found without decoding it. One that cannot be read takes none.
    pub fn decoded_size(&self, files: &dyn Files) -> u64 {
        let of_file = || self.file.read(files).ok().map(|bytes| loose::decoded_size(self.file.path(), &bytes));
        self.lump.map(|lump| lump.length.into()).or_else(of_file).unwrap_or(0)
    }

    pub fn read(&self, files: &dyn Files) -> Result<Picture, Box<Diagnostic>> {
        let picture = match self.lump {
            Some(lump) => self.file.open(files).and_then(|mut file| lump.read(&mut *file)),
            None => self.file.read(files).and_then(|bytes| loose::decode(self.file.path(), &bytes)),
        };
        picture.map_err(|error| {
            let message =
                format!("cannot read the texture {} from {}: {error}", shown(&self.name), self.file.path().display());
            Box::new(Diagnostic::warning(message))
        })
    }
}

pub struct Search<'a> {
    pub files: &'a dyn Files,
    trust: Trust<'a>,
    finder: Finder<'a>,
    archives: Archives<'a>,
    /// By texture name. The frames of an animation are asked for many times, and must be unpacked only once.
    archived_images: FxHashMap<Vec<u8>, Option<Found>>,
    /// By texture name, the paths in the game's folder of the pictures that stand for it, best first.
    substitutes: FxHashMap<Vec<u8>, Vec<String>>,
    /// By path in the game's folder. Many shaders share one.
    game_pictures: FxHashMap<String, Option<Found>>,
    /// The asset folders, then the map's, then those above it.
    roots: Vec<PathBuf>,
    /// How many of `roots` are asset folders or the map's.
    near: usize,
    /// Found on first need.
    image_folders: Option<Vec<PathBuf>>,
    wads: Vec<Found>,
    absent_wads: Vec<String>,
    /// By lower-case name, each with its index in `wads`.
    lumps: FxHashMap<Vec<u8>, (usize, Lump)>,
}

impl<'a> Search<'a> {
    /// Opens the WADs that `world` names, for the map at `path`.
    pub fn new(map: &mut Map, world: &Entity, files: &'a dyn Files, path: &Path, assets: &[PathBuf]) -> Self {
        let folder = path.parent().unwrap_or(Path::new(""));
        let above = std::iter::successors(Some(folder.to_owned()), |folder| Some(folder.join("..")));
        let mut search = Self {
            files,
            trust: Trust::new(files, path, assets),
            finder: Finder::new(files),
            archives: Archives::new(files),
            archived_images: FxHashMap::default(),
            substitutes: FxHashMap::default(),
            game_pictures: FxHashMap::default(),
            roots: assets.iter().cloned().chain(above.take(1 + LEVELS_ABOVE)).collect(),
            near: assets.len() + 1,
            image_folders: None,
            wads: Vec::new(),
            absent_wads: Vec::new(),
            lumps: FxHashMap::default(),
        };
        let list = ["_wad", "wad"].iter().filter_map(|key| map.value(world, key)).find(|list| !list.is_empty());
        let written = list.unwrap_or_default().split(|&byte| byte == b';').map(written_path);
        let mut found = Vec::new();
        for written in written.filter(|path| path.file_name().is_some()) {
            match search.find_wad(&written).map(Found::Loose).or_else(|| search.archived_wad(&written)) {
                Some(wad) => found.push(wad),
                None => search.absent_wads.push(written.display().to_string()),
            }
        }
        if found.is_empty() {
            let namesake = path.with_extension("wad");
            let namesake = namesake.file_name().and_then(|name| search.finder.find_file(folder, name.as_ref()));
            found.extend(namesake.map(Found::Loose));
        }
        for wad in found {
            match wad.open(files).and_then(|mut file| wad::directory(&mut *file)) {
                Ok(lumps) => search.add_wad(wad, lumps),
                Err(error) => {
                    let message = format!("cannot read {}: {error}", wad.path().display());
                    map.warn(world.source, message, "replace the file");
                }
            }
        }
        search
    }

    /// Where two WADs hold a name, the later one counts.
    fn add_wad(&mut self, wad: Found, lumps: Vec<Lump>) {
        let index = self.wads.len();
        self.lumps.extend(lumps.into_iter().map(|lump| (lump.name().to_ascii_lowercase(), (index, lump))));
        self.wads.push(wad);
    }

    /// Tries the path as written, also from the working folder, and then its endings.
    fn find_wad(&mut self, written: &Path) -> Option<PathBuf> {
        let (near, far) = self.roots.split_at(self.near);
        let working = PathBuf::new();
        let mut as_written = near.iter().chain([&working]).chain(far);
        as_written.find_map(|root| self.finder.find_file(root, written)).or_else(|| {
            files::endings(written)
                .find_map(|ending| self.roots.iter().find_map(|root| self.finder.find_file(root, &ending)))
        })
    }

    /// Tries the path as written, and then its endings.
    fn archived_wad(&mut self, written: &Path) -> Option<Found> {
        let mut names = std::iter::once(written.to_owned()).chain(files::endings(written));
        names.find_map(|name| self.archived(&name.to_string_lossy()))
    }

    /// The file called `name`, from the first search folder whose archives hold it.
    fn archived(&mut self, name: &str) -> Option<Found> {
        self.roots.iter().find_map(|root| self.archives.take(root, name, &mut self.trust)).map(Found::Archived)
    }

    /// Has `texture` shown by the first of `pictures` that is found. Each is as [`Self::game_picture`] takes it.
    pub fn substitute(&mut self, texture: &[u8], pictures: Vec<String>) {
        self.substitutes.insert(texture.to_vec(), pictures);
    }

    pub fn locate(&mut self, name: &[u8]) -> Option<Source> {
        let in_wad = |name: &[u8]| self.lumps.get(&name.to_ascii_lowercase());
        if let Some(&(wad, lump)) = in_wad(name).or_else(|| in_wad(base_name(name))) {
            return Some(Source { name: lump.name().to_vec(), file: self.wads[wad].clone(), lump: Some(lump) });
        }
        let file = match self.substitutes.get(name).cloned() {
            Some(pictures) => pictures.iter().find_map(|path| self.game_picture(path))?,
            None => self.image(name)?,
        };
        Some(Source { name: name.to_vec(), file, lump: None })
    }

    /// The file of the texture `name`.
    fn image(&mut self, name: &[u8]) -> Option<Found> {
        let file_names = image_file_names(name);
        self.loose_image(&file_names).map(Found::Loose).or_else(|| self.archived_image_once(name, &file_names))
    }

    /// The picture at `path` in the game's folder, with any extension after it.
    pub fn game_picture(&mut self, path: &str) -> Option<Found> {
        if let Some(texture) = path.strip_prefix("textures/") {
            return self.image(texture.as_bytes());
        }
        if !self.game_pictures.contains_key(path) {
            let found = image_file_names(path.as_bytes()).iter().find_map(|name| self.game_file(name));
            self.game_pictures.insert(path.into(), found);
        }
        self.game_pictures[path].clone()
    }

    /// The file at `path` in the game's folder, loose or else in an archive.
    pub fn game_file(&mut self, path: &str) -> Option<Found> {
        let mut found = self.roots.iter().filter_map(|root| self.finder.find_file(root, path.as_ref()));
        let loose = found.find(|path| self.trust.allows(path));
        loose.map(Found::Loose).or_else(|| self.archived(path))
    }

    /// The names of the files, loose or archived, in a `folder` of the game's. They are in lower case and in order.
    ///
    /// From then on that folder is trusted, as `textures` is.
    pub fn game_folder(&mut self, folder: &str) -> Vec<String> {
        let mut names = BTreeSet::new();
        for root in &self.roots {
            if let Some(loose) = self.finder.find(root, folder.as_ref()) {
                self.trust.add_nearby(&loose);
                names.extend(self.files.list(&loose).iter().map(|name| files::folded(name)));
            }
            names.extend(self.archives.list(root, folder));
        }
        names.into_iter().collect()
    }

    fn loose_image(&mut self, names: &[String]) -> Option<PathBuf> {
        let folders = self.image_folders.get_or_insert_with(|| {
            let named = self.roots.iter().filter_map(|root| self.finder.find(root, Path::new("textures")));
            let mut folders: Vec<PathBuf> = named.collect();
            for folder in &folders {
                self.trust.add_nearby(folder);
            }
            folders.extend_from_slice(&self.roots[..self.near]);
            folders
        });
        let places = folders.iter().flat_map(|folder| names.iter().map(move |name| (folder, name)));
        let mut found = places.filter_map(|(folder, name)| self.finder.find(folder, name.as_ref()));
        found.find(|path| self.trust.allows(path))
    }

    fn archived_image_once(&mut self, texture: &[u8], names: &[String]) -> Option<Found> {
        if let Some(known) = self.archived_images.get(texture) {
            return known.clone();
        }
        let found = self.archived_image(names);
        self.archived_images.insert(texture.to_vec(), found.clone());
        found
    }

    /// Looks where [`Self::loose_image`] would if every archive were unpacked into its folder.
    fn archived_image(&mut self, names: &[String]) -> Option<Found> {
        for (prefix, roots) in [("textures/", &self.roots[..]), ("", &self.roots[..self.near])] {
            for root in roots {
                for name in names {
                    if let Some(file) = self.archives.take(root, &format!("{prefix}{name}"), &mut self.trust) {
                        return Some(Found::Archived(file));
                    }
                }
            }
        }
        None
    }

    /// The game's own palette.
    pub fn palette(&mut self, is_quake2: bool) -> Option<Palette> {
        let name = if is_quake2 { "pics/colormap.pcx" } else { "gfx/palette.lmp" };
        let loose = self.roots.iter().find_map(|root| self.finder.find_file(root, name.as_ref()));
        let file = loose.map(Found::Loose).or_else(|| self.archived(name))?;
        // It is the whole of the one file and the end of the other.
        palette::from_bytes(file.read(self.files).ok()?.last_chunk::<{ size_of::<Palette>() }>()?)
    }

    /// A warning for each file that was refused, and each archive or entry that could not be read.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        [self.trust.take_warnings(), self.archives.take_warnings()].concat()
    }

    /// Where it looked, for a message.
    pub fn describe(&self) -> String {
        let archives = self.archives.opened();
        // An archive that is named as an asset is among both.
        let folders = self.image_folders.iter().flatten().filter(|folder| !archives.contains(folder));
        let places = self.wads.iter().map(Found::path).chain(folders.chain(archives).map(PathBuf::as_path));
        let show = |path: &Path| Some(files::tidy(path).display().to_string()).filter(|shown| !shown.is_empty());
        let places: Vec<_> = places.map(|path| show(path).unwrap_or_else(|| ".".into())).collect();
        let mut text = format!("looked in {}", places.join(", "));
        if !self.absent_wads.is_empty() {
            text += &format!("; did not find {}", self.absent_wads.join(", "));
        }
        text
    }
}

/// The names that a texture's file may have, in order of preference.
fn image_file_names(texture: &[u8]) -> Vec<String> {
    // Windows allows no `*` in a file's name, so engines look for `#`, and texture tools spell the sign out.
    let written = String::from_utf8_lossy(texture);
    let mut stems = vec![written.replace('*', "#"), written.replace('*', "star_").replace('+', "plus_")];
    stems.dedup();
    stems.iter().flat_map(|stem| loose::EXTENSIONS.map(|extension| format!("{stem}.{extension}"))).collect()
}
