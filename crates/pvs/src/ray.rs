//! Sample sight lines. One that gets through spares the later passes a pair; one that fails decides nothing.

use crate::network::{DirectedPortal, Network};
use crate::opening::Opening;
use crate::outline::Outline;
use crate::simd::{Eight, Vectors, ones};
use fearless_simd::prelude::*;
use glam::{Vec2, Vec3};

/// Repeatable points: the same seed gives the same ones.
pub(crate) struct Sampler(pub u64);

impl Sampler {
    #[inline(always)]
    fn next(&mut self) -> u64 {
        // Knuth's MMIX generator, whose high bits are the random ones.
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0 >> 24
    }

    /// Two shares between 0 and 1, most often near either end: the last sight lines of a pair pass near corners.
    #[inline(always)]
    pub fn shares(&mut self) -> Vec2 {
        let bits = self.next();
        let even = (Vec2::new((bits >> 28) as f32, (bits >> 16 & 0xfff) as f32) + 0.5) / 4096.0;
        even * even * (3.0 - 2.0 * even)
    }

    /// A point inside `outline`, which lies on `opening`.
    #[inline(always)]
    pub fn point_in(&mut self, opening: &Opening, outline: &Outline) -> Vec3 {
        let count = outline.corners.count_ones() as usize;
        let first = ((self.next() >> 24) as usize * count) >> 16;
        let corner = |step: usize| {
            let index = first + step * count / 4;
            outline.corner(if index < count { index } else { index - count })
        };
        let shares = self.shares();
        opening.point(corner(0).lerp(corner(1), shares.x).lerp(corner(3).lerp(corner(2), shares.x), shares.y))
    }
}

/// Up to eight portals out of one cell, one to a lane.
#[derive(Default)]
struct Exits {
    forward: [Eight; 3],
    distance: Eight,
    /// The middle and half size of a box around each.
    middle: [Eight; 3],
    extent: [Eight; 3],
    to: [u32; 8],
    first_portal: u32,
    /// The lanes whose box is not the whole story.
    irregular: u8,
    /// Where the cell's next eight are, if it has more.
    more: Option<u32>,
}

/// The network, laid out for following single lines.
pub(crate) struct Tracer<'a> {
    network: &'a Network,
    /// The first eight of each cell, then the rest.
    exits: Vec<Exits>,
}

impl<'a> Tracer<'a> {
    pub fn new(network: &'a Network) -> Self {
        let mut exits: Vec<_> = (0..network.cell_count()).map(|_| Exits::default()).collect();
        for cell in 0..network.cell_count() {
            let mut at = cell;
            for (count, index) in network.exits(cell as u32).enumerate() {
                let portal = &network.portals[index];
                let lane = count % 8;
                if lane == 0 && count > 0 {
                    exits[at].more = Some(exits.len() as u32);
                    at = exits.len();
                    exits.push(Exits::default());
                }
                let group = &mut exits[at];
                let opening = network.opening(portal);
                for axis in 0..3 {
                    group.forward[axis].0[lane] = portal.forward[axis];
                    group.middle[axis].0[lane] = opening.around.centre()[axis];
                    group.extent[axis].0[lane] = opening.around.size()[axis] / 2.0;
                }
                group.distance.0[lane] = portal.forward.dot(opening.origin);
                group.to[lane] = portal.to;
                group.first_portal = (index - lane) as u32;
                let is_box = opening.slanted == 0 && opening.axes.iter().any(|axis| axis.abs().max_element() == 1.0);
                group.irregular |= u8::from(!is_box) << lane;
            }
        }
        Self { network, exits }
    }

    /// Calls `visit` with each cell that the line from `start`, on `source`, passes on its way through `aim` and beyond.
    #[inline(always)]
    pub fn trace<S: Simd>(
        &self,
        simd: S,
        source: &DirectedPortal,
        start: Vec3,
        aim: Vec3,
        mut visit: impl FnMut(usize),
    ) {
        /// Rounding could lead a line round an edge for ever.
        const MOST_CELLS: usize = 4096;
        let direction = aim - start;
        if source.forward.dot(direction) <= 0.0 {
            return;
        }
        let mut cell = source.to;
        for _ in 0..MOST_CELLS {
            visit(cell as usize);
            let Some(next) = self.next_cell(simd, cell, start, direction) else { return };
            cell = next;
        }
    }

    #[inline(always)]
    fn next_cell<S: Simd>(&self, simd: S, cell: u32, start: Vec3, direction: Vec3) -> Option<u32> {
        let mut exits = &self.exits[cell as usize];
        loop {
            let forward = Vectors::load(simd, &exits.forward);
            let speed = forward.dot(direction);
            let time = (exits.distance.load(simd) - forward.dot(start)) / speed.max(1e-12);
            let mut are_hit = speed.simd_gt(1e-12);
            for axis in 0..3 {
                let offset = time * direction[axis] + (-exits.middle[axis].load(simd) + start[axis]);
                are_hit &= offset.abs().simd_le(exits.extent[axis].load(simd));
            }
            for lane in ones(are_hit.to_bitmask()) {
                if exits.irregular >> lane & 1 == 0 {
                    return Some(exits.to[lane % 8]);
                }
                let opening = self.network.opening(&self.network.portals[exits.first_portal as usize + lane]);
                let hit = start + direction * time[lane % 8] - opening.origin;
                let [x, y] = opening.directions(simd);
                if (x * hit.dot(opening.axes[0]) + y * hit.dot(opening.axes[1]))
                    .simd_le(opening.reach.load(simd))
                    .all_true()
                {
                    return Some(exits.to[lane % 8]);
                }
            }
            exits = &self.exits[exits.more? as usize];
        }
    }
}
