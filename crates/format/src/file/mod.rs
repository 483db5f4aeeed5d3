//! The container: a header, a directory, and the sections that it lists. The pages in `formats/` specify it.

mod check;
mod identity;
mod read;
mod write;

pub use identity::OpenedFrom;

use bytemuck::{Pod, Zeroable};

/// The first bytes of every file. Copying a file as text changes them.
pub const MAGIC: [u8; 8] = *b"\x89CULL\r\n\x1a";

/// The newest version of the file. Each only adds to the one before, and a level is written as the oldest that holds it.
pub const VERSION: u32 = 2;

/// Sections start at multiples of this many bytes: a cache line, and more than any record needs.
const ALIGNMENT: usize = 64;

/// The most sections in a file. It bounds the time of a trusted open.
const SECTION_LIMIT: usize = 1024;

/// The bit of [`Header::flags`] that marks a stripped file.
const STRIPPED: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    magic: [u8; 8],
    version: u32,
    section_count: u32,
    /// Of the rest of the header and the directory.
    checksum: u64,
    flags: u32,
    units_per_metre: f32,
    reserved: [u8; 32],
}

impl Header {
    /// Where the bytes that [`checksum`](Self::checksum) covers begin.
    const CHECKED_FROM: usize = std::mem::offset_of!(Header, flags);
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Entry {
    name: [u8; 32],
    version: u32,
    record_size: u32,
    offset: u64,
    length: u64,
    checksum: u64,
}

pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

fn is_section_name(name: &[u8]) -> bool {
    (1..=32).contains(&name.len()) && name.iter().all(u8::is_ascii_graphic)
}

/// Why bytes are not a usable level.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// They do not begin with [`MAGIC`].
    #[error("not a .cull file")]
    NotALevel,
    /// The container is of a version after [`VERSION`].
    #[error("the file is of format version {0}, and this Portcullis reads up to version {VERSION}; update it")]
    Newer(u32),
    /// A section's records have changed since this version.
    #[error("section {section} is of version {version}, which is newer than this Portcullis reads; update it")]
    NewerSection {
        /// Its name.
        section: String,
        /// Its version in the file.
        version: u32,
    },
    /// They do not start at a multiple of 8 in memory.
    #[error("the bytes do not start at a multiple of 8 in memory; copy them into `AlignedBytes`")]
    Misaligned,
    /// They break a rule of the format.
    #[error("the file is damaged: {section} {problem}; build it again")]
    Damaged {
        /// The section's name, or `the header`.
        section: String,
        /// What is wrong with it.
        problem: String,
    },
}

impl OpenError {
    pub(crate) fn damaged(section: &str, problem: impl Into<String>) -> Self {
        Self::Damaged { section: section.into(), problem: problem.into() }
    }
}

/// A copy of a file's bytes, aligned as a memory map's are. For `include_bytes!`, archives and downloads.
#[derive(Clone)]
pub struct AlignedBytes {
    lines: Vec<CacheLine>,
    length: usize,
}

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CacheLine([u8; ALIGNMENT]);

impl AlignedBytes {
    /// Copies `bytes`.
    pub fn new(bytes: &[u8]) -> Self {
        Self { lines: bytemuck::pod_collect_to_vec(bytes), length: bytes.len() }
    }
}

impl std::ops::Deref for AlignedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.lines)[..self.length]
    }
}
