//! A file that the search has found, whether loose or in an archive.

use crate::archives::Unpacked;
use crate::files::{self, Files, Reader};
use std::borrow::Cow;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub enum Found {
    Loose(PathBuf),
    Archived(Unpacked),
}

impl Found {
    /// In this path, an archive stands as a folder.
    pub fn path(&self) -> &Path {
        match self {
            Self::Loose(path) => path,
            Self::Archived(file) => &file.path,
        }
    }

    pub fn open<'a>(&'a self, files: &'a dyn Files) -> io::Result<Box<dyn Reader + 'a>> {
        match self {
            Self::Loose(path) => files.open(path),
            Self::Archived(file) => Ok(Box::new(Cursor::new(file.bytes.as_slice()))),
        }
    }

    pub fn read(&self, files: &dyn Files) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Loose(path) => files::read(files, path).map(Cow::Owned),
            Self::Archived(file) => Ok(Cow::Borrowed(&file.bytes)),
        }
    }
}
