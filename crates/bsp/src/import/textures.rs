//! The texture lump, as materials and their images.

use super::damaged;
use crate::Engine;
use crate::lumps::Bsp;
use crate::lumps::quake2::surface;
use portcullis_format::stage::Error;
use portcullis_format::{
    GameMaterial, Image, ImageId, Material, MaterialFlags, MaterialId, Palette, PaletteId, Run, Scene,
};
use rustc_hash::FxHashMap;

/// A grey of Quake's palette.
const GREY: u8 = 7;

/// Adds the materials, and returns that of each texinfo. A texture without pixels is grey.
pub(super) fn read(scene: &mut Scene, bsp: &Bsp) -> Result<Vec<MaterialId>, Error> {
    if bsp.engine == Engine::Quake2 {
        return Ok(read_named(scene, bsp));
    }
    let count = bsp.textures.first_chunk().map_or(0, |&count| u32::from_le_bytes(count));
    if count as usize > bsp.textures.len() / 4 {
        return Err(damaged("the texture lump is shorter than it says"));
    }
    let mut room = bsp.textures.len();
    for texture in 0..=count as i32 {
        let name = bsp.texture_name(texture).unwrap_or_default();
        let mut flags = MaterialFlags::empty();
        flags.set(MaterialFlags::SKY, name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"sky")));
        flags.set(MaterialFlags::LIQUID, name.starts_with(bsp.engine.liquid_mark()));
        flags.set(MaterialFlags::ALPHA_TESTED, name.starts_with(b"{"));
        // Textures that share their pixels could otherwise fill any memory.
        let picture = picture(bsp, texture).filter(|(_, pixels)| pixels.len() <= room);
        flags.set(MaterialFlags::MISSING, picture.is_none());
        let mut palette = PaletteId(0);
        if let Some(own) = own_palette(bsp, texture).filter(|_| picture.is_some()) {
            palette = PaletteId::new(scene.palettes.len());
            scene.palettes.to_mut().push(own);
        }
        let ([width, height], pixels) = picture.unwrap_or(([1, 1], &[GREY]));
        room = room.saturating_sub(pixels.len());

        let pixels = Run::append(scene.pixels.to_mut(), pixels.iter().copied());
        add_material(scene, name, flags, Image { width, height, levels: 1, palette, pixels });
    }
    // The last material stands for any texture that the file lacks.
    Ok(bsp.tex_infos.iter().map(|tex_info| MaterialId((tex_info.texture as u32).min(count))).collect())
}

/// Quake 2 stores no pictures. Texinfos with the same name, flags and value share a material.
fn read_named(scene: &mut Scene, bsp: &Bsp) -> Vec<MaterialId> {
    let pixels = Run::append(scene.pixels.to_mut(), [GREY]);
    let grey = Image { width: 1, height: 1, levels: 1, palette: PaletteId(0), pixels };
    let mut known = FxHashMap::default();
    let mut materials = Vec::new();
    for (tex_info, texture) in bsp.tex_infos.iter().zip(&bsp.quake2.textures) {
        let name = bsp.texture_name(tex_info.texture).unwrap_or_default();
        let game = GameMaterial { flags: tex_info.flags as u32, value: texture.value };
        materials.push(*known.entry((name, game.flags, game.value)).or_insert_with(|| {
            let mut flags = MaterialFlags::MISSING;
            flags.set(MaterialFlags::SKY, game.flags & surface::SKY != 0);
            flags.set(MaterialFlags::LIQUID, game.flags & surface::WARP != 0);
            flags.set(MaterialFlags::TRANSLUCENT, game.flags & surface::TRANSLUCENT != 0);
            flags.set(MaterialFlags::ALPHA_TESTED, game.flags & surface::ALPHA_TESTED != 0);
            scene.game_materials.to_mut().push(game);
            add_material(scene, name, flags, grey)
        }));
    }
    materials
}

fn add_material(scene: &mut Scene, name: &[u8], flags: MaterialFlags, image: Image) -> MaterialId {
    let image = ImageId(Run::append(scene.images.to_mut(), [image]).first);
    let name = Run::append(scene.text.to_mut(), name.iter().copied());
    scene.materials.to_mut().push(Material { name, image, flags, next_frame: MaterialId::NONE });
    MaterialId::new(scene.materials.len() - 1)
}

/// The size and the first level of a texture.
fn picture(bsp: &Bsp, texture: i32) -> Option<([u32; 2], &[u8])> {
    let bytes = bsp.texture(texture)?;
    let [width, height, start]: [u32; 3] = bytemuck::pod_read_unaligned(bytes.get(16..28)?);
    let pixels = bytes.get(start as usize..)?.get(..width.checked_mul(height)? as usize)?;
    (start != 0 && !pixels.is_empty()).then_some(([width, height], pixels))
}

/// In Half-Life, a count and a palette follow the smallest level of each texture.
fn own_palette(bsp: &Bsp, texture: i32) -> Option<Palette> {
    let bytes = bsp.texture(texture).filter(|_| bsp.engine == Engine::HalfLife)?;
    let [width, height, _, _, _, smallest]: [u32; 6] = bytemuck::pod_read_unaligned(bytes.get(16..40)?);
    let after_pixels = bytes.get(smallest as usize..)?.get((width / 8).checked_mul(height / 8)? as usize..)?;
    Some(bytemuck::pod_read_unaligned(after_pixels.get(2..2 + size_of::<Palette>())?))
}
