//! The pictures of a compiled level that only names its textures.

use super::search::Search;
use super::{PIXEL_LIMIT, missing_warning, too_many_pixels};
use crate::map::{Entity, Map};
use crate::{Files, Game};
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{MaterialFlags, Scene, SurfaceFlags};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// If the game of `scene` keeps no pictures in its levels, finds them as for a map at `level`. Returns the warnings.
///
/// # Errors
/// If they are too large.
pub fn add_pictures(
    scene: &mut Scene,
    level: &Path,
    files: &dyn Files,
    assets: &[PathBuf],
) -> Result<Vec<Diagnostic>, Error> {
    let mut warnings = Vec::new();
    if !Game::of(scene).rules().has_texture_flags {
        return Ok(warnings);
    }
    let mut by_name: BTreeMap<Vec<u8>, Vec<usize>> = BTreeMap::new();
    for surface in scene.surfaces.iter().filter(|surface| !surface.flags.contains(SurfaceFlags::NO_DRAW)) {
        let material = surface.material.index();
        by_name.entry(scene.materials[material].name.of(&scene.text).to_vec()).or_default().push(material);
    }

    let mut search = Search::new(&mut Map::default(), &Entity::default(), files, level, assets);
    let mut missing = Vec::new();
    for (name, materials) in &by_name {
        let Some(source) = search.locate(name) else {
            missing.push(String::from_utf8_lossy(name));
            continue;
        };
        if scene.pixels.len() as u64 + source.decoded_size(files) > PIXEL_LIMIT as u64 {
            return Err(too_many_pixels());
        }
        match source.read(files).map(|picture| picture.store(scene)) {
            Ok(image) => {
                for &material in materials {
                    let material = &mut scene.materials.to_mut()[material];
                    material.image = image;
                    material.flags -= MaterialFlags::MISSING;
                }
            }
            Err(warning) => warnings.push(*warning),
        }
    }
    if let (Some(palette), Some(own)) = (search.palette(true), scene.palettes.to_mut().first_mut()) {
        *own = palette;
    }
    warnings.extend(search.take_warnings());
    warnings.extend(missing_warning(missing, &search.describe()));
    Ok(warnings)
}
