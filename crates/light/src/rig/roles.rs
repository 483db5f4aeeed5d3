//! What each face does with light: how it takes it, blocks it and reflects it.

use super::keys::{ANY, Keys, NOT_NEGATIVE, Reader};
use super::settings::{Minimum, Settings};
use super::switches::Switches;
use crate::paint;
use crate::space::Space;
use glam::Vec3;
use portcullis_format::{Contents, EntityId, MaterialFlags, MaterialId, ModelId, SurfaceFlags};
use rustc_hash::FxHashMap;

/// In degrees, the sharpest crease that `_phong` alone smooths.
const PHONG_ANGLE: f32 = 89.0;

/// How a face takes light. Samples that share one are lit together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Receiver {
    pub model: ModelId,
    /// Zero if it ignores every light.
    pub channels: u32,
    pub is_two_sided: bool,
    pub takes_dirt: bool,
    pub minimum: Vec3,
    /// A minimum that dirt does not dim.
    pub glow: Vec3,
    pub maximum: f32,
    pub saturation: f32,
}

/// Which models a face shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shadow {
    None,
    All,
    /// These two, of which either may be `NONE`.
    Only([ModelId; 2]),
    /// All, and what it blocks is stored under this style.
    Switched(u8),
}

/// Which neighbours a face is shaded smoothly with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Smoothing {
    pub group: u32,
    /// The cosines of the sharpest convex crease and the sharpest concave one.
    pub cosines: [f32; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Role {
    /// In [`Roles::receivers`].
    pub receiver: u32,
    pub model: ModelId,
    pub material: MaterialId,
    pub flags: MaterialFlags,
    pub takes_light: bool,
    pub shadow: Shadow,
    /// The channels of the lights that it blocks.
    pub channels: u32,
    pub reflects: bool,
    pub smoothing: Option<Smoothing>,
}

pub struct Roles {
    roles: Vec<Role>,
    /// For each face, its role.
    faces: Vec<u32>,
    /// The first is for points in open space.
    pub receivers: Vec<Receiver>,
    /// For each model, the shadow that it casts.
    pub shadows: Vec<Shadow>,
}

impl Receiver {
    fn plain(settings: &Settings) -> Self {
        Self {
            model: ModelId::WORLD,
            channels: 1,
            is_two_sided: false,
            takes_dirt: false,
            minimum: settings.minimum.colour * settings.minimum.level,
            glow: Vec3::ZERO,
            maximum: settings.maximum,
            saturation: 1.0,
        }
    }
}

impl Smoothing {
    fn read(keys: Keys) -> Option<Self> {
        let angle = |name| keys.number(name, NOT_NEGATIVE).filter(|&angle| angle > 0.0);
        let convex = angle("phong_angle").or(keys.is_on("phong").then_some(PHONG_ANGLE))?;
        let cosines = [convex, angle("phong_angle_concave").unwrap_or(convex)];
        let cosines = cosines.map(|angle| angle.min(179.0).to_radians().cos() - 1e-5);
        Some(Self { group: keys.mask("phong_group").unwrap_or(0), cosines })
    }
}

/// The shadow of the brush entity `model`.
fn shadow(reader: &Reader, switches: &Switches, model: ModelId, keys: Keys) -> Shadow {
    let controls = |light: &Keys| light.is_light() && light.text("switchableshadow_target") == keys.text("targetname");
    let controller = || {
        keys.text("targetname").and_then(|_| reader.all().filter(|light| switches.of(*light).is_some()).find(controls))
    };
    let pick = |name, model| if keys.is_on(name) { model } else { ModelId::NONE };
    let only = [pick("shadowself|selfshadow", model), pick("shadowworldonly", ModelId::WORLD)];
    if let Some(style) = switches.of(keys).or_else(|| switches.of(controller()?)) {
        Shadow::Switched(style)
    } else if keys.is_on("shadow") || keys.mask("object_channel_mask").is_some_and(|mask| mask != 1) {
        Shadow::All
    } else if only == [ModelId::NONE; 2] {
        Shadow::None
    } else {
        Shadow::Only(only)
    }
}

impl Roles {
    /// `glow` is each face's own light.
    pub fn read(reader: &Reader, space: &Space, settings: &Settings, switches: &Switches, glow: &[Vec3]) -> Self {
        let Space { scene, tree, .. } = space;
        let models = tree.models.iter().enumerate().skip(1);
        let shadows = models.map(|(id, model)| shadow(reader, switches, ModelId::new(id), reader.of(model.entity)));
        let mut roles = Self {
            roles: Vec::new(),
            faces: vec![0; tree.faces.len()],
            receivers: vec![Receiver::plain(settings)],
            shadows: [Shadow::All].into_iter().chain(shadows).collect(),
        };

        // Illusionary detail casts no shadow unless it asks to.
        let mut is_faint = vec![false; scene.sides.len()];
        for brush in scene.brushes.iter().filter(|brush| brush.contents == Contents::ILLUSIONARY) {
            is_faint[brush.sides.range()]
                .fill(brush.model == ModelId::WORLD && !reader.of(brush.entity).is_on("shadow"));
        }
        let mut known = FxHashMap::default();
        for (index, model, face) in space.faces() {
            let surface = &scene.surfaces[face.surface.index()];
            let is_faint = is_faint.get(face.side.index()) == Some(&true);
            let is_unlit = surface.flags.contains(SurfaceFlags::UNLIT);
            let kind =
                (surface.keys, surface.material, is_unlit, model, is_faint, glow[index].to_array().map(f32::to_bits));
            roles.faces[index] = *known.entry(kind).or_insert_with(|| {
                // The world's keys are settings for the whole level, and say nothing of its own faces.
                let keys = reader.of(if surface.keys == EntityId(0) { EntityId::NONE } else { surface.keys });
                let mut role = roles.role(reader, keys, settings, model, surface.material, glow[index]);
                role.takes_light &= !is_unlit;
                role.shadow = if is_faint { Shadow::None } else { role.shadow };
                roles.roles.push(role);
                roles.roles.len() as u32 - 1
            });
        }
        roles
    }

    fn role(
        &mut self,
        reader: &Reader,
        keys: Keys,
        settings: &Settings,
        model: ModelId,
        id: MaterialId,
        glow: Vec3,
    ) -> Role {
        let material = &reader.scene.materials[id.index()];
        let channels = keys.mask("object_channel_mask").unwrap_or(1);
        let own = Minimum::read(keys, "minlight");
        let minimum = if own.level > settings.minimum.level { own } else { settings.minimum };
        let excluded = ["minlight_exclude", "minlight_exclude2", "minlight_exclude3"].map(|name| keys.text(name));
        let is_excluded = excluded.into_iter().flatten().any(|name| paint::is_named(reader.scene, material, name));
        let is_liquid = material.flags.contains(MaterialFlags::LIQUID);
        let receiver = Receiver {
            model,
            channels: if keys.is_on("lightignore") { 0 } else { channels },
            is_two_sided: keys.number("light_twosided", ANY).map_or(is_liquid, |both| both > 0.0),
            takes_dirt: keys.switch("dirt") != Some(false),
            minimum: if is_excluded || own.level < 0.0 { Vec3::ZERO } else { minimum.colour * minimum.level },
            glow,
            maximum: keys.number("maxlight", NOT_NEGATIVE).filter(|&most| most > 0.0).unwrap_or(settings.maximum),
            saturation: keys.number("lightcolorscale", NOT_NEGATIVE).unwrap_or(1.0).min(1.0),
        };
        // Models come in order, so an equal receiver is among the last.
        let mut recent = self.receivers.iter().enumerate().rev().take_while(|(_, known)| known.model == model);
        let known = recent.find(|(_, known)| **known == receiver).map(|(index, _)| index);
        self.receivers.extend(known.is_none().then_some(receiver));
        let is_clear = is_liquid || material.flags.contains(MaterialFlags::TRANSLUCENT);
        Role {
            receiver: known.unwrap_or(self.receivers.len() - 1) as u32,
            model,
            material: id,
            flags: material.flags,
            takes_light: !material.flags.contains(MaterialFlags::SKY),
            shadow: if is_clear || keys.switch("shadow") == Some(false) {
                Shadow::None
            } else {
                self.shadows[model.index()]
            },
            channels,
            reflects: channels == 1 && keys.switch("bounce") != Some(false),
            smoothing: Smoothing::read(keys).or_else(|| Smoothing::read(reader.of(EntityId(0)))),
        }
    }

    #[inline]
    pub fn of(&self, face: usize) -> &Role {
        &self.roles[self.faces[face] as usize]
    }
}
