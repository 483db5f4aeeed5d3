//! Parses the maps named on the command line and says what is in each.

use portcullis_format::stage::{Error, Silent};
use portcullis_parse::{Disk, Options, parse};
use std::time::Instant;

fn main() -> Result<(), Error> {
    for path in std::env::args().skip(1) {
        let start = Instant::now();
        let built = parse(path.as_ref(), &Disk, &Options::default(), &Silent)?;
        let (scene, took) = (built.value, start.elapsed());
        let (brushes, surfaces, materials) = (scene.brushes.len(), scene.surfaces.len(), scene.materials.len());
        println!("{path}: {brushes} brushes, {surfaces} surfaces, {materials} materials in {took:.1?}");
        built.diagnostics.iter().for_each(|diagnostic| eprintln!("  {diagnostic}"));
    }
    Ok(())
}
