//! `.rad` files, which list the textures that give light. Each becomes an entity that no game sees.

use super::qrad::{TEXTURE_LIGHTS, intensity};
use super::surfaces::is_named;
use crate::Game;
use crate::files::{self, Files, Finder};
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{Entity, EntityFlags, FileId, ModelId, Property, Run, Scene, SourceLine};
use std::path::{Path, PathBuf};

/// If the game of `scene` has texture lights, adds those of `lights.rad` and then of the `.rad` named as `level` is.
///
/// The first is sought beside `level`, and then in `assets`. Returns a warning for each line that cannot be used.
///
/// # Errors
/// If such a file is there and cannot be read.
pub fn add_texture_lights(
    scene: &mut Scene,
    level: &Path,
    files: &dyn Files,
    assets: &[PathBuf],
) -> Result<Vec<Diagnostic>, Error> {
    let mut warnings = Vec::new();
    if !Game::of(scene).rules().light.reads_rad_files {
        return Ok(warnings);
    }
    let folder = level.parent().unwrap_or(Path::new(""));
    let mut finder = Finder::new(files);
    let mut folders = [folder].into_iter().chain(assets.iter().map(PathBuf::as_path));
    let common = folders.find_map(|folder| finder.find_file(folder, Path::new("lights.rad")));
    let own = finder.find_file(folder, &Path::new(level.file_name().unwrap_or_default()).with_extension("rad"));
    for path in common.into_iter().chain(own) {
        let bytes = files::read_source(files, &path)?;
        let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
        add_file(scene, &name, &String::from_utf8_lossy(&bytes), &mut warnings);
    }
    Ok(warnings)
}

/// Only the level's own textures are kept.
fn add_file(scene: &mut Scene, name: &str, text: &str, warnings: &mut Vec<Diagnostic>) {
    let file = FileId::new(scene.files.len());
    let name = Run::append(scene.text.to_mut(), name.bytes());
    scene.files.to_mut().push(name);
    let first = scene.properties.len();
    add_property(scene, "classname", TEXTURE_LIGHTS, 1);

    for (written, line) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let written = written.split("//").next().unwrap_or_default().trim();
        let (texture, value) = written.split_once(char::is_whitespace).unwrap_or((written, ""));
        if texture.is_empty() || !scene.materials.iter().any(|material| is_named(scene, material, texture.as_bytes())) {
            continue;
        }
        let numbers: Result<Vec<f32>, _> = value.split_whitespace().map(str::parse).collect();
        if numbers.is_ok_and(|numbers| intensity(&numbers).is_some()) {
            add_property(scene, texture, value.trim(), line);
        } else {
            let warning =
                Diagnostic::warning(format!("the light of {texture} cannot be read, so this line is skipped"));
            let remedy = "after the name, write red, green, blue and a brightness";
            warnings.push(warning.at(scene.place(SourceLine { file, line })).remedy(remedy));
        }
    }
    let properties = (first..scene.properties.len()).into();
    let source = SourceLine { file, line: 1 };
    scene.entities.to_mut().push(Entity { properties, model: ModelId::NONE, flags: EntityFlags::MERGED, source });
}

fn add_property(scene: &mut Scene, key: &str, value: &str, line: u32) {
    let [key, value] = [key, value].map(|text| Run::append(scene.text.to_mut(), text.bytes()));
    scene.properties.to_mut().push(Property { key, value, line });
}
