//! A level mapped from disk.

use crate::World;
use memmap2::Mmap;
use portcullis_format::{AlignedBytes, Level, OpenError, Unpacked};
use std::path::{Path, PathBuf};
use std::{fmt, fs::File, io};

/// A `.cull` file in memory. It owns its bytes, and may be kept anywhere and shared between threads.
///
/// A file from disk is mapped: its pages are read when they are first used, and shared between processes. It must not
/// be written to meanwhile. The compiler never does: it renames a new file into place.
pub struct LevelFile {
    storage: Storage,
    /// Shared by all its worlds, so that each packed table is unpacked once.
    unpacked: Unpacked,
}

enum Storage {
    Mapped(Mmap),
    Copied(AlignedBytes),
}

/// Why a file could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It could not be mapped.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// It is not a usable level.
    #[error("cannot read {}: {cause}", path.display())]
    Open {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: OpenError,
    },
}

impl LevelFile {
    /// Maps the file and checks all of it, as [`Level::open`] does.
    ///
    /// # Errors
    /// If it cannot be read, or is not a sound level.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::mapped(path.as_ref(), |bytes| Level::open(bytes).map(drop))
    }

    /// Maps the file in constant time and checks only its header, as [`Level::open_trusted`] does.
    ///
    /// # Errors
    /// If it cannot be read, is cut short, or has a damaged header.
    pub fn open_trusted(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::mapped(path.as_ref(), |bytes| Level::open_trusted(bytes).map(drop))
    }

    /// Copies a file that came from an archive, a network or an asset loader, and checks all of it.
    ///
    /// # Errors
    /// If it is not a sound level.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, OpenError> {
        let bytes = AlignedBytes::new(bytes);
        Level::open(&bytes)?;
        Ok(Self::new(Storage::Copied(bytes)))
    }

    fn mapped(path: &Path, check: impl Fn(&[u8]) -> Result<(), OpenError>) -> Result<Self, LoadError> {
        let map = map(path).map_err(|cause| LoadError::Io { path: path.to_owned(), cause })?;
        check(&map).map_err(|cause| LoadError::Open { path: path.to_owned(), cause })?;
        Ok(Self::new(Storage::Mapped(map)))
    }

    fn new(storage: Storage) -> Self {
        Self { storage, unpacked: Unpacked::default() }
    }

    /// Its tables, borrowed in constant time.
    pub fn level(&self) -> Level<'_> {
        // Opening has shown that this succeeds.
        Level::open_trusted_with(self.bytes(), &self.unpacked).unwrap_or_default()
    }

    /// The level, ready for queries. It takes constant time, so a game may keep the file and ask once a frame.
    pub fn world(&self) -> World<'_> {
        World::new(self.level())
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Mapped(map) => map,
            Storage::Copied(bytes) => bytes,
        }
    }
}

impl fmt::Debug for LevelFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "LevelFile({} bytes)", self.bytes().len())
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<Mmap> {
    let file = File::open(path)?;
    if file.metadata()?.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    // SAFETY: the mapping is read-only, and `LevelFile` documents that the file must not change under it.
    unsafe { Mmap::map(&file) }
}
