//! The texinfo lump, in which each record names a `.wal` and the record of its next frame.

use crate::export::textures::{TexInfos, unstretched_axes};
use crate::lumps::quake2::{Texture, surface};
use crate::lumps::{Bsp, TexInfo};
use portcullis_format::stage::Diagnostic;
use portcullis_format::target::BevelledBrush;
use portcullis_format::{MaterialFlags, MaterialId, Scene, Surface, SurfaceFlags};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// In bytes. A name ends with a zero.
const NAME_LIMIT: usize = 31;

/// Adds the texinfos of the faces, in their order, then those of other frames and of the sides of `brushes`.
///
/// Returns the texinfo of each of the scene's sides, or -1.
pub(super) fn add(
    bsp: &mut Bsp,
    scene: &Scene,
    of_faces: &TexInfos,
    brushes: &[BevelledBrush],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<i32> {
    // A game reads only a side's name, flags and value, so sides share a texinfo however they are aligned.
    let mut shared = FxHashMap::default();
    for surface in of_faces.surfaces() {
        let tex_info = push(bsp, scene, surface);
        shared.entry((surface.material, flags(scene, surface))).or_insert(tex_info);
    }
    for (first, surface) in of_faces.surfaces().enumerate() {
        add_frames(bsp, scene, first, surface);
    }
    let mut side_tex_infos = vec![-1; scene.sides.len()];
    for &(_, side) in brushes.iter().flat_map(|brush| &brush.sides) {
        let surface = &scene.surfaces[scene.sides[side.index()].surface.index()];
        let tex_info = shared.entry((surface.material, flags(scene, surface)));
        side_tex_infos[side.index()] = *tex_info.or_insert_with(|| push(bsp, scene, surface));
    }

    let names = of_faces.surfaces().map(|surface| name(scene, surface.material));
    let too_long: BTreeSet<_> = names.filter(|name| name.len() > NAME_LIMIT).collect();
    for name in too_long {
        let name = String::from_utf8_lossy(name);
        let message =
            format!("Quake 2 will not find the texture `{name}`, since it holds {NAME_LIMIT} bytes of a name");
        diagnostics.push(Diagnostic::warning(message).remedy("give the file or its folder a shorter name"));
    }
    side_tex_infos
}

/// Links the texinfo `first` into a ring with one for each later frame of `surface`.
fn add_frames(bsp: &mut Bsp, scene: &Scene, first: usize, surface: &Surface) {
    let mut frames = vec![surface.material];
    let mut last = first;
    let mut material = scene.materials[surface.material.index()].next_frame;
    while material != MaterialId::NONE && !frames.contains(&material) {
        frames.push(material);
        let next = push(bsp, scene, &Surface { material, ..*surface });
        bsp.quake2.textures[last].next = next;
        last = next as usize;
        bsp.quake2.textures[last].next = first as i32;
        material = scene.materials[material.index()].next_frame;
    }
}

/// Adds a texinfo, and returns its index.
fn push(bsp: &mut Bsp, scene: &Scene, surface: &Surface) -> i32 {
    let value = scene.game_materials.get(surface.material.index()).map_or(0, |game| game.value);
    let mut texture = Texture { value, next: -1, ..Texture::default() };
    for (slot, &byte) in texture.name[..NAME_LIMIT].iter_mut().zip(name(scene, surface.material)) {
        *slot = if byte == b'\\' { b'/' } else { byte };
    }
    let index = bsp.tex_infos.len() as i32;
    bsp.tex_infos.push(TexInfo {
        axes: unstretched_axes(surface),
        texture: index,
        flags: flags(scene, surface) as i32,
    });
    bsp.quake2.textures.push(texture);
    index
}

fn name<'a>(scene: &'a Scene, material: MaterialId) -> &'a [u8] {
    scene.materials[material.index()].name.of(&scene.text)
}

/// Those that were written, and those that stand for what a texture's name or another game said.
fn flags(scene: &Scene, of: &Surface) -> u32 {
    let mut flags = scene.game_materials.get(of.material.index()).map_or(0, |game| game.flags);
    let material = scene.materials[of.material.index()].flags;
    let is_translucent = material.contains(MaterialFlags::TRANSLUCENT) && flags & surface::TRANSLUCENT == 0;
    let implied = [
        (material.contains(MaterialFlags::SKY), surface::SKY),
        (material.contains(MaterialFlags::LIQUID), surface::WARP),
        (material.contains(MaterialFlags::ALPHA_TESTED), surface::ALPHA_TESTED),
        (is_translucent, surface::THICK),
        (of.flags.contains(SurfaceFlags::NO_DRAW), surface::NO_DRAW),
    ];
    for (_, flag) in implied.into_iter().filter(|&(is_implied, _)| is_implied) {
        flags |= flag;
    }
    // Newer engines would leave out a sky that is marked as not drawn.
    if flags & surface::SKY != 0 { flags & !surface::NO_DRAW } else { flags }
}
