//! Reads level sources into one scene description.
//!
//! Every dialect of `.map` ends here: later stages see contents and flags, never a texture's or a class's name.
//!
//! ```
//! use portcullis_parse::format::Contents;
//!
//! let source = br#"{
//! "classname" "worldspawn"
//! {
//! ( 0 0 0 ) ( 0 1 0 ) ( 0 0 1 ) *water 0 0 0 1 1
//! ( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 ) *water 0 0 0 1 1
//! ( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 ) *water 0 0 0 1 1
//! ( 64 0 0 ) ( 0 0 64 ) ( 0 64 0 ) *water 0 0 0 1 1
//! }
//! }"#;
//! let scene = portcullis_parse::parse_bytes(source)?.value;
//! assert_eq!(scene.brushes[0].contents, Contents::WATER);
//! # Ok::<(), portcullis_parse::format::stage::Error>(())
//! ```

mod archives;
mod assemble;
mod bezier;
pub mod doom;
mod external;
mod files;
mod games;
mod gltf;
mod layers;
mod lights;
mod map;
mod mesh;
mod mirrors;
mod models;
mod obj;
mod projection;
mod regions;
mod shaders;
mod syntax;
mod textures;
mod trust;

pub use archives::is_archive;
pub use files::{Disk, Files, Memory, Reader};
pub use games::Game;
pub use lights::{add_texture_lights, lights};
pub use mesh::Up;
pub use models::add_models;
pub use textures::named::add_pictures;
pub use textures::palette::QUAKE as QUAKE_PALETTE;
pub use {glam, portcullis_format as format, portcullis_geom as geom};

use map::Map;
use mesh::Soup;
use mesh::pictures::Companions;
use portcullis_format::Scene;
use portcullis_format::stage::{Built, Error, Progress, Silent};
use std::path::{Path, PathBuf};
use textures::{Library, Search};

/// How to read a source.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Folders to search for WADs, images and the palette, before the map's own; or the Doom WADs that one adds to.
    pub assets: Vec<PathBuf>,
    /// Whose conventions the map follows; `None` works it out from the map.
    pub game: Option<Game>,
    /// Liquids block sight, for engines that draw them opaque.
    pub opaque_liquids: bool,
    /// Layers marked "omit from export" are built too, as ericw-tools does with a saved map.
    pub keep_omitted: bool,
    /// The map units in one unit of a mesh file; above zero. `None` is 32 for glTF, and a guess for OBJ.
    ///
    /// For a map or a Doom level it is the map units in a metre.
    pub scale: Option<f64>,
    /// The axis that points up in a mesh file; `None` is Y.
    pub up: Option<Up>,
    /// Which level of a Doom WAD to read, such as `MAP01`; `None` is its first.
    pub level: Option<String>,
    /// Keys that the world gets, in place of its own of the same names.
    pub world_keys: Vec<(String, String)>,
    /// What becomes of a map's detail.
    pub detail: Detail,
    /// A brush entity's liquid brushes stay liquid, for engines that allow it.
    pub model_contents: bool,
    /// As [`assets`](Self::assets), but a BSP does not hold the pictures that are found there.
    pub external_assets: Vec<PathBuf>,
}

impl Options {
    /// The map units in a metre, if [`scale`](Self::scale) sets them for the source at `path`.
    pub fn units_per_metre(&self, path: &Path) -> Option<f32> {
        let is_mesh = models::reader(path.as_os_str().as_encoded_bytes()).is_some();
        self.scale.filter(|_| !is_mesh).map(|units| units as f32)
    }
}

/// What becomes of a map's detail brushes. The default builds them all, as detail.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// Whether solid detail is built as structure.
    pub is_structural: bool,
    /// The classes whose brushes are left out, such as `func_detail_fence`.
    pub omitted: Vec<String>,
}

/// Reads the source at `path` and the files that it names, all through `files`.
///
/// Its extension tells its format: `.obj`, `.gltf`, `.glb`, Doom's `.wad`, or else a map.
///
/// # Errors
/// [`Error::Read`] or [`Error::Invalid`], with the file's path; or if `progress` cancels it.
pub fn parse(
    path: &Path,
    files: &dyn Files,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Scene<'static>>, Error> {
    let scene = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => parse_mesh(obj::read, path, files, options, progress),
        Some("gltf" | "glb") => parse_mesh(gltf::read, path, files, options, progress),
        Some("wad") => parse_mesh(doom::read, path, files, options, progress),
        _ => parse_map(path, files, options, progress),
    };
    scene.map_err(|error| error.in_file(path))
}

/// Reads the bytes of one format into a mesh.
type MeshReader = fn(&[u8], &mut Companions, &Options, &mut Soup) -> Result<(), Error>;

fn parse_mesh(
    read: MeshReader,
    path: &Path,
    files: &dyn Files,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Scene<'static>>, Error> {
    let source = files::read_source(files, path)?;
    let mut soup = Soup::new(path.file_name().unwrap_or_default().to_string_lossy().into());
    let mut companions = Companions::new(files, path, &options.assets);
    read(&source, &mut companions, options, &mut soup)?;
    soup.diagnostics.extend(companions.trust.take_warnings());
    progress.checkpoint()?;
    let mut scene = soup.into_scene()?;
    set_world_keys(&mut scene.value, &options.world_keys);
    Ok(scene)
}

/// Gives the world of `scene` these keys, in place of its own of the same names.
pub fn set_world_keys(scene: &mut Scene, keys: &[(String, String)]) {
    for (key, value) in keys {
        scene.set_value(portcullis_format::EntityId(0), key.as_bytes(), value.as_bytes());
    }
}

fn parse_map(
    path: &Path,
    files: &dyn Files,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Built<Scene<'static>>, Error> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let name = Path::new(path.file_name().unwrap_or(path.as_os_str()));

    let mut map = Map::default();
    let mut document = syntax::read(&mut map, files, folder, name, progress)?;
    for (key, value) in &options.world_keys {
        map.set(&mut document.entities[0], key.as_bytes(), value.as_bytes());
    }
    layers::drop_omitted(&map, &mut document.entities, options);
    external::include(&mut map, &mut document.entities, files, folder, name, options, progress)?;
    regions::crop(&mut map, &mut document.entities);
    let game = options.game.unwrap_or_else(|| Game::detect(&map, &document));
    let assets = [&options.assets[..], &options.external_assets].concat();
    let mut search = Search::new(&mut map, &document.entities[0], files, path, &assets);
    if game.rules().meaning_of_shader.is_some() {
        map.shaders = shaders::describe(&mut map, &mut search, folder);
    }
    let library = Library::load(&mut map, &document.entities, search, options)?;
    progress.checkpoint()?;
    let mut scene = assemble::scene(map, document.entities, library, game, options);
    scene.diagnostics.extend(add_models(&mut scene.value, path, files, options)?);
    scene.diagnostics.extend(add_texture_lights(&mut scene.value, path, files, &options.assets)?);
    Ok(scene)
}

/// Reads a map that stands alone: it is called `level.map`, and its textures are placeholders.
pub fn parse_bytes(source: &[u8]) -> Result<Built<Scene<'static>>, Error> {
    let files = Memory::default().with("level.map", source);
    parse(Path::new("level.map"), &files, &Options::default(), &Silent)
}
