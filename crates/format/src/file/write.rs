//! From a level to bytes.

use super::{ALIGNMENT, Entry, Header, MAGIC, SECTION_LIMIT, STRIPPED, VERSION, checksum, is_section_name};
use crate::{Level, Section};
use std::io::{self, Write};

impl Level<'_> {
    /// Writes the file. Equal levels give equal bytes.
    ///
    /// # Errors
    /// Those of `out`, and [`io::ErrorKind::InvalidInput`] where [`unknown`](Self::unknown) holds what no file can.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        self.write_with(out, |count, job| (0..count).map(job).collect())
    }

    /// As [`write`](Self::write). `run` does a number of jobs, on threads if it likes, and gives their results in order.
    ///
    /// # Errors
    /// As [`write`](Self::write).
    pub fn write_with(
        &self,
        out: impl Write,
        run: impl FnOnce(usize, &(dyn Fn(usize) -> Vec<u8> + Sync)) -> Vec<Vec<u8>>,
    ) -> io::Result<()> {
        self.unpack().map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        let plain = self.with_plain_tables();
        let mut sections = plain.sections();
        let known_count = sections.len() - self.unknown.len();
        let packed = run(known_count, &|index| plain.pack(sections[index].name).unwrap_or_default());
        for (section, bytes) in sections.iter_mut().zip(&packed).filter(|(_, bytes)| !bytes.is_empty()) {
            *section = Section::packed(section.name, bytes);
        }
        self.write_sections(&sections, out)
    }

    fn write_sections(&self, sections: &[Section], mut out: impl Write) -> io::Result<()> {
        let needs_version_2 = !self.collision.triangles.is_empty() || sections.iter().any(Section::is_packed);
        let mut head = vec![0; size_of::<Header>()];
        let mut offset = head.len() + sections.len() * size_of::<Entry>();
        for (index, section) in sections.iter().enumerate() {
            let repeated = sections[..index].iter().any(|earlier| earlier.name == section.name);
            let Some(entry) = entry(section, offset).filter(|_| index < SECTION_LIMIT && !repeated) else {
                let problem = format!("section {:?} is misnamed, not whole records, or one too many", section.name);
                return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
            };
            head.extend(bytemuck::bytes_of(&entry));
            offset += section.bytes.len().next_multiple_of(ALIGNMENT);
        }

        let mut header = Header {
            magic: MAGIC,
            version: if needs_version_2 { VERSION } else { 1 },
            section_count: sections.len() as u32,
            checksum: 0,
            flags: if self.stripped { STRIPPED } else { 0 },
            units_per_metre: self.units_per_metre,
            reserved: [0; 32],
        };
        head[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        header.checksum = checksum(&head[Header::CHECKED_FROM..]);
        head[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));

        let mut written = head.len();
        out.write_all(&head)?;
        for section in sections {
            out.write_all(&[0; ALIGNMENT][..written.next_multiple_of(ALIGNMENT) - written])?;
            out.write_all(section.bytes)?;
            written = section.bytes.len();
        }
        out.flush()
    }
}

fn entry(section: &Section, offset: usize) -> Option<Entry> {
    let Section { name, version, record_size, bytes } = *section;
    if !is_section_name(name.as_bytes()) || bytes.len().checked_rem(record_size as usize) != Some(0) {
        return None;
    }
    Some(Entry {
        name: std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0)),
        version,
        record_size,
        offset: offset as u64,
        length: bytes.len() as u64,
        checksum: checksum(bytes),
    })
}
