//! Finds the walls that stand between luxels, across which no light may be blended.

use super::luxels::{Link, Luxels};
use super::samples::lifted;
use super::tracer::{Step, Tracer};
use crate::setup::Setup;
use crate::surface::{Corner, Surface};
use glam::Vec3;
use portcullis_geom::Ray;
use std::ops::Range;

/// In units, how far a sample stays from an edge where a wall may stand.
const INSET: f32 = 0.2;
/// What can be passed within this many luxels, or this many units, is a thing in the way and no wall.
const DETOUR: f32 = 1.5;
const SHORTEST_DETOUR: f32 = 12.0;

/// The walls around one luxel.
#[derive(Clone, Copy, Default)]
pub struct Walls(u8);

impl Walls {
    #[inline]
    pub fn are_any(self) -> bool {
        self.0 != 0
    }

    /// Whether a wall parts it from the next luxel across (0) or down (1).
    #[inline]
    pub fn is_after(self, axis: usize) -> bool {
        self.0 & 1 << axis != 0
    }

    #[inline]
    pub fn is_before(self, axis: usize) -> bool {
        self.0 & 4 << axis != 0
    }
}

/// Ends the surface at each edge that a wall stands on, so that the two sides share no luxel.
pub fn part_at_walls(setup: &Setup, tracer: &Tracer, surface: &mut Surface, spacing: f32) {
    surface.inset = INSET;
    surface.part_where(|face, corner: &Corner, end| {
        if corner.position.distance_squared(end) < spacing * spacing {
            return false;
        }
        let normal = setup.space.tree.faces[face].plane.normal;
        let middle = corner.position.midpoint(end) + setup.space.origins[setup.faces.of(face).model.index()];
        let above = lifted(middle + normal * INSET, normal);
        tracer.is_cut(&Step {
            ray: Ray::between(above + corner.inward * INSET, above - corner.inward * INSET),
            curve: normal,
        })
    });
}

impl Luxels<'_> {
    /// Fills in the `walls` of the luxels of `charts`.
    pub fn find_walls(&self, tracer: &Tracer, charts: Range<usize>, walls: &mut [Walls]) {
        let of_chart = |(chart, own): (usize, Range<usize>)| self.links(chart).map(move |link| (own.start, link));
        let links: Vec<_> = self.each(charts).flat_map(of_chart).collect();
        let step = |(_, link): &(usize, Link)| {
            let [from, to] = link.samples.map(|sample| self.samples[sample as usize].end());
            Step::between(from, to)
        };
        let cut = tracer.are_cut(&links.iter().map(step).collect::<Vec<_>>());
        for ((first, link), is_cut) in links.into_iter().zip(cut) {
            walls[first + link.from].0 |= u8::from(is_cut) << link.axis;
            walls[first + link.to].0 |= u8::from(is_cut) << (2 + link.axis);
        }
    }

    /// Whether a wall parts two samples that lie close together, with no short way over or around it.
    pub fn are_sealed_apart(&self, tracer: &Tracer, samples: [u32; 2]) -> bool {
        let [from, to] = samples.map(|sample| &self.samples[sample as usize]);
        let up = self.flat_normal(from) * (DETOUR * self.spacing).max(SHORTEST_DETOUR);
        let aside = (to.position - from.position).normalize_or_zero().cross(up);
        let is_blocked = |shift: Vec3| {
            let path = [from.position, from.position + shift, to.position + shift, to.position];
            [1, 0, 2]
                .iter()
                .any(|&leg| tracer.is_cut(&Step { ray: Ray::between(path[leg], path[leg + 1]), curve: Vec3::ZERO }))
        };
        tracer.is_cut(&Step::between(from.end(), to.end()))
            && [up, aside + up / 4.0, up / 4.0 - aside].into_iter().all(is_blocked)
    }
}
