//! The input, checked and arranged for the flow: each cell's outgoing portals, side by side.

use crate::heading::Heading;
use crate::opening::Opening;
use crate::{COORDINATE_LIMIT, Graph};
use glam::{Vec3, Vec3A};
use portcullis_format::Portal;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_geom::Aabb;
use rayon::prelude::*;
use std::ops::Range;

/// A directed portal: the opening from one cell into the next.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct DirectedPortal {
    /// In [`Network::openings`].
    pub opening: u32,
    /// The directed portal that crosses the same opening the other way.
    pub reverse: u32,
    /// The cell it leaves.
    pub from: u32,
    /// The cell it enters.
    pub to: u32,
    /// The opening's normal on the side of `to`.
    pub forward: Vec3,
    /// The directions in which a line that crosses it must run.
    pub heading: Heading,
    /// The lowest and highest of its corners exactly as they were given; wider only for a hairline.
    pub bounds: [Vec3A; 2],
}

/// Two unit normals that cancel to within this are opposite but for rounding.
pub(crate) const OPPOSITE: f32 = 2.5e-7;

impl DirectedPortal {
    /// Whether some line might cross this portal and then `next`, which leaves the cell that this one enters.
    #[inline(always)]
    pub fn may_lead_to(&self, next: &Self) -> bool {
        // A line never returns to a convex cell.
        next.to != self.from && !self.is_opposite(next)
    }

    /// Whether the two face opposite ways, so that no line crosses both.
    #[inline(always)]
    pub fn is_opposite(&self, other: &Self) -> bool {
        (Vec3A::from(self.forward) + Vec3A::from(other.forward)).abs().cmple(Vec3A::splat(OPPOSITE)).all()
    }
}

/// The cells and the directed portals between them.
pub(crate) struct Network {
    pub openings: Vec<Opening>,
    /// Sorted by the cell they leave.
    pub portals: Vec<DirectedPortal>,
    /// Where each cell's portals begin, and where the last cell's end.
    first_portals: Vec<u32>,
    /// The heading of the first pass: up the axis along which the level is longest.
    pub sweep: Heading,
}

/// Rounding can flatten a hairline to nothing, and its width must then not be trusted to say which way lines run.
fn exact_bounds(points: impl Iterator<Item = Vec3>, normal: Vec3, slack: f32) -> [Vec3A; 2] {
    let Aabb { min, max } = Aabb::around(points);
    let is_hairline = (max - min).cmple(Vec3::splat(slack)) & normal.abs().cmplt(Vec3::splat(0.5));
    let margin = Vec3::select(is_hairline, Vec3::splat(slack), Vec3::ZERO);
    [min - margin, max + margin].map(Vec3A::from)
}

fn check(graph: &Graph) -> Result<(), Error> {
    for (index, portal) in graph.portals.iter().enumerate() {
        let points = portal.points.of(graph.points);
        let problem = if portal.cells.iter().any(|cell| cell.index() >= graph.cell_count) {
            "joins a cell that does not exist"
        } else if points.is_empty() {
            "has no corners"
        } else if !points.iter().all(|point| point.abs().cmple(Vec3::splat(COORDINATE_LIMIT)).all()) {
            "has a corner that is not a number, or is over 16 million units from the origin"
        } else if !portal.plane.normal.is_normalized() {
            "has a normal that is not of unit length"
        } else {
            continue;
        };
        return Err(Diagnostic::error(format!("portal {index} {problem}")).into());
    }
    Ok(())
}

fn corners(graph: &Graph, pieces: &[&Portal]) -> impl Iterator<Item = Vec3> {
    pieces.iter().flat_map(|piece| piece.points.of(graph.points)).copied()
}

impl Network {
    pub fn new(graph: &Graph) -> Result<Self, Error> {
        check(graph)?;
        let mut inputs: Vec<&Portal> =
            graph.portals.iter().filter(|portal| portal.cells[0] != portal.cells[1]).collect();
        inputs.sort_by_key(|portal| portal.cells);
        // Two convex cells meet in one convex polygon, so its pieces can be joined.
        let joined: Vec<_> = inputs.chunk_by(|a, b| a.cells == b.cells && a.plane == b.plane).collect();
        let bounds = Aabb::around(inputs.iter().map(|portal| portal.points.of(graph.points)[0]));
        let normal = |pieces: &[&Portal]| pieces[0].plane.normal.as_dvec3().normalize();
        let middle = bounds.centre();
        let opening = |pieces: &&[&Portal]| {
            Opening::new(&corners(graph, pieces).collect::<Vec<_>>(), normal(pieces), middle.as_dvec3())
        };
        let openings: Vec<_> = joined.par_iter().map(opening).collect();

        let mut first_portals = vec![0; graph.cell_count + 1];
        for cell in joined.iter().flat_map(|pieces| pieces[0].cells) {
            first_portals[cell.index()] += 1;
        }
        for cell in 1..first_portals.len() {
            first_portals[cell] += first_portals[cell - 1];
        }
        let mut portals = vec![DirectedPortal::default(); 2 * openings.len()];
        for (opening, pieces) in joined.iter().enumerate() {
            let cells = pieces[0].cells.map(|cell| cell.0);
            let slots = cells.map(|cell| {
                first_portals[cell as usize] -= 1;
                first_portals[cell as usize]
            });
            let normal = normal(pieces).as_vec3();
            let bounds = exact_bounds(corners(graph, pieces), normal, openings[opening].slack);
            for (side, forward) in [-normal, normal].into_iter().enumerate() {
                portals[slots[side] as usize] = DirectedPortal {
                    opening: opening as u32,
                    reverse: slots[1 - side],
                    from: cells[side],
                    to: cells[1 - side],
                    forward,
                    heading: Heading::across(forward),
                    bounds,
                };
            }
        }
        Ok(Self { openings, portals, first_portals, sweep: Heading::along(bounds.size().max_position()) })
    }

    pub fn cell_count(&self) -> usize {
        self.first_portals.len() - 1
    }

    /// The portals that leave `cell`.
    #[inline(always)]
    pub fn exits(&self, cell: u32) -> Range<usize> {
        self.first_portals[cell as usize] as usize..self.first_portals[cell as usize + 1] as usize
    }

    #[inline(always)]
    pub fn opening(&self, portal: &DirectedPortal) -> &Opening {
        &self.openings[portal.opening as usize]
    }
}
