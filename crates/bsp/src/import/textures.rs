//! The texture lump, as materials and their images.

use super::damaged;
use crate::lumps::Bsp;
use portcullis_format::stage::Error;
use portcullis_format::{Image, ImageId, Material, MaterialFlags, MaterialId, PaletteId, Run, Scene};

/// A grey of Quake's palette.
const GREY: u8 = 7;

/// Adds a material for each texture, and a spare one. A texture without pixels is grey.
pub(super) fn read(scene: &mut Scene, bsp: &Bsp) -> Result<(), Error> {
    let count = bsp.textures.first_chunk().map_or(0, |&count| u32::from_le_bytes(count));
    if count as usize > bsp.textures.len() / 4 {
        return Err(damaged("the texture lump is shorter than it says"));
    }
    let mut room = bsp.textures.len();
    for texture in 0..=count as i32 {
        let name = bsp.texture_name(texture).unwrap_or_default();
        let mut flags = MaterialFlags::empty();
        flags.set(MaterialFlags::SKY, name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"sky")));
        flags.set(MaterialFlags::LIQUID, name.starts_with(b"*"));
        flags.set(MaterialFlags::ALPHA_TESTED, name.starts_with(b"{"));
        // Textures that share their pixels could otherwise fill any memory.
        let picture = picture(bsp, texture).filter(|(_, pixels)| pixels.len() <= room);
        flags.set(MaterialFlags::MISSING, picture.is_none());
        let ([width, height], pixels) = picture.unwrap_or(([1, 1], &[GREY]));
        room = room.saturating_sub(pixels.len());

        let image = ImageId::new(scene.images.len());
        let pixels = Run::append(scene.pixels.to_mut(), pixels.iter().copied());
        scene.images.to_mut().push(Image { width, height, levels: 1, palette: PaletteId(0), pixels });
        let name = Run::append(scene.text.to_mut(), name.iter().copied());
        scene.materials.to_mut().push(Material { name, image, flags, next_frame: MaterialId::NONE });
    }
    Ok(())
}

/// The size and the first level of a texture.
fn picture(bsp: &Bsp, texture: i32) -> Option<([u32; 2], &[u8])> {
    let bytes = bsp.texture(texture)?;
    let [width, height, start]: [u32; 3] = bytemuck::pod_read_unaligned(bytes.get(16..28)?);
    let pixels = bytes.get(start as usize..)?.get(..width.checked_mul(height)? as usize)?;
    (start != 0 && !pixels.is_empty()).then_some(([width, height], pixels))
}
