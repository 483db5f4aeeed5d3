//! Baked light: how bright each style is now, and the light on things that move.

use crate::World;
use glam::{IVec3, Vec3};
use portcullis_format::{Bake, Exposure, FULL_LIGHT, HdrColour, NO_STYLE};

/// Quake's animated styles, ten letters to a second: `a` is dark, `m` is normal and `z` is about double.
const PATTERNS: [&[u8]; 12] = [
    b"m",
    b"mmnmmommommnonmmonqnmmo",
    b"abcdefghijklmnopqrstuvwxyzyxwvutsrqponmlkjihgfedcba",
    b"mmmmmaaaaammmmmaaaaaabcdefgabcdefg",
    b"mamamamamama",
    b"jklmnopqrstuvwxyzyxwvutsrqponmlkj",
    b"nmonqnmomnmomomno",
    b"mmmaaaabcdefgmmmmaaaammmaamm",
    b"mmmaaammmaaammmabcdefaaaammmmabcdefmmmaaaa",
    b"aaaaaaaazzzzzzzz",
    b"mmamammmmammamamaaamammma",
    b"abcdefghijklmnopqrrqponmlkjihgfedcba",
];

/// [`tone_mapped`] leaves light below this as it is.
pub const SHOULDER: f32 = 0.6;

/// Linear light of any brightness, as one below 1. Physical light is shown this way.
#[inline]
pub fn tone_mapped(light: Vec3) -> Vec3 {
    let above = (light - SHOULDER).max(Vec3::ZERO);
    light.min(Vec3::splat(SHOULDER)) + above / (1.0 + above / (1.0 - SHOULDER))
}

/// How bright each light style is, by its number; 1 is as it was baked. A game switches a light by writing here.
#[derive(Clone, Debug, PartialEq)]
pub struct LightStyles(pub [f32; 256]);

impl LightStyles {
    /// As the level starts: every style steady, and those that start off at zero.
    pub fn new(world: &World) -> Self {
        let mut styles = [1.0; 256];
        for &style in world.level.light.off_styles.iter().chain(&[NO_STYLE]) {
            styles[usize::from(style)] = 0.0;
        }
        Self(styles)
    }

    /// Sets styles 0 to 11 as Quake flickers and pulses them.
    pub fn animate(&mut self, seconds: f32) {
        for (style, pattern) in self.0.iter_mut().zip(PATTERNS) {
            *style = f32::from(pattern[(seconds * 10.0) as usize % pattern.len()] - b'a') / f32::from(b'm' - b'a');
        }
    }
}

/// The light around a point: what the colours of surfaces that face +x, -x, +y, -y, +z and -z are multiplied by.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AmbientCube(pub [Vec3; 6]);

impl AmbientCube {
    /// The light on a surface that faces along `normal`.
    pub fn facing(&self, normal: Vec3) -> Vec3 {
        let shares = normal * normal / normal.length_squared().max(f32::MIN_POSITIVE);
        (0..3).map(|axis| self.0[2 * axis + usize::from(normal[axis] < 0.0)] * shares[axis]).sum()
    }
}

impl World<'_> {
    /// What the colour of a surface at `point` that faces along `normal` is multiplied by.
    pub fn light_at(&self, point: Vec3, normal: Vec3) -> Option<Vec3> {
        self.ambient_cube(point).map(|cube| cube.facing(normal))
    }

    /// The light for a whole model at `point`, blended from the probes around it. `None` where there are none: in an
    /// unlit level, and deep in a wall.
    pub fn ambient_cube(&self, point: Vec3) -> Option<AmbientCube> {
        let side = |[red, green, blue, _]: [u8; 4]| Vec3::new(red.into(), green.into(), blue.into()) / FULL_LIGHT;
        self.blend_probes(point, |probe| Some(self.level.light.probes.get(probe)?.sides.map(side)))
    }

    /// How the level's light is scaled, if that is physical, as a mesh's is.
    pub fn exposure(&self) -> Option<Exposure> {
        self.level.light.exposure.first().copied()
    }

    /// The lightmaps in linear light with high dynamic range, laid out as the usual atlas. Empty without an
    /// [`exposure`](Self::exposure).
    pub fn hdr_atlas(&self) -> &[HdrColour] {
        &self.level.light.hdr_atlas
    }

    /// As [`ambient_cube`](Self::ambient_cube), in linear light with high dynamic range. `None` also without an
    /// [`exposure`](Self::exposure).
    pub fn hdr_ambient_cube(&self, point: Vec3) -> Option<AmbientCube> {
        self.blend_probes(point, |probe| Some(self.level.light.hdr_probes.get(probe)?.map(HdrColour::get)))
    }

    /// `sides` gives the light of the probe with an index.
    fn blend_probes(&self, point: Vec3, sides: impl Fn(usize) -> Option<[Vec3; 6]>) -> Option<AmbientCube> {
        let light = &self.level.light;
        let &Bake { probe_origin, probe_spacing, probe_counts, .. } = light.bake.first()?;
        let last = probe_counts.as_vec3() - 1.0;
        let place = ((point - probe_origin) / probe_spacing).min(last).max(Vec3::ZERO);
        let mut sums = [Vec3::ZERO; 6];
        let mut total = 0.0;
        for corner in
            (0..8).map(|corner| place.floor() + IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2).as_vec3())
        {
            let [x, y, z] = corner.as_uvec3().to_array();
            let counts = probe_counts;
            let index = z.wrapping_mul(counts.y).wrapping_add(y).wrapping_mul(counts.x).wrapping_add(x);
            let found = light.probe_places.binary_search(&index).ok().filter(|_| corner.cmple(last).all());
            let Some(probe) = found.and_then(&sides) else { continue };
            // A probe on the far side of a wall counts only if there is no other.
            let position = probe_origin + corner * probe_spacing;
            let is_hidden = self.cast_ray(point, position, crate::Contents::OPAQUE).is_some();
            let weight = ((1.0 - (corner - place).abs()).element_product() + 1e-4) * if is_hidden { 1e-8 } else { 1.0 };
            for (sum, side) in sums.iter_mut().zip(probe) {
                *sum += side * weight;
            }
            total += weight;
        }
        (total > 0.0).then(|| AmbientCube(sums.map(|sum| sum / total)))
    }
}
