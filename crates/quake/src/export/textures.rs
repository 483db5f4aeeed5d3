//! The texture and texinfo lumps.

use super::lightmaps::LUXEL;
use super::miptex;
use super::names::{self, Texture};
use crate::bsp::{Bsp, TexInfo};
use glam::{DVec4, Vec4};
use portcullis_format::stage::Diagnostic;
use portcullis_format::{MaterialFlags, Scene, Surface, SurfaceFlags, SurfaceId, TextureAxis, Tree};
use rayon::prelude::*;

/// The texinfo of each surface that some face has.
pub(super) struct Paint<'a> {
    /// Indexed by surface.
    indices: Vec<u32>,
    tex_infos: Vec<(&'a Surface, TexInfo)>,
}

impl<'a> Paint<'a> {
    /// Fills the two lumps with what the faces of `tree` use.
    pub fn new(scene: &'a Scene, tree: &Tree, bsp: &mut Bsp, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut paint = Self { indices: vec![u32::MAX; scene.surfaces.len()], tex_infos: Vec::new() };
        let mut used = Vec::new();
        let mut numbers = vec![None; scene.materials.len()];
        for face in tree.faces.iter().filter(|face| face.side.some().is_some()) {
            if paint.indices[face.surface.index()] != u32::MAX {
                continue;
            }
            let surface = &scene.surfaces[face.surface.index()];
            let material = &scene.materials[surface.material.index()];
            let texture = *numbers[surface.material.index()].get_or_insert_with(|| {
                used.push(surface.material);
                used.len() as i32 - 1
            });
            let is_unlit_liquid =
                material.flags.contains(MaterialFlags::LIQUID) && surface.flags.contains(SurfaceFlags::UNLIT);
            let is_special = is_unlit_liquid || material.flags.contains(MaterialFlags::SKY);
            let stretch = miptex::stretch(scene, material);
            let axes = [0, 1].map(|axis| stored_axis(surface.axes[axis], stretch[axis]));
            paint.indices[face.surface.index()] = paint.tex_infos.len() as u32;
            paint
                .tex_infos
                .push((surface, TexInfo { axes, texture, flags: if is_special { TexInfo::SPECIAL } else { 0 } }));
        }
        bsp.tex_infos = paint.tex_infos.iter().map(|&(_, info)| info).collect();
        bsp.textures = lump(scene, &names::assign(scene, &used, diagnostics));
        paint
    }

    pub fn tex_info_index(&self, surface: SurfaceId) -> u32 {
        self.indices[surface.index()]
    }

    /// The axes of a surface's lightmap, in luxels; `None` if it has none.
    pub fn luxel_axes(&self, surface: SurfaceId) -> Option<[DVec4; 2]> {
        let info = self.tex_infos[self.tex_info_index(surface) as usize].1;
        (info.flags & TexInfo::SPECIAL == 0).then(|| info.axes.map(|axis| (Vec4::from(axis) / LUXEL).as_dvec4()))
    }

    /// The surface of each texinfo.
    pub fn surfaces(&self) -> impl Iterator<Item = &'a Surface> {
        self.tex_infos.iter().map(|&(surface, _)| surface)
    }

    pub fn silent_tex_infos(&self) -> Vec<u32> {
        let is_silent = |(_, surface): &(u32, &Surface)| surface.flags.contains(SurfaceFlags::NO_AMBIENT);
        (0..).zip(self.surfaces()).filter(is_silent).map(|(index, _)| index).collect()
    }
}

/// Editors leave dust in the components that should be zero. Without it, engines agree on a face's extents.
fn stored_axis(TextureAxis { axis, offset }: TextureAxis, stretch: f32) -> [f32; 4] {
    let is_dust = axis.abs().cmplt(glam::Vec3::splat(axis.abs().max_element() * 1e-6));
    (glam::Vec3::select(is_dust, glam::Vec3::ZERO, axis).extend(offset) * stretch).to_array()
}

fn lump(scene: &Scene, textures: &[Texture]) -> Vec<u8> {
    let encode = |texture: &Texture| miptex::encode(scene, &texture.name, &scene.materials[texture.material.index()]);
    let encoded: Vec<Vec<u8>> = textures.par_iter().map(encode).collect();
    let mut offset = 4 * (1 + encoded.len());
    let mut lump = Vec::with_capacity(offset + encoded.iter().map(Vec::len).sum::<usize>());
    lump.extend((encoded.len() as u32).to_le_bytes());
    for texture in &encoded {
        lump.extend((offset as u32).to_le_bytes());
        offset += texture.len();
    }
    for texture in encoded {
        lump.extend(texture);
    }
    lump
}
