//! Lamps spread over the faces that show a texture.

use super::keys::{ANY, Keys, NOT_NEGATIVE};
use super::lamps::{AREA_LIFT, Cone, Falloff, Lamp};
use crate::paint;
use crate::space::Space;
use glam::{DVec3, IVec3, Vec3};
use portcullis_format::{Contents, EntityId, Face, MaterialFlags, ModelId};
use portcullis_geom::{DPlane, polygon};
use std::collections::BTreeMap;

/// The distance between the copies of a template.
const COPY_SPACING: f64 = 128.0;
/// The distance between the points that stand for a glowing surface.
const AREA_SPACING: f64 = 64.0;
/// No piece is cut off that is narrower than this.
const NARROWEST: f64 = 8.0;
/// A surface is cut more coarsely if it would have more pieces than this.
const MOST_PIECES: f64 = 8192.0;
/// A glowing surface's own light, over its strength.
const SELF_LIGHT: f32 = 4.0;

/// Cuts a polygon along the lines of a grid, and gives each piece's centre and area.
fn pieces(points: Vec<DVec3>, spacing: f64, found: &mut impl FnMut(Vec3, f32)) {
    let (low, high) = points.iter().fold((DVec3::MAX, DVec3::MIN), |(low, high), &at| (low.min(at), high.max(at)));
    let cuts = ((low + high) / (2.0 * spacing) + 0.5).floor() * spacing;
    match (0..3).find(|&axis| (cuts[axis] - low[axis]).min(high[axis] - cuts[axis]) >= NARROWEST) {
        Some(axis) => {
            let wall = DPlane { normal: DVec3::AXES[axis], distance: cuts[axis] };
            for wall in [wall, wall.flipped()] {
                pieces(polygon::clip(&points, wall), spacing, found);
            }
        }
        None if points.is_empty() => {}
        None => found((points.iter().sum::<DVec3>() / points.len() as f64).as_vec3(), polygon::area(&points) as f32),
    }
}

/// A light entity with a `_surface` key.
pub struct Template<'r> {
    pub keys: Keys<'r>,
    pub world: Keys<'r>,
    pub lamp: Lamp,
}

impl<'r> Template<'r> {
    /// The lamps on every face that it names. `glow` gets each face that is itself lit by them, with that light.
    pub fn lamps(&self, space: &Space, of: impl Fn(EntityId) -> Keys<'r>, glow: &mut [Vec3]) -> Vec<Lamp> {
        let scene = space.scene;
        let keys = self.keys;
        let name = keys.text("surface").unwrap_or_default();
        let is_named: Vec<bool> =
            scene.materials.iter().map(|material| paint::is_named(scene, material, name)).collect();
        let group = keys.mask("surflight_group").filter(|&group| group != 0);
        let emits = |&(_, model, face): &(usize, ModelId, &Face)| {
            let surface = &scene.surfaces[face.surface.index()];
            // A liquid's surface is drawn from below too, but shines only outward.
            let is_submerged = || {
                let corners = space.corners(model, face);
                let front = (corners.iter().sum::<DVec3>() / corners.len() as f64).as_vec3() + face.plane.normal * 0.5;
                scene.materials[surface.material.index()].flags.contains(MaterialFlags::LIQUID)
                    && space.leaf(ModelId::WORLD, front).contents.intersects(Contents::LIQUID)
            };
            is_named[surface.material.index()]
                && group.is_none_or(|group| of(surface.keys).mask("surflight_group") == Some(group))
                && !is_submerged()
        };
        let faces: Vec<_> = space.faces().filter(emits).collect();
        let area: f64 = faces.iter().map(|&(_, model, face)| polygon::area(&space.corners(model, face))).sum();
        let least_spacing = (area / MOST_PIECES).sqrt();

        let offset = keys.number("surface_offset", ANY).unwrap_or(2.0);
        let is_spot = keys.is_on("surface_spotlight");
        let radiates = keys.number("surface_radiosity", ANY).or(self.world.number("surflight_radiosity", ANY));
        if radiates.is_none_or(|radiates| radiates <= 0.0) {
            let mut lamps = Vec::new();
            for (_, model, face) in faces {
                let normal = face.plane.normal;
                let cone = if is_spot { Some(Cone::read(keys, normal)) } else { self.lamp.cone };
                pieces(space.corners(model, face), COPY_SPACING.max(least_spacing), &mut |centre, _| {
                    lamps.push(Lamp { position: centre + normal * offset, cone, ..self.lamp });
                });
            }
            return lamps;
        }

        // Small pieces that lie together and face one way become one lamp, where the largest of them is.
        let mut merged = BTreeMap::new();
        for alike in faces.chunk_by(|a, b| a.2.surface == b.2.surface) {
            let surface = &scene.surfaces[alike[0].2.surface.index()];
            let (lamp, rescales, self_light) =
                self.radiating(of(surface.keys), || paint::mean_colour(scene, surface.material));
            for &(index, model, face) in alike {
                let axis = face.plane.normal;
                let spacing = AREA_SPACING.max(least_spacing);
                glow[index] = glow[index].max(self_light);
                pieces(space.corners(model, face), spacing, &mut |centre, area| {
                    let place = [centre * 2.0 / spacing as f32, axis * 1.5 + 0.5]
                        .map(|at| IVec3::to_array(&at.floor().as_ivec3()));
                    let cone = Some(Cone { axis, cosines: [if rescales { -1.0 } else { 0.0 }, 1.0] });
                    let piece = Lamp { position: centre + axis * AREA_LIFT, cone, ..lamp };
                    let (kept, largest, total) = merged.entry((surface.keys, place)).or_insert((piece, area, 0.0));
                    if area > *largest {
                        *kept = piece;
                        *largest = area;
                    }
                    *total += area;
                });
            }
        }
        merged.into_values().map(|(lamp, _, area)| Lamp { falloff: Falloff::Area(area), ..lamp }).collect()
    }

    /// For brushes with the keys `own`: their lamp, whether it shines sideways too, and their own light.
    fn radiating(&self, own: Keys, texture: impl FnOnce() -> Vec3) -> (Lamp, bool, Vec3) {
        let amount = |name| own.number(name, NOT_NEGATIVE).or(self.world.number(name, NOT_NEGATIVE)).unwrap_or(1.0);
        let rescales = own.number("surflight_rescale", ANY).is_none_or(|rescales| rescales > 0.0);
        let mut lamp = Lamp { fade: amount("surflight_atten").max(1e-3), ..self.lamp };
        let emission = &mut lamp.emission;
        emission.strength *= amount("surflightscale");
        emission.colour = own.colour("surflight_color").or(self.keys.colour("color")).unwrap_or_else(texture);
        emission.style = own.style("surflight_style").unwrap_or(emission.style);
        emission.angle_scale = if rescales { 0.5 } else { 1.0 };
        let self_light = emission.colour * emission.strength * SELF_LIGHT * amount("surflight_minlight_scale");
        (lamp, rescales, self_light)
    }
}
