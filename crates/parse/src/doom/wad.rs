//! The directory of an IWAD or a PWAD.

use crate::textures::picture::words;
use portcullis_format::stage::{Diagnostic, Error};
use std::fmt;

/// Up to eight characters, in capitals.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Name([u8; 8]);

impl Name {
    /// Editors leave rubbish after the zero that ends a name.
    pub fn new(written: &[u8]) -> Self {
        let mut name = [0; 8];
        for (slot, byte) in name.iter_mut().zip(written.iter().take_while(|&&byte| byte != 0)) {
            *slot = byte.to_ascii_uppercase();
        }
        Self(name)
    }

    pub fn is(self, name: &str) -> bool {
        self == Self::new(name.as_bytes())
    }

    /// `None` for the dash that stands for no texture.
    pub fn some(self) -> Option<Self> {
        (!self.is("-") && !self.is("")).then_some(self)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(String::from_utf8_lossy(&self.0).trim_end_matches('\0'))
    }
}

#[derive(Clone, Copy)]
pub struct Lump<'a> {
    pub name: Name,
    pub bytes: &'a [u8],
}

pub struct Wad<'a> {
    /// It is an IWAD, and needs no other.
    pub is_whole_game: bool,
    pub lumps: Vec<Lump<'a>>,
}

/// The `index`th 16-bit word of a record.
pub fn word(record: &[u8], index: usize) -> u16 {
    u16::from_le_bytes([record[2 * index], record[2 * index + 1]])
}

/// The same word, with a sign.
pub fn signed(record: &[u8], index: usize) -> i32 {
    word(record, index).cast_signed().into()
}

impl<'a> Wad<'a> {
    /// `file` is its name, for messages.
    pub fn open(bytes: &'a [u8], file: &str) -> Result<Self, Error> {
        let fault = |what: &str, remedy: &str| Diagnostic::error(format!("cannot read {file}: {what}")).remedy(remedy);
        let is_whole_game = match bytes {
            [kind @ (b'I' | b'P'), b'W', b'A', b'D', ..] => *kind == b'I',
            [b'W', b'A', b'D', ..] => return Err(fault("it holds only textures", "give the .map that names it").into()),
            _ => return Err(fault("it is not a Doom WAD", "give an IWAD or a PWAD").into()),
        };
        let part = |start: u32, length: u64| bytes.get(start as usize..)?.get(..usize::try_from(length).ok()?);
        let lump = |entry: &[u8; 16]| {
            let [start, length] = words(entry, 0).ok()?;
            // A marker's position is often rubbish.
            Some(Lump {
                name: Name::new(&entry[8..]),
                bytes: if length == 0 { &[] } else { part(start, length.into())? },
            })
        };
        let directory = words(bytes, 4).ok().and_then(|[count, start]| part(start, 16 * u64::from(count)));
        let lumps = directory.and_then(|directory| directory.as_chunks().0.iter().map(lump).collect());
        Ok(Self { is_whole_game, lumps: lumps.ok_or_else(|| fault("it is cut short or damaged", "replace the file"))? })
    }

    /// The lumps that name levels.
    pub fn levels(&self) -> impl Iterator<Item = usize> {
        let starts_level = |lump: &Lump| lump.name.is("THINGS") || lump.name.is("TEXTMAP");
        (1..self.lumps.len()).filter(move |&at| starts_level(&self.lumps[at])).map(|at| at - 1)
    }

    /// The last lump called `name`.
    pub fn find(&self, name: &str) -> Option<&'a [u8]> {
        self.lumps.iter().rfind(|lump| lump.name.is(name)).map(|lump| lump.bytes)
    }
}
