//! The texture and texinfo lumps.

use super::miptex;
use super::names::{self, Texture};
use crate::Engine;
use crate::lumps::{Bsp, TexInfo};
use portcullis_format::stage::Diagnostic;
use portcullis_format::{MaterialFlags, Scene, Surface, SurfaceFlags, SurfaceId, TextureAxis, Tree};
use rayon::prelude::*;

/// The texinfo of each surface that some face has.
pub(super) struct TexInfos<'a> {
    /// Indexed by surface.
    indices: Vec<u32>,
    /// Indexed by texinfo.
    surfaces: Vec<&'a Surface>,
}

impl<'a> TexInfos<'a> {
    /// One for each surface that a face of `tree` has.
    pub fn of(scene: &'a Scene, tree: &Tree) -> Self {
        let mut indices = vec![u32::MAX; scene.surfaces.len()];
        let mut surfaces = Vec::new();
        for face in tree.faces.iter() {
            if indices[face.surface.index()] == u32::MAX {
                indices[face.surface.index()] = surfaces.len() as u32;
                surfaces.push(&scene.surfaces[face.surface.index()]);
            }
        }
        Self { indices, surfaces }
    }

    /// Fills the texinfo and texture lumps of Quake and Half-Life.
    pub fn add_with_textures(
        &self,
        bsp: &mut Bsp,
        scene: &Scene,
        without_pictures: bool,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let mut materials = Vec::new();
        let mut texture_numbers = vec![None; scene.materials.len()];
        for surface in self.surfaces() {
            let texture = *texture_numbers[surface.material.index()].get_or_insert_with(|| {
                materials.push(surface.material);
                materials.len() as i32 - 1
            });
            let flags = if is_special(scene, surface) { TexInfo::SPECIAL } else { 0 };
            bsp.tex_infos.push(TexInfo { axes: stored_axes(scene, surface), texture, flags });
        }
        let textures = names::assign(scene, bsp.engine, &materials, diagnostics);
        bsp.textures = lump(scene, bsp.engine, &textures, without_pictures);
    }

    pub fn index_of(&self, surface: SurfaceId) -> u32 {
        self.indices[surface.index()]
    }

    /// The surface of each texinfo.
    pub fn surfaces(&self) -> impl Iterator<Item = &'a Surface> {
        self.surfaces.iter().copied()
    }

    /// Those that make no ambient sound.
    pub fn silent(&self) -> Vec<u32> {
        let is_silent = |&index: &u32| self.surfaces[index as usize].flags.contains(SurfaceFlags::NO_AMBIENT);
        (0..self.surfaces.len() as u32).filter(is_silent).collect()
    }
}

/// Whether engines draw `surface` without a lightmap, at any size.
pub(crate) fn is_special(scene: &Scene, surface: &Surface) -> bool {
    let material = scene.materials[surface.material.index()].flags;
    let is_unlit_liquid = material.contains(MaterialFlags::LIQUID) && surface.flags.contains(SurfaceFlags::UNLIT);
    is_unlit_liquid || material.contains(MaterialFlags::SKY)
}

/// The texture axes of `surface`, for its picture at the size that is stored.
pub(crate) fn stored_axes(scene: &Scene, surface: &Surface) -> [[f32; 4]; 2] {
    let stretch = miptex::stretch(scene, &scene.materials[surface.material.index()]);
    [0, 1].map(|axis| stored_axis(surface.axes[axis], stretch[axis]))
}

/// The texture axes of `surface`, for an engine that finds the picture itself.
pub(crate) fn unstretched_axes(surface: &Surface) -> [[f32; 4]; 2] {
    surface.axes.map(|axis| stored_axis(axis, 1.0))
}

/// Editors leave dust in the components that should be zero. Without it, engines agree on a face's extents.
fn stored_axis(TextureAxis { axis, offset }: TextureAxis, stretch: f32) -> [f32; 4] {
    let is_dust = axis.abs().cmplt(glam::Vec3::splat(axis.abs().max_element() * 1e-6));
    (glam::Vec3::select(is_dust, glam::Vec3::ZERO, axis).extend(offset) * stretch).to_array()
}

fn lump(scene: &Scene, engine: Engine, textures: &[Texture], without_pictures: bool) -> Vec<u8> {
    let encode = |texture: &Texture| {
        let mut material = scene.materials[texture.material.index()];
        if without_pictures {
            material.flags |= MaterialFlags::EXTERNAL;
        }
        miptex::encode(scene, engine, &texture.name, &material)
    };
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
