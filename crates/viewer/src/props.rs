//! Animated copies of brush entities, kept in a scene tree.

use crate::draws::{Draw, DrawList};
use glam::{Quat, Vec3};
use portcullis_runtime::spatial::{Error, Mesh, Motion, Opacity, Playback, SceneNode, SceneTree, Transform, Visible};
use portcullis_runtime::{EntityView, Frame, ModelId, Object, Objects, Pose, View, World};
use std::f32::consts::TAU;
use std::sync::Arc;

/// The most copies in one level.
const COPY_LIMIT: usize = 100_000;
/// Seconds in which a copy spins once, and rises and falls once.
const SPIN_SECONDS: f32 = 4.0;

/// The brush entities that have a `_copies` key, each shown as a turning ring of that many copies.
#[derive(Clone)]
pub struct Props {
    /// A node that has a mesh holds the model to draw for it.
    pub scene: SceneTree<Option<ModelId>>,
    /// What the last frame saw.
    pub visible: Visible,
}

impl Props {
    /// Takes the props out of `objects`. One whose keys give no sound motion stays there as it was built.
    pub fn take_from(world: &World, objects: &mut Objects) -> Self {
        let mut scene = SceneTree::default();
        let mut room = COPY_LIMIT;
        for (id, object) in objects.iter().map(|(id, object)| (id, *object)).collect::<Vec<_>>() {
            let model = object.model.and_then(|model| world.level().tree.models.get(model.index()));
            let Some(entity) = model.and_then(|model| world.entity(model.entity)) else { continue };
            let copies = entity.parse::<usize>("_copies").unwrap_or(0).min(room);
            if copies > 0 && add_ring(&mut scene, world, &entity, &object, copies).is_ok() {
                objects.remove(id);
                room -= copies;
            }
        }
        let mut props = Self { scene, visible: Visible::default() };
        props.play(0.0);
        props
    }

    /// Puts them where they are `seconds` after the start.
    pub fn play(&mut self, seconds: f32) {
        // A copy that a map's numbers throw to infinity is just not drawn.
        let _ = self.scene.animate(seconds.into()).and_then(|()| self.scene.update());
    }

    /// `frame` has been culled for `view`.
    pub(crate) fn cull(&mut self, world: &World, frame: &Frame, view: &View) {
        frame.cull_scene(world, view, &self.scene, None, &mut self.visible);
    }

    /// Adds the visible ones to the level's draws. Opaque copies of one batch come in a row, to be drawn as instances.
    pub(crate) fn add_draws(&self, world: &World, list: &mut DrawList) {
        let draws_of = |&id| {
            let placed = self.scene.get(id).and_then(|node| node.data).zip(self.scene.world_transform(id));
            placed.into_iter().flat_map(|(model, transform)| {
                let (_, rotation, position) = transform.to_scale_rotation_translation();
                let pose = Pose { position, rotation };
                let built = world.level().tree.models.get(model.index());
                let probe = built.and_then(|built| world.ambient_cube(pose.to_world(built.bounds.centre())));
                world.model_batches(model).map(move |batch| Draw { probe, ..Draw::new(world, batch, pose) })
            })
        };
        let all = self.visible.opaque.iter().chain(&self.visible.translucent).flat_map(draws_of);
        let (translucent, mut opaque): (Vec<_>, Vec<_>) = all.partition(Draw::is_translucent);
        opaque.sort_by_key(|draw| draw.indices.first);
        list.draws.splice(..0, opaque);
        list.draws.extend(translucent);
    }
}

/// A full turn about z in `seconds`, clockwise if they are negative, during which it rises and falls by `bob`.
fn turn(seconds: f32, bob: f32) -> Result<Arc<Motion>, Error> {
    let keyframe = |step: u8| {
        let share = f32::from(step) / 16.0;
        let rotation = Quat::from_rotation_z((share * TAU).copysign(seconds));
        (share * seconds.abs(), Transform { rotation, ..Transform::at(Vec3::Z * bob * (share * TAU).sin()) })
    };
    Motion::new((0..=16).map(keyframe), Playback::Loop).map(Arc::new)
}

/// A hub that turns, and on it for each copy an arm that spins and bobs, which carries the model.
fn add_ring(
    scene: &mut SceneTree<Option<ModelId>>,
    world: &World,
    entity: &EntityView,
    object: &Object,
    copies: usize,
) -> Result<(), Error> {
    let level_mesh = &world.level().mesh;
    let batches = || object.model.into_iter().flat_map(|model| world.model_batches(model));
    let corner = |index: u32| level_mesh.vertices.get(index as usize).map_or(Vec3::NAN, |vertex| vertex.position);
    let triangles = batches().flat_map(|batch| batch.indices.of(&level_mesh.indices).as_chunks::<3>().0);
    let mesh = Some(Mesh::new(triangles.map(|indices| indices.map(corner)))?);
    let is_translucent = batches().any(|batch| Draw::new(world, batch, object.pose).is_translucent());
    let opacity = if is_translucent { Opacity::Translucent } else { Opacity::Opaque };

    let radius = entity.number("_radius").unwrap_or(64.0);
    let speed = entity.number("_speed").unwrap_or(20.0);
    let centre = object.bounds.centre();
    let spin = turn(SPIN_SECONDS, entity.number("_bob").unwrap_or(8.0))?;
    let motion = turn(360.0 / speed, 0.0).ok();
    let hub = scene.add(
        None,
        SceneNode { transform: Transform::at(object.pose.to_world(centre)), motion, ..Default::default() },
    )?;
    for share in (0..copies).map(|copy| copy as f32 / copies as f32) {
        let transform = Transform::at(Quat::from_rotation_z(share * TAU) * Vec3::X * radius);
        let arm = SceneNode {
            transform,
            motion: Some(spin.clone()),
            time_offset: 3.0 * share * SPIN_SECONDS,
            ..Default::default()
        };
        let arm = scene.add(Some(hub), arm)?;
        let model = SceneNode {
            transform: Transform::at(-centre),
            mesh: mesh.clone(),
            opacity,
            data: object.model,
            ..Default::default()
        };
        scene.add(Some(arm), model)?;
    }
    Ok(())
}
