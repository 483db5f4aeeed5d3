//! A compiled level as a Quake BSP, with the files that editors and light compilers expect beside it.

mod brush_list;
mod clip_hulls;
mod entities;
mod faces;
mod light_keys;
mod lightmaps;
mod miptex;
mod names;
mod nodes;
mod planes;
mod portal_file;
mod textures;

use crate::bsp::{Ambience, Bsp, BspxLump, Format, Limit};
use planes::PlaneLump;
use portcullis_format::stage::{Built, Diagnostic, Error, Progress};
use portcullis_format::{ModelId, Scene, Tree, Visibility};
use std::time::{Duration, Instant};
use textures::Paint;

/// How a level is written as a BSP.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// `None` picks BSP29 if the level fits in it.
    pub format: Option<Format>,
    /// Adds the BSPX lump `BRUSHLIST`, from which some engines take their collision.
    pub brush_list: bool,
    /// How the clip hulls are built; the same as for the level's own tree.
    pub tree: portcullis_tree::Options,
    /// How the lightmaps are baked. With `None` there are none, and engines draw the level at full brightness.
    pub light: Option<portcullis_light::Options>,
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
    /// How many luxels its lightmaps have.
    pub luxels: usize,
    /// How much of the export's time went on light.
    pub light_time: Duration,
    /// How the `.bsp` is stored.
    pub format: Format,
    /// Its counts and their limits.
    pub limits: Vec<Limit>,
}

/// Writes a level as a Quake BSP. With no `visibility`, engines draw everything.
///
/// # Errors
/// If the level is a mesh or does not fit the format that `options` forces, or `progress` cancels it.
pub fn export(
    scene: &Scene,
    tree: &Tree,
    visibility: Option<&Visibility>,
    options: &ExportOptions,
    progress: &dyn Progress,
) -> Result<Built<Export>, Error> {
    let mut bsp = Bsp::default();
    let mut planes = PlaneLump::default();
    let mut diagnostics = Vec::new();
    if let Some(first) = scene.triangles.first() {
        if !scene.brushes.iter().any(|brush| brush.model == ModelId::WORLD) {
            return Err(Diagnostic::error("a Quake BSP needs solid brushes, and this level is a mesh")
                .remedy("write a .cull or a .glb")
                .into());
        }
        let warning = Diagnostic::warning("a Quake BSP cannot hold curved patches, so they are left out");
        diagnostics.push(warning.at(scene.place(first.source)).remedy("rebuild them from brushes"));
    }
    let draw = || {
        let paint = Paint::new(scene, tree, &mut bsp, &mut diagnostics);
        let mut tree = tree.clone();
        portcullis_tree::subdivide(&mut tree, faces::LIMITS, |surface| paint.luxel_axes(surface));
        faces::add(&mut bsp, &mut planes, &tree, &paint);
        let leaf_cells = nodes::add(&mut bsp, &mut planes, scene, &tree);
        let portals = tree.leak_path.is_empty().then(|| portal_file::write(&tree, &leaf_cells));
        (paint, leaf_cells, portals, tree)
    };
    let (hulls, (paint, leaf_cells, portals, cut)) =
        rayon::join(|| portcullis_tree::hulls(scene, &clip_hulls::BOXES, &options.tree, progress), draw);
    clip_hulls::add(&mut bsp, &mut planes, &hulls?);
    bsp.planes = planes.into_records();
    if let Some(visibility) = visibility.filter(|visibility| !visibility.is_empty()) {
        let ambience = Ambience { silent_tex_infos: paint.silent_tex_infos(), ..Ambience::default() };
        bsp.set_visibility(&nodes::seen_from_the_void(tree, visibility), &leaf_cells, &ambience);
    }
    let entities = scene.entities[..].into();
    let properties = scene.properties[..].into();
    let text = scene.text[..].into();
    let mut game_scene = Scene { entities, properties, text, files: scene.files[..].into(), ..Scene::default() };
    let start = Instant::now();
    let mut lit = None;
    if let Some(light) = &options.light {
        let everything = Visibility::default();
        let baked = lightmaps::add(&mut bsp, scene, &cut, visibility.unwrap_or(&everything), light, progress)?;
        diagnostics.extend(baked.diagnostics);
        baked.value.switches.write_into(&mut game_scene);
        lit = baked.value.light.filter(|lit| lightmaps::has_colour(lit));
    }
    let light_time = start.elapsed();
    bsp.entities = entities::lump(&game_scene, &mut diagnostics);
    if options.brush_list {
        bsp.bspx.push(BspxLump::new("BRUSHLIST", brush_list::lump(scene, tree.models.len())));
    }

    let limits = bsp.limits().to_vec();
    let format = options.format.unwrap_or_else(|| bsp.smallest_format());
    if let Some(limit) = limits.iter().find(|limit| limit.needs_bsp2()) {
        let Limit { count, name, .. } = limit;
        match options.format {
            None => diagnostics.push(Diagnostic::note(format!("wrote BSP2, since BSP29 cannot hold {count} {name}"))),
            Some(Format::Bsp29) => return Err(limit.refusal()),
            Some(Format::Bsp2) => {}
        }
    }
    let tex_info_keys = light_keys::json(scene, paint.surfaces());
    Ok(Built {
        value: Export {
            bsp: bsp.write(format)?,
            portals,
            tex_info_keys,
            lit,
            luxels: bsp.lighting.len(),
            light_time,
            format,
            limits,
        },
        diagnostics,
    })
}
