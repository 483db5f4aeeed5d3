//! A compiled level as a BSP, with the files that editors and light compilers expect beside it.

mod brush_list;
mod clip_hulls;
mod entities;
mod faces;
mod fences;
pub(crate) mod light_keys;
mod miptex;
mod names;
mod nodes;
mod open_levels;
mod planes;
mod portal_file;
mod quake2;
pub(crate) mod textures;

use crate::Engine;
use crate::light::{LightFiles, LightOutput};
use crate::lumps::{Ambience, Bsp, BspxLump, Format, Limit};
use planes::PlaneLump;
use portcullis_format::stage::{Built, Diagnostic, Error};
use portcullis_format::target::TargetData;
use portcullis_format::{CellId, Level, Scene};
use textures::TexInfos;

/// How a level is written as a BSP.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// Whose BSP it is, unless [`format`](Self::format) says.
    pub engine: Engine,
    /// `None` picks the engine's [smallest](Bsp::smallest_format).
    pub format: Option<Format>,
    /// Adds the BSPX lump `BRUSHLIST`, from which some engines take their collision.
    pub brush_list: bool,
    /// Whether the level was built with no clip hulls on purpose, for an engine that collides by the brush list.
    pub without_hulls: bool,
    /// Stores only the name and the size of each texture, for engines that find the pictures elsewhere.
    pub without_pictures: bool,
    /// Which ambient sounds the leaves get.
    pub ambience: Ambience,
    /// Where its light goes.
    pub light: LightOutput,
}

/// The files of an exported level.
#[derive(Clone, Debug)]
pub struct Export {
    /// The `.bsp`.
    pub bsp: Vec<u8>,
    /// The `.prt`; a level that leaks has none.
    pub portals: Option<Vec<u8>>,
    /// The `.texinfo.json`, if any brush has keys that a light compiler needs.
    pub tex_info_keys: Option<Vec<u8>>,
    /// The `.lit`, if any light is coloured.
    pub lit: Option<Vec<u8>>,
    /// The `.lux`, if it was asked for.
    pub lux: Option<Vec<u8>>,
    /// How the `.bsp` is stored.
    pub format: Format,
    /// Its counts and their limits.
    pub limits: Vec<Limit>,
}

/// Writes a level that was built for the engine's [target](Engine::target), with the `data` that came with it.
///
/// Without a PVS, engines draw everything. Without lightmaps, they draw it at full brightness.
///
/// # Errors
/// If the level was built for another target, or does not fit the format that `options` forces.
pub fn export(level: &Level, data: &TargetData, options: &ExportOptions) -> Result<Built<Export>, Error> {
    level.require_tree()?;
    let Level { scene, tree, visibility, .. } = level;
    let engine = options.format.map_or(options.engine, Format::engine);
    let hull_count = if options.without_hulls { 0 } else { engine.hulls().len() };
    if data.hulls.len() != hull_count || data.brush_tree.is_some() != (engine == Engine::Quake2) {
        let error = Diagnostic::error(format!("the level was not built for a {} BSP", engine.name()));
        return Err(error.remedy("build it with the `target` of that `Engine`").into());
    }
    let mut diagnostics = Vec::new();
    if let Some(first) = scene.instances.iter().find_map(|model| model.triangles.of(&scene.triangles).first()) {
        let message = format!("a {} BSP cannot hold a mesh, so each `misc_model` only casts shadows", engine.name());
        diagnostics.push(Diagnostic::note(message).at(scene.place(first.source)));
    }
    // Patches come before models.
    let patch_count = scene.instances.first().map_or(scene.triangles.len(), |model| model.triangles.first as usize);
    if let Some(first) = scene.triangles[..patch_count].first() {
        let message = format!("a {} BSP cannot hold curved patches, so they are left out", engine.name());
        diagnostics
            .push(Diagnostic::warning(message).at(scene.place(first.source)).remedy("rebuild them from brushes"));
    }

    let mut bsp = Bsp { engine, ..Bsp::default() };
    let mut planes = PlaneLump::default();
    let tex_infos = TexInfos::of(scene, tree);
    faces::add(&mut bsp, &mut planes, tree, &tex_infos);
    let cluster_cells = if let Some(brush_tree) = &data.brush_tree {
        quake2::add(&mut bsp, &mut planes, level, brush_tree, &tex_infos, &mut diagnostics);
        (0..tree.cells.len()).map(CellId::new).collect()
    } else {
        tex_infos.add_with_textures(&mut bsp, scene, options.without_pictures, &mut diagnostics);
        let leaf_cells = nodes::add(&mut bsp, &mut planes, scene, tree);
        clip_hulls::add(&mut bsp, &mut planes, &data.hulls);
        leaf_cells
    };
    bsp.planes = planes.into_records();
    if !visibility.is_empty() {
        let ambience = Ambience { silent_tex_infos: tex_infos.silent(), ..options.ambience };
        bsp.set_visibility(&open_levels::seen_from_the_void(tree, visibility), &cluster_cells, &ambience);
    }
    let LightFiles { lit, lux } = bsp.set_light(data.light.as_ref(), &options.light);
    diagnostics.extend(bsp.set_entities(scene));
    if options.brush_list {
        bsp.bspx.push(BspxLump::new("BRUSHLIST", brush_list::lump(scene, engine)));
    }

    let limits = bsp.limits();
    let format = options.format.unwrap_or_else(|| bsp.smallest_format());
    diagnostics.extend(check_limits(&limits, format, options.format.is_some())?);
    let value = Export {
        bsp: bsp.write(format)?,
        portals: tree.leak_path.is_empty().then(|| portal_file::write(tree, &cluster_cells)),
        tex_info_keys: light_keys::json(scene, tex_infos.surfaces()),
        lit,
        lux,
        format,
        limits,
    };
    Ok(Built { value, diagnostics })
}

impl Bsp {
    /// Replaces its entities by those of `scene`, and warns of any text that had to be cut short.
    pub fn set_entities(&mut self, scene: &Scene) -> Vec<Diagnostic> {
        let portals = if self.engine == Engine::Quake2 { quake2::portal_entities(scene) } else { Vec::new() };
        let mut diagnostics = Vec::new();
        self.entities = entities::lump(scene, &portals, &mut diagnostics);
        diagnostics
    }
}

/// Refuses a level that `format` cannot hold, and tells which engines will not load one that it can.
fn check_limits(limits: &[Limit], format: Format, is_forced: bool) -> Result<Vec<Diagnostic>, Error> {
    let engine = format.engine();
    match limits.iter().find(|limit| limit.needs_wide_format()) {
        Some(limit) if !format.is_wide() => Err(limit.refusal(engine)),
        Some(Limit { count, name, .. }) if !is_forced => {
            let [wide, narrow] = [format, engine.narrow_format()].map(Format::name);
            Ok(vec![Diagnostic::note(format!("wrote {wide}, since {narrow} cannot hold {count} {name}"))])
        }
        // Few still play Quake on its original engine, and that engine loads no wide format.
        _ if engine == Engine::Quake || format.is_wide() => Ok(Vec::new()),
        _ => {
            Ok(limits.iter().filter(|limit| limit.is_past_classic()).map(|limit| past_classic(limit, engine)).collect())
        }
    }
}

fn past_classic(Limit { name, count, classic, .. }: &Limit, engine: Engine) -> Diagnostic {
    let most = classic.unwrap_or(0);
    let message = format!("the level has {count} {name}, and {}'s own engine loads at most {most}", engine.name());
    Diagnostic::warning(message).remedy("make it simpler, or split it in two")
}
