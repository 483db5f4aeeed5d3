//! `portcullis inspect`: what a file holds, and how well its PVS works.

use crate::cli::console::Console;
use crate::cli::flags::SourceFlags;
use crate::cli::input::{self, Kind};
use crate::cli::inputs::Inputs;
use crate::cli::messages::printable;
use indicatif::HumanBytes;
use portcullis::bsp::{Bsp, Format, Limit};
use portcullis::pvs;
use portcullis_format::stage::Error;
use portcullis_format::{Level, MaterialFlags, Section};
use serde_json::{Value, json};
use std::borrow::Borrow;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  portcullis inspect level.bsp          its counts beside the engines' limits
  portcullis inspect level.cull --json  for a script";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull or .bsp file, or a source to build first
    file: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    if Kind::of(&args.file) == Some(Kind::Bsp) {
        return bsp(&args.file, console);
    }
    input::with_level(&args.file, &args.source, &Inputs::default(), console, |level| {
        cull(&level, console);
        Ok(())
    })
}

fn cull(level: &Level, console: &Console) {
    let leaks = !level.tree.leak_path.is_empty();
    let scene = &level.scene;
    console.finding("format", "cull".into(), "Portcullis level");
    console.finding("stripped", level.stripped.into(), if level.stripped { ", stripped" } else { "" });
    console.finding("leaks", leaks.into(), if leaks { ", leaks\n" } else { "\n" });

    let sections = level.sections();
    let object =
        |section: &Section| json!({ "name": section.name, "records": section.count(), "bytes": section.bytes.len() });
    let row = |section: &Section| format!("{:<26}{:>10}{:>12}\n", section.name, section.count(), section.bytes.len());
    let rows: String = sections.iter().map(row).collect();
    let table = format!("\n{:<26}{:>10}{:>12}\n{rows}", "section", "records", "bytes");
    console.finding("sections", sections.iter().map(object).collect(), &table);

    let missing = scene.materials.iter().filter(|material| material.flags.contains(MaterialFlags::MISSING));
    let names: Vec<_> = missing.map(|material| String::from_utf8_lossy(material.name.of(&scene.text))).collect();
    let text = listed("placeholders", &names);
    console.finding("placeholders", json!(names), &text);

    let has_pvs = !level.visibility.is_empty();
    visibility(has_pvs.then(|| pvs::Report::of_tree(&level.tree, &level.visibility)), console);
}

fn bsp(path: &Path, console: &Console) -> Result<(), Error> {
    let (bsp, format) = input::read_bsp(path)?;
    let name = match format {
        Format::Bsp29 => "bsp29",
        Format::HalfLife => "half-life",
        Format::Quake2 => "quake2",
        Format::Qbism => "qbism",
        _ => "bsp2",
    };
    console.finding("format", name.into(), &format!("{} {}\n", bsp.engine.name(), format.name()));
    limits(&bsp, console);

    let lumps = bsp.bspx.iter().map(|lump| String::from_utf8_lossy(&lump.name).trim_end_matches('\0').to_owned());
    let lumps: Vec<_> = lumps.collect();
    let text = listed("BSPX", &lumps);
    console.finding("bspx", json!(lumps), &text);

    visibility((!bsp.visibility.is_empty()).then(|| portcullis::bsp_report(&bsp)), console);
    Ok(())
}

fn limits(bsp: &Bsp, console: &Console) {
    let engine = bsp.engine;
    let mut table = format!("\n{:<22}{:>9}{:>9}{:>9}\n", "", "count", "classic", engine.narrow_format().name());
    let mut objects = Vec::new();
    for limit in bsp.limits() {
        let verdict = match engine.wide_format() {
            _ if !limit.needs_wide_format() && !limit.is_past_classic() => String::new(),
            None => format!("  too many for {}", engine.name()),
            Some(wide) if limit.needs_wide_format() => format!("  needs {}", wide.name()),
            Some(_) => "  needs a modern engine".into(),
        };
        let Limit { name, count, classic, narrow } = limit;
        objects.push(json!({ "name": name, "count": count, "classic": classic, "bsp29": narrow }));
        let [classic, narrow] = [classic, narrow].map(|most| most.map_or("-".into(), |most| most.to_string()));
        table += &format!("{name:<22}{count:>9}{classic:>9}{narrow:>9}{verdict}\n");
    }
    console.finding("limits", objects.into(), &table);
}

/// A line with the first few `names`; nothing if there are none.
fn listed(heading: &str, names: &[impl Borrow<str>]) -> String {
    const SHOWN: usize = 12;
    let (shown, rest) = names.split_at(names.len().min(SHOWN));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more (--json lists them)", rest.len()) };
    if names.is_empty() { String::new() } else { format!("\n{heading}: {}{more}\n", printable(&shown.join(", "))) }
}

fn visibility(report: Option<pvs::Report>, console: &Console) {
    let Some(report) = report else {
        return console.finding("pvs", Value::Null, "\nno PVS: everything is drawn from everywhere\n");
    };
    let mean = report.mean_share * 100.0;
    let worst = report.worst_share * 100.0;
    let bytes = HumanBytes(report.bytes as u64);
    let mut text = format!("\nPVS ({bytes}) draws {mean:.1}% of the level on average and {worst:.1}% at worst\n");
    let mut places = Vec::new();
    for place in &report.worst_places {
        let [x, y, z] = place.centre.to_array();
        text += &format!("  {:5.1}%  {:>7} faces  from {x:.0},{y:.0},{z:.0}\n", place.share * 100.0, place.faces);
        places.push(json!({ "position": [x, y, z], "share": place.share, "faces": place.faces }));
    }
    let object = json!({
        "mean_share": report.mean_share,
        "worst_share": report.worst_share,
        "worst_places": places,
        "visible_pairs": report.visible_pairs,
        "bytes": report.bytes,
    });
    console.finding("pvs", object, &text);
}
