//! Things that move. They stay out of the tree, and are linked into the cells that they touch.

use crate::made_for::MadeFor;
use crate::{World, classes};
use glam::{Mat3, Quat, Vec3};
use portcullis_format::{CellId, ModelId};
use portcullis_geom::Aabb;
use std::ops::ControlFlow;

/// Where something is and how it is turned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Where its own origin is.
    pub position: Vec3,
    /// About that origin; of unit length.
    pub rotation: Quat,
}

impl Pose {
    /// At `position`, not turned.
    pub fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY }
    }

    /// From its own coordinates to the world's.
    #[inline]
    pub fn to_world(&self, point: Vec3) -> Vec3 {
        self.rotation * point + self.position
    }

    /// From the world's coordinates to its own.
    #[inline]
    pub fn to_local(&self, point: Vec3) -> Vec3 {
        self.rotation.conjugate() * (point - self.position)
    }
}

/// A door, a lift, a monster: anything that is culled with the level but is not part of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// Where it is.
    pub pose: Pose,
    /// Around it, in its own coordinates.
    pub bounds: Aabb,
    /// The level's model that it is; `None` for something that the game draws and collides with itself.
    pub model: Option<ModelId>,
    /// Whether a [`Frame`](crate::Frame) lists it.
    pub drawn: bool,
    /// Whether rays and sweeps meet its model.
    pub solid: bool,
}

impl Object {
    /// One of the level's models, drawn and solid.
    pub fn model(world: &World, model: ModelId, pose: Pose) -> Self {
        let bounds = world.level.tree.models.get(model.index()).map_or(Aabb::EMPTY, |model| model.bounds);
        Self { pose, bounds, model: Some(model), drawn: true, solid: true }
    }

    /// Something of the game's own that fits in `bounds`.
    pub fn prop(bounds: Aabb, pose: Pose) -> Self {
        Self { pose, bounds, model: None, drawn: true, solid: false }
    }

    /// Around it, in the world's coordinates.
    pub fn world_bounds(&self) -> Aabb {
        if self.bounds.is_empty() {
            return Aabb::EMPTY;
        }
        let centre = self.pose.to_world(self.bounds.centre());
        let half = Mat3::from_quat(self.pose.rotation).abs() * (self.bounds.size() * 0.5);
        Aabb { min: centre - half, max: centre + half }
    }
}

/// Names an object until it is removed, and nothing after that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    index: u32,
    generation: u32,
}

impl ObjectId {
    /// A small number that no other present object has, for a game's own arrays.
    pub fn index(self) -> usize {
        self.index as usize
    }
}

#[derive(Clone, Debug, Default)]
struct Slot {
    generation: u32,
    object: Option<Object>,
    world_bounds: Aabb,
    /// Whether the game lets things show through its model.
    is_see_through: bool,
    /// The lists of [`Objects::linked`] that name it.
    links: Vec<u32>,
}

/// The moving things in one level.
///
/// Moving an object allocates only while the lists of its cells are still growing.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    pub(crate) made_for: MadeFor,
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// The objects that reach where the PVS does not, and then those in each cell.
    linked: Vec<Vec<ObjectId>>,
    /// The objects that are solid models.
    solid: Vec<ObjectId>,
}

impl Objects {
    /// Every brush entity's model at its entity's origin. Triggers and the like are neither drawn nor solid.
    pub fn from_entities(world: &World) -> Self {
        let mut objects = Self::default();
        for entity in world.entities() {
            let Some(model) = entity.model().filter(|&model| model != ModelId::WORLD) else { continue };
            let drawn = classes::is_drawn(entity.classname());
            let solid = classes::is_solid(entity.classname());
            let id = objects
                .insert(world, Object { drawn, solid, ..Object::model(world, model, Pose::at(entity.origin())) });
            objects.set_occludes(id, !classes::is_see_through(&entity));
        }
        objects
    }

    /// Adds `object`.
    pub fn insert(&mut self, world: &World, object: Object) -> ObjectId {
        self.made_for.check(world, "Objects");
        self.made_for = MadeFor::new(world);
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            self.slots.len() as u32 - 1
        });
        let id = ObjectId { index, generation: self.slots[index as usize].generation };
        self.slots[id.index()].is_see_through = false;
        self.link(world, id, object);
        id
    }

    /// Moves an object. `false` if it has been removed.
    pub fn set_pose(&mut self, world: &World, id: ObjectId, pose: Pose) -> bool {
        self.get(id).copied().is_some_and(|object| self.replace(world, id, Object { pose, ..object }))
    }

    /// Changes anything about an object. `false` if it has been removed.
    pub fn replace(&mut self, world: &World, id: ObjectId, object: Object) -> bool {
        self.made_for.check(world, "Objects");
        let Some(old) = self.get(id) else { return false };
        if *old != object {
            self.unlink(id);
            self.link(world, id, object);
        }
        true
    }

    /// Says whether an object's model hides what is behind it. It does at first; turn that off while the game fades it.
    pub fn set_occludes(&mut self, id: ObjectId, occludes: bool) {
        if self.get(id).is_some() {
            self.slots[id.index()].is_see_through = !occludes;
        }
    }

    pub(crate) fn occludes(&self, id: ObjectId) -> bool {
        let is_brush_entity = |object: &Object| object.model.is_some_and(|model| model != ModelId::WORLD);
        self.get(id).is_some_and(is_brush_entity) && !self.slots[id.index()].is_see_through
    }

    /// Takes an object out.
    pub fn remove(&mut self, id: ObjectId) -> Option<Object> {
        let object = *self.get(id)?;
        self.unlink(id);
        self.slots[id.index()].generation = id.generation.wrapping_add(1);
        self.free.push(id.index);
        Some(object)
    }

    /// The object, unless it has been removed.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.slots.get(id.index()).filter(|slot| slot.generation == id.generation)?.object.as_ref()
    }

    /// Every object.
    pub fn iter(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        let slots = self.slots.iter().zip(0..);
        slots.filter_map(|(slot, index)| Some((ObjectId { index, generation: slot.generation }, slot.object.as_ref()?)))
    }

    /// The objects that touch `cell`, in no set order.
    pub fn in_cell(&self, cell: CellId) -> &[ObjectId] {
        self.linked.get(cell.index().saturating_add(1)).map_or(&[], Vec::as_slice)
    }

    /// The objects that no PVS can hide.
    pub(crate) fn unhidden(&self) -> &[ObjectId] {
        self.linked.first().map_or(&[], Vec::as_slice)
    }

    /// One more than the highest [`ObjectId::index`] so far.
    pub(crate) fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(crate) fn world_bounds(&self, id: ObjectId) -> Aabb {
        self.slots[id.index()].world_bounds
    }

    /// The solid models whose boxes overlap `bounds`.
    pub(crate) fn solid_within(&self, bounds: Aabb) -> impl Iterator<Item = (ObjectId, ModelId, &Pose)> {
        let near = self.solid.iter().filter(move |&&id| self.world_bounds(id).overlaps(bounds));
        near.filter_map(|&id| self.get(id).and_then(|object| Some((id, object.model?, &object.pose))))
    }

    fn link(&mut self, world: &World, id: ObjectId, object: Object) {
        let slot = &mut self.slots[id.index()];
        slot.object = Some(object);
        slot.world_bounds = object.world_bounds();
        if object.solid && object.model.is_some() {
            // Kept in order, so that ties between objects do not depend on which moved last.
            self.solid.insert(self.solid.partition_point(|&other| other < id), id);
        }
        if slot.world_bounds.is_empty() {
            return;
        }
        self.linked.resize_with(self.linked.len().max(world.level.tree.cells.len() + 1), Vec::new);
        let _ = world.try_each_place(&slot.world_bounds.into(), |place| {
            let list = place.map_or(0, |cell| cell.0 + 1);
            if self.linked[list as usize].last() != Some(&id) {
                self.linked[list as usize].push(id);
                slot.links.push(list);
            }
            ControlFlow::Continue(())
        });
    }

    fn unlink(&mut self, id: ObjectId) {
        let slot = &mut self.slots[id.index()];
        slot.object = None;
        if let Ok(at) = self.solid.binary_search(&id) {
            self.solid.remove(at);
        }
        for list in slot.links.drain(..) {
            let list = &mut self.linked[list as usize];
            if let Some(at) = list.iter().position(|&other| other == id) {
                list.swap_remove(at);
            }
        }
    }
}
