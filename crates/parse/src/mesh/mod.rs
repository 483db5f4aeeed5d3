//! What every source of triangles has in common, and how it becomes a scene.

mod ears;
pub mod pictures;
mod start;
pub mod surfaces;

pub use ears::triangulate;
pub use start::{EYE_HEIGHT, ORIGIN_HEIGHT};

use crate::map::starts_with;
use crate::textures::palette;
use crate::textures::picture::{Picture, Placeholder};
use glam::{DMat3, DVec2, DVec3, UVec2, Vec2, Vec3};
use portcullis_format::stage::{Built, Diagnostic, Error};
use portcullis_format::{
    COORDINATE_LIMIT, Entity, EntityFlags, EntityId, FileId, Material, MaterialFlags, MaterialId, ModelId, Property,
    Run, Scene, SourceLine, Surface, SurfaceFlags, Triangle, TriangleFlags,
};
use rustc_hash::FxHashMap;
use surfaces::Surfaces;

/// A source may make this many triangles.
pub const TRIANGLE_LIMIT: usize = 20_000_000;

/// The map units that a metre becomes.
pub const UNITS_PER_METRE: f64 = 32.0;

/// The axis that points up in a mesh file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Up {
    /// As glTF requires, and as most programs write OBJ.
    #[default]
    Y,
    /// As in maps.
    Z,
}

impl Up {
    /// The turn from the file's axes to the map's.
    pub(crate) fn to_map(self) -> DMat3 {
        match self {
            Self::Y => DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y),
            Self::Z => DMat3::IDENTITY,
        }
    }
}

/// Triangles, their materials and the entities among them, in map units with Z up.
#[derive(Default)]
pub struct Soup {
    /// The source's name.
    pub file: String,
    pub facets: Vec<Facet>,
    pub looks: Vec<Look>,
    pub pictures: Vec<Picture>,
    /// The world first.
    pub things: Vec<Thing>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Default)]
pub struct Facet {
    /// Counter-clockwise from the front.
    pub corners: [Vec3; 3],
    /// In image widths and heights from the top left. With none, the image is projected along the nearest axis.
    pub uvs: Option<[Vec2; 3]>,
    /// Of any length. One that is zero is the facet's own.
    pub normals: [Vec3; 3],
    /// In [`Soup::looks`].
    pub look: u32,
    pub surface: SurfaceFlags,
    pub flags: TriangleFlags,
    pub model: ModelId,
    /// The thing whose lighting keys it follows.
    pub keys: EntityId,
    pub line: u32,
}

/// A material.
#[derive(Clone, Default)]
pub struct Look {
    pub name: String,
    /// In [`Soup::pictures`]; with none it shows a placeholder.
    pub picture: Option<usize>,
    pub flags: MaterialFlags,
    /// The light that it gives off, in linear red, green and blue.
    pub glow: Vec3,
    /// The image whose mean colour multiplies that light.
    pub glow_image: Option<usize>,
}

/// An entity.
#[derive(Clone, Default)]
pub struct Thing {
    pub properties: Vec<(String, String)>,
    pub model: Option<ModelId>,
    pub flags: EntityFlags,
}

impl Thing {
    pub fn new(class: &str) -> Self {
        Self::default().with("classname", class)
    }

    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.properties.push((key.into(), value.to_string()));
        self
    }

    pub fn with_vector(self, key: &str, vector: Vec3) -> Self {
        let [x, y, z] = vector.to_array().map(short);
        self.with(key, format!("{x} {y} {z}"))
    }

    /// With the keys for the strength and the hue of `light`.
    pub fn with_light(self, light: Vec3) -> Self {
        let strength = light.max_element();
        self.with("light", short(strength)).with_vector("_color", light / strength)
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.properties.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    fn is_start(&self) -> bool {
        self.value("classname").is_some_and(|class| class.starts_with("info_player_"))
    }
}

/// `number` with no more decimals than a key needs.
pub fn short(number: f32) -> f32 {
    ((f64::from(number) * 1000.0).round() / 1000.0) as f32 + 0.0
}

/// The flags of the surfaces of an object or material called `name`: `hint`, `Hint.001` and `hint_door` are hints.
pub fn named_flags(name: &[u8]) -> SurfaceFlags {
    let is_hint = starts_with(name, "hint") && !name.get(4).is_some_and(u8::is_ascii_alphabetic);
    if is_hint { SurfaceFlags::HINT | SurfaceFlags::NO_DRAW } else { SurfaceFlags::empty() }
}

/// `uvs` less whole repeats of the image, so that they keep their precision.
pub fn near_zero(uvs: [DVec2; 3]) -> [Vec2; 3] {
    uvs.map(|uv| (uv - uvs[0].floor()).as_vec2())
}

pub fn too_many_triangles() -> Diagnostic {
    Diagnostic::error(format!("the scene has more than the limit of {TRIANGLE_LIMIT} triangles"))
        .remedy("divide it into several levels, or leave out its smallest props")
}

/// A normal as the scene stores it.
pub fn packed_normal(normal: Vec3) -> [i8; 4] {
    (normal * 127.0).round().extend(0.0).to_array().map(|part| part as i8)
}

impl Soup {
    pub fn new(file: String) -> Self {
        Self { file, things: vec![Thing::new("worldspawn")], ..Self::default() }
    }

    pub fn into_scene(mut self) -> Result<Built<Scene<'static>>, Error> {
        let mut scene = Scene { palettes: vec![palette::QUAKE].into(), ..Scene::default() };
        scene.files = vec![Run::append(scene.text.to_mut(), self.file.bytes())].into();
        self.store_materials(&mut scene);
        self.store_triangles(&mut scene)?;
        if !self.things.iter().any(Thing::is_start) {
            self.things.extend(start::find(&scene));
        }
        let glowing = self.looks.iter().filter(|look| look.glow.max_element() > 0.0);
        self.things.extend(glowing.map(|look| {
            Thing::new("light").with("_surface", &look.name).with("_surface_radiosity", 1).with_light(look.glow * 100.0)
        }));
        self.store_entities(&mut scene);
        Ok(Built { value: scene, diagnostics: self.diagnostics })
    }

    fn store_materials(&mut self, scene: &mut Scene) {
        let images: Vec<_> = self.pictures.drain(..).map(|picture| picture.store(scene)).collect();
        let mut placeholders = FxHashMap::default();
        for look in &self.looks {
            let image = look.picture.map(|picture| images[picture]).unwrap_or_else(|| {
                // What has no material at all is grey.
                let name = if look.flags.contains(MaterialFlags::MISSING) { &look.name } else { "" };
                let placeholder = Placeholder::new(name.as_bytes(), look.flags);
                *placeholders.entry(placeholder).or_insert_with(|| placeholder.picture().store(scene))
            });
            let name = Run::append(scene.text.to_mut(), look.name.bytes());
            let flags = look.flags | crate::mirrors::flags(look.name.as_bytes());
            scene.materials.to_mut().push(Material { name, image, flags, next_frame: MaterialId::NONE });
        }
    }

    fn store_triangles(&mut self, scene: &mut Scene) -> Result<(), Error> {
        let mut surfaces = Surfaces::default();
        let mut triangles = Vec::with_capacity(self.facets.len());
        let mut flat = Vec::new();
        for facet in &self.facets {
            let source = SourceLine { file: FileId(0), line: facet.line };
            let Facet { corners, model, flags, .. } = *facet;
            if !corners.iter().all(|corner| corner.abs().cmple(Vec3::splat(COORDINATE_LIMIT as f32)).all()) {
                let message =
                    format!("a corner is not a number, or lies over {COORDINATE_LIMIT} units from the origin");
                let error = Diagnostic::error(message).remedy("move the scene to the origin, or lower --scale");
                return Err(located(error, scene, source).into());
            }
            let triangle = Triangle { corners, model, flags, source, ..Triangle::default() };
            let Some(plane) = triangle.plane() else {
                flat.push(source);
                continue;
            };
            let material = MaterialId(facet.look);
            let image = scene.images[scene.materials[material.index()].image.index()];
            let plain = Surface { material, flags: facet.surface, keys: facet.keys, ..Surface::default() };
            let surface = surfaces.fitted(plain, corners, facet.uvs, UVec2::new(image.width, image.height));
            let normals = facet.normals.map(|normal| packed_normal(normal.normalize_or(plane.normal.as_vec3())));
            triangles.push(Triangle { normals, surface, ..triangle });
        }
        if triangles.is_empty() {
            let error = Diagnostic::error(format!("{} has no triangle with any area", self.file));
            return Err(error.remedy("export it again with its faces").into());
        }
        if let Some(&first) = flat.first() {
            let note = Diagnostic::note(format!("triangles with no area are dropped: {}", flat.len()));
            self.diagnostics.push(located(note, scene, first));
        }
        let hints = self.facets.iter().filter(|facet| facet.surface.contains(SurfaceFlags::HINT)).count();
        if hints > 0 {
            let message = format!("triangles named as hints divide the rooms and are not drawn: {hints}");
            self.diagnostics.push(Diagnostic::note(message));
        }
        scene.triangles = triangles.into();
        scene.surfaces = surfaces.into_table().into();
        Ok(())
    }

    fn store_entities(&self, scene: &mut Scene) {
        for (index, thing) in self.things.iter().enumerate() {
            let mut store = |text: &str| Run::append(scene.text.to_mut(), text.bytes());
            let properties =
                thing.properties.iter().map(|(key, value)| Property { key: store(key), value: store(value), line: 0 });
            let properties = Run::append(scene.properties.to_mut(), properties);
            let model = if index == 0 { ModelId::WORLD } else { thing.model.unwrap_or(ModelId::NONE) };
            let source = SourceLine::default();
            scene.entities.to_mut().push(Entity { properties, model, flags: thing.flags, source });
        }
    }
}

fn located(diagnostic: Diagnostic, scene: &Scene, source: SourceLine) -> Diagnostic {
    if source.line == 0 { diagnostic } else { diagnostic.at(scene.place(source)) }
}
