//! Physical light for meshes: lux on diffuse surfaces, from lamps, suns, glowing surfaces, a sky and all their bounces.
//!
//! Rays are aimed at the lights from every luxel. All other light is gathered by stray rays at a few of them, and
//! blended between those.

mod blend;
mod bounces;
mod cache;
mod direct;
mod exposure;
mod filter;
mod gather;
mod layers;
mod light_tree;
mod luxels;
mod materials;
mod probes;
mod sampling;
mod sources;
mod tracer;

use crate::atlas::probes::Grid;
use crate::atlas::{self, Fit};
use crate::setup::Setup;
use crate::surface::Surface;
use crate::{Options, Quality};
use blend::LitRecords;
use bounces::Refinement;
use cache::Cache;
use direct::Shiner;
use gather::Gatherer;
use glam::Vec3;
use layers::{Layers, low_range};
use light_tree::LightTree;
use luxels::{Luxels, Sample};
use materials::Materials;
use portcullis_format::lights::{Physical, Switches};
use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::{Exposure, HdrColour, Level, Lighting, MaterialId, Probe, Scene};
use rayon::prelude::*;
use sources::{Glow, Source};
use std::collections::BTreeSet;
use std::f32::consts::PI;
use std::ops::Range;
use tracer::Tracer;

/// In units, the least distance between luxels unless the level gives one, and the least between probes.
const FINEST_LUXEL: f32 = 2.0;
const PROBE_SPACING: f32 = 32.0;
/// In lux. No surface or sky gives more, so that sums of light stay finite.
const BRIGHTEST: f32 = 1e15;

/// How many rays are spent.
pub struct Effort {
    /// The most clusters of lights that a luxel tells apart, and about how many rays it aims at them.
    clusters: usize,
    /// A luxel at the edge of a shadow is the mean of this many samples across by as many down.
    edge_side: u32,
    /// The noise that one record may have, as a share of its light. A luxel blends several.
    noise: f32,
    /// The most rays that are spent to come near that.
    more_rays: u64,
}

impl Effort {
    fn new(options: &Options) -> Self {
        let side = options.side();
        match options.quality {
            Quality::Draft => Self { clusters: 8, edge_side: side, noise: 0.2, more_rays: 300_000 },
            Quality::Full => Self {
                clusters: 24 * side as usize,
                edge_side: side + 1,
                noise: 0.035 / side as f32,
                more_rays: 3_000_000 * u64::from(side * side),
            },
        }
    }
}

/// Lights a level of triangles. One that nothing would light gets `None`, and should be drawn evenly lit.
pub fn bake(
    setup: &Setup,
    level: &Level,
    physical: &Physical,
    switches: &Switches,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Option<Lighting<'static>>>, Error> {
    let mut diagnostics = Vec::new();
    let effort = &Effort::new(options);
    let materials = &Materials::new(setup, if options.without_lamps { 0.0 } else { PI * physical.emission_nits });
    let tracer = &Tracer::new(setup, materials, options.simd);

    let mut surface = Surface::new(setup);
    let asked = atlas::asked_luxel_size(setup, FINEST_LUXEL);
    luxels::part_at_walls(setup, tracer, &mut surface, asked);
    let (charts, spacing) = atlas::charts_that_fit(setup, &surface, asked, Fit::Tight, &mut diagnostics);
    progress.checkpoint()?;
    let luxels = &Luxels::place(setup, tracer, surface, &charts, spacing);

    let Glow { pieces, piece_areas } = Glow::new(setup, materials, spacing);
    let shiner = |style: u8, mut sources: Vec<Source>| {
        let lamps = physical.lamps.iter().filter(|lamp| lamp.style == style && !options.without_lamps);
        sources.extend(lamps.copied().map(Source::Lamp));
        let suns = physical.suns.iter().filter(|sun| sun.style == style).copied().collect();
        Shiner { tracer, tree: LightTree::new(sources), suns, effort }
    };
    let steady = shiner(0, pieces);
    let mut lit = steady.light_samples(luxels, progress)?;

    let sky = exposure::sky(physical, setup.space.area());
    let gatherer = &Gatherer { tracer, luxels, piece_areas: &piece_areas, sky };
    let cache = Cache::place(gatherer, &lit, progress)?;
    let (mut gathered, reflected) = bounces::solve(luxels, &cache, &lit, setup.settings.bounces, progress)?;
    let is_dark = |&eye: &Vec3| exposure::is_dark_around(eye, gatherer, &reflected);
    if physical.may_stay_unlit && !physical.eyes.is_empty() && physical.eyes.iter().all(is_dark) {
        diagnostics.push(left_unlit(setup.space.scene));
        return Ok(Built { value: None, diagnostics });
    }
    let white = exposure::white(physical, &cache, &lit, &gathered);
    let errors = Refinement { gatherer, cache: &cache, direct: &lit, reflected: &reflected, white, effort }
        .run(&mut gathered, progress)?;

    let grid = Grid::new(&setup.space, PROBE_SPACING);
    let mut probes = probes::gather(&grid, gatherer, &reflected, effort.more_rays / 8, progress)?;
    probes::add_direct(&grid, &steady, &mut probes);
    drop(reflected);
    let mut records = LitRecords::new(tracer, cache, gathered);
    records.smooth(luxels, &errors);
    records.add_to(luxels, &mut lit, progress)?;
    let mut layers = Layers::new(luxels, tracer, records.settings(), &lit, white, physical.minimum);
    drop((records, lit));

    let off_styles = switches.off_at_first();
    let styles = physical.lamps.iter().map(|lamp| lamp.style).chain(physical.suns.iter().map(|sun| sun.style));
    for style in styles.filter(|&style| style != 0).collect::<BTreeSet<u8>>() {
        let styled = shiner(style, Vec::new());
        layers.add_style(style, &styled.light_samples(luxels, progress)?);
        if !off_styles.contains(&style) {
            probes::add_direct(&grid, &styled, &mut probes);
        }
    }
    diagnostics.extend(crate::crowded_warning(layers.crowded()));

    let (atlas, image) = layers.pack();
    let stored = |side: Vec3| HdrColour::new((side / white).max(physical.minimum));
    let probes: Vec<[HdrColour; 6]> = probes.iter().map(|sides| sides.map(stored)).collect();
    let lighting = Lighting {
        bake: vec![atlas::describe(setup, &atlas, &grid, options)].into(),
        atlas: image.par_iter().copied().map(low_range).collect::<Vec<_>>().into(),
        vertices: atlas.vertices(&level.mesh).into(),
        off_styles: off_styles.into(),
        probe_places: grid.places.into(),
        probes: probes.iter().map(|sides| Probe { sides: sides.map(low_range) }).collect(),
        exposure: vec![Exposure { white, sky }].into(),
        hdr_atlas: image.into(),
        hdr_probes: probes.into(),
    };
    Ok(Built { value: Some(lighting), diagnostics })
}

fn left_unlit(scene: &Scene) -> Diagnostic {
    let glowing = (0..scene.materials.len()).find(|&at| scene.finish(MaterialId::new(at)).emission != Vec3::ZERO);
    let too_faint = glowing.map(|at| {
        let name = String::from_utf8_lossy(scene.materials[at].name.of(&scene.text));
        format!(", and what glows, such as {name}, is too faint")
    });
    let message = format!(
        "the level is drawn evenly lit: it has no lamps, the sky does not reach the start{}",
        too_faint.unwrap_or_default()
    );
    Diagnostic::note(message).remedy("add lamps, or bake it as it is with `--set _exposure=0`")
}

/// `range` in runs of at most `longest`.
fn spans(range: Range<usize>, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(longest).map(move |start| start..end.min(start + longest))
}

/// `values` in runs of these `lengths`.
fn in_parts<T>(mut values: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map_while(|length| values.split_off_mut(..length)).collect()
}

/// Does `work` on all threads for each block, given its place among the samples, its samples and their `values`.
fn each_block<T: Send, R: Send>(
    step: &'static str,
    luxels: &Luxels,
    values: &mut [T],
    progress: &dyn Progress,
    work: impl Fn(Range<usize>, &[Sample], &mut [T]) -> R + Sync,
) -> Result<Vec<R>, Error> {
    progress.begin(step, luxels.samples.len() as u64);
    let parts = in_parts(values, luxels.blocks.iter().map(Range::len));
    let run = |(block, values): (&Range<usize>, &mut [T])| {
        let result = work(block.clone(), &luxels.samples[block.clone()], values);
        progress.advance(block.len() as u64);
        progress.checkpoint().map(|()| result)
    };
    luxels.blocks.par_iter().zip(parts).with_max_len(64).map(run).collect()
}
