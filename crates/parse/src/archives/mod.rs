//! Takes files from the PAK and PK3 archives in which games are installed.
//!
//! An entry's name is only ever a key in a table, and nothing is written, so no name can reach the disk.
//! An archive inside an archive is never opened.

mod names;
mod pak;
mod pk3;

pub use names::is_archive;

use crate::files::Files;
use crate::trust::Trust;
use names::Format;
use portcullis_format::stage::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One archive may hold this many entries.
const ENTRY_LIMIT: usize = 100_000;
/// All the archives that a map searches may hold this many entries.
const TOTAL_ENTRY_LIMIT: usize = 1_000_000;
/// One entry may take this many bytes, packed or unpacked.
const SIZE_LIMIT: u64 = 128 << 20;
/// All the entries that a map takes may take this many bytes. They stay in memory until its pictures are decoded.
const TOTAL_SIZE_LIMIT: u64 = 512 << 20;

/// A file that has been taken from an archive.
#[derive(Clone)]
pub struct Unpacked {
    /// The archive's path, followed by the entry's name. It cannot be opened.
    pub path: PathBuf,
    pub bytes: Arc<Vec<u8>>,
}

/// One line of an archive's directory.
struct Entry {
    /// As [`names::key`] gives it.
    key: String,
    storage: Storage,
}

/// Where an entry's bytes are.
enum Storage {
    Pak(pak::Span),
    Pk3(Box<pk3::Header>),
}

impl Storage {
    /// The most bytes that reading it takes.
    fn size(&self) -> u64 {
        match self {
            Self::Pak(span) => span.length.into(),
            Self::Pk3(header) => header.size().max(header.compressed_size()),
        }
    }
}

/// The entries of all the archives in one search folder, each with its index in [`Archives::opened`].
type Index = FxHashMap<String, (usize, Storage)>;

/// The archives in a list of search folders. A folder is not looked at until something is asked of it.
pub struct Archives<'a> {
    files: &'a dyn Files,
    /// By search folder.
    indices: FxHashMap<PathBuf, Index>,
    opened: Vec<PathBuf>,
    /// The resolved paths of the archives that have been tried, since two search folders may be the same one.
    tried: FxHashSet<PathBuf>,
    entry_count: usize,
    taken_size: u64,
    warnings: Vec<Diagnostic>,
}

impl<'a> Archives<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self {
            files,
            indices: FxHashMap::default(),
            opened: Vec::new(),
            tried: FxHashSet::default(),
            entry_count: 0,
            taken_size: 0,
            warnings: Vec::new(),
        }
    }

    /// The file called `name` from the archives in the folder `root`, or from `root` itself if that is an archive.
    pub fn take(&mut self, root: &Path, name: &str, trust: &mut Trust) -> Option<Unpacked> {
        self.open(root);
        let key = names::key(name.as_bytes())?;
        let (archive, storage) = self.indices[root].get(&key)?;
        let archive = &self.opened[*archive];
        if !trust.allows_archive(archive) {
            return None;
        }
        let bytes = count_size(&mut self.taken_size, storage.size()).and_then(|()| read(self.files, archive, storage));
        match bytes {
            Ok(bytes) => Some(Unpacked { path: archive.join(key), bytes: Arc::new(bytes) }),
            Err(error) => {
                let message = format!("cannot read {key} from {}: {error}", archive.display());
                let remedy = "replace the archive, or put a loose copy of the file in the game's folder";
                self.warnings.push(Diagnostic::warning(message).remedy(remedy));
                None
            }
        }
    }

    /// The names of the files in `folder`, in the archives that [`Self::take`] would search. They are in no order.
    pub fn list(&mut self, root: &Path, folder: &str) -> Vec<String> {
        self.open(root);
        let paths = self.indices[root].keys().filter_map(|key| key.rsplit_once('/'));
        paths.filter(|(parent, _)| *parent == folder).map(|(_, name)| name.into()).collect()
    }

    /// The archives whose directories have been read.
    pub fn opened(&self) -> &[PathBuf] {
        &self.opened
    }

    /// A warning for each archive or entry that could not be read since the last call.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    /// Reads the directories of the archives at `root`, unless that has been done.
    fn open(&mut self, root: &Path) {
        if self.indices.contains_key(root) {
            return;
        }
        let mut index = Index::default();
        for (path, format) in names::archives_at(self.files, root) {
            if !self.tried.insert(self.files.resolve(&path)) {
                continue;
            }
            match self.directory(&path, format) {
                Ok(entries) => {
                    let archive = self.opened.len();
                    index.extend(entries.into_iter().map(|entry| (entry.key, (archive, entry.storage))));
                    self.opened.push(path);
                }
                Err(error) => {
                    let message = format!("cannot read the archive {}: {error}", path.display());
                    let remedy = "replace it, or unpack what the map needs and move it out of the search folders";
                    self.warnings.push(Diagnostic::warning(message).remedy(remedy));
                }
            }
        }
        self.indices.insert(root.to_owned(), index);
    }

    fn directory(&mut self, path: &Path, format: Format) -> io::Result<Vec<Entry>> {
        let mut file = self.files.open(path)?;
        let entries = match format {
            Format::Pak => pak::directory(&mut *file)?,
            Format::Pk3 => pk3::directory(&mut *file)?,
        };
        if self.entry_count + entries.len() > TOTAL_ENTRY_LIMIT {
            let message = format!("the archives together hold more than the limit of {TOTAL_ENTRY_LIMIT} entries");
            return Err(io::Error::other(message));
        }
        self.entry_count += entries.len();
        Ok(entries)
    }
}

fn read(files: &dyn Files, archive: &Path, storage: &Storage) -> io::Result<Vec<u8>> {
    let mut file = files.open(archive)?;
    match storage {
        Storage::Pak(span) => span.read(&mut *file),
        Storage::Pk3(header) => pk3::read(&mut *file, header),
    }
}

/// Adds an entry's `size` to `total`, unless either would be past its limit.
fn count_size(total: &mut u64, size: u64) -> io::Result<()> {
    if size > SIZE_LIMIT {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", SIZE_LIMIT >> 20)));
    }
    if *total + size > TOTAL_SIZE_LIMIT {
        let limit = TOTAL_SIZE_LIMIT >> 20;
        return Err(io::Error::other(format!("the map takes more than the limit of {limit} MiB from archives")));
    }
    *total += size;
    Ok(())
}

fn check_entry_count(count: usize) -> io::Result<()> {
    if count > ENTRY_LIMIT {
        return Err(io::Error::other(format!("it holds more than the limit of {ENTRY_LIMIT} entries")));
    }
    Ok(())
}
