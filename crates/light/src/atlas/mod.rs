//! Light for a level's own mesh: charts, their atlas, and probes.

mod charts;
mod pack;
pub mod probes;

pub use charts::Fit;
pub use pack::Atlas;

use crate::samples::Samples;
use crate::setup::Setup;
use crate::surface::Surface;
use crate::{Baked, Chart, Options, Quality, light_samples, physical};
use portcullis_format::lights::Lights;
use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::target::Lightmap;
use portcullis_format::{Bake, COORDINATE_LIMIT, FULL_LIGHT, Level, Lighting, ModelId};
use probes::Grid;

/// The distance between luxels, in units, unless the level gives another.
const LUXEL_SIZE: f32 = 16.0;
/// The least distance between probes, in units.
const PROBE_SPACING: f32 = 64.0;
/// The most luxels that a mesh gets by their being made finer.
const MESH_LUXELS: f32 = 250_000.0;
/// Tight charts get luxels finer than [`LUXEL_SIZE`] only while they have no more than this, which fill about 7 MB.
const MOST_FINE_LUXELS: usize = 900_000;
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
    if let Some(physical) = &lights.physical {
        return physical::bake(setup, level, physical, &lights.switches, options, progress);
    }
    let mut diagnostics = Vec::new();
    if !setup.has_light() {
        return Ok(Built { value: None, diagnostics });
    }
    let surface = Surface::new(setup);
    let charts = charts_that_fit(setup, &surface, luxel_size(setup), Fit::Grid, &mut diagnostics).0;
    let mut samples = Samples::place(setup, &surface, &charts, 1);
    let mut grid = Grid::new(&setup.space, PROBE_SPACING);
    if !setup.has_sources() && setup.settings.minimum.max_element() <= 0.0 {
        grid.places.clear();
    }
    let probe_slots = grid.add_samples(setup, &mut samples);
    let baked = light_samples(setup, &surface, &level.visibility, &charts, &mut samples, options, progress)?;
    diagnostics.extend(baked.diagnostics);
    let Baked { lightmaps, packets } = baked.value;

    let atlas = Atlas::new(&charts, lightmaps.iter().map(Lightmap::styles).collect());
    let luxel = |chart: usize, layer: usize, luxel: usize| opaque(lightmaps[chart].layers[layer].luxels[luxel]);
    let off_styles = lights.switches.off_at_first();
    let lighting = Lighting {
        bake: vec![describe(setup, &atlas, &grid, options)].into(),
        vertices: atlas.vertices(&level.mesh).into(),
        atlas: atlas.image(opaque([0; 3]), opaque([FULL_LIGHT as u8; 3]), luxel).into(),
        probes: probes::resolve(&probe_slots, &off_styles, &packets).into(),
        off_styles: off_styles.into(),
        probe_places: grid.places.into(),
        ..Lighting::default()
    };
    Ok(Built { value: Some(lighting), diagnostics })
}

/// A luxel, or a side of a probe, as it is stored.
pub fn opaque([red, green, blue]: [u8; 3]) -> [u8; 4] {
    [red, green, blue, 255]
}

pub fn describe(setup: &Setup, atlas: &Atlas, grid: &Grid, options: &Options) -> Bake {
    Bake {
        atlas_size: atlas.size.to_array(),
        probe_origin: grid.origin,
        probe_spacing: grid.spacing,
        probe_counts: grid.counts,
        is_draft: (options.quality == Quality::Draft).into(),
        bounces: setup.settings.bounces,
        samples: options.side(),
    }
}

fn luxel_size(setup: &Setup) -> f32 {
    let is_mottled = setup.faces.receivers.iter().any(|receiver| receiver.is_mottled);
    let is_even = !setup.has_sources() && setup.settings.minimum_dirt.is_none() && !is_mottled;
    if is_even { COORDINATE_LIMIT as f32 } else { asked_luxel_size(setup, LUXEL_SIZE / 4.0, MESH_LUXELS) }
}

/// Maps are made for Quake's luxels. Meshes have finer shapes, and get luxels down to `finest` while that makes no
/// more than `most`.
pub fn asked_luxel_size(setup: &Setup, finest: f32, most: f32) -> f32 {
    let space = &setup.space;
    let is_map = space.scene.brushes.iter().any(|brush| brush.model == ModelId::WORLD);
    if setup.settings.luxel_size.is_some() || is_map {
        return setup.settings.luxel_size.unwrap_or(LUXEL_SIZE);
    }
    let area = space.area();
    let mut size = finest;
    while size < LUXEL_SIZE && area / (size * size) > most {
        size *= 2.0;
    }
    size
}

/// The charts, and the distance between their luxels.
pub fn charts_that_fit(
    setup: &Setup,
    surface: &Surface,
    mut asked: f32,
    fit: Fit,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<Chart>, f32) {
    let mut size = asked;
    loop {
        let charts = charts::charts(setup, surface, size, fit);
        let count: usize = charts.iter().map(Chart::luxel_count).sum();
        // Many small faces need more luxels than their area says.
        let is_by_choice = fit == Fit::Tight && setup.settings.luxel_size.is_none() && size < LUXEL_SIZE;
        if is_by_choice && count > MOST_FINE_LUXELS {
            size *= 2.0;
            asked = size;
            continue;
        }
        // However large luxels are, a chart may need three each way.
        if count <= MOST_LUXELS.max(10 * charts.len()) {
            let note = || Diagnostic::note(format!("luxels are {size} units apart, since {asked} would make too many"));
            diagnostics.extend((size != asked).then(note));
            return (charts, size);
        }
        size *= 2.0;
    }
}
