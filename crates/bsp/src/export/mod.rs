//! A compiled level as a Quake BSP, with the files that editors and light compilers expect beside it.

mod brush_list;
mod clip_hulls;
mod entities;
mod faces;
mod fences;
mod light_keys;
mod lightmaps;
mod miptex;
mod names;
mod nodes;
mod open_levels;
mod planes;
mod portal_file;
pub(crate) mod textures;

pub use light_keys::silent_tex_infos;

use crate::lumps::{Ambience, Bsp, BspxLump, Format, Limit};
use planes::PlaneLump;
use portcullis_format::Level;
use portcullis_format::stage::{Built, Diagnostic, Error};
use portcullis_format::target::TargetData;
use textures::TexInfos;

/// How a level is written as a BSP.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// `None` picks BSP29 if the level fits in it.
    pub format: Option<Format>,
    /// Adds the BSPX lump `BRUSHLIST`, from which some engines take their collision.
    pub brush_list: bool,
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
    /// How the `.bsp` is stored.
    pub format: Format,
    /// Its counts and their limits.
    pub limits: Vec<Limit>,
}

/// Writes a level that was built for [`quake_target`](crate::quake_target), with the `data` that came with it.
///
/// Without a PVS, engines draw everything. Without lightmaps, they draw it at full brightness.
///
/// # Errors
/// If the level was built for another target, or does not fit the format that `options` forces.
pub fn export(level: &Level, data: &TargetData, options: &ExportOptions) -> Result<Built<Export>, Error> {
    level.require_tree()?;
    let Level { scene, tree, visibility, .. } = level;
    if data.hulls.len() != crate::quake_target().hulls.len() {
        let error = Diagnostic::error("the level was not built for a Quake BSP");
        return Err(error.remedy("build it with `quake_target()` as its target").into());
    }
    let mut diagnostics = Vec::new();
    if let Some(first) = scene.triangles.first() {
        let warning = Diagnostic::warning("a Quake BSP cannot hold curved patches, so they are left out");
        diagnostics.push(warning.at(scene.place(first.source)).remedy("rebuild them from brushes"));
    }

    let mut bsp = Bsp::default();
    let mut planes = PlaneLump::default();
    let tex_infos = TexInfos::add(&mut bsp, scene, tree, &mut diagnostics);
    faces::add(&mut bsp, &mut planes, tree, &tex_infos);
    let leaf_cells = nodes::add(&mut bsp, &mut planes, scene, tree);
    clip_hulls::add(&mut bsp, &mut planes, &data.hulls);
    bsp.planes = planes.into_records();
    if !visibility.is_empty() {
        let ambience = Ambience { silent_tex_infos: tex_infos.silent(), ..Ambience::default() };
        bsp.set_visibility(&open_levels::seen_from_the_void(tree, visibility), &leaf_cells, &ambience);
    }
    let lit = lightmaps::add(&mut bsp, level, &data.lightmaps);
    bsp.entities = entities::lump(scene, &mut diagnostics);
    if options.brush_list {
        bsp.bspx.push(BspxLump::new("BRUSHLIST", brush_list::lump(scene)));
    }

    let limits = bsp.limits().to_vec();
    let format = choose_format(&limits, options.format, &mut diagnostics)?;
    let value = Export {
        bsp: bsp.write(format)?,
        portals: tree.leak_path.is_empty().then(|| portal_file::write(tree, &leaf_cells)),
        tex_info_keys: light_keys::json(scene, tex_infos.surfaces()),
        lit,
        format,
        limits,
    };
    Ok(Built { value, diagnostics })
}

fn choose_format(limits: &[Limit], forced: Option<Format>, diagnostics: &mut Vec<Diagnostic>) -> Result<Format, Error> {
    let Some(limit) = limits.iter().find(|limit| limit.needs_bsp2()) else {
        return Ok(forced.unwrap_or(Format::Bsp29));
    };
    match forced {
        Some(Format::Bsp29) => return Err(limit.refusal()),
        Some(Format::Bsp2) => {}
        None => {
            let Limit { count, name, .. } = limit;
            diagnostics.push(Diagnostic::note(format!("wrote BSP2, since BSP29 cannot hold {count} {name}")));
        }
    }
    Ok(Format::Bsp2)
}
