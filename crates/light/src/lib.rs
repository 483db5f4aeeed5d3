//! Bakes lightmaps and light probes, with radiosity.
//!
//! Its input is a level and the typed [`Lights`](format::lights::Lights) that the parse stage reads. [`bake_level`] lights
//! the level's mesh with an atlas, [`bake_faces`] gives each face a lightmap, and [`bake`] fills grids of your own.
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
//! let lights = portcullis_parse::lights(&scene).value;
//! let level = Level { mesh: portcullis_tree::derived::drawing(&scene, &tree).0, scene, tree, ..Level::default() };
//!
//! let light = portcullis_light::bake_level(&level, &lights, &Default::default(), &Silent)?.value;
//! assert_eq!(light.unwrap().vertices.len(), level.mesh.vertices.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atlas;
mod chart;
mod directions;
mod face_lightmaps;
mod grid;
mod lanes;
mod lightmaps;
mod physical;
mod samples;
mod setup;
mod shade;
mod space;
mod spots;
mod supersample;
mod surface;
mod texture;
mod trace;

pub use atlas::bake_level;
pub use chart::Chart;
pub use face_lightmaps::{bake, bake_faces};
pub use {glam, portcullis_format as format, portcullis_geom as geom};

use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::target::Lightmap;
use portcullis_format::{Bake, Visibility};
use portcullis_geom::simd::SimdLevel;
use samples::Samples;
use setup::Setup;
use shade::StyledLight;
use surface::Surface;

/// More bounces than this change nothing that can be seen.
pub const MOST_BOUNCES: u32 = 32;

/// The most samples along a luxel's side.
pub const MOST_SAMPLES: u32 = 4;

/// The most [`Options::softness`].
pub const MOST_SOFTNESS: u32 = 16;

/// How many rays are spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
    /// How often light is reflected, up to [`MOST_BOUNCES`]. `None` leaves it to the level.
    pub bounces: Option<u32>,
    /// Each luxel is the mean of this many samples across by as many down, up to [`MOST_SAMPLES`]. Zero means one.
    pub samples: u32,
    /// Each luxel also takes in this many samples on each side of its own, which blurs shadows.
    pub softness: u32,
    /// Light fainter than this is not traced; `None` is a fortieth of a lightmap's smallest step.
    pub gate: Option<f32>,
    /// How many rays stand for a sky or a penumbra; `None` leaves it to the quality.
    pub sky_rays: Option<u32>,
    /// Whether only the sky and the minimum give light.
    pub without_lamps: bool,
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
        Self { quality, bounces: Some(bake.bounces), samples: bake.samples, ..Self::default() }
    }
}

/// The light on some charts, and on the samples that it came from.
struct Baked {
    /// One for each chart.
    lightmaps: Vec<Lightmap>,
    /// One for each packet of samples.
    packets: Vec<StyledLight>,
}

/// Shades `samples`, which hold one for each luxel, and makes the lightmaps of `charts`.
///
/// `visibility` only saves time, and may be empty.
fn light_samples(
    setup: &Setup,
    surface: &Surface,
    visibility: &Visibility,
    charts: &[Chart],
    samples: &mut Samples,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Baked>, Error> {
    let context = shade::Context::new(setup, visibility, options.simd.detect());
    let lit = context.shade(charts, samples, progress)?;
    let (lightmaps, crowded) = if options.side() == 1 {
        lightmaps::resolve(setup, charts, samples, &lit, options.softness)
    } else {
        supersample::resolve(&context, surface, charts, (samples, &lit), options, progress)?
    };
    let packets = lit.into_iter().map(|lit| lit.shown).collect();
    let diagnostics = crowded_warning(crowded).into_iter().collect();
    Ok(Built { value: Baked { lightmaps, packets }, diagnostics })
}

/// Tells of `count` charts that have lost a style, if there are any.
fn crowded_warning(count: usize) -> Option<Diagnostic> {
    let message = format!("more than four light styles reach {count} faces, which keep the brightest");
    (count > 0).then(|| Diagnostic::warning(message).remedy("use fewer styles and switches in one place"))
}
