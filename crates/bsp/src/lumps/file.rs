//! The bytes of a BSP: a header of 15 lumps, the lumps, then perhaps a BSPX directory and its lumps.

use super::records::Wide;
use super::{Bsp, BspxLump, Format, Limit};
use bytemuck::{Pod, cast_slice, pod_collect_to_vec, pod_read_unaligned};
use portcullis_format::stage::{Diagnostic, Error};
use std::borrow::Cow;

const LUMP_NAMES: [&str; 15] = [
    "entity",
    "plane",
    "texture",
    "vertex",
    "visibility",
    "node",
    "texinfo",
    "face",
    "lighting",
    "clipnode",
    "leaf",
    "marksurface",
    "edge",
    "surfedge",
    "model",
];
/// Where a lump lies: its offset and its length.
type Span = [u32; 2];
const HEADER_SIZE: usize = 4 + LUMP_NAMES.len() * size_of::<Span>();
const BSPX_MAGIC: &[u8; 4] = b"BSPX";
/// A name and a span.
const BSPX_ENTRY_SIZE: usize = 32;

fn damaged(problem: String) -> Error {
    Diagnostic::error(problem).remedy("the BSP is damaged or cut short; compile it again").into()
}

impl Format {
    fn magic(self) -> [u8; 4] {
        match self {
            Self::Bsp29 => 29_u32.to_le_bytes(),
            Self::Bsp2 => *b"BSP2",
            Self::HalfLife => 30_u32.to_le_bytes(),
        }
    }

    fn of(file: &[u8]) -> Result<Self, Error> {
        [Self::Bsp29, Self::Bsp2, Self::HalfLife]
            .into_iter()
            .find(|format| file.starts_with(&format.magic()))
            .ok_or_else(|| {
                let kind = match file.first_chunk() {
                    Some(b"IBSP" | b"QBSP") => "a Quake 2 or Quake 3 BSP",
                    Some(b"2PSB") => "a BSP in the early 2PSB format",
                    _ => "not a BSP",
                };
                Diagnostic::error(format!("this file is {kind}"))
                    .remedy("give a Quake BSP29 or BSP2 file, or a Half-Life BSP")
                    .into()
            })
    }
}

/// A file being read, and how far its lumps have reached.
struct Reader<'a> {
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

    fn table<T: Pod>(&mut self, lump: usize) -> Result<Vec<T>, Error> {
        let bytes = self.bytes(LUMP_NAMES[lump], &self.file[4 + lump * size_of::<Span>()..][..size_of::<Span>()])?;
        if bytes.len() % size_of::<T>() != 0 {
            return Err(damaged(format!("the {} lump ends in the middle of a record", LUMP_NAMES[lump])));
        }
        Ok(pod_collect_to_vec(bytes))
    }

    fn wide_table<T: Wide>(&mut self, lump: usize) -> Result<Vec<T>, Error> {
        if self.format == Format::Bsp2 {
            return self.table(lump);
        }
        let narrow = self.table::<T::Narrow>(lump)?;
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
        let lump = |entry: &[u8]| {
            let (name, span) = entry.split_at(BSPX_ENTRY_SIZE - size_of::<Span>());
            let bytes = self.bytes("BSPX", span)?;
            unclaimed = unclaimed.checked_sub(bytes.len()).ok_or_else(|| damaged("the BSPX lumps overlap".into()))?;
            Ok(BspxLump { name: pod_read_unaligned(name), bytes: bytes.to_vec() })
        };
        entries.chunks_exact(BSPX_ENTRY_SIZE).map(lump).collect()
    }
}

fn stored<T: Wide>(table: &[T], format: Format) -> Cow<'_, [u8]> {
    match format {
        Format::Bsp2 => cast_slice(table).into(),
        Format::Bsp29 | Format::HalfLife => {
            cast_slice(&table.iter().map(|&record| record.narrow()).collect::<Vec<_>>()).to_vec().into()
        }
    }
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
        if file.len() < HEADER_SIZE {
            return Err(damaged("the file ends inside its header".into()));
        }
        let mut reader = Reader { file, format, end: HEADER_SIZE };
        let bsp = Self {
            engine: format.engine(),
            entities: reader.table(0)?,
            planes: reader.table(1)?,
            textures: reader.table(2)?,
            vertices: reader.table(3)?,
            visibility: reader.table(4)?,
            nodes: reader.wide_table(5)?,
            tex_infos: reader.table(6)?,
            faces: reader.wide_table(7)?,
            lighting: reader.table(8)?,
            clip_nodes: reader.wide_table(9)?,
            leaves: reader.wide_table(10)?,
            leaf_faces: reader.wide_table(11)?,
            edges: reader.wide_table(12)?,
            face_edges: reader.table(13)?,
            models: reader.table(14)?,
            bspx: reader.bspx()?,
            trailer: reader.rest().to_vec(),
        };
        Ok((bsp, format))
    }

    /// The file's bytes; an error if a count is past what `format` can hold, or it is another engine's.
    pub fn write(&self, format: Format) -> Result<Vec<u8>, Error> {
        if format.engine() != self.engine {
            return Err(Diagnostic::error("a BSP cannot be written in the format of another engine").into());
        }
        if format != Format::Bsp2
            && let Some(limit) = self.limits().into_iter().find(Limit::overflows_bsp29)
        {
            return Err(limit.refusal(self.engine));
        }
        let lumps: [Cow<[u8]>; LUMP_NAMES.len()] = [
            (&self.entities).into(),
            cast_slice(&self.planes).into(),
            (&self.textures).into(),
            cast_slice(&self.vertices).into(),
            (&self.visibility).into(),
            stored(&self.nodes, format),
            cast_slice(&self.tex_infos).into(),
            stored(&self.faces, format),
            (&self.lighting).into(),
            stored(&self.clip_nodes, format),
            stored(&self.leaves, format),
            stored(&self.leaf_faces, format),
            stored(&self.edges, format),
            cast_slice(&self.face_edges).into(),
            cast_slice(&self.models).into(),
        ];
        let mut file = Vec::with_capacity(HEADER_SIZE + lumps.iter().map(|lump| lump.len() + 3).sum::<usize>());
        file.extend(format.magic());
        file.resize(HEADER_SIZE, 0);
        for (index, lump) in lumps.iter().enumerate() {
            append(&mut file, 4 + index * size_of::<Span>(), lump);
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
