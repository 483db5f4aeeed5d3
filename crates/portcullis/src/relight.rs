//! The light stage, for a BSP from any compiler.

use crate::bsp::{self, Bsp, TexInfoKeys};
use crate::{Build, Observer, Options, game_of, light, parse};
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::target::{FaceLight, Geometry, LightExtras, Target};
use portcullis_format::{Run, Scene};
use std::path::{Path, PathBuf};

/// A BSP that has been read for lighting.
///
/// Give what [`bake`](Self::bake) returns to [`Bsp::set_light`], and then [`into_entities`](Self::into_entities) to
/// [`Bsp::set_entities`].
pub struct Relighting {
    build: Build<'static>,
    /// The keys that the world has in the file.
    own_world_keys: Run,
}

impl Relighting {
    /// `keys` are those of the `.texinfo.json` beside `path`. `world_keys` hold for this bake, and are not stored.
    ///
    /// # Errors
    /// If `bsp` is damaged.
    pub fn new(bsp: &Bsp, path: &Path, keys: &TexInfoKeys, world_keys: &[(String, String)]) -> Result<Self, Error> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut level = bsp::import(bsp, &name, keys, parse::QUAKE_PALETTE).map_err(|error| error.in_file(path))?;
        game_of(bsp.engine).apply_to(&mut level.scene);
        let own_world_keys = level.scene.entities[0].properties;
        parse::set_world_keys(&mut level.scene, world_keys);
        Ok(Self { build: level.into(), own_world_keys })
    }

    /// Reads what its game keeps outside the BSP at `path`: models, Half-Life's `.rad` files, or Quake 2's textures.
    ///
    /// They are sought as for a map, and in `assets`. Returns the warnings.
    ///
    /// # Errors
    /// If a model or a `.rad` file cannot be read, or the textures are too large.
    pub fn add_assets(
        &mut self,
        path: &Path,
        files: &dyn parse::Files,
        assets: &[PathBuf],
    ) -> Result<Vec<Diagnostic>, Error> {
        let scene = &mut self.build.level.scene;
        let mut warnings = parse::add_texture_lights(scene, path, files, assets)?;
        warnings.extend(parse::add_pictures(scene, path, files, assets)?);
        let options = parse::Options { assets: assets.to_vec(), ..parse::Options::default() };
        warnings.extend(parse::add_models(scene, path, files, &options)?);
        Ok(warnings)
    }

    /// The light of its faces; `None` if it has no lights.
    ///
    /// # Errors
    /// If `observer` cancels.
    pub fn bake(
        &mut self,
        extras: LightExtras,
        options: &light::Options,
        observer: &dyn Observer,
    ) -> Result<Option<FaceLight>, Error> {
        let target = Target { geometry: Geometry::Faces(bsp::IMPORTED_FACES), light: extras, ..Target::default() };
        self.build.light(&Options { target, light: options.clone(), ..Options::default() }, observer)?;
        Ok(self.build.target_data.light.take())
    }

    /// Its entities, in which the switchable lights have their styles.
    pub fn into_entities(self) -> Scene<'static> {
        let mut scene = self.build.level.scene;
        parse::lights(&scene).value.switches.write_into(&mut scene);
        scene.entities.to_mut()[0].properties = self.own_world_keys;
        scene
    }
}
