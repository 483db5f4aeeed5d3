//! The folders that a source may take loose files from.
//!
//! What a source names ends up in the level, which may be published. So a stranger's source must not reach
//! just any picture on the disk.

use crate::files::Files;
use portcullis_format::stage::Diagnostic;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

/// Decides which files may be taken, and remembers those that may not.
pub struct Trust<'a> {
    files: &'a dyn Files,
    /// The folders that the user named. Like all paths here, they have their links resolved.
    assets: Vec<PathBuf>,
    /// The folders that count only because they are near the source.
    nearby: Vec<PathBuf>,
    home: Option<PathBuf>,
    refused: BTreeSet<PathBuf>,
}

impl<'a> Trust<'a> {
    /// Trusts `assets`, the folder of `source` and its parent.
    pub fn new(files: &'a dyn Files, source: &Path, assets: &[PathBuf]) -> Self {
        let assets = assets.iter().map(|folder| files.resolve(folder)).collect();
        let home = files.home().map(|home| files.resolve(&home));
        let mut trust = Self { files, assets, nearby: Vec::new(), home, refused: BTreeSet::new() };
        let folder = source.parent().unwrap_or(Path::new(""));
        trust.add_nearby(folder);
        trust.add_nearby(&folder.join(".."));
        trust
    }

    /// Trusts one more folder near the source, unless it is the root.
    pub fn add_nearby(&mut self, folder: &Path) {
        let folder = self.files.resolve(folder);
        if !is_root(&folder) {
            self.nearby.push(folder);
        }
    }

    /// Whether the file at `path` may be taken.
    pub fn allows(&mut self, path: &Path) -> bool {
        let path = self.files.resolve(path);
        // A file in the home folder needs a trusted folder that is itself below the home folder.
        let home = self.home.as_ref().filter(|home| is_within(&path, home));
        let mut nearby = self.nearby.iter().filter(|folder| home.is_none_or(|home| !is_within(home, folder)));
        let holds = |folder: &PathBuf| is_within(&path, folder);
        let is_allowed = self.assets.iter().any(holds) || nearby.any(holds);
        if !is_allowed {
            self.refused.insert(path);
        }
        is_allowed
    }

    /// Whether files may be taken from the archive at `path`, which is an asset or lies in a search folder.
    ///
    /// A game's archives count as its `textures` folder does, unless they are links or lie in the home folder or the
    /// root. Those must pass as any other file.
    pub fn allows_archive(&mut self, path: &Path) -> bool {
        let folder = self.files.resolve(path.parent().unwrap_or(Path::new("")));
        let is_in_place = self.files.resolve(path).parent() == Some(&folder);
        let is_game_folder = !is_root(&folder) && self.home.as_ref() != Some(&folder);
        (is_in_place && is_game_folder) || self.allows(path)
    }

    /// A warning for each file that has been refused since the last call.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        let warning = |path: PathBuf| {
            let message = format!(
                "{} is not taken, since it is not in the source's own folders or an asset folder",
                path.display()
            );
            let folder = path.parent().unwrap_or(&path).display();
            Diagnostic::warning(message).remedy(format!("if the level should hold it, add `--assets \"{folder}\"`"))
        };
        std::mem::take(&mut self.refused).into_iter().map(warning).collect()
    }
}

fn is_root(folder: &Path) -> bool {
    folder.has_root() && folder.parent().is_none()
}

fn is_within(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(|part| matches!(part, Component::Normal(_))))
}
