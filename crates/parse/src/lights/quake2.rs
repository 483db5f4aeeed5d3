//! Quake 2's light, as ericw-tools reads it: Quake's entities, and surfaces that glow by their flags.

use super::keys::Reader;
use super::world::Defaults;
use super::{LightModel, QUAKE_LIGHT, entities, surfaces};
use portcullis_format::lights::Lights;
use portcullis_format::{GameMaterial, MaterialId, Scene, SurfaceId};
use std::collections::BTreeMap;

const GLOW_SCALE: f32 = 0.65;

pub const LIGHT: LightModel = LightModel {
    add_entities: add,
    range: 1.0,
    bounces: 1,
    bounce_scale: 0.85,
    bounce_colour: 0.5,
    bounces_styles: true,
    minimum_unit: 128.0,
    glow_scale: GLOW_SCALE,
    own_glow: GLOW_SCALE.recip(),
    cone: 20.0,
    templates_glow: true,
    ..QUAKE_LIGHT
};

/// The surface flag of a side whose value is the strength of its light.
const GLOWS: u32 = 1;

fn add(reader: &Reader, defaults: &Defaults, lights: &mut Lights) {
    entities::add(reader, defaults, lights);
    let scene = reader.scene;
    let mut glowing: BTreeMap<_, Vec<SurfaceId>> = BTreeMap::new();
    for (index, surface) in scene.surfaces.iter().enumerate() {
        let game = game_material(scene, surface.material);
        if game.flags & GLOWS != 0 && game.value > 0 {
            glowing.entry((surface.material, surface.keys)).or_default().push(SurfaceId::new(index));
        }
    }
    for ((material, group), surfaces) in glowing {
        let strength = game_material(scene, material).value as f32;
        lights.surfaces.push(surfaces::of_strength(reader, defaults, &lights.switches, group, strength, surfaces));
    }
}

/// The group within which faces that show `material` are smoothed. It is the value of a side that does not glow.
pub fn smoothing_group(scene: &Scene, material: MaterialId) -> Option<u32> {
    let GameMaterial { flags, value } = game_material(scene, material);
    (flags & GLOWS == 0 && value != 0).then_some(value as u32)
}

fn game_material(scene: &Scene, material: MaterialId) -> GameMaterial {
    scene.game_materials.get(material.index()).copied().unwrap_or_default()
}
