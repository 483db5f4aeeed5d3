//! The PK3 archives of Quake 3 and later engines, which are ZIP files.

use super::{Entry, Storage, check_entry_count, names};
use crate::files::Reader;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use zip::ZipReadOptions;
use zip::read::{Config, OwnedZipFileEntry};
use zip::unstable::read::ZipIterable;

/// Finding and reading a directory may read this many bytes. A damaged one could have the whole file searched.
const DIRECTORY_LIMIT: u64 = 32 << 20;

/// What the directory says of an entry.
pub type Header = OwnedZipFileEntry;

/// The archive's entries. Of two with one name, the one that counts comes last.
pub fn directory(file: &mut dyn Reader) -> io::Result<Vec<Entry>> {
    let mut file = Rationed { file: BufReader::new(file), bytes_left: DIRECTORY_LIMIT };
    let entries = entries(&mut file);
    if entries.is_err() && file.bytes_left == 0 {
        let limit = DIRECTORY_LIMIT >> 20;
        return Err(io::Error::other(format!("its directory is damaged, or larger than the limit of {limit} MiB")));
    }
    entries
}

fn entries(file: impl Read + Seek) -> io::Result<Vec<Entry>> {
    // Unlike `ZipArchive`, this makes no room for entries before their number can be checked.
    let mut archive = ZipIterable::try_new(file, Config::default())?;
    check_entry_count(archive.len())?;
    let mut entries = Vec::new();
    for header in archive.files()? {
        let header = header?;
        if let Some(key) = names::key(header.name_raw()) {
            entries.push(Entry { key, storage: Storage::Pk3(Box::new(header.into())) });
        }
    }
    Ok(entries)
}

/// Unpacks one entry, and stops if it turns out larger than `header` says.
pub fn read(mut file: &mut dyn Reader, header: &Header) -> io::Result<Vec<u8>> {
    let contents = header.as_ref().with_reader(&mut file, ZipReadOptions::new())?;
    let mut bytes = Vec::new();
    // Asking for one byte more reaches the end, where the checksum is tested.
    contents.take(header.size() + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 != header.size() {
        return Err(io::Error::other("its size is not the one that the archive states"));
    }
    Ok(bytes)
}

/// A file that seems to end once a number of bytes have been read, from wherever in it.
struct Rationed<R> {
    file: R,
    bytes_left: u64,
}

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.by_ref().take(self.bytes_left).read(buffer)?;
        self.bytes_left -= count as u64;
        Ok(count)
    }
}

impl<R: Seek> Seek for Rationed<R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }

    // A seek would empty the file's buffer.
    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}
