//! Sample sight lines. One that gets through spares the later passes a pair; one that fails decides nothing.

use crate::network::{Gate, Network};
use crate::opening::Opening;
use crate::outline::Outline;
use crate::simd::inlined;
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

/// Calls `visit` with each cell that the line from `start`, on `source`, passes on its way through `aim` and beyond.
#[inline(always)]
pub(crate) fn trace<S: Simd>(
    simd: S,
    network: &Network,
    source: &Gate,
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
    let crosses = inlined!(|gate: &Gate| {
        let speed = gate.forward.dot(direction);
        speed > 0.0 && {
            let opening = network.opening(gate);
            let offset = start - opening.origin;
            let hit = offset - direction * (gate.forward.dot(offset) / speed);
            let [x, y] = opening.directions(simd);
            (x * hit.dot(opening.axes[0]) + y * hit.dot(opening.axes[1])).simd_le(opening.reach.load(simd)).all_true()
        }
    });
    let mut cell = source.to;
    'cells: for _ in 0..MOST_CELLS {
        visit(cell as usize);
        for gate in &network.gates[network.exits(cell)] {
            if crosses(gate) {
                cell = gate.to;
                continue 'cells;
            }
        }
        return;
    }
}
