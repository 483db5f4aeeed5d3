//! Writes files so that a failure or an interrupt leaves the old ones whole.

use super::console::Console;
use super::input;
use super::inputs::Inputs;
use super::side_files::SideFile;
use portcullis_format::stage::{Diagnostic, Error};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const DRAFT_SUFFIX: &str = ".portcullis-draft";

/// Files that belong together. Each is drafted beside its target, and none is put in place before all are whole.
pub struct Output<'a> {
    inputs: &'a Inputs,
    drafts: Vec<Draft>,
    /// The side files that are there now, and must not be when the new level is.
    displaced: Vec<Displaced>,
}

/// A side file of the level that is being replaced.
struct Displaced {
    path: PathBuf,
    /// Whether a compiler wrote it. Any other is somebody's work, and is only renamed.
    is_compiled: bool,
}

struct Draft {
    file: NamedTempFile,
    /// As the user named it.
    path: PathBuf,
    /// With links followed.
    target: PathBuf,
}

impl<'a> Output<'a> {
    /// One that writes over none of `inputs`.
    pub fn sparing(inputs: &'a Inputs) -> Self {
        Self { inputs, drafts: Vec::new(), displaced: Vec::new() }
    }

    /// Drafts the file at `path`.
    pub fn write(&mut self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        if self.inputs.holds(path) {
            let error =
                Diagnostic::error(format!("{} is read by the source, so it is not written over", path.display()));
            return Err(error.remedy("name another file with -o").into());
        }
        let draft = Draft::new(path).and_then(|draft| {
            let mut out = BufWriter::new(draft.file.as_file());
            write(&mut out)?;
            out.into_inner()?;
            Ok(draft)
        });
        self.drafts.push(draft.map_err(|error| Error::write(path, error))?);
        Ok(())
    }

    /// Drafts a side file of the level at `level`, or with no `contents` sees that no stale one stays.
    pub fn side_file(&mut self, kind: SideFile, level: &Path, contents: Option<&[u8]>) -> Result<(), Error> {
        let path = kind.path(level);
        if path.is_file() && !self.inputs.holds(&path) {
            let is_compiled = input::read(&path).is_ok_and(|bytes| kind.is_compiled(&bytes, level));
            if is_compiled || contents.is_some() || kind.is_loaded_unasked() {
                // A new file goes where a link leads, so that is where the old one must make way.
                let path = path
                    .canonicalize()
                    .ok()
                    .filter(|_| contents.is_some() && path.is_symlink())
                    .unwrap_or(path.clone());
                self.displaced.push(Displaced { path, is_compiled });
            }
        }
        match contents {
            Some(contents) => self.write(&path, |out| out.write_all(&kind.signed(contents))),
            None => {
                if let Ok(target) = std::path::absolute(&path) {
                    remove_abandoned_drafts(&target);
                }
                Ok(())
            }
        }
    }

    /// Puts every draft in place, in the order in which they were written.
    ///
    /// The old side files go first, so that an interrupt never leaves one beside the new level.
    pub fn commit(self, console: &Console) -> Result<(), Error> {
        let mut moved = Moved::default();
        for file in self.displaced {
            moved.add(file)?;
        }
        for Draft { file, path, target } in self.drafts {
            let file = file.persist(target).map_err(|error| Error::write(&path, error.error))?;
            moved.confirm(console);
            console.wrote(&path, file.metadata().map_or(0, |metadata| metadata.len()));
        }
        moved.confirm(console);
        Ok(())
    }
}

/// Side files that have been moved out of the way, each with its new place. Unless confirmed, they are moved back.
#[derive(Default)]
struct Moved(Vec<(Displaced, PathBuf)>);

impl Moved {
    fn add(&mut self, file: Displaced) -> Result<(), Error> {
        let aside = if file.is_compiled {
            file.path.with_file_name(format!("{}old{DRAFT_SUFFIX}", draft_prefix(&file.path)))
        } else {
            let name = |number: u32| if number == 1 { "bak".to_owned() } else { format!("bak{number}") };
            let mut names = (1..).map(|number| file.path.with_added_extension(name(number)));
            names.find(|name| name.symlink_metadata().is_err()).expect("a folder is finite")
        };
        fs::rename(&file.path, &aside).map_err(|error| Error::write(&file.path, error))?;
        self.0.push((file, aside));
        Ok(())
    }

    fn confirm(&mut self, console: &Console) {
        for (file, aside) in self.0.drain(..) {
            if file.is_compiled {
                // If this fails, the next build takes it for an abandoned draft.
                let _ = fs::remove_file(aside);
            } else {
                let [path, aside] = [&file.path, &aside].map(|path| path.display());
                let message = format!("{path} was not compiled for this level, so it is kept as {aside}");
                console.report(&[Diagnostic::warning(message)]);
            }
        }
    }
}

impl Drop for Moved {
    fn drop(&mut self) {
        for (file, aside) in &self.0 {
            let _ = fs::rename(aside, &file.path);
        }
    }
}

impl Draft {
    fn new(path: &Path) -> io::Result<Self> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let old = target.metadata().ok();
        let Some(folder) = target.parent().filter(|_| old.iter().all(fs::Metadata::is_file)) else {
            return Err(io::Error::other("it is not a file"));
        };
        fs::create_dir_all(folder)?;
        remove_abandoned_drafts(&target);
        let file = tempfile::Builder::new()
            .prefix(&draft_prefix(&target))
            .suffix(DRAFT_SUFFIX)
            .make_in(folder, |path| File::create_new(path))?;
        // Not every file system has locks or permissions, and the draft is good without them.
        let _ = file.as_file().lock();
        if let Some(old) = old {
            let _ = file.as_file().set_permissions(old.permissions());
        }
        Ok(Self { file, path: path.to_owned(), target })
    }
}

fn draft_prefix(target: &Path) -> String {
    format!(".{}.", target.file_name().unwrap_or_default().display())
}

/// A running build holds a lock on its draft, so one without a lock was left by a build that was killed.
fn remove_abandoned_drafts(target: &Path) {
    let prefix = &draft_prefix(target);
    for entry in target.parent().into_iter().flat_map(Path::read_dir).flatten().flatten() {
        let is_draft =
            entry.file_name().to_str().is_some_and(|name| name.starts_with(prefix) && name.ends_with(DRAFT_SUFFIX));
        if is_draft && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
