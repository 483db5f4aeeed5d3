//! Surfaces that give light, such as those that a light with a `_surface` key is a template for.

use super::entities::{cone_cosines, plain_emission, point_light};
use super::keys::{ANY, Keys, NOT_NEGATIVE, Reader};
use super::switches;
use super::world::Defaults;
use glam::Vec3;
use portcullis_format::lights::{PointLight, Spread, SurfaceLight, SurfaceLightKind, Switches};
use portcullis_format::{EntityId, Material, MaterialFlags, Scene, SurfaceId};
use std::collections::BTreeMap;

/// A sky shines evenly, with this share of what another surface sends straight out.
const SKY_SHARE: f32 = 0.5;

/// The surface lights that the entity `template` asks for. `light` is what it would be on its own.
pub fn of_template(
    reader: &Reader,
    defaults: &Defaults,
    switches: &Switches,
    template: Keys,
    light: PointLight,
) -> Vec<SurfaceLight> {
    let surfaces = named_surfaces(reader, template);
    let offset = template.number("surface_offset", ANY).unwrap_or(2.0);
    let is_spot = template.is_on("surface_spotlight");
    let glows = template.number("surface_radiosity", ANY).or(reader.world().number("surflight_radiosity", ANY));
    if !glows.map_or(defaults.rules.light.templates_glow, |glows| glows > 0.0) {
        let kind = SurfaceLightKind::Copies { offset, spot: is_spot.then(|| cone_cosines(template, defaults)) };
        return vec![SurfaceLight { surfaces, light, kind }];
    }

    // The keys of the group that a brush is in change how it glows.
    let mut by_group: BTreeMap<EntityId, Vec<SurfaceId>> = BTreeMap::new();
    for id in surfaces {
        by_group.entry(reader.scene.surfaces[id.index()].keys).or_default().push(id);
    }
    let colour = template.colour("color");
    let of_group = |(group, surfaces)| glow(reader, defaults, switches, reader.of(group), colour, light, surfaces);
    by_group.into_iter().map(of_group).collect()
}

/// The glow of `surfaces` that have a `strength` of their own, and the keys of one `group`.
pub fn of_strength(
    reader: &Reader,
    defaults: &Defaults,
    switches: &Switches,
    group: EntityId,
    strength: f32,
    surfaces: Vec<SurfaceId>,
) -> SurfaceLight {
    let light = point_light(plain_emission(Vec3::splat(strength), defaults), Vec3::ZERO, None);
    glow(reader, defaults, switches, reader.of(group), None, light, surfaces)
}

fn named_surfaces(reader: &Reader, template: Keys) -> Vec<SurfaceId> {
    let scene = reader.scene;
    let name = template.text("surface").unwrap_or_default();
    let has_name: Vec<bool> = scene.materials.iter().map(|material| is_named(scene, material, name)).collect();
    let group = template.mask("surflight_group").filter(|&group| group != 0);
    let is_wanted = |id: &SurfaceId| {
        let surface = &scene.surfaces[id.index()];
        has_name[surface.material.index()]
            && (group.is_none() || reader.of(surface.keys).mask("surflight_group") == group)
    };
    (0..scene.surfaces.len()).map(SurfaceId::new).filter(is_wanted).collect()
}

/// `surfaces` are all sky or none. Without a `colour`, from here or from their `group`, they have their texture's.
fn glow(
    reader: &Reader,
    defaults: &Defaults,
    switches: &Switches,
    group: Keys,
    colour: Option<Vec3>,
    mut light: PointLight,
    surfaces: Vec<SurfaceId>,
) -> SurfaceLight {
    let model = defaults.rules.light;
    let given = |name| group.number(name, NOT_NEGATIVE).or(reader.world().number(name, NOT_NEGATIVE));
    let amount = |name| given(name).unwrap_or(1.0);
    let is_sky = surfaces.iter().any(|&id| reader.scene.material_of(id).flags.contains(MaterialFlags::SKY));
    let scale = given(if is_sky { "surflightskyscale" } else { "surflightscale" });
    let spread = match group.number("surflight_rescale", ANY) {
        _ if is_sky => Spread::Even,
        Some(..=0.0) => Spread::Cosine,
        _ => Spread::Wide,
    };
    let colour = group.colour("surflight_color").or(colour);
    light.lamp.fade = amount("surflight_atten").max(1e-3);
    let emission = &mut light.lamp.emission;
    emission.strength *= scale.unwrap_or(model.glow_scale) * if is_sky { SKY_SHARE } else { 1.0 };
    emission.colour = colour.unwrap_or(emission.colour);
    let style = switches::style_named(reader, switches, group).or(group.style("surflight_style"));
    emission.style = style.unwrap_or(emission.style);
    emission.angle_scale = if spread == Spread::Wide { 0.5 } else { 1.0 };
    let own_light = model.own_glow * amount("surflight_minlight_scale");
    let kind = SurfaceLightKind::Glow { takes_texture_colour: colour.is_none(), spread, own_light };
    SurfaceLight { surfaces, light, kind }
}

/// Whether `name` is the material's, with or without its folder.
pub fn is_named(scene: &Scene, material: &Material, name: &[u8]) -> bool {
    let own = material.name.of(&scene.text);
    let Some(start) = own.len().checked_sub(name.len()) else { return false };
    own[start..].eq_ignore_ascii_case(name) && matches!(own[..start], [] | [.., b'/' | b'\\'])
}
