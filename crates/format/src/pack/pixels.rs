//! Leaves out of the scene's pixels those that its picture files give.

use super::{Codec, Head, Streams};
use crate::{Level, PIXEL_LIMIT, Picture, Scene};
use std::ops::Range;

/// The first stream has a byte for each picture, which is 1 if its pixels are left out. The second has all the rest.
pub(super) struct FromPictures;

fn place(scene: &Scene, picture: &Picture) -> Option<Range<usize>> {
    Some(scene.images.get(picture.image.index())?.pixels.range())
}

impl Codec<u8> for FromPictures {
    fn pack(&self, level: &Level, pixels: &[u8]) -> Streams {
        let mut streams = Streams::default();
        let mut done = 0;
        for picture in level.scene.pictures.iter() {
            let is_unchanged = |place: &Range<usize>| pixels.get(place.clone()).is_some_and(|own| picture.gave(own));
            let place = place(&level.scene, picture).filter(|place| place.start >= done && is_unchanged(place));
            streams[0].push(u8::from(place.is_some()));
            if let Some(place) = place {
                streams[1].extend(&pixels[done..place.start]);
                done = place.end;
            }
        }
        streams[1].extend(&pixels[done..]);
        streams
    }

    /// The checksum is not tested, since decoders of JPEG may differ a little.
    fn unpack(&self, level: &Level, head: Head, streams: &Streams) -> Option<Vec<u8>> {
        let scene = &level.scene;
        let count = head.count as usize;
        let mut rest = streams[1].as_slice();
        let mut pixels = Vec::with_capacity(count.min(PIXEL_LIMIT));
        for (picture, _) in scene.pictures.iter().zip(&streams[0]).filter(|&(_, &is_left_out)| is_left_out == 1) {
            let place = place(scene, picture).filter(|place| place.end <= count)?;
            pixels.extend(rest.split_off(..place.start.checked_sub(pixels.len())?)?);
            pixels.extend(picture.pixels(&scene.picture_files).filter(|own| own.len() == place.len())?);
        }
        pixels.extend(rest);
        (pixels.len() == count).then_some(pixels)
    }
}
