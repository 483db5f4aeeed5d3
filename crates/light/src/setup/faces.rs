//! What each face does with light: how it takes it, blocks it and reflects it.

use crate::space::Space;
use glam::Vec3;
use portcullis_format::lights::{Lights, ModelLight, Settings, Shading, Shadow, Smoothing};
use portcullis_format::{MaterialFlags, MaterialId, ModelId, SurfaceFlags, TriangleId};
use rustc_hash::FxHashMap;

/// The receiver of one side of a probe, and that of a point which faces every way.
pub const PROBE: u32 = 0;
pub const POINT: u32 = 1;

/// How a face takes light. Samples that share one are lit together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Receiver {
    pub model: ModelId,
    /// Zero if it ignores every light.
    pub channels: u32,
    pub is_two_sided: bool,
    /// Whether it is a point in the open, which turns the nearest of its six sides to each light.
    pub is_point: bool,
    pub is_mottled: bool,
    pub takes_dirt: bool,
    pub minimum: Vec3,
    /// A glowing surface's light on itself, which dirt does not dim.
    pub own_light: Vec3,
    pub maximum: f32,
    pub saturation: f32,
}

/// A face's part in the bake.
#[derive(Clone, Copy, Debug)]
pub struct FaceRole {
    /// In [`Faces::receivers`].
    pub receiver: u32,
    pub model: ModelId,
    pub material: MaterialId,
    pub flags: MaterialFlags,
    pub takes_light: bool,
    pub shadow: Shadow,
    /// The channels of the lights that it blocks.
    pub channels: u32,
    pub reflects: bool,
    pub opacity: f32,
    pub luxel_size: Option<f32>,
    pub texel_step: Option<u32>,
    pub smoothing: Option<Smoothing>,
}

pub struct Faces {
    roles: Vec<FaceRole>,
    /// For each face, its index in `roles`.
    face_roles: Vec<u32>,
    /// [`PROBE`] and [`POINT`] come first.
    pub receivers: Vec<Receiver>,
    /// For each model, the shadow that it casts.
    pub shadows: Vec<Shadow>,
    /// The triangles of models that a BSP cannot hold, with the channels of the lights that each blocks.
    pub faceless_casters: Vec<(TriangleId, u32)>,
}

/// What faces must have in common to share a role.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    shading: u32,
    material: MaterialId,
    model: ModelId,
    is_unlit: bool,
    is_shadowless: bool,
    own_light_bits: [u32; 3],
}

impl Receiver {
    fn open_space(settings: &Settings) -> Self {
        Self {
            model: ModelId::WORLD,
            channels: 1,
            is_two_sided: false,
            is_point: false,
            is_mottled: false,
            takes_dirt: false,
            minimum: settings.minimum,
            own_light: Vec3::ZERO,
            maximum: settings.maximum,
            saturation: 1.0,
        }
    }

    fn new(shading: &Shading, model: ModelId, own_light: Vec3) -> Self {
        let Shading { is_two_sided, is_mottled, takes_dirt, minimum, maximum, saturation, .. } = *shading;
        let channels = if shading.ignores_lights { 0 } else { shading.channels };
        Self {
            model,
            channels,
            is_two_sided,
            is_point: false,
            is_mottled,
            takes_dirt,
            minimum,
            own_light,
            maximum,
            saturation,
        }
    }
}

fn faceless_casters(Space { scene, tree, .. }: &Space, lights: &Lights) -> Vec<(TriangleId, u32)> {
    if tree.faces.iter().any(|face| face.triangle.some().is_some()) {
        return Vec::new();
    }
    let caster = |index: usize| {
        let surface = scene.triangles[index].surface.index();
        let shading = &lights.shadings[lights.surface_shadings[surface] as usize];
        let is_drawn = !scene.surfaces[surface].flags.contains(SurfaceFlags::NO_DRAW);
        (is_drawn && shading.casts_shadow).then_some((TriangleId::new(index), shading.channels))
    };
    scene.instances.iter().flat_map(|instance| instance.triangles.range()).filter_map(caster).collect()
}

impl Faces {
    /// `own_light` has each face's light on itself.
    pub fn new(space: &Space, lights: &Lights, models: &[ModelLight], own_light: &[Vec3]) -> Self {
        let Space { scene, tree, .. } = space;
        let open_space = Receiver::open_space(&lights.settings);
        let mut faces = Self {
            roles: Vec::new(),
            face_roles: vec![0; tree.faces.len()],
            receivers: vec![open_space, Receiver { is_point: true, ..open_space }],
            shadows: models.iter().map(|model| model.shadow).collect(),
            faceless_casters: faceless_casters(space, lights),
        };
        let mut is_shadowless = vec![false; scene.sides.len()];
        for brush in &lights.shadowless_brushes {
            is_shadowless[scene.brushes[brush.index()].sides.range()].fill(true);
        }

        let mut known = FxHashMap::default();
        for placed in space.faces() {
            let surface = &scene.surfaces[placed.face.surface.index()];
            let kind = Kind {
                shading: lights.surface_shadings[placed.face.surface.index()],
                material: surface.material,
                model: placed.model,
                is_unlit: surface.flags.contains(SurfaceFlags::UNLIT),
                is_shadowless: is_shadowless.get(placed.face.side.index()) == Some(&true),
                own_light_bits: own_light[placed.index].to_array().map(f32::to_bits),
            };
            let flags = scene.materials[surface.material.index()].flags;
            let shading = &lights.shadings[kind.shading as usize];
            faces.face_roles[placed.index] = *known.entry(kind).or_insert_with(|| faces.add_role(kind, shading, flags));
        }
        faces
    }

    fn add_role(&mut self, kind: Kind, shading: &Shading, flags: MaterialFlags) -> u32 {
        let Kind { model, material, .. } = kind;
        let receiver = self.add_receiver(Receiver::new(shading, model, kind.own_light_bits.map(f32::from_bits).into()));
        let casts_shadow = shading.casts_shadow && !kind.is_shadowless;
        self.roles.push(FaceRole {
            receiver,
            model,
            material,
            flags,
            takes_light: !flags.contains(MaterialFlags::SKY) && !kind.is_unlit,
            shadow: if casts_shadow { self.shadows[model.index()] } else { Shadow::None },
            channels: shading.channels,
            reflects: shading.reflects,
            opacity: shading.opacity,
            luxel_size: shading.luxel_size,
            texel_step: shading.texel_step,
            smoothing: shading.smoothing,
        });
        self.roles.len() as u32 - 1
    }

    fn add_receiver(&mut self, receiver: Receiver) -> u32 {
        // Models come in order, so an equal receiver is among the last.
        let mut recent = self.receivers.iter().enumerate().rev().take_while(|(_, known)| known.model == receiver.model);
        if let Some((index, _)) = recent.find(|(_, known)| **known == receiver) {
            return index as u32;
        }
        self.receivers.push(receiver);
        self.receivers.len() as u32 - 1
    }

    #[inline]
    pub fn of(&self, face: usize) -> &FaceRole {
        &self.roles[self.face_roles[face] as usize]
    }

    pub fn receiver_of(&self, face: usize) -> &Receiver {
        &self.receivers[self.of(face).receiver as usize]
    }
}
