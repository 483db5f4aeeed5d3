//! The light of Quake 3's shaders, as strong as `q3map2` makes it and the game shows it.
//!
//! Parsing turns each light into an entity that no game sees, so that a level can be lit again without its scripts.

use super::keys::{ANY, Keys, NOT_NEGATIVE, Reader};
use super::world::Defaults;
use super::{LightModel, QUAKE_LIGHT, entities};
use crate::shaders::{self, Described};
use glam::Vec3;
use portcullis_format::lights::{Emission, Lights, Spread, Sun, SunShape, SurfaceLight, SurfaceLightKind};
use portcullis_format::{
    Entity, EntityFlags, EntityId, FileId, MaterialFlags, ModelId, Run, Scene, SourceLine, SurfaceId,
};
use std::f32::consts::PI;

pub const LIGHT: LightModel = LightModel { add_entities: add, world_minimum_keys: "minlight", ..QUAKE_LIGHT };

/// The classes of a `q3map_sun`, a `q3map_skyLight` and a `q3map_surfaceLight`.
const SUN: &str = "q3map_sun";
const SKY_LIGHT: &str = "q3map_skylight";
const SURFACE_LIGHT: &str = "q3map_surfacelight";

/// The game shows a texture's own colour where its lightmap holds 64, and the bake where the light is 256.
const OVERBRIGHT: f32 = 4.0;
/// Over a surface light's value, what a point takes from it if it fills the whole view.
const SURFACE_SHARE: f32 = 0.75 * OVERBRIGHT;
/// The most light that a glowing surface gives itself, which shows its texture as it is.
const OWN_LIGHT: f32 = 256.0;

/// Adds an entity for each light in the shaders of the materials of `scene`. `shaders` has one entry for each of `textures`.
pub fn add_shader_entities(scene: &mut Scene, textures: &[Vec<u8>], shaders: &[Option<Described>]) {
    for (texture, described) in textures.iter().zip(shaders) {
        let Some(Described { shader, file, light_colour }) = described else { continue };
        let gives_light = !shader.suns.is_empty() || shader.sky_light > 0.0 || shader.surface_light > 0.0;
        if !gives_light || !scene.materials.iter().any(|material| material.name.of(&scene.text) == texture) {
            continue;
        }
        let source = SourceLine { file: file_id(scene, file), line: shader.line };
        for sun in shader.suns.iter().filter(|sun| sun.intensity > 0.0) {
            let id = add_entity(scene, SUN, source, sun.intensity, shaders::normalised(sun.colour));
            // Its light travels away from where it stands.
            scene.set_value(id, b"mangle", format!("{} {} 0", sun.bearing + 180.0, -sun.elevation).as_bytes());
            scene.set_value(id, b"_deviance", sun.deviance.clamp(0.0, 90.0).to_string().as_bytes());
        }
        for (class, value) in [(SKY_LIGHT, shader.sky_light), (SURFACE_LIGHT, shader.surface_light)] {
            if value > 0.0 {
                let id = add_entity(scene, class, source, value, *light_colour);
                scene.set_value(id, b"_shader", texture);
            }
        }
    }
}

fn file_id(scene: &mut Scene, name: &str) -> FileId {
    let known = scene.files.iter().position(|known| known.of(&scene.text) == name.as_bytes());
    FileId::new(known.unwrap_or_else(|| {
        let name = Run::append(scene.text.to_mut(), name.bytes());
        scene.files.to_mut().push(name);
        scene.files.len() - 1
    }))
}

fn add_entity(scene: &mut Scene, class: &str, source: SourceLine, value: f32, colour: Vec3) -> EntityId {
    let id = EntityId::new(scene.entities.len());
    let entity = Entity { properties: Run::default(), model: ModelId::NONE, flags: EntityFlags::MERGED, source };
    scene.entities.to_mut().push(entity);
    scene.set_value(id, b"classname", class.as_bytes());
    scene.set_value(id, b"light", value.to_string().as_bytes());
    scene.set_value(id, b"_color", format!("{} {} {}", colour.x, colour.y, colour.z).as_bytes());
    id
}

/// Whether the entity with these `keys` stands for a light in a shader.
pub fn is_shader_light(keys: Keys) -> bool {
    [SUN, SKY_LIGHT, SURFACE_LIGHT].iter().any(|class| keys.is_class(class))
}

fn add(reader: &Reader, defaults: &Defaults, lights: &mut Lights) {
    entities::add(reader, defaults, lights);
    add_ambient(reader.world(), lights);
    for keys in reader.all().filter(|&keys| is_shader_light(keys)) {
        let value = keys.number("light", NOT_NEGATIVE).unwrap_or(0.0);
        let colour = keys.colour("color").unwrap_or(Vec3::ONE);
        let emission =
            |share: f32| Emission { strength: value * share, colour, ..entities::plain_emission(Vec3::ONE, defaults) };
        if keys.is_class(SUN) {
            let angles = keys.angles("mangle").unwrap_or_default();
            let shape = SunShape::Disc { angles, penumbra: keys.number("deviance", NOT_NEGATIVE).unwrap_or(0.0) };
            lights.suns.push(Sun { emission: emission(OVERBRIGHT), shape, through: None });
        } else if keys.is_class(SKY_LIGHT) {
            lights.suns.push(Sun { emission: emission(OVERBRIGHT), shape: SunShape::UpperDome, through: None });
        } else {
            add_surface_light(reader.scene, keys, emission(SURFACE_SHARE), lights);
        }
    }
}

/// The world's `_ambient` is added to all other light.
fn add_ambient(world: Keys, lights: &mut Lights) {
    let Some(ambient) = world.number("ambient", ANY).filter(|&ambient| ambient > 0.0) else { return };
    let light = world.colour("color").map_or(Vec3::ONE, shaders::normalised) * ambient * OVERBRIGHT;
    lights.settings.adds_minimum = true;
    lights.settings.minimum = lights.settings.minimum.max(light);
    for shading in &mut lights.shadings {
        shading.minimum = shading.minimum.max(light);
    }
}

/// `whole_view` is what a point takes from the surface if it sees nothing else.
fn add_surface_light(scene: &Scene, keys: Keys, whole_view: Emission, lights: &mut Lights) {
    let Some(name) = keys.text("shader") else { return };
    let has_shader = |id: &SurfaceId| scene.material_of(*id).name.of(&scene.text) == name;
    let surfaces: Vec<SurfaceId> = (0..scene.surfaces.len()).map(SurfaceId::new).filter(has_shader).collect();
    let Some(&first) = surfaces.first() else { return };

    if scene.material_of(first).flags.contains(MaterialFlags::SKY) {
        // An even glow on the sky's faces looks the same as one from far behind them, which takes far fewer rays.
        // A floor takes half of a dome's light.
        let emission = Emission { strength: 2.0 * whole_view.strength, ..whole_view };
        let through = Some(scene.surfaces[first.index()].material);
        lights.suns.extend([SunShape::UpperDome, SunShape::LowerDome].map(|shape| Sun { emission, shape, through }));
        return;
    }
    let emission = Emission { strength: whole_view.strength / PI, ..whole_view };
    let own_light = (OWN_LIGHT / emission.strength).min(1.0);
    lights.surfaces.push(SurfaceLight {
        surfaces,
        light: entities::point_light(emission, Vec3::ZERO, None),
        kind: SurfaceLightKind::Glow { takes_texture_colour: false, spread: Spread::Cosine, own_light },
    });
}
