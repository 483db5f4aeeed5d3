//! A lightmap for each face, on the grid that an engine works out from the face's texture.

use crate::chart::Chart;
use crate::samples::Samples;
use crate::setup::Setup;
use crate::surface::Surface;
use crate::{Options, light_samples};
use glam::Vec4;
use portcullis_format::lights::Lights;
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::target::{FaceLimits, Lightmap};
use portcullis_format::{FaceId, Level, SurfaceFlags};
use rayon::prelude::*;

/// No engine loads a face with more luxels than this along a side. Only a texture shrunk past all use gives one.
const LONGEST_SIDE: f32 = 256.0;

/// Lights each face of a level whose faces have been cut down to `limits`.
///
/// A level without lights gets `None`, and should be drawn evenly lit.
///
/// # Errors
/// If `progress` cancels it.
pub fn bake_faces(
    level: &Level,
    lights: &Lights,
    limits: &FaceLimits,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Option<Vec<Lightmap>>>, Error> {
    let faces = (0..level.tree.faces.len()).into_par_iter();
    let charts: Vec<Chart> = faces.filter_map(|face| chart(level, limits, FaceId::new(face))).collect();
    let Built { value: baked, diagnostics } = bake(level, lights, &charts, options, progress)?;
    let by_face = |baked: Vec<Lightmap>| {
        let mut lightmaps = vec![Lightmap::default(); level.tree.faces.len()];
        for (chart, lightmap) in charts.iter().zip(baked) {
            lightmaps[chart.faces[0].index()] = lightmap;
        }
        lightmaps
    };
    Ok(Built { value: baked.map(by_face), diagnostics })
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
    let mut samples = Samples::place(&setup, &Surface::new(&setup), charts, options.side());
    let baked = light_samples(&setup, &level.visibility, charts, &mut samples, options, progress)?;
    Ok(Built { value: Some(baked.value.lightmaps), diagnostics: baked.diagnostics })
}

/// The smallest grid of whole luxels around a face, if it takes light.
fn chart(level: &Level, limits: &FaceLimits, id: FaceId) -> Option<Chart> {
    let Level { scene, tree, .. } = level;
    let face = &tree.faces[id.index()];
    let surface = Some(&scene.surfaces[face.surface.index()]).filter(|it| !it.flags.contains(SurfaceFlags::UNLIT))?;
    let mut chart = Chart { faces: vec![id], axes: (limits.luxel_axes)(scene, surface)?, size: [0; 2] };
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
