//! Bakes lightmaps and light probes, with radiosity.
//!
//! Lights are the scene's entities, with the keys that Quake's mappers know. [`bake`] fills any grids of luxels that
//! its caller lays over the faces; [`bake_level`] chooses the grids itself, and packs them into an atlas.
//!
//! ```
//! use portcullis_light::format::{Level, stage::Silent};
//!
//! let source = r#"{
//! "classname" "worldspawn"
//! {
//! ( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) stone 0 0 0 1 1
//! ( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) stone 0 0 0 1 1
//! ( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) stone 0 0 0 1 1
//! ( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) stone 0 0 0 1 1
//! }
//! }
//! { "classname" "light" "origin" "64 64 64" }"#;
//! let files = portcullis_parse::Memory::default().with("rock.map", source);
//! let scene = portcullis_parse::parse("rock.map".as_ref(), &files, &Default::default(), &Silent)?.value;
//! let tree = portcullis_tree::build(&scene, &Default::default(), &Silent)?.value;
//! let level = Level { mesh: portcullis_tree::mesh::build(&scene, &tree), scene, tree, ..Level::default() };
//!
//! let baked = portcullis_light::bake_level(&level, &Default::default(), &Silent)?.value;
//! assert_eq!(baked.light.unwrap().vertices.len(), level.mesh.vertices.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atlas;
mod chart;
mod develop;
mod directions;
mod lanes;
mod paint;
mod rig;
mod samples;
mod shade;
mod skin;
mod space;
mod trace;

pub use atlas::bake_level;
pub use chart::{Chart, Layer, Lightmap};
pub use rig::Switches;
pub use rig::settings::MOST_BOUNCES;
pub use {glam, portcullis_format as format, portcullis_geom as geom};

use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::{Bake, Scene, Tree, Visibility};
use portcullis_geom::simd::SimdLevel;
use rig::Rig;
use samples::Samples;
use shade::Glow;
use skin::Skin;

/// The most samples along a luxel's side.
pub const MOST_SAMPLES: u32 = 4;

/// How many rays are spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quality {
    /// The same lights with a fifth of the rays for all that is soft: sky, penumbras, dirt and bounces.
    Draft,
    /// For release.
    #[default]
    Full,
}

/// How light is baked.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How many rays are spent.
    pub quality: Quality,
    /// How often light is reflected, up to [`MOST_BOUNCES`]. `None` leaves it to the world's `_bounce`.
    pub bounces: Option<u32>,
    /// Each luxel is the mean of this many samples across by as many down, up to [`MOST_SAMPLES`]. Zero means one.
    pub samples: u32,
    /// The result is the same at every level.
    pub simd: SimdLevel,
}

impl Options {
    fn side(&self) -> u32 {
        self.samples.clamp(1, MOST_SAMPLES)
    }
}

impl From<&Bake> for Options {
    /// Those that a level was lit with.
    fn from(bake: &Bake) -> Self {
        let quality = if bake.is_draft == 0 { Quality::Full } else { Quality::Draft };
        Self { quality, bounces: Some(bake.bounces), samples: bake.samples, simd: SimdLevel::default() }
    }
}

/// A bake's result.
#[derive(Clone, Debug, PartialEq)]
pub struct Baked<T> {
    /// `None` for a level without lights, which should be drawn evenly lit.
    pub light: Option<T>,
    /// The styles that the game needs to find in the entities' keys.
    pub switches: Switches,
}

/// Makes a lightmap for each of `charts`, which lie on faces of `tree`. `visibility` only saves time, and may be empty.
///
/// # Errors
/// If `progress` cancels it.
///
/// # Panics
/// If a chart has no face or no luxel, or names a face that `tree` lacks.
pub fn bake(
    scene: &Scene,
    tree: &Tree,
    visibility: &Visibility,
    charts: &[Chart],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Baked<Vec<Lightmap>>>, Error> {
    Rig::read(scene, tree, options).bake(|rig, diagnostics| {
        let mut samples = Samples::place(rig, &Skin::new(rig), charts, options.side());
        Ok(light_samples(rig, visibility, charts, &mut samples, options, progress, diagnostics)?.0)
    })
}

/// The charts' lightmaps, and the light on every packet.
fn light_samples(
    rig: &Rig,
    visibility: &Visibility,
    charts: &[Chart],
    samples: &mut Samples,
    options: &Options,
    progress: &dyn Progress,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(Vec<Lightmap>, Vec<Glow>), Error> {
    let glows = shade::shade(rig, visibility, charts, samples, options.simd.detect(), progress)?;
    let (lightmaps, crowded) = develop::develop(rig, charts, samples, &glows);
    if crowded > 0 {
        let warning =
            Diagnostic::warning(format!("more than four light styles reach {crowded} faces, which keep the brightest"));
        diagnostics.push(warning.remedy("use fewer styles and switches in one place"));
    }
    Ok((lightmaps, glows))
}
