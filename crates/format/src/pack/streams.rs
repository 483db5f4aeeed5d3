//! The bytes of a packed section: a head, and then deflated streams.

use bytemuck::{Pod, Zeroable};

/// How hard deflate tries, from 1 to 10. More takes twice as long, and gains a few percent.
const EFFORT: u8 = 3;

pub(super) type Streams = [Vec<u8>; 5];

/// What is known of a table before it is unpacked.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Head {
    /// Of its records.
    pub count: u64,
    /// Of its unpacked bytes.
    pub checksum: u64,
}

impl Head {
    /// `None` if `section` is too short, or claims more records than an index can tell apart.
    pub fn of(section: &[u8]) -> Option<Self> {
        let head: Self = bytemuck::pod_read_unaligned(section.get(..size_of::<Self>())?);
        (head.count <= u32::MAX.into()).then_some(head)
    }
}

pub(super) fn join(head: Head, streams: &Streams) -> Vec<u8> {
    let mut section = bytemuck::bytes_of(&head).to_vec();
    for stream in streams {
        let deflated =
            if stream.is_empty() { Vec::new() } else { miniz_oxide::deflate::compress_to_vec_zlib(stream, EFFORT) };
        section.extend((deflated.len() as u64).to_le_bytes());
        section.extend(deflated);
    }
    section
}

/// `None` if `section` is damaged.
pub(super) fn split(section: &[u8]) -> Option<Streams> {
    let mut rest = section.get(size_of::<Head>()..)?;
    let mut streams = Streams::default();
    for stream in &mut streams {
        let (length, after) = rest.split_first_chunk()?;
        let (deflated, after) = after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        if !deflated.is_empty() {
            *stream = miniz_oxide::inflate::decompress_to_vec_zlib(deflated).ok()?;
        }
        rest = after;
    }
    Some(streams)
}
