//! Light for a level's own mesh: charts, their atlas, and probes.

mod charts;
mod pack;
mod probes;

use crate::samples::Samples;
use crate::setup::Setup;
use crate::surface::Surface;
use crate::{Baked, Chart, Options, Quality, light_samples};
use pack::Atlas;
use portcullis_format::lights::Lights;
use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::{Bake, COORDINATE_LIMIT, Level, Lighting};
use portcullis_geom::polygon;
use probes::Grid;

/// The distance between luxels, in units, unless the level gives another.
const LUXEL_SIZE: f32 = 16.0;
/// The most luxels that a mesh gets by their being made finer.
const MESH_LUXELS: f32 = 250_000.0;
/// Luxels are made larger until there are no more than this, which bounds the time, the memory and the atlas's size.
const MOST_LUXELS: usize = 1 << 22;

/// Lights a level that has its tree and its mesh. One without lights gets `None`, and should be drawn evenly lit.
///
/// # Errors
/// If `progress` cancels it.
pub fn bake_level(
    level: &Level,
    lights: &Lights,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Option<Lighting<'static>>>, Error> {
    let setup = &Setup::new(level, lights, options);
    let mut diagnostics = Vec::new();
    if !setup.has_light() {
        return Ok(Built { value: None, diagnostics });
    }
    let surface = Surface::new(setup);
    let charts = charts_that_fit(setup, &surface, &mut diagnostics);
    let mut samples = Samples::place(setup, &surface, &charts, 1);
    let grid = Grid::place(setup, &mut samples);
    let baked = light_samples(setup, &surface, &level.visibility, &charts, &mut samples, options, progress)?;
    diagnostics.extend(baked.diagnostics);
    let Baked { lightmaps, packets } = baked.value;

    let atlas = Atlas::new(&charts, &lightmaps);
    let off_styles = lights.switches.off_at_first();
    let bake = Bake {
        atlas_size: atlas.size.to_array(),
        probe_origin: grid.origin,
        probe_spacing: grid.spacing,
        probe_counts: grid.counts,
        is_draft: (options.quality == Quality::Draft).into(),
        bounces: setup.settings.bounces,
        samples: options.side(),
    };
    let lighting = Lighting {
        bake: vec![bake].into(),
        vertices: atlas.vertices(&level.mesh, &charts, &lightmaps).into(),
        atlas: atlas.luxels.into(),
        probes: grid.probes(&off_styles, &packets).into(),
        off_styles: off_styles.into(),
        probe_places: grid.places.into(),
    };
    Ok(Built { value: Some(lighting), diagnostics })
}

/// Maps are made for Quake's luxels. Meshes have finer shapes, and get finer luxels if they are small.
fn usual_luxel_size(setup: &Setup) -> f32 {
    let space = &setup.space;
    if !space.scene.brushes.is_empty() {
        return LUXEL_SIZE;
    }
    let area: f64 = space.faces().map(|placed| polygon::area(&space.corners(placed.model, placed.face))).sum();
    let is_affordable = |size: &f32| area as f32 / (size * size) <= MESH_LUXELS;
    [LUXEL_SIZE / 4.0, LUXEL_SIZE / 2.0].into_iter().find(is_affordable).unwrap_or(LUXEL_SIZE)
}

fn charts_that_fit(setup: &Setup, surface: &Surface, diagnostics: &mut Vec<Diagnostic>) -> Vec<Chart> {
    let is_mottled = setup.faces.receivers.iter().any(|receiver| receiver.is_mottled);
    let is_even = !setup.has_sources() && setup.settings.minimum_dirt.is_none() && !is_mottled;
    let asked = if is_even {
        COORDINATE_LIMIT as f32
    } else {
        setup.settings.luxel_size.unwrap_or_else(|| usual_luxel_size(setup))
    };
    let mut size = asked;
    loop {
        let charts = charts::charts(setup, surface, size);
        // However large luxels are, a chart may need three each way.
        if charts.iter().map(Chart::luxel_count).sum::<usize>() <= MOST_LUXELS.max(10 * charts.len()) {
            let note = || Diagnostic::note(format!("luxels are {size} units apart, since {asked} would make too many"));
            diagnostics.extend((size != asked).then(note));
            return charts;
        }
        size *= 2.0;
    }
}
