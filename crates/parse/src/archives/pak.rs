//! The PAK archives of Quake and Quake 2: a header, uncompressed files, and a directory.

use super::{Entry, Storage, check_entry_count, names};
use crate::files::{Reader, read_at};
use std::io::{self, SeekFrom};

/// `PACK`, then the directory's span.
const HEADER_SIZE: u64 = 12;
/// A name, then the file's span.
const ENTRY_SIZE: usize = 64;
const NAME_SIZE: usize = 56;

/// A run of bytes that lies within the archive.
pub struct Span {
    offset: u32,
    pub length: u32,
}

impl Span {
    /// From the offset and length that end `record`.
    fn ending(record: &[u8], file_length: u64) -> io::Result<Self> {
        let [.., offset, length] = record.as_chunks().0 else { return Err(damaged()) };
        let span = Self { offset: u32::from_le_bytes(*offset), length: u32::from_le_bytes(*length) };
        if u64::from(span.offset) + u64::from(span.length) > file_length {
            return Err(damaged());
        }
        Ok(span)
    }

    pub fn read(&self, file: &mut dyn Reader) -> io::Result<Vec<u8>> {
        read_at(file, self.offset.into(), self.length.into())
    }
}

/// The archive's entries. Of two with one name, the one that counts comes last.
pub fn directory(file: &mut dyn Reader) -> io::Result<Vec<Entry>> {
    let file_length = file.seek(SeekFrom::End(0))?;
    let header = read_at(file, 0, file_length.min(HEADER_SIZE))?;
    if file_length < HEADER_SIZE || !header.starts_with(b"PACK") {
        return Err(io::Error::other("it is not a Quake PAK file"));
    }
    let directory = Span::ending(&header, file_length)?;
    if !(directory.length as usize).is_multiple_of(ENTRY_SIZE) {
        return Err(damaged());
    }
    check_entry_count(directory.length as usize / ENTRY_SIZE)?;

    let mut entries = Vec::new();
    // Engines take the first entry that has a name.
    for record in directory.read(file)?.as_chunks::<ENTRY_SIZE>().0.iter().rev() {
        let span = Span::ending(record, file_length)?;
        let name = record[..NAME_SIZE].split(|&byte| byte == 0).next().unwrap_or_default();
        if let Some(key) = names::key(name) {
            entries.push(Entry { key, storage: Storage::Pak(span) });
        }
    }
    Ok(entries)
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged or cut short")
}
