//! What every source of triangles has in common, and how it becomes a scene.

mod ears;
mod names;
pub mod original;
pub mod pictures;
mod prototypes;
mod start;
pub mod store;
pub mod surfaces;
pub mod volumes;

pub use ears::triangulate;
pub use names::Purpose;
pub use start::{EYE_HEIGHT, ORIGIN_HEIGHT};

use crate::textures::palette;
use glam::{DAffine3, DMat3, DVec2, DVec3, Vec2, Vec3};
use original::Original;
use pictures::MeshPicture;
use portcullis_format::stage::{Built, Diagnostic, Error};
use portcullis_format::{
    EntityFlags, EntityId, FileId, MaterialFlags, ModelId, Run, Sampler, Scene, SourceLine, SurfaceFlags,
    TriangleFlags, VertexColour,
};
use store::Store;
use volumes::Volume;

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
    /// It is a model in a map, so its entities are not wanted and all its meshes join the world.
    pub is_prop: bool,
    pub facets: Vec<Facet>,
    /// For each mesh of the original, its facets in its own coordinates. With none, the soup's own are placed as they are.
    pub shapes: Vec<Vec<Facet>>,
    pub volumes: Vec<Volume>,
    pub original: Original,
    pub looks: Vec<Look>,
    pub pictures: Vec<MeshPicture>,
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
    /// The same in its emission's image, if that is laid on differently.
    pub emission_uvs: Option<[Vec2; 3]>,
    pub colours: Option<[VertexColour; 3]>,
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
    /// Its place among the triangles of its mesh in [`Soup::original`].
    pub number: u32,
}

impl Facet {
    /// Gives it the flags that `purpose` asks for.
    pub fn serve(&mut self, purpose: Purpose) {
        self.surface |= purpose.surface_flags();
        if purpose == Purpose::Collider {
            self.flags |= TriangleFlags::FENCE;
        }
    }
}

/// `facets` under `transform`. A mirror would turn them inside out, so it also reverses their corners.
pub fn moved(facets: &[Facet], transform: DAffine3) -> impl Iterator<Item = Facet> {
    let is_mirrored = transform.matrix3.determinant() < 0.0;
    let for_normals = transform.matrix3.inverse().transpose();
    facets.iter().map(move |&facet| {
        let corners = facet.corners.map(|corner| transform.transform_point3(corner.as_dvec3()).as_vec3() + 0.0);
        let normals = facet.normals.map(|normal| (for_normals * normal.as_dvec3()).normalize_or_zero().as_vec3());
        let mut facet = Facet { corners, normals, ..facet };
        if is_mirrored {
            facet.corners.swap(1, 2);
            facet.normals.swap(1, 2);
            for uvs in facet.uvs.iter_mut().chain(&mut facet.emission_uvs) {
                uvs.swap(1, 2);
            }
            if let Some(colours) = &mut facet.colours {
                colours.swap(1, 2);
            }
        }
        facet
    })
}

/// A material.
#[derive(Clone, Default)]
pub struct Look {
    pub name: String,
    /// In [`Soup::pictures`]; with none it shows a placeholder.
    pub picture: Option<usize>,
    pub flags: MaterialFlags,
    pub sampler: Sampler,
    /// The light that it gives off, in linear red, green and blue.
    pub emission: Vec3,
    /// The image that multiplies that light, as recipes number them, and then its place in [`Soup::pictures`].
    pub emission_image: Option<usize>,
    pub emission_picture: Option<usize>,
    pub emission_sampler: Sampler,
    /// What an export keeps of a glTF material.
    pub json: String,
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

    /// With `key`, in place of any other of that name.
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        match self.properties.iter_mut().find(|(known, _)| known == key) {
            Some((_, known)) => *known = value.to_string(),
            None => self.properties.push((key.into(), value.to_string())),
        }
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

    pub fn class(&self) -> &str {
        self.value("classname").unwrap_or_default()
    }

    pub fn origin(&self) -> Option<Vec3> {
        let numbers: Result<Vec<f32>, _> = self.value("origin")?.split_whitespace().map(str::parse).collect();
        Some(Vec3::from_array(numbers.ok()?.try_into().ok()?)).filter(|origin| origin.is_finite())
    }
}

/// `number` with no more decimals than a key needs.
pub fn short(number: f32) -> f32 {
    ((f64::from(number) * 1000.0).round() / 1000.0) as f32 + 0.0
}

/// `uvs` less whole repeats of the image, so that they keep their precision.
pub fn near_zero(uvs: [DVec2; 3]) -> [Vec2; 3] {
    near_zero_for(Sampler::empty(), uvs)
}

/// As [`near_zero`], for an image that may not repeat.
pub fn near_zero_for(sampler: Sampler, uvs: [DVec2; 3]) -> [Vec2; 3] {
    uvs.map(|uv| (uv - sampler.whole_repeats(uvs[0])).as_vec2())
}

pub fn too_many_triangles() -> Diagnostic {
    Diagnostic::error(format!("the scene has more than the limit of {TRIANGLE_LIMIT} triangles"))
        .remedy("divide it into several levels, or leave out its smallest props")
}

impl Soup {
    pub fn new(file: String) -> Self {
        Self { file, things: vec![Thing::new("worldspawn")], ..Self::default() }
    }

    /// Has the scene lit in physical units, and not by Quake's rules.
    pub fn light_physically(&mut self) {
        self.things[0].properties.push((crate::lights::physical::KEY.into(), "1".into()));
    }

    pub fn into_scene(mut self) -> Result<Built<Scene<'static>>, Error> {
        let mut scene = Scene { palettes: vec![palette::QUAKE].into(), ..Scene::default() };
        scene.files = vec![Run::append(scene.text.to_mut(), self.file.bytes())].into();
        let mut store = Store::new(&mut scene);
        let shared = store.add_shared(&mut self);
        let facets = self.facets.iter().map(|&facet| (facet, SourceLine { file: FileId(0), line: facet.line }));
        let flat = store.add_copy(&self, shared, DAffine3::IDENTITY, facets)?;
        store.add_volumes(&self, shared);
        store.finish();
        self.report(&scene, &flat)?;

        if !self.things.iter().any(|thing| thing.class().starts_with("info_player_")) {
            self.things.extend(start::find(&scene));
        }
        for (look, material) in self.looks.iter().zip(0..).filter(|(look, _)| look.emission.max_element() > 0.0) {
            let glow = look.emission * pictures::mean_emission(&scene, portcullis_format::MaterialId(material));
            let light = Thing::new("light").with("_surface", &look.name).with("_surface_radiosity", 1);
            let is_listed = self.things.iter().any(|thing| thing.value("_surface") == Some(&look.name));
            self.things.extend((glow.max_element() > 0.0 && !is_listed).then(|| light.with_light(glow * 100.0)));
        }
        store::add_entities(&self, &mut scene);
        Ok(Built { value: scene, diagnostics: self.diagnostics })
    }

    /// Says what became of the facets. `flat` has the lines of those with no area.
    fn report(&mut self, scene: &Scene, flat: &[SourceLine]) -> Result<(), Error> {
        if scene.triangles.is_empty() {
            let error = Diagnostic::error(format!("{} has no triangle with any area", self.file));
            return Err(error.remedy("export it again with its faces").into());
        }
        if let Some(&first) = flat.first() {
            let note = Diagnostic::note(format!("triangles with no area are dropped: {}", flat.len()));
            self.diagnostics.push(store::located(note, scene, first));
        }
        let hints = self.facets.iter().filter(|facet| facet.surface.contains(SurfaceFlags::HINT)).count();
        if hints > 0 {
            let message = format!("triangles named as hints divide the rooms and are not drawn: {hints}");
            self.diagnostics.push(Diagnostic::note(message));
        }
        Ok(())
    }
}
