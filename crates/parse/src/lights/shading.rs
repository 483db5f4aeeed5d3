//! The keys of groups and brush entities: how their surfaces take light, and what they shadow.

use super::keys::{ANY, Keys, NOT_NEGATIVE, Reader};
use super::world::{Defaults, Minimum};
use super::{quake2, surfaces, switches};
use glam::Vec3;
use portcullis_format::lights::{FillLight, ModelLight, Shading, Shadow, Smoothing, Switches};
use portcullis_format::{BrushId, Contents, EntityId, MaterialFlags, MaterialId, ModelId};
use rustc_hash::FxHashMap;

/// In degrees, the sharpest crease that `_phong` alone smooths.
const PHONG_ANGLE: f32 = 89.0;

/// The distinct shadings, and for each surface its index among them.
pub fn of_surfaces(reader: &Reader, defaults: &Defaults) -> (Vec<Shading>, Vec<u32>) {
    let scene = reader.scene;
    let mut shadings = Vec::new();
    let mut indices = Vec::with_capacity(scene.surfaces.len());
    let mut known = FxHashMap::default();
    for surface in scene.surfaces.iter() {
        let index = *known.entry((surface.keys, surface.material)).or_insert(shadings.len());
        if index == shadings.len() {
            // The world's keys are settings for the whole level, and say nothing of its own faces.
            let keys = reader.of(if surface.keys == EntityId(0) { EntityId::NONE } else { surface.keys });
            shadings.push(shading(reader, keys, defaults, surface.material));
        }
        indices.push(index as u32);
    }
    (shadings, indices)
}

fn shading(reader: &Reader, keys: Keys, defaults: &Defaults, id: MaterialId) -> Shading {
    let material = &reader.scene.materials[id.index()];
    let channels = keys.mask("object_channel_mask").unwrap_or(1);
    let own = Minimum::read(keys, "minlight", 0.0, defaults.rules);
    let minimum = if own.level > defaults.minimum.level { own } else { defaults.minimum };
    let excluded = ["minlight_exclude", "minlight_exclude2", "minlight_exclude3"].map(|name| keys.text(name));
    let is_excluded = excluded.into_iter().flatten().any(|name| surfaces::is_named(reader.scene, material, name));
    let is_liquid = material.flags.contains(MaterialFlags::LIQUID);
    let is_clear = is_liquid || material.flags.contains(MaterialFlags::TRANSLUCENT);
    Shading {
        channels,
        ignores_lights: keys.is_on("lightignore"),
        is_two_sided: keys.number("light_twosided", ANY).map_or(is_clear, |both| both > 0.0),
        takes_dirt: !is_liquid && keys.switch("dirt") != Some(false),
        minimum: if is_excluded || own.level < 0.0 { Vec3::ZERO } else { minimum.light() },
        maximum: keys.positive("maxlight").unwrap_or(defaults.maximum),
        saturation: keys.number("lightcolorscale", NOT_NEGATIVE).unwrap_or(1.0).min(1.0),
        casts_shadow: !is_clear && keys.switch("shadow") != Some(false),
        opacity: keys.number("light_alpha", 0.0..=1.0).or_else(|| keys.positive("alpha")).unwrap_or(1.0).min(1.0),
        is_mottled: [keys, reader.world()].iter().find_map(|keys| keys.switch("minlight_mottle|minlightmottle"))
            == Some(true),
        luxel_size: keys.number("world_units_per_luxel", 0.25..=4096.0),
        texel_step: texel_step(reader.world(), keys),
        reflects: channels == 1 && keys.switch("bounce") != Some(false),
        smoothing: smoothing(
            if keys.text("phong|phong_angle").is_some() { keys } else { reader.world() },
            quake2::smoothing_group(reader.scene, id),
        ),
    }
}

/// A power of two. The world's `_lightmap_scale` is in texels, and a group's `_lmscale` is a share of the usual 16.
fn texel_step(world: Keys, keys: Keys) -> Option<u32> {
    let shares = keys.positive("lmscale").or_else(|| world.positive("lmscale"));
    let texels = world.positive("lightmap_scale").or(shares.map(|share| share * 16.0))?;
    Some(1 << (texels.clamp(1.0, 128.0) as u32).ilog2())
}

/// A face that has a `group` of its own is smoothed without being told to.
fn smoothing(keys: Keys, group: Option<u32>) -> Option<Smoothing> {
    let convex = keys.positive("phong_angle").or((keys.is_on("phong") || group.is_some()).then_some(PHONG_ANGLE))?;
    let angles = [convex, keys.positive("phong_angle_concave").unwrap_or(convex)];
    let cosines = angles.map(|angle| angle.min(179.0).to_radians().cos() - 1e-5);
    Some(Smoothing { group: keys.mask("phong_group").or(group).unwrap_or(0), cosines })
}

/// One for each model, the world first.
pub fn of_models(reader: &Reader, switches: &Switches) -> Vec<ModelLight> {
    let mut models = vec![
        ModelLight { origin: Vec3::ZERO, shadow: Shadow::None, fill: FillLight::None };
        reader.scene.model_count()
    ];
    models[0].shadow = Shadow::All;
    let named = reader.by_name();
    for (keys, entity) in reader.all().zip(reader.scene.entities.iter()) {
        if let Some(model) = entity.model.some().filter(|&model| model != ModelId::WORLD) {
            let fill = match keys.switch("autominlight") {
                Some(true) => FillLight::Minimum(keys.target("autominlight_target", &named).map(Keys::origin)),
                Some(false) => FillLight::None,
                None => FillLight::Buried,
            };
            models[model.index()] =
                ModelLight { origin: keys.origin(), shadow: shadow(reader, switches, model, keys), fill };
        }
    }
    models
}

/// The shadow of the brush entity that has these `keys`.
fn shadow(reader: &Reader, switches: &Switches, model: ModelId, keys: Keys) -> Shadow {
    let pick = |name, model| if keys.is_on(name) { model } else { ModelId::NONE };
    let only = [pick("shadowself|selfshadow", model), pick("shadowworldonly", ModelId::WORLD)];
    if let Some(style) = switches::style_of(switches, keys).or_else(|| controlling_style(reader, switches, keys)) {
        Shadow::Switched(style)
    } else if keys.is_on("shadow") || keys.mask("object_channel_mask").is_some_and(|mask| mask != 1) {
        Shadow::All
    } else if only == [ModelId::NONE; 2] {
        Shadow::None
    } else {
        Shadow::Only(only)
    }
}

/// The style of the light whose `_switchableshadow_target` names the entity with these `keys`.
fn controlling_style(reader: &Reader, switches: &Switches, keys: Keys) -> Option<u8> {
    let name = keys.text("targetname")?;
    let controls = |light: Keys| light.is_light() && light.text("switchableshadow_target") == Some(name);
    switches.0.iter().find(|switch| controls(reader.of(switch.entity))).map(|switch| switch.style)
}

/// Illusionary detail casts no shadow unless it asks to.
pub fn shadowless_brushes(reader: &Reader) -> Vec<BrushId> {
    let is_shadowless = |id: &BrushId| {
        let brush = &reader.scene.brushes[id.index()];
        brush.contents == Contents::ILLUSIONARY
            && brush.model == ModelId::WORLD
            && !reader.of(brush.entity).is_on("shadow")
    };
    (0..reader.scene.brushes.len()).map(BrushId::new).filter(is_shadowless).collect()
}
