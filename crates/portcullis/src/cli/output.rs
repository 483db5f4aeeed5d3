//! Writes files so that a failure or an interrupt leaves the old ones whole.

use super::console::Console;
use portcullis_format::stage::{Diagnostic, Error};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const DRAFT_SUFFIX: &str = ".portcullis-draft";

/// Files that belong together. Each is drafted beside its target, and none is put in place before all are whole.
#[derive(Default)]
pub struct Output {
    drafts: Vec<Draft>,
    stale: Vec<PathBuf>,
}

struct Draft {
    file: NamedTempFile,
    /// As the user named it.
    path: PathBuf,
    /// With links followed.
    target: PathBuf,
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Diagnostic::error(format!("cannot write {}: {error}", path.display())).into()
}

impl Output {
    /// Drafts the file at `path`.
    pub fn write(&mut self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let draft = Draft::new(path).and_then(|draft| {
            let mut out = BufWriter::new(draft.file.as_file());
            write(&mut out)?;
            out.into_inner()?;
            Ok(draft)
        });
        self.drafts.push(draft.map_err(|error| cannot_write(path, &error))?);
        Ok(())
    }

    /// Drafts a file that describes another, or with no `bytes` has the one from an earlier build removed.
    pub fn side_file(&mut self, path: PathBuf, bytes: Option<&[u8]>) -> Result<(), Error> {
        match bytes {
            Some(bytes) => self.write(&path, |out| out.write_all(bytes))?,
            None => self.stale.push(path),
        }
        Ok(())
    }

    /// Puts every draft in place, in the order in which they were written.
    pub fn commit(self, console: &Console) -> Result<(), Error> {
        for Draft { file, path, target } in self.drafts {
            let file = file.persist(target).map_err(|error| cannot_write(&path, &error.error))?;
            console.wrote(&path, file.metadata().map_or(0, |metadata| metadata.len()));
        }
        for path in self.stale {
            let _ = std::path::absolute(&path).map(|target| remove_abandoned_drafts(&target));
            if let Some(error) = fs::remove_file(&path).err().filter(|error| error.kind() != io::ErrorKind::NotFound) {
                console.report(&[Diagnostic::warning(format!("cannot remove the stale {}: {error}", path.display()))]);
            }
        }
        Ok(())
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
        let _ = old.map(|old| file.as_file().set_permissions(old.permissions()));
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
