//! Reads the file that a command is given.

use super::console::Console;
use super::flags::SourceFlags;
use super::inputs::Inputs;
use super::side_files::SideFile;
use portcullis::bsp::TexInfoKeys;
use portcullis::bsp::{Bsp, Format};
use portcullis::parse::{Disk, Files};
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{AlignedBytes, Level};
use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

/// What a file's extension says it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Source,
    Cull,
    Bsp,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "map" | "obj" | "gltf" | "glb" | "wad" => Some(Self::Source),
            "cull" => Some(Self::Cull),
            "bsp" => Some(Self::Bsp),
            _ => None,
        }
    }
}

pub fn cannot_read(path: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    Disk.open(path).and_then(|mut file| file.read_to_end(&mut bytes)).map_err(|error| Error::read(path, error))?;
    Ok(bytes)
}

pub fn read_bsp(path: &Path) -> Result<(Bsp, Format), Error> {
    Bsp::read(&read(path)?).map_err(|error| cannot_read(path, error).into())
}

/// A copy of a `.cull` file. Windows would not let a mapped one be replaced.
pub fn read_cull(path: &Path) -> Result<AlignedBytes, Error> {
    let remedy = match Kind::of(path) {
        Some(Kind::Source) => "compile it first with `portcullis build`",
        Some(Kind::Bsp) => "only `vis`, `light`, `inspect` and `verify` take a BSP",
        _ => return Ok(AlignedBytes::new(&read(path)?)),
    };
    Err(cannot_read(path, "this command takes a .cull file").remedy(remedy).into())
}

/// The level in `bytes`, which came from `path`, checked to its last packed table.
pub fn level<'a>(path: &Path, bytes: &'a AlignedBytes) -> Result<Level<'a>, Error> {
    let level = Level::open(bytes).map_err(|error| cannot_read(path, error))?;
    level.require_unpacked().map_err(|error| error.in_file(path))?;
    Ok(level)
}

/// Calls `then` with the level in a `.cull` file, or with one built at full quality from a source.
pub fn with_level<T>(
    path: &Path,
    source: &SourceFlags,
    inputs: &Inputs,
    console: &Console,
    then: impl FnOnce(Level) -> Result<T, Error>,
) -> Result<T, Error> {
    if Kind::of(path) != Some(Kind::Source) {
        return then(level(path, &read_cull(path)?)?);
    }
    console.open_source(path);
    let options = portcullis::Options { parse: source.options(), ..Default::default() };
    then(portcullis::build(path, inputs, &options, console)?.level)
}

/// Refuses a level that has nothing to draw yet.
pub fn require_tree(path: &Path, level: &Level) -> Result<(), Error> {
    let error = Diagnostic::error(format!("{} has no tree yet", path.display())).remedy("run `portcullis tree` on it");
    if level.has_tree() { level.require_unpacked() } else { Err(error.into()) }
}

/// The keys in the `.texinfo.json` beside the BSP at `level`, if there is one.
pub fn read_tex_info_keys(level: &Path) -> Result<TexInfoKeys, Error> {
    let path = SideFile::LightKeys.path(level);
    if path.exists() { TexInfoKeys::read(&path.to_string_lossy(), &read(&path)?) } else { Ok(TexInfoKeys::default()) }
}

/// The compiled level that `name` stands for. Editors pass a bare name, or that of the source.
pub fn compiled_level(name: &Path) -> PathBuf {
    let [bsp, cull] = match Kind::of(name) {
        Some(Kind::Cull | Kind::Bsp) => return name.to_owned(),
        Some(Kind::Source) => ["bsp", "cull"].map(|extension| name.with_extension(extension)),
        None => ["bsp", "cull"].map(|extension| name.with_added_extension(extension)),
    };
    if cull.exists() && !bsp.exists() { cull } else { bsp }
}
