//! Flags that say what a `.cull` file, a `.glb` or a BSP holds.

use super::flags::{numbers, positive};
use clap::{Args, ValueEnum};
use portcullis::bsp::{self, Ambience, Engine, FaceSizes, LightOutput};
use portcullis::parse::Game;
use portcullis::{engine_of, game_of};
use portcullis_format::stage::Diagnostic;
use portcullis_format::target::{LightExtras, Target};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// .cull: leave out what only the compile stages need
    #[arg(long)]
    pub strip: bool,
    /// .glb: paint the light into unlit materials, for viewers that take no lightmaps
    #[arg(long)]
    pub bake_in: bool,
    #[command(flatten)]
    pub bsp: BspFlags,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Output to a .bsp")]
pub struct BspFlags {
    /// Which kind to write [default: auto]
    #[arg(long, value_name = "FORMAT")]
    bsp_format: Option<BspFormat>,
    /// Fail if the level needs BSP2 or Qbism and neither was asked for
    #[arg(long)]
    no_upgrade: bool,
    /// Add the BSPX lump BRUSHLIST, from which Bevy games take collision
    #[arg(long)]
    brush_list: bool,
    /// Build no clip hulls
    #[arg(long)]
    no_hulls: bool,
    /// Store only the name and the size of each texture
    #[arg(long)]
    no_textures: bool,
    /// The most texels across a lit face; 0 for as many as any engine takes [default: 240]
    #[arg(long, value_name = "TEXELS")]
    subdivide: Option<u32>,
    /// Cut sky to that size too
    #[arg(long)]
    split_sky: bool,
    /// The most corners of a face; 0 for any number [default: 64]
    #[arg(long, value_name = "N")]
    max_corners: Option<u32>,
    #[command(flatten)]
    ambient: AmbientFlags,
    #[command(flatten)]
    pub light: BspLightFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BspFormat {
    /// That of the map's own game, or Quake's with --brush-list
    Auto,
    /// BSP29 if the level fits, and otherwise BSP2
    Quake,
    Bsp29,
    Bsp2,
    HalfLife,
    /// Version 38 if the level fits, and otherwise Qbism
    Quake2,
    Qbism,
}

#[derive(Args, Clone, Default, PartialEq)]
pub struct AmbientFlags {
    /// The ambient sounds to leave out of a .bsp
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = ["sky", "water", "slime", "lava", "all"])]
    no_ambient: Vec<String>,
}

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Light in a .bsp")]
pub struct BspLightFlags {
    /// Write a .lit even for white light
    #[arg(long)]
    lit: bool,
    /// Write a .lit with high dynamic range
    #[arg(long)]
    hdr: bool,
    /// Write a .lux, with the light's directions
    #[arg(long)]
    lux: bool,
    /// Add these as BSPX lumps
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    bspx: Vec<Bspx>,
    /// Add lightmaps whose luxels are this far apart, whatever the textures' scale (DECOUPLED_LM)
    #[arg(long, value_name = "UNITS", value_parser = positive)]
    luxel_size: Option<f64>,
    /// Add a grid of light for things that move (LIGHTGRID_OCTREE)
    #[arg(long)]
    light_grid: bool,
    /// The distance between that grid's points [default: 32,32,32]
    #[arg(long, value_name = "X,Y,Z", value_parser = spacing)]
    light_grid_spacing: Option<[f32; 3]>,
    /// Leave out the light that only older engines need
    #[arg(long)]
    no_vanilla: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Bspx {
    /// Colour (RGBLIGHTING)
    Lit,
    /// Directions (LIGHTINGDIR)
    Lux,
    /// High dynamic range (LIGHTING_E5BGR9)
    Hdr,
    /// Smoothed normals (FACENORMALS)
    Normals,
}

fn spacing(text: &str) -> Result<[f32; 3], String> {
    Some(numbers(text)?)
        .filter(|steps| steps.iter().all(|&step| step >= 1.0))
        .ok_or_else(|| "each must be 1 or more".into())
}

impl OutputFlags {
    /// These flags, but with Quake's format for every map if they name no other.
    pub fn quake_by_default(&self) -> Self {
        let mut flags = self.clone();
        flags.bsp.bsp_format.get_or_insert(BspFormat::Quake);
        flags
    }
}

impl BspFlags {
    /// The engine that `--bsp-format` or `--brush-list` asks for.
    fn asked_engine(&self) -> Option<Engine> {
        match self.bsp_format.unwrap_or(BspFormat::Auto) {
            // Those who read a brush list expect it in a Quake BSP.
            BspFormat::Auto => self.brush_list.then_some(Engine::Quake),
            BspFormat::Quake | BspFormat::Bsp29 | BspFormat::Bsp2 => Some(Engine::Quake),
            BspFormat::HalfLife => Some(Engine::HalfLife),
            BspFormat::Quake2 | BspFormat::Qbism => Some(Engine::Quake2),
        }
    }

    fn engine(&self, game: Game) -> Engine {
        self.asked_engine().or(engine_of(game)).unwrap_or(Engine::Quake)
    }

    /// The game that a map must be of, if it is built in the format that is asked for. Any may be built as Quake's.
    pub fn game(&self) -> Option<Game> {
        self.asked_engine().filter(|&engine| engine != Engine::Quake).map(game_of)
    }

    /// `None` for the engine's smallest.
    fn format(&self, engine: Engine) -> Option<bsp::Format> {
        match self.bsp_format {
            Some(BspFormat::Bsp2 | BspFormat::Qbism) => engine.wide_format(),
            format => (self.no_upgrade || format == Some(BspFormat::Bsp29)).then(|| engine.narrow_format()),
        }
    }

    /// Tells the user which format a map of `game` gets, unless they have said or it is a Quake map.
    pub fn format_note(&self, game: Game) -> Option<Diagnostic> {
        if self.asked_engine().is_some() || game == Game::Quake {
            return None;
        }
        Some(match engine_of(game).map(Engine::name) {
            Some(name) => Diagnostic::note(format!("this is a {name} map, so it gets a {name} BSP"))
                .remedy("for a Quake BSP, add `--bsp-format quake`"),
            None => Diagnostic::note("this Quake 3 map gets a Quake BSP, which Quake 3 engines do not load")
                .remedy("to keep its curves, write a .cull or a .glb"),
        })
    }

    pub fn target(&self, game: Game) -> Target {
        let usual = FaceSizes::default();
        let limit = |given: Option<u32>, usual| given.map_or(usual, |limit| if limit == 0 { u32::MAX } else { limit });
        let sizes = FaceSizes {
            texels: limit(self.subdivide, usual.texels),
            corners: limit(self.max_corners, usual.corners),
            splits_sky: self.split_sky,
        };
        let mut target = Target { light: self.light.extras(), ..self.engine(game).target(sizes) };
        if self.no_hulls {
            target.hulls.clear();
        }
        target
    }

    pub fn export_options(&self, game: Game) -> bsp::ExportOptions {
        let engine = self.engine(game);
        bsp::ExportOptions {
            engine,
            format: self.format(engine),
            brush_list: self.brush_list,
            without_hulls: self.no_hulls,
            without_pictures: self.no_textures,
            ambience: self.ambient.ambience(),
            light: self.light.output(),
        }
    }
}

impl AmbientFlags {
    pub fn ambience(&self) -> Ambience {
        let is_kept = |kind| !self.no_ambient.iter().any(|name| name == kind || name == "all");
        let [sky, water, slime, lava] = ["sky", "water", "slime", "lava"].map(is_kept);
        Ambience { sky, water, slime, lava, silent_tex_infos: Vec::new() }
    }
}

impl BspLightFlags {
    pub fn extras(&self) -> LightExtras {
        LightExtras {
            luxel_size: self.luxel_size.map(|size| size.clamp(0.25, 4096.0) as f32),
            grid_spacing: self.light_grid.then(|| self.light_grid_spacing.unwrap_or([32.0; 3]).into()),
            radiance: self.hdr || self.bspx.contains(&Bspx::Hdr),
            directions: self.lux || self.bspx.contains(&Bspx::Lux),
            normals: self.bspx.contains(&Bspx::Normals),
        }
    }

    pub fn output(&self) -> LightOutput {
        LightOutput {
            lit_file: self.lit,
            hdr_file: self.hdr,
            lux_file: self.lux,
            colour_lump: self.bspx.contains(&Bspx::Lit),
            hdr_lump: self.bspx.contains(&Bspx::Hdr),
            direction_lump: self.bspx.contains(&Bspx::Lux),
            is_modern_only: self.no_vanilla,
        }
    }
}

impl From<BspLightFlags> for OutputFlags {
    fn from(light: BspLightFlags) -> Self {
        Self { bsp: BspFlags { light, ..BspFlags::default() }, ..Self::default() }
    }
}
