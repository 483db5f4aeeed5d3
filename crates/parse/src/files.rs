//! Where sources come from, and how a path written on another machine is found on this one.

use portcullis_format::stage::Error;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// No map or image may be larger than this many bytes.
pub(crate) const SIZE_LIMIT: u64 = 512 << 20;

/// An open file.
pub trait Reader: Read + Seek {}

impl<T: Read + Seek> Reader for T {}

/// Everything that the parse stage reads comes through this.
pub trait Files: Sync {
    /// Opens the file at `path`.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader + '_>>;

    /// The names of the files and folders in `folder`, in any order; none if it cannot be read.
    fn list(&self, folder: &Path) -> Vec<OsString>;

    /// The one true spelling of `path`, with links followed. A source may take files only from near itself.
    fn resolve(&self, path: &Path) -> PathBuf {
        tidy(path)
    }

    /// The user's home folder, if there is one. It never counts as near a source.
    fn home(&self) -> Option<PathBuf> {
        None
    }
}

/// The machine's own files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader + '_>> {
        // A map may name any path, and opening a pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        Ok(Box::new(std::fs::File::open(path)?))
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        let entries = Path::new(".").join(folder).read_dir();
        entries.into_iter().flatten().flatten().map(|entry| entry.file_name()).collect()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        Path::new(".").join(path).canonicalize().unwrap_or_else(|_| tidy(path))
    }

    fn home(&self) -> Option<PathBuf> {
        std::env::home_dir()
    }
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct Memory(BTreeMap<PathBuf, Vec<u8>>);

impl Memory {
    /// Adds a file.
    #[must_use]
    pub fn with(mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.insert(tidy(path.as_ref()), bytes.into());
        self
    }
}

impl Files for Memory {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader + '_>> {
        Ok(Box::new(Cursor::new(self.0.get(&tidy(path)).ok_or(io::ErrorKind::NotFound)?)))
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        let folder = tidy(folder);
        self.0.keys().filter_map(|path| Some(path.strip_prefix(&folder).ok()?.iter().next()?.to_owned())).collect()
    }
}

/// `path` without `.`, and without each `..` that has a folder to cancel.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            _ => tidied.push(component),
        }
    }
    tidied
}

/// A path as a map spells it, with Windows separators turned round.
pub(crate) fn written_path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).trim().replace('\\', "/").into()
}

/// `path` with ever more of its leading folders dropped, down to its name. It may be another machine's.
pub(crate) fn endings(path: &Path) -> impl Iterator<Item = PathBuf> {
    const LONGEST: usize = 8;
    let count = path.iter().count();
    (count.saturating_sub(LONGEST).max(1)..count).map(|dropped| path.iter().skip(dropped).collect())
}

/// The whole of a file.
pub(crate) fn read(files: &dyn Files, path: &Path) -> io::Result<Vec<u8>> {
    let mut file = files.open(path)?;
    let length = file.seek(SeekFrom::End(0))?;
    read_at(&mut *file, 0, length)
}

/// The whole of a file that the stage cannot do without.
pub(crate) fn read_source(files: &dyn Files, path: &Path) -> Result<Vec<u8>, Error> {
    read(files, path).map_err(|error| Error::read(path, error))
}

/// Exactly `length` bytes from `offset` on.
pub(crate) fn read_at(file: &mut dyn Reader, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    if length > SIZE_LIMIT {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", SIZE_LIMIT >> 20)));
    }
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// `name` as Windows and macOS compare it: in one letter case, and with its accents spelt one way.
pub(crate) fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase().nfc().collect()
}

/// Finds paths whatever their letter case, listing each folder once.
pub(crate) struct Finder<'a> {
    files: &'a dyn Files,
    /// Each folder's names, sorted, under their [`folded`] forms.
    listings: FxHashMap<PathBuf, FxHashMap<String, Vec<OsString>>>,
}

impl<'a> Finder<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, listings: FxHashMap::default() }
    }

    /// The real spelling of `path` below `folder`. An exact match goes first.
    pub fn find(&mut self, folder: &Path, path: &Path) -> Option<PathBuf> {
        let mut found = folder.to_owned();
        for component in path.components() {
            let Component::Normal(wanted) = component else {
                found.push(component);
                continue;
            };
            let listing = self.listings.entry(found.clone()).or_insert_with(|| {
                let mut names = self.files.list(&found);
                names.sort();
                let mut listing = FxHashMap::<_, Vec<_>>::default();
                for name in names {
                    listing.entry(folded(&name)).or_default().push(name);
                }
                listing
            });
            let spellings = listing.get(&folded(wanted))?;
            found.push(spellings.iter().find(|name| *name == wanted).unwrap_or(&spellings[0]));
        }
        Some(found)
    }

    /// As [`Self::find`] for a file, without listing anything where the spelling is exact.
    pub fn find_file(&mut self, folder: &Path, path: &Path) -> Option<PathBuf> {
        let files = self.files;
        let opens = |path: &PathBuf| files.open(path).is_ok();
        Some(folder.join(path)).filter(opens).or_else(|| self.find(folder, path).filter(opens))
    }
}
