//! A level mapped from disk.

use crate::World;
use memmap2::Mmap;
use portcullis_format::{Level, OpenError};
use std::{fs::File, io, path::Path};

/// A `.cull` file in memory. Its pages are read when they are first used, and shared between processes.
///
/// The file must not be written to while it is mapped. The compiler never does: it renames a new file into place.
#[derive(Debug)]
pub struct LevelFile {
    map: Mmap,
}

/// Why a file could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// It could not be mapped.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is not a usable level.
    #[error(transparent)]
    Open(#[from] OpenError),
}

impl LevelFile {
    /// Maps the file and checks all of it, as [`Level::open`] does.
    ///
    /// # Errors
    /// If it cannot be read, or is not a sound level.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let map = map(path.as_ref())?;
        Level::open(&map)?;
        Ok(Self { map })
    }

    /// Maps the file in constant time and checks only its header, as [`Level::open_trusted`] does.
    ///
    /// # Errors
    /// If it cannot be read, is cut short, or has a damaged header.
    pub fn open_trusted(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let map = map(path.as_ref())?;
        Level::open_trusted(&map)?;
        Ok(Self { map })
    }

    /// Its tables, borrowed from the mapping in constant time.
    pub fn level(&self) -> Level<'_> {
        // Opening has shown that this succeeds.
        Level::open_trusted(&self.map).unwrap_or_default()
    }

    /// The level, ready for queries. It takes constant time, so a game may keep the file and ask once a frame.
    pub fn world(&self) -> World<'_> {
        World::new(self.level())
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.map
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
