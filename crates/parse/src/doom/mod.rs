//! Doom's levels: walls drawn in plan, triangulated and raised into a closed mesh.

mod doors;
mod level;
mod plan;
mod raise;
mod rooms;
mod textures;
mod things;
mod wad;

use crate::Options;
use crate::files;
use crate::map::shown;
use crate::mesh::Soup;
use crate::mesh::pictures::Companions;
use glam::DVec2;
use level::Level;
use plan::Plan;
use portcullis_format::stage::{Diagnostic, Error};
use std::path::{Path, PathBuf};
use wad::Wad;

/// A wall of a level, in plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wall {
    /// Its start and its end.
    pub ends: [DVec2; 2],
    /// How many of its two sides face a sector.
    pub sides: usize,
}

/// The name and the walls of each level in `wad`.
///
/// # Errors
/// If the file or one of its levels is damaged.
pub fn walls(wad: &[u8]) -> Result<Vec<(String, Vec<Wall>)>, Error> {
    let wad = Wad::open(wad, "the WAD")?;
    let read = |marker| {
        let lines = Level::read(&wad, marker)?.lines;
        let walls = lines.iter().map(|line| Wall { ends: line.ends, sides: line.sides.iter().flatten().count() });
        Ok((wad.lumps[marker].name.to_string(), walls.collect()))
    };
    wad.levels().map(read).collect()
}

pub(crate) fn read(source: &[u8], near: &mut Companions, options: &Options, soup: &mut Soup) -> Result<(), Error> {
    let wad = Wad::open(source, &soup.file)?;
    let marker = choose_level(&wad, options.level.as_deref(), soup)?;
    let name = wad.lumps[marker].name.to_string();
    let mut level = Level::read(&wad, marker)?;
    doors::open(&mut level);
    soup.diagnostics.extend(level.close_sectors());
    let plan = Plan::new(&level.lines)?;
    let rooms = rooms::assign(&level, &plan);

    let bases = read_bases(&wad, &name, near, options)?;
    let mut wads = bases.iter().map(|(name, bytes)| Wad::open(bytes, name)).collect::<Result<Vec<_>, _>>()?;
    wads.push(wad);
    let mut textures = textures::Textures::new(&wads, &name);
    raise::add(&level, &plan, &rooms, &mut textures, soup);
    things::add(&level, &plan, &rooms, soup);
    soup.diagnostics.extend(textures.missing());
    Ok(())
}

fn choose_level(wad: &Wad, wanted: Option<&str>, soup: &mut Soup) -> Result<usize, Error> {
    let names: Vec<_> = wad.levels().take(100).map(|marker| wad.lumps[marker].name.to_string()).collect();
    let list = format!("--level takes {}", names.join(", "));
    let Some(first) = wad.levels().next() else {
        return Err(Diagnostic::error(format!("{} holds no level", soup.file)).into());
    };
    let Some(wanted) = wanted else {
        if names.len() > 1 {
            soup.diagnostics.push(Diagnostic::note(format!("the first level is built, {}", names[0])).remedy(list));
        }
        return Ok(first);
    };
    let found = wad.levels().filter(|&marker| wad.lumps[marker].name.to_string().eq_ignore_ascii_case(wanted)).last();
    let absent = || Diagnostic::error(format!("{} has no level {}", soup.file, shown(wanted.as_bytes()))).remedy(list);
    Ok(found.ok_or_else(absent)?)
}

/// The WADs that `wad` adds to: those named as assets, or else a game's own from an asset folder or from beside it.
fn read_bases(
    wad: &Wad,
    level: &str,
    near: &mut Companions,
    options: &Options,
) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut paths: Vec<PathBuf> = options.assets.iter().filter(|path| near.files.open(path).is_ok()).cloned().collect();
    if paths.is_empty() && !wad.is_whole_game {
        let games = if level.starts_with('E') { ["doom.wad", "freedoom1.wad"] } else { ["doom2.wad", "freedoom2.wad"] };
        paths.extend(games.into_iter().find_map(|game| near.find_wad(Path::new(game))));
    }
    let read = |path: &PathBuf| Ok((path.display().to_string(), files::read_source(near.files, path)?));
    paths.iter().map(read).collect()
}
