//! Light for a level's own mesh: charts, their atlas, and probes.

mod charts;
mod pack;
mod probes;

use crate::rig::Rig;
use crate::samples::Samples;
use crate::skin::Skin;
use crate::{Baked, Chart, Options, Quality, light_samples};
use pack::Atlas;
use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::{Bake, COORDINATE_LIMIT, Level, Lighting};
use portcullis_geom::polygon;
use probes::Grid;

/// The distance between luxels, in units, unless the world's `_world_units_per_luxel` gives another.
const LUXEL_SIZE: f32 = 16.0;
/// The most luxels that a mesh gets by their being made finer.
const MESH_LUXELS: f32 = 250_000.0;
/// Luxels are made larger until there are no more than this, which bounds the time, the memory and the atlas's size.
const MOST_LUXELS: usize = 1 << 22;

/// Lights a level that has its tree and its mesh.
///
/// # Errors
/// If `progress` cancels it.
pub fn bake_level(
    level: &Level,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Baked<Lighting<'static>>>, Error> {
    Rig::read(&level.scene, &level.tree, options).bake(|rig, diagnostics| {
        let skin = Skin::new(rig);
        let charts = charts_that_fit(rig, &skin, diagnostics);
        let mut samples = Samples::place(rig, &skin, &charts, options.side());
        let grid = Grid::place(rig, &mut samples);
        let (lightmaps, glows) =
            light_samples(rig, &level.visibility, &charts, &mut samples, options, progress, diagnostics)?;
        let atlas = Atlas::new(&charts, &lightmaps);
        let off_styles = rig.switches.off_at_first(&level.scene);
        let bake = Bake {
            atlas_size: atlas.size.to_array(),
            probe_origin: grid.origin,
            probe_spacing: grid.spacing,
            probe_counts: grid.counts,
            is_draft: (options.quality == Quality::Draft).into(),
            bounces: rig.settings.bounces,
            samples: options.side(),
        };
        Ok(Lighting {
            bake: vec![bake].into(),
            vertices: atlas.vertices(&level.mesh, &charts, &lightmaps).into(),
            atlas: atlas.luxels.into(),
            probes: grid.probes(&off_styles, &glows).into(),
            off_styles: off_styles.into(),
            probe_places: grid.places.into(),
        })
    })
}

/// Maps are made for Quake's luxels. Meshes have finer shapes, and get finer luxels if they are small.
fn usual_luxel_size(rig: &Rig) -> f32 {
    let space = &rig.space;
    if !space.scene.brushes.is_empty() {
        return LUXEL_SIZE;
    }
    let area: f64 = space.faces().map(|(_, model, face)| polygon::area(&space.corners(model, face))).sum();
    let is_affordable = |size: &f32| area as f32 / (size * size) <= MESH_LUXELS;
    [LUXEL_SIZE / 4.0, LUXEL_SIZE / 2.0].into_iter().find(is_affordable).unwrap_or(LUXEL_SIZE)
}

fn charts_that_fit(rig: &Rig, skin: &Skin, diagnostics: &mut Vec<Diagnostic>) -> Vec<Chart> {
    let is_even = !rig.has_sources() && rig.settings.minimum_dirt.is_none();
    let asked = if is_even {
        COORDINATE_LIMIT as f32
    } else {
        rig.settings.luxel_size.unwrap_or_else(|| usual_luxel_size(rig))
    };
    let mut size = asked;
    loop {
        let charts = charts::charts(rig, skin, size);
        // However large luxels are, a chart may need three each way.
        if charts.iter().map(Chart::luxel_count).sum::<usize>() <= MOST_LUXELS.max(10 * charts.len()) {
            let note = || Diagnostic::note(format!("luxels are {size} units apart, since {asked} would make too many"));
            diagnostics.extend((size != asked).then(note));
            return charts;
        }
        size *= 2.0;
    }
}
