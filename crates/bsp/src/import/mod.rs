//! Any compiler's BSP as a level that can be lit.

mod entities;
mod textures;
mod tree;

use crate::Engine;
use crate::export::light_keys;
use crate::lumps::{Bsp, TexInfo, contents, quake2};
use glam::Vec3;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_format::{
    CellId, Entity, EntityFlags, EntityId, Level, MaterialFlags, MaterialId, Palette, Scene, Surface, SurfaceFlags,
    SurfaceId, TextureAxis, Visibility,
};
use rustc_hash::FxHashMap;

pub use light_keys::TexInfoKeys;

fn damaged(problem: &str) -> Error {
    Diagnostic::error(problem).remedy("the BSP is damaged; compile it again").into()
}

/// The entities, textures, faces, trees and visibility of `bsp`, whose file is called `name`.
///
/// Faces, nodes, leaves and models keep their numbers, and each cluster is a cell. The only brushes are
/// those of models that have no face. Visibility that hides things on purpose is left out.
///
/// # Errors
/// If an index leads nowhere, or the entities cannot be read.
pub fn import(bsp: &Bsp, name: &str, keys: &TexInfoKeys, palette: Palette) -> Result<Level<'static>, Error> {
    let mut scene = Scene { palettes: vec![palette].into(), ..Scene::default() };
    entities::read(&mut scene, name, bsp)?;
    let materials = textures::read(&mut scene, bsp)?;
    let mut tree = tree::read(bsp, &scene)?;

    let is_world_smooth = ["_phong", "_phong_angle"].iter().any(|key| scene.value(&scene.entities[0], key).is_some());
    let mut surfaces = FxHashMap::default();
    let mut groups = FxHashMap::default();
    for model in tree.models.iter() {
        for index in model.faces.range() {
            let number = bsp.faces[index].tex_info;
            let material = *materials.get(number as usize).ok_or_else(|| damaged("a face names no texinfo"))?;
            tree.faces.to_mut()[index].surface = *surfaces.entry((model.entity, number)).or_insert_with(|| {
                let own = keys.of(number, is_world_smooth);
                let keys = *groups
                    .entry((model.entity, own.clone()))
                    .or_insert_with(|| add_group(&mut scene, model.entity, own));
                add_surface(&mut scene, bsp, &bsp.tex_infos[number as usize], material, model.entity, keys)
            });
        }
    }
    if scene.surfaces.is_empty() {
        return Err(damaged("the level has no face"));
    }
    tree::add_unseen_brushes(&mut scene, &tree);
    let visibility = Some(bsp.cluster_visibility())
        .filter(|visibility| !keys.has_vis_blockers() && follows_light(bsp, &scene, visibility));
    Ok(Level { scene, tree, visibility: visibility.unwrap_or_default(), ..Level::default() })
}

/// The entity that holds the light keys of some faces of `owner`: those that they have, over a brush entity's own.
fn add_group(scene: &mut Scene, owner: EntityId, keys: Vec<(&str, String)>) -> EntityId {
    if keys.is_empty() {
        return owner;
    }
    let id = EntityId::new(scene.entities.len());
    let owner_entity = scene.entities[owner.index()];
    let inherited = owner_entity.properties.of(&scene.properties).iter().filter(|property| {
        let key = property.key.of(&scene.text);
        owner != EntityId(0) && (key == b"alpha" || key.starts_with(b"_") && key != b"_switchableshadow")
    });
    let inherited: Vec<_> = inherited.copied().collect();
    let properties = portcullis_format::Run::append(scene.properties.to_mut(), inherited);
    let model = portcullis_format::ModelId::NONE;
    scene.entities.to_mut().push(Entity { properties, model, flags: EntityFlags::MERGED, ..owner_entity });
    for (key, value) in keys {
        scene.set_value(id, key.as_bytes(), value.as_bytes());
    }
    id
}

fn add_surface(
    scene: &mut Scene,
    bsp: &Bsp,
    tex_info: &TexInfo,
    material: MaterialId,
    owner: EntityId,
    keys: EntityId,
) -> SurfaceId {
    let is_sky = scene.materials[material.index()].flags.contains(MaterialFlags::SKY);
    // A game never draws a trigger.
    let is_trigger =
        scene.value(&scene.entities[owner.index()], "classname").is_some_and(|class| class.starts_with(b"trigger_"));
    let is_unlit = is_trigger || bsp.is_special(tex_info) && !is_sky;
    scene.surfaces.to_mut().push(Surface {
        axes: tex_info.axes.map(|axis| TextureAxis { axis: Vec3::from_slice(&axis), offset: axis[3] }),
        material,
        flags: if is_unlit { SurfaceFlags::UNLIT } else { SurfaceFlags::empty() },
        keys,
    });
    SurfaceId::new(scene.surfaces.len() - 1)
}

/// Whether light gets no farther than sight does. It passes opaque liquids and vis blockers.
fn follows_light(bsp: &Bsp, scene: &Scene, visibility: &Visibility) -> bool {
    let leaves = bsp.world_leaves();
    if bsp.engine == Engine::Quake2 {
        use quake2::contents::{DETAIL, SOLID, TRANSLUCENT, VISIBLE};
        let hides = |flags: u32| flags & VISIBLE != 0 && flags & (SOLID | DETAIL | TRANSLUCENT) == 0;
        return !leaves.iter().any(|leaf| hides(leaf.contents as u32));
    }
    let is_liquid = |leaf: usize| [contents::WATER, contents::SLIME, contents::LAVA].contains(&leaves[leaf].contents);
    let sees_air = |leaf: usize| {
        visibility
            .visible_from(CellId::new(leaf), leaves.len())
            .any(|seen| leaves[seen.index()].contents == contents::EMPTY)
    };
    let is_blocker = |entity: &Entity| scene.value(entity, "classname") == Some(b"func_illusionary_visblocker");
    let liquids = || (0..leaves.len()).filter(|&leaf| is_liquid(leaf));
    !scene.entities.iter().any(is_blocker) && (liquids().next().is_none() || liquids().any(sees_air))
}
