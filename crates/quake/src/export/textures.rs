//! The texture and texinfo lumps.

use super::lightmaps::LUXEL;
use super::miptex::{self, NAME_LIMIT};
use crate::bsp::{Bsp, TexInfo};
use glam::{DVec4, Vec4};
use portcullis_format::stage::Diagnostic;
use portcullis_format::{Material, MaterialFlags, Scene, Surface, SurfaceFlags, SurfaceId, TextureAxis, Tree};
use rayon::prelude::*;
use std::collections::BTreeMap;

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
        let (mut textures, mut numbers) = (Vec::new(), vec![None; scene.materials.len()]);
        for face in tree.faces.iter().filter(|face| face.side.some().is_some()) {
            if paint.indices[face.surface.index()] != u32::MAX {
                continue;
            }
            let surface = &scene.surfaces[face.surface.index()];
            let material = &scene.materials[surface.material.index()];
            let texture = *numbers[surface.material.index()].get_or_insert_with(|| {
                textures.push((name(scene, material, diagnostics), material));
                textures.len() as i32 - 1
            });
            let is_special = surface.flags.contains(SurfaceFlags::UNLIT) || material.flags.contains(MaterialFlags::SKY);
            let stretch = miptex::stretch(&scene.images[material.image.index()]);
            let axes = [0, 1].map(|axis| stored_axis(surface.axes[axis], stretch[axis]));
            paint.indices[face.surface.index()] = paint.tex_infos.len() as u32;
            paint
                .tex_infos
                .push((surface, TexInfo { axes, texture, flags: if is_special { TexInfo::SPECIAL } else { 0 } }));
        }
        add_frames(scene, &mut textures);
        bsp.tex_infos = paint.tex_infos.iter().map(|&(_, info)| info).collect();
        bsp.textures = lump(scene, &textures);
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

fn base_name<'a>(scene: &'a Scene, material: &Material) -> &'a [u8] {
    material.name.of(&scene.text).rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default()
}

/// The name in the file. Engines know sky, liquids and holes only by how a name begins.
fn name(scene: &Scene, material: &Material, diagnostics: &mut Vec<Diagnostic>) -> Vec<u8> {
    let base = base_name(scene, material);
    let marks: [(_, &[u8]); 3] =
        [(MaterialFlags::SKY, b"sky"), (MaterialFlags::LIQUID, b"*"), (MaterialFlags::ALPHA_TESTED, b"{")];
    let mark = marks.into_iter().find(|&(kind, _)| material.flags.contains(kind)).map_or(&[][..], |(_, mark)| mark);
    let is_marked = base.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark));
    let mut name = [if is_marked { &[] } else { mark }, base].concat();
    if name.len() > NAME_LIMIT {
        let [long, short] = [&name[..], &name[..NAME_LIMIT]].map(String::from_utf8_lossy);
        let note =
            format!("the texture {long} is stored as {short}, since a BSP holds {NAME_LIMIT} characters of a name");
        diagnostics.push(Diagnostic::note(note));
        name.truncate(NAME_LIMIT);
    }
    name
}

/// For a name like `+2fan`: the first frame of its sequence (`0` or `a`), its own frame, and the rest in lower case.
fn frame_of(name: &[u8]) -> Option<(u8, u8, Vec<u8>)> {
    let [b'+', frame, stem @ ..] = &name[..name.len().min(NAME_LIMIT)].to_ascii_lowercase()[..] else { return None };
    let first = [b'0', b'a'].into_iter().find(|&first| (first..first + 10).contains(frame))?;
    Some((first, *frame, stem.to_vec()))
}

/// Adds the other frames of every animation in `textures`. Engines refuse a gap, so a later frame stands in for one.
fn add_frames<'a>(scene: &'a Scene, textures: &mut Vec<(Vec<u8>, &'a Material)>) {
    let used: Vec<_> = textures.iter().filter_map(|(name, _)| frame_of(name)).collect();
    let mut frames = BTreeMap::new();
    for material in scene.materials.iter() {
        let Some((first, frame, stem)) = frame_of(base_name(scene, material)) else { continue };
        if used.iter().any(|(.., used)| *used == stem) {
            for earlier in first..frame {
                frames.entry((stem.clone(), first, earlier)).or_insert(material);
            }
            frames.insert((stem, first, frame), material);
        }
    }
    for ((stem, first, frame), material) in frames {
        if !used.contains(&(first, frame, stem.clone())) {
            textures.push(([&[b'+', frame], &base_name(scene, material)[2..2 + stem.len()]].concat(), material));
        }
    }
}

fn lump(scene: &Scene, textures: &[(Vec<u8>, &Material)]) -> Vec<u8> {
    let encoded: Vec<Vec<u8>> =
        textures.par_iter().map(|(name, material)| miptex::encode(scene, name, material)).collect();
    let mut offset = 4 * (1 + encoded.len());
    let mut lump = Vec::with_capacity(offset + encoded.iter().map(Vec::len).sum::<usize>());
    lump.extend((encoded.len() as u32).to_le_bytes());
    for texture in &encoded {
        lump.extend((offset as u32).to_le_bytes());
        offset += texture.len();
    }
    encoded.into_iter().for_each(|texture| lump.extend(texture));
    lump
}
