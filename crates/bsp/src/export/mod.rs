//! A compiled level as a Quake BSP, with the files that editors and light compilers expect beside it.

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
pub(crate) mod textures;

use crate::Engine;
use crate::light::{LightFiles, LightOutput};
use crate::lumps::{Ambience, Bsp, BspxLump, Format, Limit};
use planes::PlaneLump;
use portcullis_format::stage::{Built, Diagnostic, Error};
use portcullis_format::target::TargetData;
use portcullis_format::{Level, Scene};
use textures::TexInfos;

/// How a level is written as a BSP.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// `None` picks Quake's: BSP29 if the level fits in it.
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

/// Writes a level that was built for [`quake_target`](crate::quake_target), or for [`half_life_target`](crate::half_life_target)
/// if that is the format, with the `data` that came with it.
///
/// Without a PVS, engines draw everything. Without lightmaps, they draw it at full brightness.
///
/// # Errors
/// If the level was built for another target, or does not fit the format that `options` forces.
pub fn export(level: &Level, data: &TargetData, options: &ExportOptions) -> Result<Built<Export>, Error> {
    level.require_tree()?;
    let Level { scene, tree, visibility, .. } = level;
    let engine = options.format.map_or(Engine::Quake, Format::engine);
    if data.hulls.len() != if options.without_hulls { 0 } else { engine.hulls().len() } {
        let error = Diagnostic::error("the level was not built for this kind of BSP");
        return Err(error.remedy("build it with `quake_target()` or `half_life_target()`, as the format needs").into());
    }
    let mut diagnostics = Vec::new();
    if let Some(first) = scene.triangles.first() {
        let warning = Diagnostic::warning("a Quake BSP cannot hold curved patches, so they are left out");
        diagnostics.push(warning.at(scene.place(first.source)).remedy("rebuild them from brushes"));
    }

    let mut bsp = Bsp { engine, ..Bsp::default() };
    let mut planes = PlaneLump::default();
    let tex_infos = TexInfos::add(&mut bsp, scene, tree, options.without_pictures, &mut diagnostics);
    faces::add(&mut bsp, &mut planes, tree, &tex_infos);
    let leaf_cells = nodes::add(&mut bsp, &mut planes, scene, tree);
    clip_hulls::add(&mut bsp, &mut planes, &data.hulls);
    bsp.planes = planes.into_records();
    if !visibility.is_empty() {
        let ambience = Ambience { silent_tex_infos: tex_infos.silent(), ..options.ambience };
        bsp.set_visibility(&open_levels::seen_from_the_void(tree, visibility), &leaf_cells, &ambience);
    }
    let LightFiles { lit, lux } = bsp.set_light(data.light.as_ref(), &options.light);
    diagnostics.extend(bsp.set_entities(scene));
    if options.brush_list {
        bsp.bspx.push(BspxLump::new("BRUSHLIST", brush_list::lump(scene, engine)));
    }

    let limits = bsp.limits().to_vec();
    let format = choose_format(&limits, options.format, &mut diagnostics)?;
    if engine == Engine::HalfLife {
        diagnostics.extend(limits.iter().filter(|limit| limit.is_past_classic()).map(past_half_life));
    }
    let value = Export {
        bsp: bsp.write(format)?,
        portals: tree.leak_path.is_empty().then(|| portal_file::write(tree, &leaf_cells)),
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
        let mut diagnostics = Vec::new();
        self.entities = entities::lump(scene, &mut diagnostics);
        diagnostics
    }
}

fn choose_format(limits: &[Limit], forced: Option<Format>, diagnostics: &mut Vec<Diagnostic>) -> Result<Format, Error> {
    let Some(limit) = limits.iter().find(|limit| limit.needs_bsp2()) else {
        return Ok(forced.unwrap_or(Format::Bsp29));
    };
    match forced {
        Some(Format::Bsp2) => {}
        Some(narrow) => return Err(limit.refusal(narrow.engine())),
        None => {
            let Limit { count, name, .. } = limit;
            diagnostics.push(Diagnostic::note(format!("wrote BSP2, since BSP29 cannot hold {count} {name}")));
        }
    }
    Ok(Format::Bsp2)
}

/// Unlike Quake's, the original engine is the one that players have.
fn past_half_life(limit: &Limit) -> Diagnostic {
    let Limit { name, count, classic, .. } = limit;
    let message = format!("the level has {count} {name}, and Half-Life loads at most {}", classic.unwrap_or(0));
    Diagnostic::warning(message).remedy("make it simpler, or split it in two")
}
