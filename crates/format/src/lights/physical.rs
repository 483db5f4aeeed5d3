//! Lights in physical units, by the rules of glTF. Colours are linear.

use super::Cone;
use glam::Vec3;

/// The lights of a mesh scene, and its exposure. What glows is in the scene's [finishes](crate::Finish).
#[derive(Clone, Debug)]
pub struct Physical {
    /// Point lights and spotlights.
    pub lamps: Vec<PhysicalLamp>,
    /// Directional lights.
    pub suns: Vec<PhysicalSun>,
    /// The lux that the sky gives to a surface in the open; `None` leaves it to the baker.
    pub sky: Option<f32>,
    /// Multiplies the sky's light.
    pub sky_colour: Vec3,
    /// The candelas on a square metre of a surface whose emission is 1.
    pub emission_nits: f32,
    /// The lux that show a surface at its own colour; `None` has the baker measure the scene.
    pub white: Option<f32>,
    /// Multiplies the light as it is shown.
    pub gain: f32,
    /// The least light that is shown, as a share of white.
    pub minimum: Vec3,
    /// Whether the scene says nothing of light, and is better left without any than black.
    pub may_stay_unlit: bool,
    /// Where players' eyes are as they start.
    pub eyes: Vec<Vec3>,
}

/// Light from one point, which weakens with the square of the distance.
#[derive(Clone, Copy, Debug)]
pub struct PhysicalLamp {
    /// Where it stands.
    pub position: Vec3,
    /// The lux that it gives at a distance of one unit.
    pub intensity: Vec3,
    /// In units, where its light has faded out; may be infinite.
    pub range: f32,
    /// `None` if it shines every way.
    pub cone: Option<Cone>,
    /// The style that it is stored under.
    pub style: u8,
}

/// Light from one direction.
#[derive(Clone, Copy, Debug)]
pub struct PhysicalSun {
    /// The way to it, of unit length.
    pub toward: Vec3,
    /// The lux on a surface that faces it.
    pub illuminance: Vec3,
    /// The style that it is stored under.
    pub style: u8,
}
