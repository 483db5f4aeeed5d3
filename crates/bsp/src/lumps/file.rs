//! The bytes of a BSP: a magic, where each lump lies, the lumps, then perhaps a BSPX directory and its lumps.

use super::records::Wide;
use super::{Bsp, BspxLump, Format, Limit, quake, quake2};
use crate::Engine;
use bytemuck::{Pod, cast_slice, pod_collect_to_vec, pod_read_unaligned};
use portcullis_format::stage::{Diagnostic, Error};
use std::borrow::Cow;

/// Where a lump lies: its offset and its length.
type Span = [u32; 2];
const BSPX_MAGIC: &[u8; 4] = b"BSPX";
/// A name and a span.
const BSPX_ENTRY_SIZE: usize = 32;

fn damaged(problem: String) -> Error {
    Diagnostic::error(problem).remedy("the BSP is damaged or cut short; compile it again").into()
}

impl Format {
    fn magic(self) -> &'static [u8] {
        match self {
            Self::Bsp29 => &[29, 0, 0, 0],
            Self::Bsp2 => b"BSP2",
            Self::HalfLife => &[30, 0, 0, 0],
            Self::Quake2 => b"IBSP\x26\0\0\0",
            Self::Qbism => b"QBSP\x26\0\0\0",
        }
    }

    fn of(file: &[u8]) -> Result<Self, Error> {
        let formats = [Self::Bsp29, Self::Bsp2, Self::HalfLife, Self::Quake2, Self::Qbism];
        formats.into_iter().find(|format| file.starts_with(format.magic())).ok_or_else(|| {
            let kind = match file.first_chunk() {
                Some(b"IBSP" | b"QBSP" | b"RBSP" | b"VBSP") => "a BSP of Quake 3 or another later game",
                Some(b"2PSB") => "a BSP in the early 2PSB format",
                _ => "not a BSP",
            };
            let error = Diagnostic::error(format!("this file is {kind}"));
            error.remedy("give a BSP of Quake, Half-Life or Quake 2").into()
        })
    }

    fn lump_names(self) -> &'static [&'static str] {
        if self.engine() == Engine::Quake2 { &quake2::LUMP_NAMES } else { &quake::LUMP_NAMES }
    }

    /// Where in the header the span of a lump is.
    fn entry(self, lump: usize) -> usize {
        self.magic().len() + lump * size_of::<Span>()
    }

    fn header_size(self) -> usize {
        self.entry(self.lump_names().len())
    }
}

/// A file being read, and how far its lumps have reached.
pub struct Reader<'a> {
    file: &'a [u8],
    format: Format,
    end: usize,
}

impl<'a> Reader<'a> {
    fn bytes(&mut self, name: &str, span: &[u8]) -> Result<&'a [u8], Error> {
        let [offset, length] = pod_read_unaligned::<Span>(span).map(|field| field as usize);
        if length == 0 {
            return Ok(&[]);
        }
        let bytes = self.file.get(offset..offset.saturating_add(length));
        let bytes = bytes.ok_or_else(|| damaged(format!("the {name} lump reaches past the end of the file")))?;
        self.end = self.end.max(offset + length);
        Ok(bytes)
    }

    pub(super) fn table<T: Pod>(&mut self, lump: usize) -> Result<Vec<T>, Error> {
        let name = self.format.lump_names()[lump];
        let bytes = self.bytes(name, &self.file[self.format.entry(lump)..][..size_of::<Span>()])?;
        if bytes.len() % size_of::<T>() != 0 {
            return Err(damaged(format!("the {name} lump ends in the middle of a record")));
        }
        Ok(pod_collect_to_vec(bytes))
    }

    /// A table whose records are `Narrow` unless the format is wide.
    pub(super) fn wide_table<Narrow: Pod, T: Wide<Narrow>>(&mut self, lump: usize) -> Result<Vec<T>, Error> {
        if self.format.is_wide() {
            return self.table(lump);
        }
        let narrow = self.table::<Narrow>(lump)?;
        Ok(narrow.iter().map(|&record| T::widen(record, narrow.len())).collect())
    }

    fn rest(&self) -> &'a [u8] {
        self.file.get(self.end.next_multiple_of(4)..).unwrap_or_default()
    }

    fn bspx(&mut self) -> Result<Vec<BspxLump>, Error> {
        let Some(directory) = self.rest().strip_prefix(BSPX_MAGIC) else { return Ok(Vec::new()) };
        let entries = directory.split_first_chunk().and_then(|(&count, entries)| {
            entries.get(..(u32::from_le_bytes(count) as usize).checked_mul(BSPX_ENTRY_SIZE)?)
        });
        let entries = entries.ok_or_else(|| damaged("the BSPX directory reaches past the end of the file".into()))?;
        self.end = self.file.len() - directory.len() + 4 + entries.len();
        let mut unclaimed = self.file.len();
        let lump = |entry: &[u8; BSPX_ENTRY_SIZE]| {
            let (name, span) = entry.split_at(BSPX_ENTRY_SIZE - size_of::<Span>());
            let bytes = self.bytes("BSPX", span)?;
            unclaimed = unclaimed.checked_sub(bytes.len()).ok_or_else(|| damaged("the BSPX lumps overlap".into()))?;
            Ok(BspxLump { name: pod_read_unaligned(name), bytes: bytes.to_vec() })
        };
        entries.as_chunks().0.iter().map(lump).collect()
    }
}

/// The bytes of a table whose records are `Narrow` unless the format is wide.
pub(super) fn stored_as<Narrow: Pod, T: Wide<Narrow>>(table: &[T], format: Format) -> Cow<'_, [u8]> {
    if format.is_wide() {
        return cast_slice(table).into();
    }
    cast_slice(&table.iter().map(|&record| record.narrow()).collect::<Vec<Narrow>>()).to_vec().into()
}

/// Adds a lump to the end of `file` and writes its span at `entry`.
fn append(file: &mut Vec<u8>, entry: usize, lump: &[u8]) {
    let span: Span = [file.len() as u32, lump.len() as u32];
    file[entry..][..size_of::<Span>()].copy_from_slice(cast_slice(&span));
    file.extend_from_slice(lump);
    file.resize(file.len().next_multiple_of(4), 0);
}

impl Bsp {
    /// Reads a file. Writing the result in the format returned gives every lump the bytes that it had.
    pub fn read(file: &[u8]) -> Result<(Self, Format), Error> {
        let format = Format::of(file)?;
        if file.len() < format.header_size() {
            return Err(damaged("the file ends inside its header".into()));
        }
        let reader = &mut Reader { file, format, end: format.header_size() };
        let engine = format.engine();
        let lumps = if engine == Engine::Quake2 { quake2::read(reader) } else { quake::read(reader) }?;
        let bsp = Self { engine, bspx: reader.bspx()?, trailer: reader.rest().to_vec(), ..lumps };
        Ok((bsp, format))
    }

    /// The file's bytes; an error if a count is past what `format` can hold, or it is another engine's.
    pub fn write(&self, format: Format) -> Result<Vec<u8>, Error> {
        if format.engine() != self.engine {
            return Err(Diagnostic::error("a BSP cannot be written in the format of another engine").into());
        }
        if !format.is_wide()
            && let Some(limit) = self.limits().into_iter().find(Limit::overflows_narrow_format)
        {
            return Err(limit.refusal(self.engine));
        }
        let lumps =
            if self.engine == Engine::Quake2 { quake2::stored(self, format) } else { quake::stored(self, format) };
        let mut file =
            Vec::with_capacity(format.header_size() + lumps.iter().map(|lump| lump.len() + 3).sum::<usize>());
        file.extend(format.magic());
        file.resize(format.header_size(), 0);
        for (index, lump) in lumps.iter().enumerate() {
            append(&mut file, format.entry(index), lump);
        }
        if !self.bspx.is_empty() {
            file.extend(BSPX_MAGIC);
            file.extend((self.bspx.len() as u32).to_le_bytes());
            let directory = file.len();
            file.resize(directory + self.bspx.len() * BSPX_ENTRY_SIZE, 0);
            for (lump, entry) in self.bspx.iter().zip((directory..).step_by(BSPX_ENTRY_SIZE)) {
                file[entry..][..lump.name.len()].copy_from_slice(&lump.name);
                append(&mut file, entry + lump.name.len(), &lump.bytes);
            }
        }
        file.extend(&self.trailer);
        if i32::try_from(file.len()).is_err() {
            return Err(Diagnostic::error("the BSP would be larger than 2 GB, which no engine can load").into());
        }
        Ok(file)
    }
}
