//! What names mean: which files are archives, which of them wins, and how entries are compared.

use crate::files::{Files, folded};
use std::path::{Path, PathBuf};

/// In the order in which engines load them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Pak,
    Pk3,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "pak" => Some(Self::Pak),
            "pk3" => Some(Self::Pk3),
            _ => None,
        }
    }
}

/// Whether `path` is named as a PAK or a PK3 is.
pub fn is_archive(path: &Path) -> bool {
    Format::of(path).is_some()
}

/// An archive's place among those of its format.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// `pak10.pak` follows `pak9.pak`.
    Numbered(u32),
    Alphabetical(String),
}

fn rank(path: &Path) -> Rank {
    let name = folded(path.file_name().unwrap_or_default());
    let number = name.strip_prefix("pak").and_then(|rest| rest.strip_suffix(".pak")?.parse().ok());
    match number {
        Some(number) => Rank::Numbered(number),
        None => Rank::Alphabetical(name),
    }
}

/// The archives in the folder `root`, with the one that wins last; or `root` itself if it is an archive.
pub fn archives_at(files: &dyn Files, root: &Path) -> Vec<(PathBuf, Format)> {
    let mut paths = vec![root.to_owned()];
    for name in files.list(root) {
        // macOS keeps a file's attributes under such a name on other systems' disks.
        if !name.as_encoded_bytes().starts_with(b"._") {
            paths.push(root.join(name));
        }
    }
    let mut archives = Vec::new();
    for path in paths {
        let Some(format) = Format::of(&path) else { continue };
        // An unpacked archive is often a folder of the same name.
        if files.list(&path).is_empty() {
            archives.push((path, format));
        }
    }
    archives.sort_by_cached_key(|(path, format)| (*format, rank(path), path.clone()));
    archives
}

/// An entry's name in one letter case and with single forward slashes.
///
/// A folder has none, and nor has a name that points outside the archive.
pub fn key(name: &[u8]) -> Option<String> {
    let name = String::from_utf8_lossy(name).replace('\\', "/");
    let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let points_outside = name.starts_with('/') || name.contains(':') || parts.contains(&"..");
    if points_outside || name.ends_with('/') {
        return None;
    }
    Some(folded(parts.join("/").as_ref()))
}
