//! Replaces a BSP's entities by those of its source, and keeps all else.

use crate::cli::console::Console;
use crate::cli::input::{self, cannot_read};
use crate::cli::inputs::Inputs;
use crate::cli::output::Output;
use portcullis::parse::{self, Game};
use portcullis::{Options, Stage, game_of};
use portcullis_format::stage::Error;
use std::path::Path;

pub fn replace(source: &Path, level: &Path, parse: parse::Options, console: &Console) -> Result<(), Error> {
    let (mut bsp, format) = input::read_bsp(level)?;
    let files = Inputs::default();
    console.open_source(source);
    let game = parse.game.or(Some(game_of(bsp.engine)).filter(|&game| game != Game::Quake));
    let options = Options { parse: parse::Options { game, ..parse }, until: Stage::Parse, ..Options::default() };
    let mut scene = portcullis::build(source, &files, &options, console)?.level.scene;
    if scene.model_count() != bsp.models.len() {
        let problem = format!("it has {} models, and the source now has {}", bsp.models.len(), scene.model_count());
        return Err(cannot_read(level, problem).remedy("build the whole level again").into());
    }
    // Switched lights keep working, with no need to run `light` after this.
    if !bsp.lighting.is_empty() {
        parse::lights(&scene).value.switches.write_into(&mut scene);
    }
    console.report(&bsp.set_entities(&scene));
    console.check_warnings()?;
    let bytes = bsp.write(format)?;
    let mut output = Output::sparing(&files);
    output.write(level, |out| out.write_all(&bytes))?;
    output.commit(console)
}
