//! `misc_model`: a glTF or OBJ file, placed in a map by an entity.

use crate::files::{self, Files, written_path};
use crate::map::shown;
use crate::mesh::pictures::Companions;
use crate::mesh::store::{Shared, Store};
use crate::mesh::{self, Facet, Soup, TRIANGLE_LIMIT, UNITS_PER_METRE};
use crate::{Game, MeshReader, Options, external, gltf, obj};
use glam::{DAffine3, DVec3};
use portcullis_format::stage::{Diagnostic, Error, Place};
use portcullis_format::{Entity, EntityFlags, EntityId, Scene, SourceLine, TriangleFlags};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// One entity's use of a file.
struct Prop {
    entity: EntityId,
    source: SourceLine,
    place: Place,
    /// The file's path, as it is in the map.
    written: Vec<u8>,
    read: MeshReader,
    transform: DAffine3,
    is_solid: bool,
}

/// Adds to the world of `scene`, which was read from `path`, the mesh of each `misc_model` that names a glTF or OBJ.
///
/// A BSP keeps such an entity as an `info_null` whose keys start with `_`, and that is taken too.
///
/// # Errors
/// If a model is damaged, or its entity's keys cannot be read.
pub fn add_models(
    scene: &mut Scene<'static>,
    path: &Path,
    files: &dyn Files,
    options: &Options,
) -> Result<Vec<Diagnostic>, Error> {
    let ids = (1..scene.entities.len()).map(EntityId::new);
    let props: Vec<_> = ids.filter_map(|id| Prop::of(scene, id, options).transpose()).collect::<Result<_, _>>()?;
    if props.is_empty() {
        return Ok(Vec::new());
    }
    for prop in &props {
        let is_from_bsp = scene.value(&scene.entities[prop.entity.index()], "_classname").is_some();
        scene.entities.to_mut()[prop.entity.index()].flags.set(EntityFlags::MERGED, !is_from_bsp);
    }
    // A model's origin is often in the floor, or outside the level.
    let entities = &scene.entities;
    scene.occupants.to_mut().retain(|occupant| !entities[occupant.entity.index()].flags.contains(EntityFlags::MERGED));

    let game = Game::of(scene);
    let mut count = scene.triangles.len();
    let mut diagnostics = Vec::new();
    let mut near = Companions::new(files, path, &options.assets);
    let mut store = Store::new(scene);
    let mut known: FxHashMap<PathBuf, (Soup, Shared)> = FxHashMap::default();
    for prop in &props {
        let written = written_path(&prop.written);
        // Editors name models from the game's folder, which is above the map's.
        let Some(found) = near.find(&written).or_else(|| near.find(&Path::new("..").join(&written))) else {
            let warning = Diagnostic::warning(format!("cannot find the model {}", shown(&prop.written)));
            let remedy =
                "it is left out; set `model` to a path from the map's folder, or name its folder with --assets";
            diagnostics.push(warning.at(prop.place.clone()).remedy(remedy));
            continue;
        };
        if !known.contains_key(&found) {
            let mut soup = prop.load(&found, Companions::new(files, path, &options.assets).beside(&found), game)?;
            diagnostics.append(&mut soup.diagnostics);
            let shared = store.add_shared(&mut soup);
            known.insert(found.clone(), (soup, shared));
        }
        let (soup, shared) = &known[&found];
        count += soup.facets.len();
        if count > TRIANGLE_LIMIT {
            return Err(mesh::too_many_triangles().at(prop.place.clone()).into());
        }
        store.add_copy(soup, *shared, prop.transform, prop.facets(soup))?;
    }
    store.finish();
    if !scene.game_materials.is_empty() {
        let count = scene.materials.len();
        scene.game_materials.to_mut().resize(count, Default::default());
    }
    diagnostics.extend(near.trust.take_warnings());
    Ok(diagnostics)
}

/// What reads the file of this name, if that is a mesh's.
pub(crate) fn reader(written: &[u8]) -> Option<MeshReader> {
    match written.rsplit(|&byte| byte == b'.').next()?.to_ascii_lowercase().as_slice() {
        b"obj" => Some(obj::read),
        b"gltf" | b"glb" => Some(gltf::read),
        _ => None,
    }
}

impl Prop {
    /// `None` for any other entity, and for one whose model is the game's own business.
    fn of(scene: &Scene, id: EntityId, options: &Options) -> Result<Option<Self>, Error> {
        let entity = &scene.entities[id.index()];
        let is_model = value(scene, entity, "_classname").or(value(scene, entity, "classname"));
        let is_model = is_model.is_some_and(|class| class.eq_ignore_ascii_case(b"misc_model"));
        let written = value(scene, entity, "model").filter(|_| is_model).unwrap_or_default();
        let Some(read) = reader(written) else { return Ok(None) };

        let place = scene.place(entity.source);
        let fault = |message: String, remedy| Error::from(Diagnostic::error(message).at(place.clone()).remedy(remedy));
        let vector = |key: &str, from_one: fn(f64) -> DVec3| {
            let Some(text) = value(scene, entity, key) else { return Ok(None) };
            let numbers: Option<Vec<f64>> =
                String::from_utf8_lossy(text).split_whitespace().map(|word| word.parse().ok()).collect();
            let vector = match numbers.as_deref() {
                Some(&[one]) => from_one(one),
                Some(&[x, y, z]) => DVec3::new(x, y, z),
                _ => DVec3::NAN,
            };
            let unreadable = || fault(format!("cannot read `{key}`"), "write one number or three");
            if vector.is_finite() { Ok(Some(vector)) } else { Err(unreadable()) }
        };
        let yaw = |degrees| DVec3::Y * degrees;
        let angles = vector("angles", yaw)?.filter(|&angles| angles != DVec3::ZERO).or(vector("angle", yaw)?);
        let scales = ["modelscale_vec", "modelscale", "scale"].map(|key| vector(key, DVec3::splat));
        let scale = scales.into_iter().find_map(Result::transpose).transpose()?.unwrap_or(DVec3::ONE);
        if scale.element_product() == 0.0 {
            return Err(fault("this model's scale is zero".into(), "remove the key, or set it to 1"));
        }
        let origin = vector("origin", DVec3::splat)?.unwrap_or_default();
        let growth = options.scale.map_or(1.0, |units| units / UNITS_PER_METRE);
        Ok(Some(Self {
            entity: id,
            source: entity.source,
            written: written.into(),
            read,
            transform: external::placement(scale * growth, angles.unwrap_or_default(), origin),
            is_solid: vector("_solid", DVec3::splat)? != Some(DVec3::ZERO),
            place,
        }))
    }

    fn load(&self, path: &Path, mut near: Companions, game: Game) -> Result<Soup, Error> {
        let mut soup = Soup::new(path.file_name().unwrap_or_default().to_string_lossy().into());
        soup.is_prop = true;
        // Quake 3's compiler takes an OBJ to be in map units.
        let is_obj = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj"));
        let options = Options { scale: (is_obj && game == Game::Quake3).then_some(1.0), ..Options::default() };
        let source = files::read_source(near.files, path)?;
        (self.read)(&source, &mut near, &options, &mut soup).map_err(|error| error.in_file(path))?;
        soup.diagnostics.extend(near.trust.take_warnings());
        Ok(soup)
    }

    /// Where it puts the facets of its file, and on whose line.
    fn facets(&self, soup: &Soup) -> impl Iterator<Item = (Facet, SourceLine)> {
        mesh::moved(&soup.facets, self.transform).map(|mut facet| {
            facet.keys = self.entity;
            facet.flags |= TriangleFlags::LOOSE;
            if !self.is_solid {
                facet.flags |= TriangleFlags::INTANGIBLE;
            }
            (facet, self.source)
        })
    }
}

/// The value of `key`, or of the same with `_` before it, unless that is empty.
fn value<'a>(scene: &'a Scene, entity: &Entity, key: &str) -> Option<&'a [u8]> {
    scene.value(entity, key).or_else(|| scene.value(entity, &format!("_{key}"))).filter(|value| !value.is_empty())
}
