//! The file that a level is saved as, and the files that go beside it.

use super::console::Console;
use super::input::Kind;
use super::inputs::Inputs;
use super::output::Output;
use super::output_flags::{BspFlags, OutputFlags};
use super::side_files::SideFile;
use super::wrong_usage;
use portcullis::parse::{self, Game};
use portcullis::{Build, Options, bsp, glb, tree};
use portcullis_format::Level;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::target::Target;
use rayon::prelude::*;
use std::path::Path;
use std::time::Instant;

pub struct Destination<'a> {
    path: &'a Path,
    flags: &'a OutputFlags,
}

fn is_glb(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb"))
}

impl<'a> Destination<'a> {
    /// Ends the program if `path` names no format that suits `flags`.
    pub fn new(path: &'a Path, flags: &'a OutputFlags) -> Self {
        let kind = Kind::of(path);
        if !matches!(kind, Some(Kind::Cull | Kind::Bsp)) && !is_glb(path) {
            wrong_usage(format!("the output {} must end in .cull, .bsp or .glb", path.display()));
        } else if flags.bsp != BspFlags::default() && kind != Some(Kind::Bsp) {
            wrong_usage("--bsp-format, --brush-list and the other flags for a .bsp need `-o NAME.bsp`");
        } else if flags.strip && kind != Some(Kind::Cull) {
            wrong_usage("--strip needs `-o NAME.cull`");
        } else if flags.bake_in && !is_glb(path) {
            wrong_usage("--bake-in needs `-o NAME.glb`");
        }
        Self { path, flags }
    }

    /// Ends the program if saving would replace `input` and that is a source, as a `.glb` may be.
    pub fn sparing(self, input: &Path) -> Self {
        let is_same =
            self.path.canonicalize().is_ok_and(|target| input.canonicalize().is_ok_and(|input| input == target));
        if is_same && Kind::of(input) == Some(Kind::Source) {
            wrong_usage(format!("the output {} would replace the source", self.path.display()));
        }
        self
    }

    pub fn is_bsp(&self) -> bool {
        Kind::of(self.path) == Some(Kind::Bsp)
    }

    /// What its format needs of the stages, for `level`.
    pub fn target(&self, level: &Level) -> Target {
        if self.is_bsp() { self.flags.bsp.target(Game::of(&level.scene)) } else { Target::default() }
    }

    /// `options`, with the game that its format implies unless they name one.
    pub fn reading(&self, options: parse::Options) -> parse::Options {
        parse::Options { game: options.game.or(self.flags.bsp.game()), ..options }
    }

    /// Compiles `source` for the target that its game needs here, in place of that of `options`.
    pub fn build(
        &self,
        source: &Path,
        previous: Option<&Level<'static>>,
        options: &Options,
        inputs: &Inputs,
        console: &Console,
    ) -> Result<Build<'static>, Error> {
        console.open_source(source);
        let mut build = Build::default();
        build.parse(source, inputs, options, console)?;
        let options = Options { target: self.target(&build.level), ..options.clone() };
        build.compile(previous, &options, console)?;
        Ok(build)
    }

    /// Makes a level from a `.cull` file ready to be saved here. If that loses its light, it is lit again as it was.
    pub fn convert(&self, build: &mut Build, tree: tree::Options, console: &Console) -> Result<(), Error> {
        if !self.is_bsp() {
            return Ok(());
        }
        let bake = build.level.light.bake.first().copied();
        let options = Options { target: self.target(&build.level), tree, ..Options::default() };
        build.fit(&options, console)?;
        bake.map_or(Ok(()), |bake| build.light(&Options { light: (&bake).into(), ..options }, console))
    }

    /// Saves a level that has just been through the tree stage, with the path of its leak.
    pub fn save_built(&self, build: &Build, deny_leaks: bool, inputs: &Inputs, console: &Console) -> Result<(), Error> {
        let mut output = Output::sparing(inputs);
        let level = &build.level;
        let points = level.tree.leak_path.iter().map(|point| format!("{} {} {}\n", point.x, point.y, point.z));
        let points = Some(points.collect::<String>()).filter(|points| !points.is_empty());
        let is_denied = deny_leaks && points.is_some();
        if !is_denied {
            self.draft(build, &mut output, console)?;
            console.check_warnings()?;
        }
        if level.has_tree() {
            output.side_file(SideFile::LeakPath, self.path, points.as_deref().map(str::as_bytes))?;
        }
        output.commit(console)?;
        if is_denied {
            let error = Diagnostic::error("the level leaks, and --deny-leaks or -leaktest is set");
            let leak_file = SideFile::LeakPath.path(self.path);
            return Err(error.remedy(format!("load {} in the editor and follow its line", leak_file.display())).into());
        }
        Ok(())
    }

    pub fn save(&self, build: &Build, inputs: &Inputs, console: &Console) -> Result<(), Error> {
        let mut output = Output::sparing(inputs);
        self.draft(build, &mut output, console)?;
        output.commit(console)
    }

    fn draft(&self, build: &Build, output: &mut Output, console: &Console) -> Result<(), Error> {
        let level = &build.level;
        if is_glb(self.path) {
            let start = Instant::now();
            let mut options = glb::Options::default();
            options.bake_in = self.flags.bake_in;
            let file = glb::export_with(level, &options)?;
            console.step("glb", start, Vec::new(), Vec::new());
            return output.write(self.path, |out| out.write_all(&file));
        }
        if !self.is_bsp() {
            let mut level = level.borrowed();
            if self.flags.strip {
                level.strip();
            }
            return output.write(self.path, |out| {
                level.write_with(out, |count, job| (0..count).into_par_iter().with_max_len(1).map(job).collect())
            });
        }
        let start = Instant::now();
        let game = Game::of(&level.scene);
        let mut built = bsp::export(level, &build.target_data, &self.flags.bsp.export_options(game))?;
        built.diagnostics.extend(self.flags.bsp.format_note(game));
        let files = built.value;
        let shown = files
            .limits
            .iter()
            .filter(|limit| ["faces", "marksurfaces", "clipnodes", "brush sides"].contains(&limit.name));
        console.step("bsp", start, shown.map(|limit| (limit.name, limit.count)).collect(), built.diagnostics);
        output.write(self.path, |out| out.write_all(&files.bsp))?;
        output.side_file(SideFile::ColouredLight, self.path, files.lit.as_deref())?;
        output.side_file(SideFile::LightDirections, self.path, files.lux.as_deref())?;
        output.side_file(SideFile::Portals, self.path, files.portals.as_deref())?;
        output.side_file(SideFile::LightKeys, self.path, files.tex_info_keys.as_deref())
    }
}
