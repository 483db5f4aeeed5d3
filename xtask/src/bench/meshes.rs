//! `cargo xtask bench meshes`: how well meshes cull, and how long their trees and visibility take.

use super::measure::seconds;
use super::setup::{self, Setup, name_of, printed};
use super::table::{Column, Table};
use super::tile::tiled_obj;
use crate::product;
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

/// The brush levels that are exported to glTF and built again.
const EXPORTED: [&str; 3] = ["lqdm1", "lq_e0m1", "lq_e1m2"];
const SCENES: [&str; 3] = ["meshes/cube2/pandora.obj", "meshes/recast/dungeon.obj", "meshes/godot/room.glb"];
const BUILD: &str = "build --light none";
/// Eight times the default's eyes, each with four times its rays.
const FINE_RAYS: &str = "build --light none --vis rays --ray-spacing 48 --ray-resolution 24";

pub fn run(args: &setup::Args) -> Result<()> {
    let setup = Setup::new(args)?;
    let program = product::build_target("--example=drawn")?;
    let build = |words: &str, source: &Path, output: &str| seconds(setup.command(words, source, Some(output)));
    // The areas that two levels draw from the same places, and their shares of triangles.
    let drawn = || -> Result<[[f64; 2]; 2]> {
        let levels = ["first.cull", "second.cull"].map(|name| setup.scratch(name));
        serde_json::from_str(&printed(Command::new(&program).args(levels))?).context("cannot read what is drawn")
    };

    let mut table = Table::new("Exported", [Column::ratio("Area drawn / brush build's", 2)]);
    for name in EXPORTED {
        build(BUILD, &setup.map(name), "first.cull")?;
        build("build --light none --vis none", &setup.map(name), "exported.glb")?;
        build(BUILD, &setup.scratch("exported.glb"), "second.cull")?;
        let [[brushes, _], [mesh, _]] = drawn()?;
        table.row(name, [mesh / brushes]);
    }
    table.finish();

    let columns = [Column::plain("Default", 2), Column::plain("Fine rays", 2), Column::ratio("Default / rays", 2)];
    let mut table = Table::new("Share of triangles drawn", columns);
    for scene in SCENES.map(|path| setup.corpus(path)) {
        build(BUILD, &scene, "first.cull")?;
        build(FINE_RAYS, &scene, "second.cull")?;
        let [[_, default], [_, rays]] = drawn()?;
        table.row(name_of(&scene), [default, rays, default / rays]);
    }
    table.finish();

    let mut table = Table::new("Source to tree and PVS", [Column::plain("Seconds", 2), Column::plain("Peak MB", 0)]);
    let pandora = setup.corpus(SCENES[0]);
    for source in [setup.map("lq_e4m4"), pandora.clone(), setup.derived("ten_pandoras.obj", &pandora, tiled_obj)?] {
        let cost = setup.time(BUILD, &source, Some("first.cull"))?;
        table.row(name_of(&source), [cost.seconds, cost.peak_megabytes]);
    }
    table.finish();
    Ok(())
}
