//! Flags that several commands share.

use super::wrong_usage;
use clap::{Args, ValueEnum};
use glam::DVec3;
use portcullis::{Vis, light, parse, pvs, tree};
use portcullis_geom::DPlane;
use portcullis_runtime::{Camera, Culling, World};
use portcullis_viewer::Shot;
use std::path::{Path, PathBuf};

#[derive(Args)]
#[command(next_help_heading = "Source")]
pub struct SourceFlags {
    /// A folder, PAK or PK3 to search for WADs, textures and the palette, or the Doom WAD that a PWAD adds to; may be repeated
    #[arg(long, value_name = "DIR")]
    assets: Vec<PathBuf>,
    /// Whose conventions the map follows [default: worked out from the map]
    #[arg(long)]
    game: Option<Game>,
    /// Let liquids block sight, for engines that draw them opaque
    #[arg(long)]
    opaque_liquids: bool,
    /// Build the layers that TrenchBroom marks "omit from export" too
    #[arg(long)]
    keep_omitted: bool,
    /// Map units in one unit of a mesh file, or in a metre of a map; a player is 56 tall [default: 32; a guess for OBJ]
    #[arg(long, value_name = "UNITS", value_parser = positive)]
    scale: Option<f64>,
    /// The axis that points up in a mesh file [default: y]
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    up: Option<Up>,
    /// Which level of a Doom WAD to build, such as MAP01 or E1M1 [default: its first]
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
    #[command(flatten)]
    world: WorldFlags,
    /// Build solid detail as structure
    #[arg(long)]
    no_detail: bool,
    /// Leave out these kinds of detail brush
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = ["detail", "wall", "illusionary", "fence"])]
    omit: Vec<String>,
    /// Keep the liquids of brush entities liquid, for engines that allow it
    #[arg(long)]
    model_contents: bool,
    /// As --assets, but a .bsp does not hold the pictures that are found there
    #[arg(long, value_name = "DIR")]
    external_assets: Vec<PathBuf>,
}

#[derive(Args)]
pub struct WorldFlags {
    /// Give the world a key, in place of its own; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub set: Vec<(String, String)>,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
        _ => Err("expected a key and a value, such as _dirt=1"),
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Up {
    Y,
    Z,
}

#[derive(Clone, Copy, ValueEnum)]
enum Game {
    Quake,
    HalfLife,
    Quake2,
    Quake3,
}

impl SourceFlags {
    pub fn options(&self) -> parse::Options {
        let game = self.game.map(|game| match game {
            Game::Quake => parse::Game::Quake,
            Game::HalfLife => parse::Game::HalfLife,
            Game::Quake2 => parse::Game::Quake2,
            Game::Quake3 => parse::Game::Quake3,
        });
        let up = self.up.map(|up| match up {
            Up::Y => parse::Up::Y,
            Up::Z => parse::Up::Z,
        });
        parse::Options {
            assets: checked_assets(&self.assets).to_vec(),
            game,
            opaque_liquids: self.opaque_liquids,
            keep_omitted: self.keep_omitted,
            scale: self.scale,
            up,
            level: self.level.clone(),
            world_keys: self.world.set.clone(),
            detail: parse::Detail {
                is_structural: self.no_detail,
                omitted: self.omit.iter().map(|kind| detail_class(kind)).collect(),
            },
            model_contents: self.model_contents,
            external_assets: checked_assets(&self.external_assets).to_vec(),
        }
    }
}

/// `paths`, unless one of them holds no assets, which ends the program.
pub fn checked_assets(paths: &[PathBuf]) -> &[PathBuf] {
    if let Some(absent) = paths.iter().find(|path| !holds_assets(path)) {
        wrong_usage(format!("--assets {} is not a folder, a PAK, a PK3 or a Doom WAD", absent.display()));
    }
    paths
}

/// Whether `path` is a folder, an archive or a WAD.
fn holds_assets(path: &Path) -> bool {
    let is_wad = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wad"));
    path.is_dir() || (path.is_file() && (is_wad || parse::is_archive(path)))
}

/// The class of entity that a word after `--omit` stands for.
fn detail_class(kind: &str) -> String {
    if kind == "detail" { "func_detail".into() } else { format!("func_detail_{kind}") }
}

#[derive(Args)]
#[command(next_help_heading = "Tree")]
pub struct TreeFlags {
    /// Treat a leak as an error, and write only the .pts file
    #[arg(long)]
    pub deny_leaks: bool,
    /// Keep the outside of the level and the rooms that hold no entity
    #[arg(long)]
    no_fill: bool,
    /// Where the planes between rooms come from
    #[arg(long, value_enum, default_value = "polygons")]
    cut: Cut,
    /// Cut first along the plane where X·x + Y·y + Z·z = D; may be repeated
    #[arg(long, value_name = "X,Y,Z,D", allow_hyphen_values = true, value_parser = plane)]
    plane: Vec<DPlane>,
    /// Split a mesh's triangles between rooms, instead of listing each whole in every room it touches
    #[arg(long)]
    split_triangles: bool,
    /// Cut no room that fits in a cube of this size [default: 128 for a mesh, 0 for brushes]
    #[arg(long, value_name = "UNITS")]
    room_size: Option<u32>,
    /// The most cuts on the way to a room
    #[arg(long, value_name = "CUTS")]
    depth: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Cut {
    /// The planes of the level's own polygons
    Polygons,
    /// Only planes across an axis
    Axial,
}

fn plane(text: &str) -> Result<DPlane, String> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(|number| number.trim().parse()).collect();
    let Ok(&[x, y, z, distance]) = numbers.as_deref() else {
        return Err("expected four numbers, such as 0,0,1,128".into());
    };
    let normal = DVec3::new(x, y, z);
    let plane = DPlane { normal: normal / normal.length(), distance: distance / normal.length() };
    if !plane.normal.is_normalized() || !plane.distance.is_finite() {
        return Err("the numbers must be finite, and X, Y and Z not all zero".into());
    }
    Ok(plane)
}

impl TreeFlags {
    pub fn options(&self) -> tree::Options {
        let cutting = tree::Cutting {
            dividers: match self.cut {
                Cut::Polygons => tree::Dividers::Polygons,
                Cut::Axial => tree::Dividers::Axial,
            },
            first: self.plane.clone(),
            split_triangles: self.split_triangles,
            room_size: self.room_size.map(|size| size as f32),
            depth: self.depth,
        };
        tree::Options { fill: !self.no_fill, cutting }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum VisMode {
    /// No PVS: everything is drawn
    None,
    /// A loose PVS, quickly
    Fast,
    /// A tight PVS
    Full,
    /// A PVS from sampled rays: small things hide others, but it can miss what is visible
    Rays,
}

#[derive(Args)]
#[command(next_help_heading = "With --vis rays")]
pub struct RayFlags {
    /// The distance between the eyes in each room
    #[arg(long, value_name = "UNITS", default_value_t = 96, value_parser = clap::value_parser!(u16).range(1..))]
    ray_spacing: u16,
    /// Rays across each quarter turn of an eye's view
    #[arg(long, value_name = "RAYS", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..=1024))]
    ray_resolution: u16,
    /// Cast only level rays, at these heights
    #[arg(long, value_name = "Z,...", value_delimiter = ',', allow_hyphen_values = true)]
    ray_heights: Vec<f32>,
}

impl RayFlags {
    fn options(&self) -> pvs::Rays {
        pvs::Rays {
            spacing: self.ray_spacing.into(),
            resolution: self.ray_resolution.into(),
            heights: self.ray_heights.clone(),
        }
    }
}

impl VisMode {
    pub fn vis(self, rays: &RayFlags) -> Vis {
        match self {
            Self::None => Vis::None,
            Self::Fast | Self::Full => Vis::Portals(self.options()),
            Self::Rays => Vis::Rays(rays.options()),
        }
    }

    /// The options for this mode, at the SIMD level that the environment allows.
    pub fn options(self) -> pvs::Options {
        pvs::Options { mode: if self == Self::Fast { pvs::Mode::Fast } else { pvs::Mode::Full }, simd: simd() }
    }
}

/// The SIMD level that `PORTCULLIS_SIMD` asks for.
fn simd<T: std::str::FromStr<Err = String> + Default>() -> T {
    match std::env::var("PORTCULLIS_SIMD") {
        Ok(name) => name.parse().unwrap_or_else(|error| wrong_usage(format!("PORTCULLIS_SIMD: {error}"))),
        Err(_) => T::default(),
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LightMode {
    /// No lightmaps: everything is evenly lit
    None,
    /// A quick preview
    Draft,
    /// For release
    Full,
}

impl LightMode {
    pub fn quality(self) -> Option<light::Quality> {
        match self {
            Self::None => None,
            Self::Draft => Some(light::Quality::Draft),
            Self::Full => Some(light::Quality::Full),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Light")]
pub struct LightFlags {
    /// How often light is reflected [default: the world's `_bounce`, or 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(light::MOST_BOUNCES)))]
    bounce: Option<u32>,
    /// Take N by N samples for each luxel, which smooths the edges of shadows
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(light::MOST_SAMPLES)))]
    supersample: u32,
    /// Blur each luxel over N more samples on each side; auto is half of --supersample, or 1
    #[arg(long, value_name = "N|auto", value_parser = softness, allow_negative_numbers = true)]
    soft: Option<Softness>,
    /// Trace no light that is fainter than this
    #[arg(long, value_name = "LEVEL")]
    gate: Option<f32>,
    /// How many rays stand for a sky or a penumbra
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    sky_rays: Option<u32>,
    /// Take light only from the sky and the minimum
    #[arg(long)]
    no_lamps: bool,
}

/// The value of `--soft`.
#[derive(Clone, Copy)]
enum Softness {
    Auto,
    Samples(u32),
}

fn softness(text: &str) -> Result<Softness, String> {
    // ericw-tools spells it -1.
    if text == "auto" || text == "-1" {
        return Ok(Softness::Auto);
    }
    match text.parse() {
        Ok(samples) if samples <= light::MOST_SOFTNESS => Ok(Softness::Samples(samples)),
        _ => Err(format!("expected auto, or a whole number up to {}", light::MOST_SOFTNESS)),
    }
}

impl LightFlags {
    pub fn options(&self, quality: light::Quality) -> light::Options {
        let softness = match self.soft {
            None => 0,
            Some(Softness::Auto) => (self.supersample / 2).max(1),
            Some(Softness::Samples(samples)) => samples,
        };
        light::Options {
            quality,
            bounces: self.bounce,
            samples: self.supersample,
            softness,
            gate: self.gate,
            sky_rays: self.sky_rays,
            without_lamps: self.no_lamps,
            simd: simd(),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraFlags {
    /// Where to look from [default: the player's start]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    pub eye: Option<[f32; 3]>,
    /// Degrees counter-clockwise from +X, and above the horizon
    #[arg(long, value_name = "YAW,PITCH", value_parser = numbers::<2>, allow_hyphen_values = true)]
    angles: Option<[f32; 2]>,
    /// Degrees from the bottom of the picture to the top
    #[arg(long, value_name = "DEGREES", default_value_t = 74, value_parser = clap::value_parser!(u8).range(1..180))]
    fov: u8,
    /// Of the picture, in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: [u32; 2],
    /// What to leave out before drawing; the picture is the same with each
    #[arg(long, value_name = "MODE", default_value = "occlusion")]
    cull: Cull,
}

#[derive(Clone, Copy, ValueEnum)]
enum Cull {
    None,
    Frustum,
    Pvs,
    Occlusion,
}

impl CameraFlags {
    pub fn culling(&self) -> Culling {
        match self.cull {
            Cull::None => Culling::None,
            Cull::Frustum => Culling::Frustum,
            Cull::Pvs => Culling::Pvs,
            Cull::Occlusion => Culling::Occlusion,
        }
    }

    pub fn camera(&self, world: &World) -> Camera {
        let start = Shot::from_start(world).camera;
        let [yaw, pitch] = self.angles.unwrap_or([start.yaw, start.pitch]);
        Camera { eye: self.eye.map_or(start.eye, Into::into), yaw, pitch, field_of_view: self.fov.into() }
    }
}

/// Parses `N` finite numbers with commas between them.
pub fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    let mistake = || format!("expected {N} numbers with commas between");
    let finite = |part: &str| part.trim().parse().ok().filter(|number: &f32| number.is_finite());
    let numbers: Vec<f32> = text.split(',').map(finite).collect::<Option<_>>().ok_or_else(mistake)?;
    numbers.try_into().map_err(|_| mistake())
}

/// Parses a finite number above zero.
pub fn positive(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(number) if number.is_normal() && number > 0.0 => Ok(number),
        _ => Err("expected a number above zero"),
    }
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    const MISTAKE: &str = "expected a width and a height from 1 to 16384, such as 1280x720";
    let pixels = |side: &str| side.parse().ok().filter(|pixels| (1..=16384).contains(pixels)).ok_or(MISTAKE);
    let (width, height) = text.split_once(['x', 'X']).ok_or(MISTAKE)?;
    Ok([pixels(width)?, pixels(height)?])
}
