//! The rig: all that the entities' keys say about light.

mod emitters;
mod keys;
pub mod lamps;
pub mod roles;
pub mod settings;
mod suns;
mod switches;

pub use suns::Sun;
pub use switches::Switches;

use crate::directions::Effort;
use crate::space::Space;
use crate::{Baked, Options};
use emitters::Template;
use glam::Vec3;
use keys::{Keys, NOT_NEGATIVE, Reader};
use lamps::{Emission, Lamp};
use portcullis_format::stage::{Built, Diagnostic, Error};
use portcullis_format::{EntityId, Scene, Tree};
use roles::Roles;
use rustc_hash::FxHashMap;
use settings::Settings;

pub struct Rig<'a> {
    pub space: Space<'a>,
    pub settings: Settings,
    pub effort: Effort,
    pub lamps: Vec<Lamp>,
    pub suns: Vec<Sun>,
    pub roles: Roles,
    pub switches: Switches,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Rig<'a> {
    pub fn read(scene: &'a Scene<'a>, tree: &'a Tree<'a>, options: &Options) -> Self {
        let reader = Reader::new(scene);
        let world = reader.of(EntityId(0));
        let origin =
            |entity| Some(entity).filter(|&entity| entity != world.id).and_then(|id| reader.of(id).vector("origin"));
        let origins = tree.models.iter().map(|model| origin(model.entity).unwrap_or_default()).collect();
        let space = Space { scene, tree, origins };
        let settings = Settings::read(world, options);
        let effort = Effort::of(options.quality);
        let switches = Switches::assign(&reader);
        let mut named = FxHashMap::default();
        for keys in reader.all() {
            keys.text("targetname").map(|name| named.entry(name).or_insert(keys));
        }

        let mut lamps = Vec::new();
        let mut suns = Sun::of_world(world, &settings, &effort);
        let mut glow = vec![Vec3::ZERO; tree.faces.len()];
        for keys in reader.all().filter(|keys| keys.is_light()) {
            let mut emission = Emission::read(keys, &settings);
            emission.style = switches.of(keys).unwrap_or(emission.style);
            let to_target = way_to_target(keys, &named);
            let angles = to_target
                .map(|way| [way.y.atan2(way.x), way.z.atan2(way.truncate().length())])
                .or(keys.angles("mangle"));
            let range = to_target.filter(|_| world.is_on("spotlightautofalloff")).map(Vec3::length);
            let lamp = Lamp::read(keys, &settings, emission, angles.map(keys::direction), range);
            if keys.is_on("nostaticlight") || keys.text("switchableshadow_target").is_some() {
                continue;
            } else if keys.is_on("sun") {
                let penumbra = keys.number("deviance", NOT_NEGATIVE).unwrap_or(0.0);
                suns.push(Sun::disc(emission, angles.unwrap_or(suns::DOWN), penumbra, &effort));
            } else if keys.is_on("sunlight2|sunlight3") {
                suns.push(Sun::dome(emission, if keys.is_on("sunlight2") { 1.0 } else { -1.0 }, &effort));
            } else if keys.text("surface").is_some() {
                // Copies are many and soft already, so they stand in for `_deviance` without being spread.
                let ball = lamp.spread(keys, 1)[0];
                lamps.extend(Template { keys, world, lamp: ball }.lamps(&space, |id| reader.of(id), &mut glow));
            } else {
                lamps.extend(lamp.spread(keys, effort.ball));
            }
        }
        lamps.retain(|lamp| lamp.emission.strength != 0.0);
        for lamp in lamps.iter_mut() {
            lamp.position = space.out_of_walls(lamp.position);
        }
        suns.retain(|sun| sun.emission.strength > 0.0);
        let roles = Roles::read(&reader, &space, &settings, &switches, &glow);
        drop(named);
        Self { space, settings, effort, lamps, suns, roles, switches, diagnostics: reader.finish() }
    }

    pub fn has_sources(&self) -> bool {
        !self.lamps.is_empty() || !self.suns.is_empty()
    }

    /// Runs `light`, unless there are no lights and the level would come out black.
    pub fn bake<T>(
        mut self,
        light: impl FnOnce(&Self, &mut Vec<Diagnostic>) -> Result<T, Error>,
    ) -> Result<Built<Baked<T>>, Error> {
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        // A minimum on most faces is lighting too, but one on the odd door is not.
        let has_minimum =
            |&face: &usize| self.roles.receivers[self.roles.of(face).receiver as usize].minimum.max_element() > 0.0;
        let faces = self.space.tree.faces.len();
        let has_light = faces > 0 && (self.has_sources() || (0..faces).filter(has_minimum).count() * 3 > faces);
        let light = has_light.then(|| light(&self, &mut diagnostics)).transpose()?;
        Ok(Built { value: Baked { light, switches: self.switches }, diagnostics })
    }
}

fn way_to_target(light: Keys, named: &FxHashMap<&[u8], Keys>) -> Option<Vec3> {
    let Some(target) = named.get(light.text("target")?) else {
        light.warn(
            "target",
            "names no entity, so the light is not aimed at one",
            "give an `info_null` that `targetname`",
        );
        return None;
    };
    let [from, to] = [light, *target].map(|keys| keys.vector("origin").unwrap_or_default());
    Some(to - from).filter(|&way| way != Vec3::ZERO)
}
