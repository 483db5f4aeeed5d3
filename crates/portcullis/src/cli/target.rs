//! The file that a level is saved as, and the files that go beside it.

use super::console::Console;
use super::flags::OutputFlags;
use super::input::Kind;
use super::inputs::Inputs;
use super::output::Output;
use super::side_files::SideFile;
use super::wrong_usage;
use portcullis::{glb, light, quake, tree};
use portcullis_format::Level;
use portcullis_format::stage::{Diagnostic, Error};
use std::path::Path;
use std::time::Instant;

pub struct Target<'a> {
    path: &'a Path,
    flags: &'a OutputFlags,
    /// For a BSP's collision hulls.
    hulls: tree::Options,
    /// For a BSP's lightmaps. Without them it is lit as its level was.
    light: Option<light::Options>,
}

fn is_glb(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb"))
}

impl<'a> Target<'a> {
    /// Ends the program if `path` names no format that suits `flags`.
    pub fn new(path: &'a Path, flags: &'a OutputFlags) -> Self {
        let kind = Kind::of(path);
        if !matches!(kind, Some(Kind::Cull | Kind::Bsp)) && !is_glb(path) {
            wrong_usage(format!("the output {} must end in .cull, .bsp or .glb", path.display()));
        } else if flags.asks_for_bsp() && kind != Some(Kind::Bsp) {
            wrong_usage("--bsp-format and --brush-list need `-o NAME.bsp`");
        } else if flags.strip && kind != Some(Kind::Cull) {
            wrong_usage("--strip needs `-o NAME.cull`");
        }
        Self { path, flags, hulls: tree::Options::default(), light: None }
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

    pub fn with_hulls(self, hulls: tree::Options) -> Self {
        Self { hulls, ..self }
    }

    pub fn with_light(self, light: Option<light::Options>) -> Self {
        Self { light, ..self }
    }

    pub fn is_bsp(&self) -> bool {
        Kind::of(self.path) == Some(Kind::Bsp)
    }

    /// Saves a level that has just been through the tree stage, with the path of its leak.
    pub fn save_built(&self, level: &Level, deny_leaks: bool, inputs: &Inputs, console: &Console) -> Result<(), Error> {
        let mut output = Output::sparing(inputs);
        let points = level.tree.leak_path.iter().map(|point| format!("{} {} {}\n", point.x, point.y, point.z));
        let points = Some(points.collect::<String>()).filter(|points| !points.is_empty());
        let is_denied = deny_leaks && points.is_some();
        if !is_denied {
            self.draft(level, &mut output, console)?;
        }
        if level.has_tree() {
            output.side_file(SideFile::LeakPath, self.path, points.as_deref().map(str::as_bytes))?;
        }
        output.commit(console)?;
        if is_denied {
            let error = Diagnostic::error("the level leaks, and --deny-leaks is set");
            let leak_file = SideFile::LeakPath.path(self.path);
            return Err(error.remedy(format!("load {} in the editor and follow its line", leak_file.display())).into());
        }
        Ok(())
    }

    pub fn save(&self, level: &Level, inputs: &Inputs, console: &Console) -> Result<(), Error> {
        let mut output = Output::sparing(inputs);
        self.draft(level, &mut output, console)?;
        output.commit(console)
    }

    fn draft(&self, level: &Level, output: &mut Output, console: &Console) -> Result<(), Error> {
        if is_glb(self.path) {
            let start = Instant::now();
            let file = glb::export(level)?;
            console.step("glb", start, Vec::new(), Vec::new());
            return output.write(self.path, |out| out.write_all(&file));
        }
        if !self.is_bsp() {
            let mut level = level.borrowed();
            if self.flags.strip {
                level.strip();
            }
            return output.write(self.path, |out| level.write(out));
        }
        if level.stripped || !level.has_tree() {
            let error = Diagnostic::error("a .bsp needs the level's brushes and its tree");
            return Err(error
                .remedy("export a level that has been through `portcullis tree` and is not stripped")
                .into());
        }
        let start = Instant::now();
        let visibility = Some(&level.visibility).filter(|visibility| !visibility.is_empty());
        let light = self.light.clone().or(level.light.bake.first().map(Into::into));
        let options = self.flags.bsp_options(self.hulls.clone(), light);
        let built = quake::export(&level.scene, &level.tree, visibility, &options, console)?;
        let files = built.value;
        let counts = files.limits.iter().filter(|limit| ["faces", "marksurfaces", "clipnodes"].contains(&limit.name));
        if options.light.is_some() {
            console.step("light", Instant::now() - files.light_time, vec![("luxels", files.luxels)], Vec::new());
        }
        console.step(
            "bsp",
            start + files.light_time,
            counts.map(|limit| (limit.name, limit.count)).collect(),
            built.diagnostics,
        );
        output.write(self.path, |out| out.write_all(&files.bsp))?;
        output.side_file(SideFile::ColouredLight, self.path, files.lit.as_deref())?;
        output.side_file(SideFile::Portals, self.path, files.portals.as_deref())?;
        output.side_file(SideFile::LightKeys, self.path, files.tex_info_keys.as_deref())
    }
}
