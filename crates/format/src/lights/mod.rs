//! A scene's lights, in no game's terms. The parse stage reads them from the entities, and the light stage bakes them.
//!
//! Brightness is on Quake's scale, on which 256 shows a texture at its own colour.

mod physical;

pub use physical::{Physical, PhysicalLamp, PhysicalSun};

use crate::{BrushId, EntityId, MaterialId, ModelId, Scene, SurfaceId};
use glam::Vec3;

/// All that a scene says about light.
#[derive(Clone, Debug)]
pub struct Lights {
    /// What holds for the whole level.
    pub settings: Settings,
    /// Lights that stand at a point.
    pub lamps: Vec<PointLight>,
    /// Lights that come from the sky.
    pub suns: Vec<Sun>,
    /// Surfaces that give light.
    pub surfaces: Vec<SurfaceLight>,
    /// Each distinct way in which a surface takes light.
    pub shadings: Vec<Shading>,
    /// For each of the scene's surfaces, its index in [`shadings`](Self::shadings).
    pub surface_shadings: Vec<u32>,
    /// For each model, where it stands and what it shadows.
    pub models: Vec<ModelLight>,
    /// The brushes whose faces cast no shadow, whatever their model does.
    pub shadowless_brushes: Vec<BrushId>,
    /// The styles that switch lights and shadows.
    pub switches: Switches,
    /// The lights of a mesh scene, which then has no other lamps, suns or glowing surfaces.
    pub physical: Option<Physical>,
}

/// How light behaves throughout a level.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The least light anywhere.
    pub minimum: Vec3,
    /// How ambient occlusion dims the minimum.
    pub minimum_dirt: Option<Dirt>,
    /// Whether the minimum is added to the other light, and is not a floor under it.
    pub adds_minimum: bool,
    /// Whether neighbouring samples seek ambient occlusion in different directions, which trades bands for noise.
    pub scatters_dirt: bool,
    /// The most that a lightmap may hold; zero for no limit.
    pub maximum: f32,
    /// Multiplies all light as it is stored.
    pub range: f32,
    /// Stored light is raised to one over this.
    pub gamma: f32,
    /// In units, how far away a surface still occludes.
    pub dirt_depth: f32,
    /// The cosine of the widest angle from the normal at which occlusion is sought.
    pub dirt_cosine: f32,
    /// How often light is reflected.
    pub bounces: u32,
    /// Multiplies each reflection.
    pub bounce_scale: f32,
    /// From 0, where every surface reflects as mid grey, to 1, where it has its texture's colour.
    pub bounce_colour: f32,
    /// Whether animated and switched light is reflected too.
    pub bounces_styles: bool,
    /// How ambient occlusion dims reflected light.
    pub bounce_dirt: Option<Dirt>,
    /// The distance between an atlas's luxels; `None` leaves it to the baker.
    pub luxel_size: Option<f32>,
}

/// How ambient occlusion, which mappers call dirt, dims a light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dirt {
    /// Multiplies the occlusion.
    pub scale: f32,
    /// The occlusion's exponent.
    pub gain: f32,
}

/// What every kind of light has.
#[derive(Clone, Copy, Debug)]
pub struct Emission {
    /// Negative for a light that takes light away.
    pub strength: f32,
    /// Red, green and blue, from 0 to 1.
    pub colour: Vec3,
    /// The style that it is stored under.
    pub style: u8,
    /// From 0, where the angle at which light arrives does not matter, to 1 for Lambert's law.
    pub angle_scale: f32,
    /// How ambient occlusion dims it.
    pub dirt: Option<Dirt>,
    /// How much of it is reflected.
    pub bounce: f32,
}

/// How a lamp's light weakens with distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Falloff {
    /// By one for each unit.
    Linear,
    /// As 128 over the distance.
    Inverse,
    /// As the square of that.
    InverseSquare,
    /// Not at all.
    Constant,
    /// Not at all, but it only raises what is darker.
    Minimum,
    /// Inverse square from a point 128 units farther off, and so never above the light's own value.
    SoftInverseSquare,
    /// Inverse square from a piece of surface of this area.
    Area(f32),
}

/// A spotlight's cone.
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    /// The way that it shines, of unit length.
    pub axis: Vec3,
    /// The cosines of the angles from the axis at which the light begins, and at which it is full.
    pub cosines: [f32; 2],
    /// Whether the light is also multiplied by the cosine of its angle from the axis.
    pub dims_off_axis: bool,
}

/// Light from one point.
#[derive(Clone, Copy, Debug)]
pub struct Lamp {
    /// What it gives.
    pub emission: Emission,
    /// Where it stands.
    pub position: Vec3,
    /// How it weakens.
    pub falloff: Falloff,
    /// Multiplies distances.
    pub fade: f32,
    /// `None` if it shines every way.
    pub cone: Option<Cone>,
    /// The channels of the surfaces that it lights, one bit each.
    pub lights: u32,
    /// The channels of the surfaces that shadow it.
    pub blocked_by: u32,
    /// The picture that it throws.
    pub projection: Option<Projection>,
}

/// A picture that a lamp throws, as a slide projector does.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    /// Whose picture it is.
    pub material: MaterialId,
    /// Rightward, downward and forward. Over the last, the first two run from -1 to 1 across the picture.
    pub axes: [Vec3; 3],
}

/// A lamp, which may be spread over a ball to soften its shadows.
#[derive(Clone, Copy, Debug)]
pub struct PointLight {
    /// The whole of it.
    pub lamp: Lamp,
    /// The ball's radius; zero for a point.
    pub radius: f32,
    /// How many lamps fill the ball at full quality.
    pub samples: u32,
}

/// Light from the sky.
#[derive(Clone, Copy, Debug)]
pub struct Sun {
    /// What it gives in all.
    pub emission: Emission,
    /// Where in the sky it is.
    pub shape: SunShape,
    /// If only sky faces with the name of this material let it in.
    pub through: Option<MaterialId>,
}

/// The part of the sky that a [`Sun`] fills.
#[derive(Clone, Copy, Debug)]
pub enum SunShape {
    /// A disc.
    Disc {
        /// The yaw and pitch along which its light travels, in radians.
        angles: [f32; 2],
        /// Its radius, in degrees.
        penumbra: f32,
    },
    /// The upper half.
    UpperDome,
    /// The lower half.
    LowerDome,
}

/// Light from every face of some surfaces.
#[derive(Clone, Debug)]
pub struct SurfaceLight {
    /// In order.
    pub surfaces: Vec<SurfaceId>,
    /// What each point of light is like, but for its place.
    pub light: PointLight,
    /// How the faces shine.
    pub kind: SurfaceLightKind,
}

/// How a [`SurfaceLight`] shines.
#[derive(Clone, Copy, Debug)]
pub enum SurfaceLightKind {
    /// Copies of the lamp stand over the faces.
    Copies {
        /// In units, how far in front.
        offset: f32,
        /// The [cosines](Cone::cosines) of a cone along each face's normal, if they are spotlights.
        spot: Option<[f32; 2]>,
    },
    /// The faces are area lights.
    Glow {
        /// Whether the texture's mean colour replaces the lamp's.
        takes_texture_colour: bool,
        /// How their light depends on the angle from their normal.
        spread: Spread,
        /// The light on the faces themselves, over the lamp's strength.
        own_light: f32,
    },
}

/// How the light of a glowing surface depends on the angle from its normal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// By its cosine, as that of real surfaces does.
    Cosine,
    /// Half by its cosine, and half not at all.
    Wide,
    /// Not at all.
    Even,
}

/// How a surface takes, blocks and reflects light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shading {
    /// Its channels, one bit each.
    pub channels: u32,
    /// Whether it takes only its minimum.
    pub ignores_lights: bool,
    /// Whether it takes light from behind too.
    pub is_two_sided: bool,
    /// Whether ambient occlusion dims it.
    pub takes_dirt: bool,
    /// The least light on it.
    pub minimum: Vec3,
    /// The most that its lightmaps may hold; zero for no limit.
    pub maximum: f32,
    /// From 0 for grey light to 1.
    pub saturation: f32,
    /// Whether it casts the shadow of its model.
    pub casts_shadow: bool,
    /// Under 1 for glass, which casts a shadow of its own colour.
    pub opacity: f32,
    /// Whether its minimum is uneven.
    pub is_mottled: bool,
    /// In units, how far apart the luxels of its second lightmap are, if it has a size of its own.
    pub luxel_size: Option<f32>,
    /// In texels, how far apart they are if they follow its texture.
    pub texel_step: Option<u32>,
    /// Whether light bounces off it.
    pub reflects: bool,
    /// `None` if it is shaded flat.
    pub smoothing: Option<Smoothing>,
}

/// Which neighbours a face is shaded smoothly with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Smoothing {
    /// Only faces of the same group are.
    pub group: u32,
    /// The cosines of the sharpest convex crease that is smoothed, and of the sharpest concave one.
    pub cosines: [f32; 2],
}

/// A model as light sees it.
#[derive(Clone, Copy, Debug)]
pub struct ModelLight {
    /// Where its coordinates start.
    pub origin: Vec3,
    /// What it shadows.
    pub shadow: Shadow,
    /// Where the light is taken that fills in its shadows.
    pub fill: FillLight,
}

/// The light on the parts of a model that are hidden where it was built, and are seen once it moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FillLight {
    /// They stay dark.
    None,
    /// Faces that are wholly buried take the mean of the others.
    Buried,
    /// The light at this place, or at the model's middle, is the least on all of it.
    Minimum(Option<Vec3>),
}

/// Which models a face shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shadow {
    /// None.
    None,
    /// Every one.
    All,
    /// These two, of which either may be `NONE`.
    Only([ModelId; 2]),
    /// Every one, and the light that it blocks is stored under this style.
    Switched(u8),
}

/// The styles that were handed out. A game switches a light by the style in its entity's keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switches(pub Vec<Switch>);

/// An entity that has been given a style.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch {
    /// The light, or the brush entity whose shadow is switched.
    pub entity: EntityId,
    /// The key in which the game looks for the style.
    pub key: &'static str,
    /// The style.
    pub style: u8,
    /// Whether the style is dark as the level starts.
    pub starts_off: bool,
}

impl Switches {
    /// The styles that are dark as the level starts, in order.
    pub fn off_at_first(&self) -> Vec<u8> {
        let mut styles: Vec<u8> = self.0.iter().filter(|switch| switch.starts_off).map(|switch| switch.style).collect();
        styles.sort_unstable();
        styles.dedup();
        styles
    }

    /// Writes the styles into the entities' keys. Doing it again changes nothing.
    pub fn write_into(&self, scene: &mut Scene) {
        for &Switch { entity: id, key, style, .. } in &self.0 {
            let style = style.to_string();
            if scene.value(&scene.entities[id.index()], key) != Some(style.as_bytes()) {
                scene.set_value(id, key.as_bytes(), style.as_bytes());
            }
        }
    }
}

/// The unit vector with this yaw and pitch, in radians.
pub fn direction([yaw, pitch]: [f32; 2]) -> Vec3 {
    Vec3::new(yaw.cos() * pitch.cos(), yaw.sin() * pitch.cos(), pitch.sin())
}
