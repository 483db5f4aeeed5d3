//! Adds soups to a scene's tables.

use super::original::store_bytes;
use super::prototypes::{Kind, Placing, Prototypes};
use super::surfaces::{Surfaces, Tiling};
use super::{Facet, Soup};
use crate::textures::picture::Placeholder;
use glam::{DAffine3, UVec2, Vec2};
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{
    Brush, COORDINATE_LIMIT, Contents, Entity, Finish, ImageId, InstanceFlags, Material, MaterialFlags, MaterialId,
    ModelId, Property, Run, Scene, Side, SourceLine, SourceMaterial, Surface, SurfaceFlags, Triangle, TriangleFlags,
    WHITE, pack_normal,
};
use rustc_hash::FxHashMap;

/// A scene that is being added to. It is not whole until [`finish`](Self::finish).
pub struct Store<'s> {
    scene: &'s mut Scene<'static>,
    surfaces: Surfaces,
    prototypes: Prototypes,
    /// Where the picture files are in the scene.
    picture_files: FxHashMap<Vec<u8>, Run>,
    /// Whether any emission's picture is laid on differently from its material's own.
    needs_emission_uvs: bool,
}

/// Where the things are that all copies of a soup share.
#[derive(Clone, Copy)]
pub struct Shared {
    first_material: u32,
    first_mesh: u32,
}

impl<'s> Store<'s> {
    pub fn new(scene: &'s mut Scene<'static>) -> Self {
        let surfaces = Surfaces::after(std::mem::take(&mut scene.surfaces).into_owned());
        Self {
            scene,
            surfaces,
            prototypes: Prototypes::default(),
            picture_files: FxHashMap::default(),
            needs_emission_uvs: false,
        }
    }

    /// Adds the soup's materials and meshes, and takes its pictures.
    pub fn add_shared(&mut self, soup: &mut Soup) -> Shared {
        let scene = &mut *self.scene;
        let first_material = scene.materials.len();
        let shared = Shared { first_material: first_material as u32, first_mesh: scene.source_meshes.len() as u32 };
        let images: Vec<_> =
            soup.pictures.drain(..).map(|picture| picture.store(scene, &mut self.picture_files)).collect();
        let originals = soup.original.store_images(scene);
        soup.original.store_meshes(scene, shared.first_material);
        scene.finishes.to_mut().resize(first_material, Finish::PLAIN);
        scene.source_materials.to_mut().resize(first_material, SourceMaterial::default());
        let mut placeholders = FxHashMap::default();
        for look in &soup.looks {
            let image = look.picture.map(|picture| images[picture]).unwrap_or_else(|| {
                // What has no material at all is grey.
                let name = if look.flags.contains(MaterialFlags::MISSING) { &look.name } else { "" };
                let placeholder = Placeholder::new(name.as_bytes(), look.flags);
                *placeholders.entry(placeholder).or_insert_with(|| placeholder.picture().store(scene))
            });
            let name = Run::append(scene.text.to_mut(), look.name.bytes());
            let flags = look.flags | crate::mirrors::flags(look.name.as_bytes());
            scene.materials.to_mut().push(Material { name, image, flags, next_frame: MaterialId::NONE });
            scene.finishes.to_mut().push(Finish {
                sampler: look.sampler,
                emission: look.emission,
                emission_image: look.emission_picture.map_or(ImageId::NONE, |picture| images[picture]),
                emission_sampler: look.emission_sampler,
            });
            let json = store_bytes(scene, &look.json);
            scene.source_materials.to_mut().push(SourceMaterial { json, images: originals });
        }
        shared
    }

    /// Adds one copy of the soup, whose `facets` have been moved by `outer`. Gives the lines of those with no area.
    pub fn add_copy(
        &mut self,
        soup: &Soup,
        shared: Shared,
        outer: DAffine3,
        mut facets: impl Iterator<Item = (Facet, SourceLine)>,
    ) -> Result<Vec<SourceLine>, Error> {
        let mut flat = Vec::new();
        let mut starts = vec![self.scene.triangles.len()];
        self.scene.triangles.to_mut().reserve(soup.facets.len());
        for placing in Placing::all(soup, shared.first_material, outer) {
            let mut kinds = Vec::with_capacity(placing.shape.len());
            let mut gaps = Vec::new();
            for (number, (mut facet, source)) in facets.by_ref().take(placing.shape.len()).enumerate() {
                placing.place(number, &mut facet);
                check_corners(&facet, self.scene, source)?;
                let material = MaterialId(shared.first_material + facet.look);
                kinds.push(Kind { material, surface: facet.surface, flags: facet.flags });
                if self.add_triangle(&facet, material, source).is_none() {
                    gaps.push(number as u32);
                    flat.push(source);
                }
                starts.push(self.scene.triangles.len());
            }
            self.prototypes.add_instance(self.scene, &placing, kinds, gaps);
        }
        let first_instance = self.scene.instances.len();
        soup.original.store_nodes(self.scene, shared.first_mesh, outer, &starts);
        for instance in &mut self.scene.instances.to_mut()[first_instance..] {
            let triangles = instance.triangles.of(&self.scene.triangles);
            let surface = |triangle: &Triangle| self.surfaces.get(triangle.surface).flags;
            let is_intangible = |triangle: &Triangle| {
                triangle.flags.contains(TriangleFlags::INTANGIBLE) || surface(triangle).contains(SurfaceFlags::HINT)
            };
            let is_undrawn = |triangle: &Triangle| surface(triangle).contains(SurfaceFlags::NO_DRAW);
            instance.flags.set(InstanceFlags::INTANGIBLE, triangles.iter().all(is_intangible));
            instance.flags.set(InstanceFlags::UNDRAWN, triangles.iter().all(is_undrawn));
        }
        Ok(flat)
    }

    /// `None` if it has no area.
    fn add_triangle(&mut self, facet: &Facet, material: MaterialId, source: SourceLine) -> Option<()> {
        let scene = &mut *self.scene;
        let Facet { corners, model, flags, .. } = *facet;
        let triangle = Triangle { corners, model, flags, source, ..Triangle::default() };
        let plane = triangle.plane()?;
        let finish = scene.finish(material);
        let size = |id: ImageId| scene.images.get(id.index()).map(|image| UVec2::new(image.width, image.height));
        let emission_size = size(finish.emission_image);
        let own_size = size(scene.materials[material.index()].image)?;
        let finest = own_size.max(emission_size.unwrap_or_default());
        let tiling = Tiling { size: own_size, finest, sampler: finish.sampler };
        let plain = Surface { material, flags: facet.surface, keys: facet.keys, ..Surface::default() };
        let surface = self.surfaces.fitted(plain, corners, facet.uvs, tiling);
        let normals = facet.normals.map(|normal| pack_normal(normal.normalize_or(plane.normal.as_vec3())));

        let index = scene.triangles.len();
        scene.triangles.to_mut().push(Triangle { normals, surface, ..triangle });
        put(scene.source_triangles.to_mut(), index, 0, facet.number);
        if let Some(colours) = facet.colours {
            put(scene.colours.to_mut(), index, [WHITE; 3], colours);
        }
        if let Some(uvs) = facet.emission_uvs.or(facet.uvs).filter(|_| emission_size.is_some()) {
            self.needs_emission_uvs |= facet.emission_uvs.is_some();
            put(scene.emission_uvs.to_mut(), index, [Vec2::ZERO; 3], uvs);
        }
        Some(())
    }

    /// Adds the soup's triggers as brushes.
    pub fn add_volumes(&mut self, soup: &Soup, shared: Shared) {
        for volume in &soup.volumes {
            let material = MaterialId(shared.first_material + volume.look);
            let flags = SurfaceFlags::NO_DRAW | SurfaceFlags::UNLIT;
            let surface = self.surfaces.add(Surface { material, flags, ..Surface::default() });
            let sides = volume.sides.iter().map(|&points| Side { points, surface, line: 0 });
            let sides = Run::append(self.scene.sides.to_mut(), sides);
            let brush = Brush { sides, contents: Contents::SOLID, ..Brush::default() };
            self.scene.brushes.to_mut().push(Brush { model: volume.model, entity: volume.entity, ..brush });
        }
        self.scene.brushes.to_mut().sort_by_key(|brush| brush.model);
    }

    /// Gives the optional tables a record for everything, or none.
    pub fn finish(self) {
        let scene = self.scene;
        scene.surfaces = self.surfaces.into_table().into();
        let count = scene.triangles.len();
        let if_needed = |is_needed: bool| if is_needed { count } else { 0 };
        let has_colours = !scene.colours.is_empty();
        scene.colours.to_mut().resize(if_needed(has_colours), [WHITE; 3]);
        scene.emission_uvs.to_mut().resize(if_needed(self.needs_emission_uvs), [Vec2::ZERO; 3]);
        let vertex_count = scene.prototype_vertices.len();
        let for_vertices = |is_needed: bool| if is_needed { vertex_count } else { 0 };
        scene.prototype_colours.to_mut().resize(for_vertices(has_colours), WHITE);
        scene.prototype_emission_uvs.to_mut().resize(for_vertices(self.needs_emission_uvs), Vec2::ZERO);
        scene.source_triangles.to_mut().resize(if_needed(!scene.instances.is_empty()), 0);
        if scene.finishes.iter().all(|&finish| finish == Finish::PLAIN) {
            scene.finishes.to_mut().clear();
        }
        if scene.source_materials.iter().all(|material| material.json.count == 0) {
            scene.source_materials.to_mut().clear();
        }
    }
}

fn check_corners(facet: &Facet, scene: &Scene, source: SourceLine) -> Result<(), Error> {
    if facet.corners.iter().flat_map(|corner| corner.to_array()).all(|at| at.abs() <= COORDINATE_LIMIT as f32) {
        return Ok(());
    }
    let message = format!("a corner is not a number, or lies over {COORDINATE_LIMIT} units from the origin");
    let error = Diagnostic::error(message).remedy("move the scene to the origin, or lower --scale");
    Err(located(error, scene, source).into())
}

/// Makes `record` the one at `index`, after as many of `plain` as that takes.
pub fn put<T: Clone>(table: &mut Vec<T>, index: usize, plain: T, record: T) {
    table.resize(index, plain);
    table.push(record);
}

pub fn add_entities(soup: &Soup, scene: &mut Scene) {
    for (index, thing) in soup.things.iter().enumerate() {
        let mut store = |text: &str| Run::append(scene.text.to_mut(), text.bytes());
        let properties =
            thing.properties.iter().map(|(key, value)| Property { key: store(key), value: store(value), line: 0 });
        let properties = Run::append(scene.properties.to_mut(), properties);
        let model = if index == 0 { ModelId::WORLD } else { thing.model.unwrap_or(ModelId::NONE) };
        let source = SourceLine::default();
        scene.entities.to_mut().push(Entity { properties, model, flags: thing.flags, source });
    }
}

pub fn located(diagnostic: Diagnostic, scene: &Scene, source: SourceLine) -> Diagnostic {
    if source.line == 0 { diagnostic } else { diagnostic.at(scene.place(source)) }
}
