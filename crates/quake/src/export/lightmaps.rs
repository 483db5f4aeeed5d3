//! The lighting lump, and the `.lit` file that holds the same light in colour.

use crate::bsp::{Bsp, Face, LIT_HEADER, TexInfo};
use glam::{DVec4, Vec4};
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{FaceId, MaterialFlags, Run, Scene, SurfaceFlags, Tree, Visibility};
use portcullis_light::{Baked, Chart, Layer, Options};
use rayon::prelude::*;

/// Texels between lightmap samples.
pub(super) const LUXEL: f32 = 16.0;
/// No engine loads a face with more luxels than this along a side. Only a texture shrunk past all use gives one.
const LONGEST_SIDE: f32 = 256.0;

/// The grid that an engine works out for `face`, which is `source` in the tree.
fn chart(bsp: &Bsp, face: &Face, source: FaceId) -> Option<Chart> {
    let info = Some(bsp.tex_infos[face.tex_info as usize]).filter(|info| info.flags & TexInfo::SPECIAL == 0)?;
    let edges = Run { first: face.first_edge, count: face.edge_count }.of(&bsp.face_edges);
    let corner = |edge: &i32| bsp.vertices[bsp.edges[edge.unsigned_abs() as usize][usize::from(*edge < 0)] as usize];
    let spans = info.axes.map(|axis| {
        let axis = DVec4::from_array(axis.map(f64::from));
        let readings = edges.iter().map(|edge| (axis.truncate().dot(corner(edge).as_dvec3()) + axis.w) as f32 / LUXEL);
        let (low, high) = readings.fold((f32::MAX, f32::MIN), |(low, high), at| (at.min(low), at.max(high)));
        (low.floor(), high.ceil() - low.floor() + 1.0)
    });
    spans.iter().all(|(_, count)| (1.0..=LONGEST_SIDE).contains(count)).then(|| Chart {
        faces: vec![source],
        axes: [0, 1].map(|axis| Vec4::from(info.axes[axis]) / LUXEL - Vec4::W * spans[axis].0),
        size: spans.map(|(_, count)| count as u32),
    })
}

/// Whether a `.lit` holds anything but grey.
pub(super) fn has_colour(lit: &[u8]) -> bool {
    lit[LIT_HEADER.len()..].as_chunks().0.iter().any(|&[red, green, blue]| red != green || green != blue)
}

/// Lights the faces of `bsp`, and gives the `.lit`.
pub(super) fn add(
    bsp: &mut Bsp,
    scene: &Scene,
    tree: &Tree,
    visibility: &Visibility,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Baked<Vec<u8>>>, Error> {
    let is_lit = |at: usize| !scene.surfaces[tree.faces[at].surface.index()].flags.contains(SurfaceFlags::UNLIT);
    let charts = bsp
        .faces
        .par_iter()
        .enumerate()
        .filter(|&(at, _)| is_lit(at))
        .filter_map(|(at, face)| Some((at, chart(bsp, face, FaceId::new(at))?)));
    let (faces, charts): (Vec<_>, Vec<_>) = charts.unzip();
    let Built { value: Baked { light, switches }, diagnostics } =
        portcullis_light::bake(scene, tree, visibility, &charts, options, progress)?;

    let store = |lightmaps: Vec<portcullis_light::Lightmap>| {
        let mut lit = LIT_HEADER.to_vec();
        for ((face, chart), mut lightmap) in faces.into_iter().zip(charts).zip(lightmaps) {
            let material = scene.surfaces[tree.faces[chart.faces[0].index()].surface.index()].material;
            // Engines take a liquid without a lightmap for one that is not lit, and draw it bright.
            if lightmap.layers.is_empty() && scene.materials[material.index()].flags.contains(MaterialFlags::LIQUID) {
                lightmap
                    .layers
                    .push(Layer { style: 0, luxels: vec![[0; 3]; (chart.size[0] * chart.size[1]) as usize] });
            }
            if !lightmap.layers.is_empty() {
                bsp.faces[face].styles = lightmap.styles();
                bsp.faces[face].light_offset = bsp.lighting.len() as i32;
            }
            for Layer { luxels, .. } in lightmap.layers {
                bsp.lighting.extend(luxels.iter().map(|&[red, green, blue]| red.max(green).max(blue)));
                lit.extend(luxels.as_flattened());
            }
        }
        lit
    };
    Ok(Built { value: Baked { light: light.map(store), switches }, diagnostics })
}
