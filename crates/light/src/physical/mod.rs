//! Physical light for meshes: lux on diffuse surfaces, from lamps, suns, glowing surfaces, a sky and all their bounces.
//!
//! Rays are aimed at the lights from every luxel. All other light is gathered by stray rays at a few of them, and
//! blended between those.

mod blend;
mod blocks;
mod bounces;
mod cache;
mod direct;
mod effort;
mod exposure;
mod filter;
mod gather;
mod layers;
mod light_tree;
mod luxels;
mod materials;
mod parallel;
mod probes;
mod refinement;
mod samples;
mod sampling;
mod setting;
mod shadow_edges;
mod sources;
mod tracer;
mod walls;

use crate::Options;
use crate::atlas::probes::Grid;
use crate::atlas::{self, Fit};
use crate::setup::Setup;
use crate::surface::Surface;
use blend::Blender;
use bounces::{Bounced, Bouncer};
use cache::Cache;
use direct::{Direct, Shiner};
use effort::Effort;
use gather::Gatherer;
use glam::Vec3;
use layers::{Layers, low_range};
use light_tree::LightTree;
use luxels::Luxels;
use materials::Materials;
use portcullis_format::lights::{Physical, Switches};
use portcullis_format::stage::{Built, Error, Progress};
use portcullis_format::{Exposure, HdrColour, Level, Lighting, Probe};
use rayon::prelude::*;
use refinement::Refinement;
use sources::{Glow, Source};
use std::collections::BTreeSet;
use std::f32::consts::PI;
use tracer::Tracer;

/// In units, the least distance between luxels unless the level gives one, and the least between probes.
const FINEST_LUXEL: f32 = 2.0;
const PROBE_SPACING: f32 = 32.0;
/// The most luxels that a level gets by their being made finer than Quake's.
const FINE_LUXELS: f32 = 600_000.0;
/// In lux. No surface or sky gives more, so that sums of light stay finite.
const BRIGHTEST: f32 = 1e15;
/// The style of the sky, of glowing surfaces and of most lamps.
const STEADY: u8 = 0;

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
    let materials = &Materials::new(setup, if options.without_lamps { 0.0 } else { PI * physical.emission_nits });
    let tracer = &Tracer::new(setup, materials, options.simd);

    let mut surface = Surface::new(setup);
    let asked = atlas::asked_luxel_size(setup, FINEST_LUXEL, FINE_LUXELS);
    walls::part_at_walls(setup, tracer, &mut surface, asked);
    let (charts, spacing) = atlas::charts_that_fit(setup, &surface, asked, Fit::Tight, &mut diagnostics);
    progress.checkpoint()?;
    let luxels = &Luxels::place(setup, tracer, surface, &charts, spacing);

    let effort = Effort::new(options, luxels.sample_of.len());
    let glow = Glow::new(setup, materials, spacing);
    let shiner_of = |is_wanted: &dyn Fn(u8) -> bool| {
        let lamps = physical.lamps.iter().filter(|lamp| is_wanted(lamp.style) && !options.without_lamps);
        let pieces = glow.pieces.iter().filter(|_| is_wanted(STEADY));
        let tree = LightTree::new(pieces.copied().chain(lamps.copied().map(Source::Lamp)).collect());
        let suns = physical.suns.iter().filter(|sun| is_wanted(sun.style)).copied().collect();
        Shiner { tracer, tree, suns, effort: &effort }
    };

    // The records are placed, and the exposure is set, with every light switched on.
    let mut shiner = shiner_of(&|_| true);
    let direct = shiner.light_samples(luxels, progress)?;
    let sky = exposure::sky(physical, setup.space.area());
    let gatherer = &Gatherer { tracer, luxels, piece_areas: &glow.piece_areas, sky };
    let cache = &Cache::place(gatherer, &effort, &direct, progress)?;
    let blender = &Blender::new(tracer, cache);
    let bouncer =
        Bouncer { luxels, cache, blender, most_bounces: setup.settings.bounces, smooths: effort.smooths_bounces };
    let mut bounced = bouncer.solve(direct, true, progress)?;
    let is_dark = |&eye: &Vec3| exposure::is_dark_around(eye, gatherer, &bounced.reflected);
    if physical.may_stay_unlit && !physical.eyes.is_empty() && physical.eyes.iter().all(is_dark) {
        diagnostics.push(exposure::left_unlit(setup.space.scene));
        return Ok(Built { value: None, diagnostics });
    }
    let white = exposure::white(physical, cache, &bounced);

    let styles = other_styles(physical);
    if !styles.is_empty() {
        shiner = shiner_of(&|style| style == STEADY);
        bounced = bouncer.solve(shiner.light_samples(luxels, progress)?, true, progress)?;
    }
    let grid = Grid::new(&setup.space, PROBE_SPACING);
    let mut probes = vec![[Vec3::ZERO; 6]; grid.places.len()];
    let mut finisher = Finisher { gatherer, cache, blender, grid: &grid, white, effort };
    probes::add_direct(&grid, &shiner, &mut probes);
    let lit = finisher.run(bounced, Some(&mut probes), progress)?;
    let mut layers = Layers::new(luxels, tracer, cache.settings(), &lit, white, physical.minimum);
    drop(lit);

    let off_styles = switches.off_at_first();
    finisher.effort.more_rays /= styles.len().max(1) as u64;
    for style in styles {
        let shiner = shiner_of(&|other| other == style);
        let is_on = !off_styles.contains(&style);
        let mut lit = shiner.light_samples(luxels, progress)?;
        if is_on {
            probes::add_direct(&grid, &shiner, &mut probes);
        }
        if setup.settings.bounces_styles {
            lit = finisher.run(bouncer.solve(lit, false, progress)?, is_on.then_some(&mut probes), progress)?;
        }
        layers.add_style(style, &lit);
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
        probe_places: grid.places.clone().into(),
        probes: probes.iter().map(|sides| Probe { sides: sides.map(low_range) }).collect(),
        exposure: vec![Exposure { white, sky }].into(),
        hdr_atlas: image.into(),
        hdr_probes: probes.into(),
    };
    Ok(Built { value: Some(lighting), diagnostics })
}

/// The styles of the lights that are not steady.
fn other_styles(physical: &Physical) -> BTreeSet<u8> {
    let styles = physical.lamps.iter().map(|lamp| lamp.style).chain(physical.suns.iter().map(|sun| sun.style));
    styles.filter(|&style| style != STEADY).collect()
}

/// Takes the light of one style from the records to the samples and the probes.
struct Finisher<'a> {
    gatherer: &'a Gatherer<'a>,
    cache: &'a Cache,
    blender: &'a Blender<'a>,
    grid: &'a Grid,
    /// The lux that show a surface at its own colour.
    white: f32,
    effort: Effort,
}

impl Finisher<'_> {
    /// All the light on each sample. What is not direct is also added to the `probes`.
    fn run(
        &self,
        bounced: Bounced,
        probes: Option<&mut [[Vec3; 6]]>,
        progress: &dyn Progress,
    ) -> Result<Vec<Direct>, Error> {
        let Self { gatherer, cache, white, effort, .. } = *self;
        let Bounced { mut direct, mut gathered, reflected } = bounced;
        let refinement = Refinement { gatherer, cache, direct: &direct, reflected: &reflected, white, effort };
        let errors = refinement.run(&mut gathered, progress)?;
        if let Some(probes) = probes {
            probes::add_gathered(self.grid, gatherer, &reflected, effort.more_rays / 8, probes, progress)?;
        }
        drop(reflected);
        let smoothed = self.blender.smoothed(gatherer.luxels, &gathered, |record| errors[record]);
        self.blender.add_to(gatherer.luxels, &smoothed, &mut direct, progress)?;
        Ok(direct)
    }
}
