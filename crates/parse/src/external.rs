//! `misc_external_map`: another file's brushes, placed by an entity.

use crate::files::{Files, Finder, endings, tidy, written_path};
use crate::map::{Entity, Map, shown};
use crate::{Options, layers, syntax};
use glam::{DAffine3, DMat3, DVec3};
use portcullis_format::stage::{Diagnostic, Error, Progress};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// Maps may include each other this deep.
const DEPTH_LIMIT: usize = 16;
/// Inclusion may copy this many sides and control points in all. Without it, a few small files could ask for billions.
const COPY_LIMIT: usize = 4_000_000;

/// Gives each `misc_external_map` in `entities`, which come from the file `name`, its brushes and its real class.
pub fn include(
    map: &mut Map,
    entities: &mut [Entity],
    files: &dyn Files,
    folder: &Path,
    name: &Path,
    options: &Options,
    progress: &dyn Progress,
) -> Result<(), Error> {
    let finder = Finder::new(files);
    let open = vec![name.to_owned()];
    let prefabs = FxHashMap::default();
    Includer { map, files, finder, folder, options, progress, open, prefabs, copied: 0 }.expand(entities)
}

struct Includer<'a> {
    map: &'a mut Map,
    files: &'a dyn Files,
    finder: Finder<'a>,
    /// The first map's folder, to which the other paths here are relative.
    folder: &'a Path,
    options: &'a Options,
    progress: &'a dyn Progress,
    /// The chain of files being included.
    open: Vec<PathBuf>,
    /// Each file already read, as one entity that holds all its geometry.
    prefabs: FxHashMap<PathBuf, Entity>,
    copied: usize,
}

impl Includer<'_> {
    fn expand(&mut self, entities: &mut [Entity]) -> Result<(), Error> {
        for entity in entities {
            if !self.map.is_class(entity, "misc_external_map") {
                continue;
            }
            let name = self.locate(entity)?;
            if !self.prefabs.contains_key(&name) {
                let prefab = self.read(&name)?;
                self.prefabs.insert(name.clone(), prefab);
            }
            self.place(&name, entity)?;
            let class = self.map.value(entity, "_external_map_classname").filter(|class| !class.is_empty());
            let class = class.unwrap_or(b"func_group").to_vec();
            self.map.set(entity, b"classname", &class);
            self.map.set(entity, b"origin", b"0 0 0");
        }
        Ok(())
    }

    fn error(&self, entity: &Entity, message: impl Into<String>, remedy: &str) -> Error {
        Diagnostic::error(message).at(self.map.place(entity.source)).remedy(remedy).into()
    }

    /// The file that `entity` names: beside the map that holds it, or else beside the first.
    fn locate(&mut self, entity: &Entity) -> Result<PathBuf, Error> {
        let written = self.map.value(entity, "_external_map").unwrap_or_default();
        let path = written_path(written);
        let beside = self.open.last().and_then(|name| name.parent()).unwrap_or(Path::new("")).join(&path);
        let mut candidates = [beside, path.clone()].into_iter().chain(endings(&path));
        let found = candidates.find_map(|path| self.finder.find_file(self.folder, &path));
        let Some(found) = found else {
            let remedy = "set `_external_map` to a path from this map's folder";
            return Err(self.error(entity, format!("cannot find the external map {}", shown(written)), remedy));
        };
        let name = tidy(found.strip_prefix(self.folder).unwrap_or(&found));
        if self.open.contains(&name) || self.open.len() > DEPTH_LIMIT {
            let message = format!("{} includes itself, or maps nest more than {DEPTH_LIMIT} deep", shown(written));
            return Err(self.error(entity, message, "remove this entity or point it at another map"));
        }
        Ok(name)
    }

    fn read(&mut self, name: &Path) -> Result<Entity, Error> {
        let mut entities = syntax::read(self.map, self.files, self.folder, name, self.progress)?.entities;
        layers::drop_omitted(self.map, &mut entities, self.options);
        self.open.push(name.to_owned());
        self.expand(&mut entities)?;
        self.open.pop();
        let mut prefab = Entity::default();
        for entity in entities {
            prefab.brushes.extend(entity.brushes);
            prefab.patches.extend(entity.patches);
        }
        Ok(prefab)
    }

    fn place(&mut self, name: &Path, entity: &mut Entity) -> Result<(), Error> {
        let placement = self.placement(entity)?;
        let prefab = &self.prefabs[name];
        self.copied += prefab.brushes.iter().map(|brush| brush.sides.count.max(4) as usize).sum::<usize>();
        self.copied += prefab.patches.iter().map(|patch| patch.points.len()).sum::<usize>();
        if self.copied > COPY_LIMIT {
            let message = format!("external maps add more than the limit of {COPY_LIMIT} sides");
            return Err(self.error(entity, message, "include fewer copies"));
        }
        for mut brush in prefab.brushes.iter().cloned() {
            brush.placement = Some(Box::new(brush.placement.map_or(placement, |inner| placement * *inner)));
            entity.brushes.push(brush);
        }
        for mut patch in prefab.patches.iter().cloned() {
            for point in &mut patch.points {
                point.position = placement.transform_point3(point.position.as_dvec3()).as_vec3();
            }
            if placement.matrix3.determinant() < 0.0 {
                patch.points.chunks_mut(patch.width as usize).for_each(<[_]>::reverse);
            }
            entity.patches.push(patch);
        }
        Ok(())
    }

    fn placement(&self, entity: &Entity) -> Result<DAffine3, Error> {
        let read = |key: &str, from_one: fn(f64) -> DVec3| {
            if self.map.value(entity, key).is_none_or(<[u8]>::is_empty) {
                return Ok(None);
            }
            let three = self.map.numbers(entity, key).map(DVec3::from);
            let vector = three.or_else(|| self.map.numbers(entity, key).map(|[one]| from_one(one)));
            vector
                .map(Some)
                .ok_or_else(|| self.error(entity, format!("cannot read `{key}`"), "write one number or three"))
        };
        let yaw = |degrees| DVec3::Y * degrees;
        let angles = read("_external_map_angles", yaw)?.filter(|&angles| angles != DVec3::ZERO);
        let angles = angles.or(read("_external_map_angle", yaw)?).unwrap_or_default();
        let scale = read("_external_map_scale", DVec3::splat)?.unwrap_or(DVec3::ONE);
        if scale.element_product() == 0.0 {
            return Err(self.error(entity, "`_external_map_scale` is zero", "remove the key, or set it to 1"));
        }
        Ok(placement(scale, angles, self.map.origin(entity).unwrap_or_default()))
    }
}

/// Scales, then turns by a pitch, a yaw and a roll in degrees, then moves to `origin`.
pub fn placement(scale: DVec3, angles: DVec3, origin: DVec3) -> DAffine3 {
    let angles = angles.map(f64::to_radians);
    let turn = DMat3::from_rotation_z(angles.y) * DMat3::from_rotation_y(angles.x) * DMat3::from_rotation_x(angles.z);
    // Quarter turns must keep brushes on the grid.
    let exact = turn.to_cols_array().map(|entry| if entry.abs() < 1e-12 { 0.0 } else { entry });
    DAffine3::from_mat3_translation(DMat3::from_cols_array(&exact) * DMat3::from_diagonal(scale), origin)
}
