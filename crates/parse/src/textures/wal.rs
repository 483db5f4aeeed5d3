//! Quake 2's textures: a name, the levels' sizes and offsets, the next frame's name, then flags.

use super::picture::{Picture, words};
use super::search::{Search, Source};
use crate::Files;
use crate::map::{Map, Tail};
use std::io::{self, Read};

const NAME_SIZE: usize = 32;
const NEXT_FRAME_OFFSET: usize = 56;
const FLAGS_OFFSET: usize = NEXT_FRAME_OFFSET + NAME_SIZE;
/// An animation ends after this many frames.
const FRAME_LIMIT: usize = 256;

pub fn decode(bytes: &[u8]) -> io::Result<Picture> {
    let (picture, _) = Picture::from_quake_levels(bytes, NAME_SIZE)?;
    let [surface, contents, value] = words(bytes, FLAGS_OFFSET)?;
    Ok(Picture { flags: Some(Tail { contents, surface, value: value as i32 }), ..picture })
}

/// `texture` and the frames that follow it, in order; `None` if it is not a `.wal`.
pub fn animation(map: &mut Map, search: &mut Search, files: &dyn Files, texture: usize) -> Option<Vec<usize>> {
    let mut name = next_name(&search.locate(&map.textures[texture])?, files)?;
    let mut frames = vec![texture];
    while !name.is_empty() && frames.len() < FRAME_LIMIT {
        let frame = map.texture(&name);
        if frames.contains(&frame) {
            break;
        }
        frames.push(frame);
        name = search.locate(&name).and_then(|source| next_name(&source, files)).unwrap_or_default();
    }
    Some(frames)
}

/// The name of the frame after `source`, which is empty if there is none; `None` if it is not a `.wal`.
fn next_name(source: &Source, files: &dyn Files) -> Option<Vec<u8>> {
    source.file.path().extension().filter(|extension| extension.eq_ignore_ascii_case("wal"))?;
    let mut header = [0; FLAGS_OFFSET];
    source.file.open(files).and_then(|mut file| file.read_exact(&mut header)).ok()?;
    Some(header[NEXT_FRAME_OFFSET..].iter().copied().take_while(|&byte| byte != 0).collect())
}
