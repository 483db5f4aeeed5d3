//! From bytes to a level that borrows them.

use super::{
    ALIGNMENT, Entry, Header, MAGIC, OpenError, OpenedFrom, SECTION_LIMIT, STRIPPED, VERSION, checksum, is_section_name,
};
use crate::{Level, Section, Unpacked};

impl<'a> Level<'a> {
    /// Borrows a level from a file's bytes, after testing every checksum and all that [`check`](Self::check) tests
    /// of the tables that are not packed.
    ///
    /// # Errors
    /// The first fault found, with the section that it is in.
    pub fn open(bytes: &'a [u8]) -> Result<Self, OpenError> {
        let level = Self::open_trusted(bytes)?;
        let (_, entries) = directory(bytes)?;
        for (index, entry) in entries.iter().enumerate() {
            let section = section(bytes, entry)?;
            if entries[..index].iter().any(|earlier| earlier.name == entry.name) {
                return Err(OpenError::damaged(section.name, "is listed twice"));
            }
            if checksum(section.bytes) != entry.checksum {
                return Err(OpenError::damaged(section.name, "does not match its checksum"));
            }
        }
        level.check_at_hand()?;
        Ok(level)
    }

    /// Borrows a level in constant time, reading only the header and the directory.
    ///
    /// Damaged records then give wrong answers at run time, though never undefined behaviour or an endless loop.
    ///
    /// # Errors
    /// A fault in the header or the directory, or a file that is cut short.
    pub fn open_trusted(bytes: &'a [u8]) -> Result<Self, OpenError> {
        Self::open_trusted_with(bytes, &Unpacked::default())
    }

    /// As [`open_trusted`](Self::open_trusted), sharing what is `unpacked` with other levels opened from the same bytes.
    ///
    /// # Errors
    /// As [`open_trusted`](Self::open_trusted).
    pub fn open_trusted_with(bytes: &'a [u8], unpacked: &Unpacked) -> Result<Self, OpenError> {
        let (header, entries) = directory(bytes)?;
        let mut level = Self {
            units_per_metre: header.units_per_metre,
            stripped: header.flags & STRIPPED != 0,
            opened_from: OpenedFrom(bytes),
            ..Self::default()
        };
        let mut free_from = (size_of::<Header>() + size_of_val(entries)) as u64;
        for entry in entries {
            let section = section(bytes, entry)?;
            if entry.offset < free_from {
                return Err(OpenError::damaged(section.name, "overlaps what comes before it"));
            }
            free_from = entry.offset + entry.length;
            level.adopt(section, unpacked)?;
        }
        Ok(level)
    }
}

pub(super) fn directory(bytes: &[u8]) -> Result<(&Header, &[Entry]), OpenError> {
    let damaged = |problem| OpenError::damaged("the header", problem);
    if !bytes.starts_with(&MAGIC) {
        return Err(OpenError::NotALevel);
    }
    let header = bytes.get(..size_of::<Header>()).ok_or_else(|| damaged("is cut short"))?;
    let header: &Header = bytemuck::try_from_bytes(header).map_err(|_| OpenError::Misaligned)?;
    if header.version > VERSION {
        return Err(OpenError::Newer(header.version));
    }
    if header.version == 0 || header.section_count as usize > SECTION_LIMIT {
        return Err(damaged("has an impossible version or number of sections"));
    }
    let length = size_of::<Header>() + header.section_count as usize * size_of::<Entry>();
    let head = bytes.get(..length).ok_or_else(|| damaged("is cut short"))?;
    if checksum(&head[Header::CHECKED_FROM..]) != header.checksum {
        return Err(damaged("does not match its checksum"));
    }
    Ok((header, bytemuck::cast_slice(&head[size_of::<Header>()..])))
}

fn section<'a>(bytes: &'a [u8], entry: &'a Entry) -> Result<Section<'a>, OpenError> {
    let name = entry.name.split(|&byte| byte == 0).next().filter(|name| is_section_name(name));
    let Some(name) = name.and_then(|name| str::from_utf8(name).ok()) else {
        return Err(OpenError::damaged("the header", "lists a section with an unreadable name"));
    };
    if !entry.offset.is_multiple_of(ALIGNMENT as u64) || entry.length.checked_rem(entry.record_size.into()) != Some(0) {
        return Err(OpenError::damaged(name, "is misplaced or not whole records"));
    }
    let end = entry.offset.checked_add(entry.length).filter(|&end| end <= bytes.len() as u64);
    let end = end.ok_or_else(|| OpenError::damaged(name, "is cut short"))?;
    let bytes = &bytes[entry.offset as usize..end as usize];
    Ok(Section { name, version: entry.version, record_size: entry.record_size, bytes })
}
