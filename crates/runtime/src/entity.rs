//! Entities as keys and values.

use crate::{World, classes};
use glam::Vec3;
use portcullis_format::{Entity, EntityFlags, EntityId, ModelId, Scene, SourceLine};
use std::str::FromStr;

/// One entity, borrowed from the level.
#[derive(Clone, Copy)]
pub struct EntityView<'w> {
    id: EntityId,
    entity: &'w Entity,
    scene: &'w Scene<'w>,
}

impl World<'_> {
    /// The entity numbered `id`.
    pub fn entity(&self, id: EntityId) -> Option<EntityView<'_>> {
        let scene = &self.level.scene;
        Some(EntityView { id, entity: scene.entities.get(id.index())?, scene })
    }

    /// The entities that a game spawns: the world first, then the rest in source order.
    pub fn entities(&self) -> impl Iterator<Item = EntityView<'_>> {
        let all = (0..self.level.scene.entities.len()).filter_map(|index| self.entity(EntityId::new(index)));
        all.filter(|view| !view.entity.flags.contains(EntityFlags::MERGED))
    }

    /// The entities whose `key` is `value`, such as those of one `classname` or `targetname`.
    pub fn entities_with(&self, key: &str, value: &str) -> impl Iterator<Item = EntityView<'_>> {
        self.entities().filter(move |entity| entity.bytes(key) == Some(value.as_bytes()))
    }

    /// The first `info_player_start`, or else the first start of any other kind.
    pub fn player_start(&self) -> Option<EntityView<'_>> {
        let starts = self.entities().filter_map(|entity| Some((classes::start_rank(entity.classname())?, entity)));
        starts.min_by_key(|&(rank, _)| rank).map(|(_, entity)| entity)
    }
}

impl<'w> EntityView<'w> {
    /// Its number.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The model that its brushes make.
    pub fn model(&self) -> Option<ModelId> {
        self.entity.model.some()
    }

    /// Where it was written.
    pub fn source(&self) -> SourceLine {
        self.entity.source
    }

    /// Its keys and values, in source order and in the source's own encoding.
    pub fn properties(&self) -> impl Iterator<Item = (&'w [u8], &'w [u8])> + use<'w> {
        let Scene { text, properties, .. } = self.scene;
        self.entity.properties.of(properties).iter().map(|property| (property.key.of(text), property.value.of(text)))
    }

    /// The value of `key`, as it was written.
    pub fn bytes(&self, key: &str) -> Option<&'w [u8]> {
        self.scene.value(self.entity, key)
    }

    /// The value of `key`, if it is UTF-8.
    pub fn text(&self, key: &str) -> Option<&'w str> {
        str::from_utf8(self.bytes(key)?).ok()
    }

    /// The value of `key` as a number, or anything else that parses from text.
    pub fn parse<T: FromStr>(&self, key: &str) -> Option<T> {
        self.text(key)?.trim().parse().ok()
    }

    /// The value of `key`, if it is a finite number.
    pub fn number(&self, key: &str) -> Option<f32> {
        self.parse::<f32>(key).filter(|number| number.is_finite())
    }

    /// Whether the value of `key` is a number other than zero.
    pub fn flag(&self, key: &str) -> bool {
        self.number(key).is_some_and(|number| number != 0.0)
    }

    /// The value of `key`, if it is three finite numbers.
    pub fn vector(&self, key: &str) -> Option<Vec3> {
        let mut numbers = self.text(key)?.split_whitespace().map(|word| word.parse().ok());
        let vector = Vec3::new(numbers.next()??, numbers.next()??, numbers.next()??);
        (numbers.next().is_none() && vector.is_finite()).then_some(vector)
    }

    /// What kind of thing it is; empty if it does not say.
    pub fn classname(&self) -> &'w str {
        self.text("classname").unwrap_or_default()
    }

    /// Where it is, and where its model's coordinates start; zero if it does not say.
    pub fn origin(&self) -> Vec3 {
        self.vector("origin").unwrap_or_default()
    }

    /// Which way it faces, in degrees counter-clockwise from +X, from `angle` or `angles`.
    pub fn yaw(&self) -> f32 {
        self.number("angle").or_else(|| Some(self.vector("angles")?.y)).unwrap_or(0.0)
    }
}

impl std::fmt::Debug for EntityView<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let text = String::from_utf8_lossy;
        f.debug_map().entries(self.properties().map(|(key, value)| (text(key), text(value)))).finish()
    }
}
