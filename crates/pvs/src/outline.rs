//! Convex polygons of up to eight corners, one register for each axis, clipped without a branch.

use crate::simd::{Eight, inlined, permute};
use fearless_simd::{f32x8, prelude::*};
use glam::Vec2;

/// Brings each lane its successor.
pub(crate) const NEXT: [u8; 8] = [1, 2, 3, 4, 5, 6, 7, 0];

/// A convex polygon in a portal's plane. Lanes past the last corner repeat the first.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outline {
    pub x: Eight,
    pub y: Eight,
    /// One low bit for each corner; zero once nothing is left.
    pub corners: u8,
}

/// Each corner of a clipped outline lies on the way from one old corner to another, which may be the same.
#[derive(Clone, Copy)]
struct Recipe {
    from: [u8; 8],
    to: [u8; 8],
    corners: u8,
}

const fn recipe(count: u8, inside: usize) -> Recipe {
    let mut from = [0; 16];
    let mut to = [0; 16];
    let mut made = 0;
    let mut corner = 0;
    while corner < count {
        let next = (corner + 1) % count;
        let keeps = inside >> corner & 1 != 0;
        let keeps_next = inside >> next & 1 != 0;
        if keeps {
            from[made] = corner;
            to[made] = corner;
            made += 1;
        }
        if keeps != keeps_next {
            (from[made], to[made]) = if keeps { (corner, next) } else { (next, corner) };
            made += 1;
        }
        corner += 1;
    }
    if made > 8 {
        // No room for the result: leaving the outline whole errs toward visible.
        return recipe(count, usize::MAX);
    }
    let mut recipe = Recipe { from: [from[0]; 8], to: [to[0]; 8], corners: ((1_u32 << made) - 1) as u8 };
    while made > 0 {
        made -= 1;
        recipe.from[made] = from[made];
        recipe.to[made] = to[made];
    }
    recipe
}

/// Indexed by one bit for each corner that is kept, below a bit that marks their number.
static RECIPES: [Recipe; 512] = {
    let mut recipes = [recipe(0, 0); 512];
    let mut index = 1_usize;
    while index < recipes.len() {
        recipes[index] = recipe(index.ilog2() as u8, index);
        index += 1;
    }
    recipes
};

impl Outline {
    #[inline(always)]
    pub fn corner(&self, index: usize) -> Vec2 {
        Vec2::new(self.x.0[index % 8], self.y.0[index % 8])
    }

    /// How far it reaches along each of eight directions.
    #[inline(always)]
    pub fn reach<S: Simd>(&self, [x, y]: [f32x8<S>; 2]) -> f32x8<S> {
        let along = inlined!(|corner: usize| x * self.x.0[corner] + y * self.y.0[corner]);
        (along(0).max(along(1)).max(along(2).max(along(3)))).max(along(4).max(along(5)).max(along(6).max(along(7))))
    }

    /// The outward unit normals of its edges. Lanes without an edge are taken from `spare`.
    #[inline(always)]
    pub fn normals<S: Simd>(&self, simd: S, spare: [f32x8<S>; 2]) -> [f32x8<S>; 2] {
        const SHORTEST: f32 = 1e-6;
        let x = self.x.load(simd);
        let y = self.y.load(simd);
        let normal_x = permute(simd, y, NEXT) - y;
        let normal_y = x - permute(simd, x, NEXT);
        let length = (normal_x * normal_x + normal_y * normal_y).sqrt();
        let is_edge = length.simd_gt(SHORTEST);
        let scale = length.max(SHORTEST).recip();
        [is_edge.select(normal_x * scale, spare[0]), is_edge.select(normal_y * scale, spare[1])]
    }

    /// Keeps the part where `a·x + b·y ≤ c`.
    #[inline(always)]
    pub fn clip<S: Simd>(&mut self, simd: S, [a, b, c]: [f32; 3]) {
        let x = self.x.load(simd);
        let y = self.y.load(simd);
        let excess = x * a + y * b - c;
        let inside = excess.simd_le(0.0).to_bitmask() as u8 & self.corners;
        let Recipe { from, to, corners } = RECIPES[usize::from(self.corners) + 1 + usize::from(inside)];
        let start = permute(simd, excess, from);
        // A corner that stays has no way to go, so any finite share will do for it.
        let share = start / (start - permute(simd, excess, to)).min(-1e-20);
        let from_x = permute(simd, x, from);
        let from_y = permute(simd, y, from);
        self.x = (from_x + (permute(simd, x, to) - from_x) * share).into();
        self.y = (from_y + (permute(simd, y, to) - from_y) * share).into();
        self.corners = corners;
    }
}
