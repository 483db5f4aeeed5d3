//! A lightmap for each face, on the grid that an engine works out from the face's texture.

use crate::chart::Chart;
use crate::grid::PlacedGrid;
use crate::samples::Samples;
use crate::setup::Setup;
use crate::surface::Surface;
use crate::{Options, light_samples};
use glam::{Vec3, Vec4};
use portcullis_format::lights::Lights;
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::target::{FaceLight, FaceLimits, FineLightmaps, LightExtras, Lightmap};
use portcullis_format::{FaceId, Level, MaterialFlags, SurfaceFlags};
use rayon::prelude::*;

/// No engine loads a face with more luxels than this along a side. Only a texture shrunk past all use gives one.
const LONGEST_SIDE: f32 = 256.0;

/// How many texels apart an engine's usual luxels are.
const USUAL_STEP: u32 = 16;

/// Lights each face of a level whose faces have been cut down to `limits`, and bakes the `extras` that are asked for.
///
/// A level without lights gets `None`, and should be drawn evenly lit.
///
/// # Errors
/// If `progress` cancels it.
pub fn bake_faces(
    level: &Level,
    lights: &Lights,
    limits: &FaceLimits,
    extras: &LightExtras,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Option<FaceLight>>, Error> {
    let setup = &Setup { extras: *extras, ..Setup::new(level, lights, options) };
    if !setup.has_light() {
        return Ok(Built { value: None, diagnostics: Vec::new() });
    }
    let count = level.tree.faces.len();
    let faces = || (0..count).into_par_iter().map(FaceId::new);
    let usual = |face| usual_axes(level, limits, face);
    let mut charts: Vec<Chart> = faces().filter_map(|face| chart(level, face, usual(face)?)).collect();
    let usual_count = charts.len();

    let has_steps = extras.luxel_size.is_none()
        && (0..count).any(|face| setup.faces.of(face).texel_step.is_some_and(|step| step != USUAL_STEP));
    let mut texel_steps = vec![USUAL_STEP; if has_steps { count } else { 0 }];
    for face in charts.iter().map(|chart| chart.faces[0]).collect::<Vec<_>>() {
        let role = setup.faces.of(face.index());
        if let Some(size) = extras.luxel_size {
            let normal = level.tree.faces[face.index()].plane.normal;
            charts.extend(
                doubling(role.luxel_size.unwrap_or(size)).find_map(|size| chart(level, face, world_axes(normal, size))),
            );
        } else if has_steps && let Some(axes) = usual(face) {
            let fitting =
                |step: f32| Some((step, chart(level, face, axes.map(|axis| axis * (USUAL_STEP as f32 / step)))?));
            if let Some((step, chart)) = doubling(role.texel_step.unwrap_or(USUAL_STEP) as f32).find_map(fitting) {
                texel_steps[face.index()] = step as u32;
                charts.push(chart);
            }
        }
    }

    let surface = Surface::new(setup);
    let mut samples = Samples::place(setup, &surface, &charts, 1);
    let grid = extras.grid_spacing.map(|spacing| PlacedGrid::new(setup, spacing, &mut samples));
    let Built { value: baked, diagnostics } =
        light_samples(setup, &surface, &level.visibility, &charts, &mut samples, options, progress)?;
    let mut baked_charts = charts.iter().zip(baked.lightmaps);
    let mut by_face = |taken: usize| {
        let mut lightmaps = vec![Lightmap::default(); count];
        for (chart, lightmap) in baked_charts.by_ref().take(taken) {
            lightmaps[chart.faces[0].index()] = lightmap;
        }
        lightmaps
    };
    let light = FaceLight {
        lightmaps: by_face(usual_count),
        fine: (has_steps || extras.luxel_size.is_some())
            .then(|| FineLightmaps { lightmaps: by_face(count), texel_steps }),
        grid: grid.map(|grid| grid.resolve(&baked.packets)),
        normals: if extras.normals { surface.normals() } else { Vec::new() },
    };
    Ok(Built { value: Some(light), diagnostics })
}

/// Sizes to try for a face that may be too large for the first.
fn doubling(size: f32) -> impl Iterator<Item = f32> {
    std::iter::successors(Some(size), |size| Some(size * 2.0)).take(24)
}

/// Luxels `size` units apart, along the two axes of the world that are farthest from `normal`.
fn world_axes(normal: Vec3, size: f32) -> [Vec4; 2] {
    [1, 2].map(|step| Vec4::AXES[(normal.abs().max_position() + step) % 3] / size)
}

/// The grid that engines lay on a face, if it takes light.
fn usual_axes(level: &Level, limits: &FaceLimits, face: FaceId) -> Option<[Vec4; 2]> {
    let scene = &level.scene;
    let id = level.tree.faces[face.index()].surface;
    let surface = &scene.surfaces[id.index()];
    let is_lit =
        !surface.flags.contains(SurfaceFlags::UNLIT) && !scene.material_of(id).flags.contains(MaterialFlags::SKY);
    (limits.luxel_axes)(scene, surface).filter(|_| is_lit && level.tree.faces[face.index()].corners.count >= 3)
}

/// Makes a lightmap for each of `charts`, which lie on the level's faces; `None` for a level without lights.
///
/// # Errors
/// If `progress` cancels it.
///
/// # Panics
/// If a chart has no face or no luxel, or names a face that the level lacks.
pub fn bake(
    level: &Level,
    lights: &Lights,
    charts: &[Chart],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Option<Vec<Lightmap>>>, Error> {
    let setup = Setup::new(level, lights, options);
    if !setup.has_light() {
        return Ok(Built { value: None, diagnostics: Vec::new() });
    }
    let surface = Surface::new(&setup);
    let mut samples = Samples::place(&setup, &surface, charts, 1);
    let baked = light_samples(&setup, &surface, &level.visibility, charts, &mut samples, options, progress)?;
    Ok(Built { value: Some(baked.value.lightmaps), diagnostics: baked.diagnostics })
}

/// The smallest grid of whole luxels along `axes` around a face, unless that is too large.
fn chart(level: &Level, id: FaceId, axes: [Vec4; 2]) -> Option<Chart> {
    let tree = &level.tree;
    let face = &tree.faces[id.index()];
    let mut chart = Chart { faces: vec![id], axes, size: [0; 2] };
    for (axis, size) in chart.axes.iter_mut().zip(&mut chart.size) {
        // Engines sum in double precision, and then round.
        let corners = face.corners.of(&tree.corners).iter().map(|corner| tree.vertices[corner.index()].as_dvec3());
        let readings = corners.map(|corner| (axis.truncate().as_dvec3().dot(corner) + f64::from(axis.w)) as f32);
        let first = readings.clone().fold(f32::MAX, f32::min).floor();
        let count = readings.fold(f32::MIN, f32::max).ceil() - first + 1.0;
        if !(1.0..=LONGEST_SIDE).contains(&count) {
            return None;
        }
        *axis -= Vec4::W * first;
        *size = count as u32;
    }
    Some(chart)
}
