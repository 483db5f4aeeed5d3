//! Gives the map its meaning and lays it out as a scene.

mod brushes;
mod keys;
mod patches;
mod role;

use crate::games::Rules;
use crate::games::meaning::{Fill, Meaning};
use crate::lights::q3map;
use crate::map::{self, Map, starts_with};
use crate::mesh::surfaces::Surfaces;
use crate::textures::{Library, Look};
use crate::{Game, Options};
use glam::DVec3;
use portcullis_format::stage::Built;
use portcullis_format::{
    Brush, Entity, EntityFlags, EntityId, GameMaterial, MaterialFlags, ModelId, Occupant, Property, Run, Scene, Side,
    Triangle,
};
use role::Role;
use rustc_hash::FxHashMap;

struct Assembly {
    map: Map,
    library: Library,
    rules: &'static Rules,
    /// One for each of the map's paints.
    meanings: Vec<Meaning>,
    brushes: Vec<MapBrush>,
    sides: Vec<Side>,
    triangles: Vec<Triangle>,
    surfaces: Surfaces,
}

struct MapBrush {
    brush: Brush,
    /// Its entity's `_chop_order`.
    chop_order: i64,
    /// The content flags of all its sides.
    game_contents: u32,
}

pub fn scene(
    map: Map,
    mut sources: Vec<map::Entity>,
    library: Library,
    game: Game,
    options: &Options,
) -> Built<Scene<'static>> {
    let rules = game.rules();
    let mut assembly = Assembly::new(map, &sources[0], library, rules, options);
    let lit_liquids = assembly.map.switch(&sources[0], "_litwater").unwrap_or(true);
    let targets = keys::rotation_centres(&assembly.map, &sources);
    let mut lighting = keys::Lighting::default();
    let mut text = Vec::new();
    let mut properties = Vec::new();
    let mut entities = Vec::new();
    let mut occupants = Vec::new();
    let mut models = 1;
    let mut depths = patches::depths(&sources);

    for (index, source) in sources.iter_mut().enumerate() {
        let id = EntityId::new(index);
        let mut role = Role::of(&assembly.map, source, id, ModelId(models), rules);
        let mut model = if index == 0 { ModelId::WORLD } else { ModelId::NONE };
        if index == 0 || source.has_geometry() {
            role.keys = lighting.first_like(&assembly.map, source, id);
            role.lit_liquids = assembly.map.switch(source, "_litwater").unwrap_or(lit_liquids);
            role.opaque_liquids = options.opaque_liquids;
            role.model_contents = options.model_contents;
            role.detail_is_structural = options.detail.is_structural;
            role.origin = assembly.take_origin(source, &role, &targets);
            if assembly.add_geometry(source, &role, &mut depths) && role.model != ModelId::WORLD {
                assembly.map.set(source, b"model", format!("*{models}").as_bytes());
                model = role.model;
                models += 1;
            }
        } else if !role.is_merged {
            occupants.extend(
                keys::standing_place(&mut assembly.map, source).map(|position| Occupant { position, entity: id }),
            );
        }
        if rules.has_quake_engine && !role.is_merged {
            keys::check_for_engine(&mut assembly.map, source);
        }

        let mut store = |bytes: &[u8]| Run::append(&mut text, bytes.iter().copied());
        let kept = assembly.map.pairs(source).zip(&source.properties).filter(|((key, _), _)| !key.starts_with(b"_tb_"));
        let kept = kept.map(|((key, value), &written)| Property { key: store(key), value: store(value), ..written });
        let flags = if role.is_merged { EntityFlags::MERGED } else { EntityFlags::empty() };
        entities.push(Entity { properties: Run::append(&mut properties, kept), model, flags, source: source.source });
    }

    let Assembly { mut map, library, mut brushes, sides, triangles, surfaces, .. } = assembly;
    brushes.sort_by_key(|added| (added.brush.model, added.chop_order));
    let files = map.files.iter().map(|name| Run::append(&mut text, name.bytes())).collect();
    let textures = library.finish(&mut text, &mut map.diagnostics);
    let mut scene = Scene {
        text: text.into(),
        files,
        entities: entities.into(),
        properties: properties.into(),
        occupants: occupants.into(),
        brushes: brushes.iter().map(|added| added.brush).collect(),
        game_contents: brushes.iter().filter(|_| rules.has_texture_flags).map(|added| added.game_contents).collect(),
        sides: sides.into(),
        triangles: triangles.into(),
        surfaces: surfaces.into_table().into(),
        game: game.stored().into(),
        ..textures
    };
    q3map::add_shader_entities(&mut scene, &map.textures, &map.shaders);
    Built { value: scene, diagnostics: map.diagnostics }
}

impl Assembly {
    fn new(map: Map, world: &map::Entity, library: Library, rules: &'static Rules, options: &Options) -> Self {
        let of_name = |(texture, name): (usize, &Vec<u8>)| {
            let mut meaning = rules.meaning(&map, texture);
            if !options.opaque_liquids && keys::is_translucent_liquid(&map, world, name, meaning.fill) {
                meaning.material |= MaterialFlags::TRANSLUCENT;
            }
            meaning
        };
        let named: Vec<_> = map.textures.iter().enumerate().map(of_name).collect();
        let meaning = |paint: &map::Paint| {
            let written = paint.tail.filter(|&tail| tail != map::Tail::default());
            let stored = library.flags(paint.texture).filter(|_| rules.has_texture_flags);
            let named = if stored.is_some() { Meaning::wall("") } else { named[paint.texture] };
            (rules.with_flags)(named, written.or(stored).unwrap_or_default())
        };
        Self {
            meanings: map.paints.iter().map(meaning).collect(),
            sides: Vec::with_capacity(map.sides.len()),
            surfaces: Surfaces::with_capacity(map.paints.len()),
            map,
            library,
            rules,
            brushes: Vec::new(),
            triangles: Vec::new(),
        }
    }

    fn look(&self, meaning: Meaning) -> Look {
        let game = GameMaterial { flags: meaning.tail.surface, value: meaning.tail.value };
        Look { flags: meaning.material, game: self.rules.has_texture_flags.then_some(game) }
    }

    /// Where a model's coordinates start, which also goes into its `origin` key.
    fn take_origin(&mut self, entity: &mut map::Entity, role: &Role, targets: &FxHashMap<Vec<u8>, DVec3>) -> DVec3 {
        if role.model == ModelId::WORLD {
            return DVec3::ZERO;
        }
        let markers = entity.brushes.iter().filter(|brush| self.fill(brush).fill == Fill::Origin);
        let centres: Vec<_> = markers.map(|brush| self.map.bounds(brush)).filter(|bounds| !bounds.is_empty()).collect();
        if centres.len() > 1 {
            self.map.warn(
                entity.source,
                "this entity has several origin brushes; the first counts",
                "delete the others",
            );
        }
        let origin = if let Some(bounds) = centres.first() {
            bounds.centre()
        } else if starts_with(self.map.class(entity), "rotate_") {
            let Some(origin) = self.map.value(entity, "target").and_then(|name| targets.get(name)) else {
                let remedy = "add an origin brush, or set `target` to an `info_rotate`";
                self.map.warn(entity.source, "this rotating entity has no centre", remedy);
                return DVec3::ZERO;
            };
            origin.as_vec3()
        } else {
            // Quake adds a typed origin to where the brushes are; its successors leave the brushes in place.
            return self.map.origin(entity).filter(|_| !self.rules.has_quake_engine).unwrap_or_default();
        } + 0.0;
        self.map.set(entity, b"origin", format!("{} {} {}", origin.x, origin.y, origin.z).as_bytes());
        origin.as_dvec3()
    }

    /// Whether anything went into the entity's own model.
    fn add_geometry(&mut self, entity: &map::Entity, role: &Role, depths: impl Iterator<Item = Vec<u32>>) -> bool {
        let first = self.brushes.len();
        let triangles = self.triangles.len();
        for brush in entity.brushes.iter() {
            self.add_brush(brush, role);
        }
        for (patch, depths) in entity.patches.iter().zip(depths) {
            self.add_patch(patch, &depths, role);
        }
        self.triangles.len() > triangles || self.brushes[first..].iter().any(|added| added.brush.model == role.model)
    }
}
