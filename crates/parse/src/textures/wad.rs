//! WAD2 (Quake) and WAD3 (Half-Life) archives. Only the directory and the lumps asked for are read.

use super::palette;
use super::picture::{Colours, Picture, damaged, words};
use crate::files::{Reader, read_at};
use std::io::{self, SeekFrom};

const ENTRY_SIZE: usize = 32;
const NAME_SIZE: usize = 16;

/// Where a texture is in its archive.
#[derive(Clone, Copy)]
pub struct Lump {
    name: [u8; NAME_SIZE],
    offset: u32,
    pub length: u32,
    has_palette: bool,
}

/// The archive's textures.
pub fn directory(file: &mut dyn Reader) -> io::Result<Vec<Lump>> {
    let file_length = file.seek(SeekFrom::End(0))?;
    let header = read_at(file, 0, file_length.min(12))?;
    let has_palette = match header.get(..4) {
        Some(b"WAD2") => false,
        Some(b"WAD3") => true,
        _ => return Err(io::Error::other("it is neither a WAD2 nor a WAD3 file")),
    };
    let [count, start] = words(&header, 4)?.map(u64::from);
    if start + count * ENTRY_SIZE as u64 > file_length {
        return Err(damaged());
    }
    let mut lumps = Vec::new();
    for entry in read_at(file, start, count * ENTRY_SIZE as u64)?.as_chunks::<ENTRY_SIZE>().0 {
        let [offset, length] = words(entry, 0)?;
        let kind = entry[12];
        let compression = entry[13];
        if matches!(kind, b'C' | b'D') && compression == 0 {
            let name = *entry.last_chunk().expect("the name ends the entry");
            // A damaged length is reported when the lump is read, and must not count against the limit before that.
            let length = if u64::from(length) > file_length { 0 } else { length };
            lumps.push(Lump { name, offset, length, has_palette: has_palette || kind == b'C' });
        }
    }
    Ok(lumps)
}

impl Lump {
    pub fn name(&self) -> &[u8] {
        self.name.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn read(&self, file: &mut dyn Reader) -> io::Result<Picture> {
        let bytes = read_at(file, self.offset.into(), self.length.into())?;
        let (mut picture, rest) = Picture::from_quake_levels(&bytes, NAME_SIZE)?;
        // A count of colours comes first.
        if let Some(own) = rest.get(2..).and_then(palette::from_bytes).filter(|_| self.has_palette) {
            picture.colours = Colours::Own(Box::new(own));
        }
        Ok(picture)
    }
}
