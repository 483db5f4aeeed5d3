//! Casting sixteen rays that run side by side, one to a lane.

use super::TriangleBvh;
use super::block::{AXES_ENDING, Hit, Shear, TriangleBlock, cross};
use crate::node::{LEAF, NONE, Node};
use crate::walk::{SLACK, TINY};
use fearless_simd::{f32x8, f32x16, mask32x16, prelude::*};
use portcullis_geom::{Ray, simd::ones};

const LANES: usize = 16;

/// A child to visit, and the rays that enter it.
type Visit = (u32, u16);

#[inline(always)]
pub(super) fn any_hits<S: Simd>(
    simd: S,
    bvh: &TriangleBvh,
    rays: &[Ray],
    blocked: &mut [bool],
    mut accept: impl FnMut(usize, &Hit) -> bool,
) {
    let mut stack = Vec::with_capacity(64);
    for (chunk, (rays, blocked)) in rays.chunks(LANES).zip(blocked.chunks_mut(LANES)).enumerate() {
        let lanes = Lanes::new(simd, rays);
        let mut waiting = lanes.valid & ((1 << rays.len()) - 1);
        let mut hit = 0;
        while waiting != 0 {
            let packet = Packet::led_by(simd, &lanes, waiting, bvh.extent);
            waiting &= !packet.members;
            hit |= packet.cast(simd, bvh, &mut stack, |lane, hit| accept(chunk * LANES + lane, hit));
        }
        for (lane, blocked) in blocked.iter_mut().enumerate() {
            *blocked = hit >> lane & 1 != 0;
        }
    }
}

/// Rays, one to a lane.
#[derive(Clone, Copy)]
struct Lanes<S: Simd> {
    origin: [f32x16<S>; 3],
    direction: [f32x16<S>; 3],
    reach: f32x16<S>,
    valid: u64,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn new(simd: S, rays: &[Ray]) -> Self {
        let mut rows = [[0.0; LANES]; 7];
        for (lane, Ray { origin, direction, reach }) in rays.iter().enumerate().take(LANES) {
            for axis in 0..3 {
                rows[axis][lane] = origin[axis];
                rows[3 + axis][lane] = direction[axis];
            }
            rows[6][lane] = *reach;
        }
        let reach = f32x16::load_array(simd, rows[6]);
        let mut origin = [reach; 3];
        let mut direction = [reach; 3];
        let mut valid = reach.simd_ge(0.0);
        for axis in 0..3 {
            origin[axis] = f32x16::load_array(simd, rows[axis]);
            direction[axis] = f32x16::load_array(simd, rows[3 + axis]);
            valid &= origin[axis].is_finite() & direction[axis].is_finite();
        }
        Self { origin, direction, reach: reach.min(f32::MAX), valid: valid.to_bitmask() }
    }
}

/// Rays that share an octant and a longest axis. The numbers are those that each ray would have alone.
struct Packet<S: Simd> {
    members: u64,
    octant: usize,
    /// For near and for far sides, by axis.
    origins: [[f32x16<S>; 3]; 2],
    inverse: [f32x16<S>; 3],
    reach: f32x16<S>,
    shear: Shear<f32x16<S>>,
    /// For near and far sides and by axis: the most generous origin, and the least and greatest inverse.
    beam: [[[f32; 3]; 3]; 2],
    longest_reach: f32,
}

impl<S: Simd> Packet<S> {
    /// Those of the `waiting` rays that can go with the first.
    #[inline(always)]
    fn led_by(simd: S, lanes: &Lanes<S>, waiting: u64, extent: f32) -> Self {
        let leader = waiting.trailing_zeros();
        let Lanes { origin, direction, reach, .. } = *lanes;
        let size = [direction[0].abs(), direction[1].abs(), direction[2].abs()];
        let z_longest = size[2].simd_gt(size[0].max(size[1])).to_bitmask();
        let y_longest = size[1].simd_gt(size[0]).to_bitmask() & !z_longest;
        let of_leader = |bits: u64| (bits >> leader & 1) as usize;
        let like_leader = |bits: u64| if of_leader(bits) == 1 { bits } else { !bits };
        let mut members = waiting & like_leader(z_longest) & like_leader(y_longest);
        let mut octant = 0;
        for (axis, direction) in direction.iter().enumerate() {
            let negative = direction.is_sign_negative().to_bitmask();
            members &= like_leader(negative);
            octant |= of_leader(negative) << axis;
        }

        let member = mask32x16::from_bitmask(simd, members);
        let one = f32x16::splat(simd, 1.0);
        let endless = f32x16::splat(simd, f32::INFINITY);
        let slack = origin[0].abs().max(origin[1].abs()).max(origin[2].abs()) * SLACK + (extent * SLACK + 1e-15);
        let mut origins = [origin; 2];
        let mut inverse = direction;
        let mut beam = [[[0.0; 3]; 3]; 2];
        for axis in 0..3 {
            let sign = if octant >> axis & 1 == 0 { 1.0 } else { -1.0 };
            origins[0][axis] = origin[axis] + slack * sign;
            origins[1][axis] = origin[axis] - slack * sign;
            inverse[axis] = one / (size[axis].max(TINY) * sign);
            let least = member.select(inverse[axis], endless).reduce_min();
            let greatest = member.select(inverse[axis], -endless).reduce_max();
            beam[0][axis] = [member.select(origins[0][axis] * sign, -endless).reduce_max() * sign, least, greatest];
            beam[1][axis] = [member.select(origins[1][axis] * sign, endless).reduce_min() * sign, least, greatest];
        }

        let axes @ [x, y, z] = AXES_ENDING[2 * of_leader(z_longest) + of_leader(y_longest)];
        let scale = one / direction[z as usize];
        let shear = Shear {
            axes,
            origin: [origin[x as usize], origin[y as usize], origin[z as usize]],
            slopes: [direction[x as usize] * scale, direction[y as usize] * scale, scale],
        };
        let longest_reach = member.select(reach, -endless).reduce_max();
        Self { members, octant, origins, inverse, reach, shear, beam, longest_reach }
    }

    /// The members that hit something.
    #[inline(always)]
    fn cast(
        &self,
        simd: S,
        bvh: &TriangleBvh,
        stack: &mut Vec<Visit>,
        mut accept: impl FnMut(usize, &Hit) -> bool,
    ) -> u64 {
        let mut open = self.members;
        stack.clear();
        stack.push((0, open as u16));
        while let Some((child, rays)) = stack.pop() {
            let rays = u64::from(rays) & open;
            if rays == 0 {
                continue;
            }
            if child < LEAF {
                let node = &bvh.nodes[child as usize];
                for lane in ones(self.beam_enters(simd, node)) {
                    let entering = self.rays_entering(simd, node, lane % 8) & rays;
                    stack.push((node.children[lane % 8], entering as u16));
                    stack.truncate(stack.len() - usize::from(entering == 0));
                }
            } else {
                open &= !self.rays_hitting(simd, &bvh.blocks[(child & !LEAF) as usize], rays, &mut accept);
                if open == 0 {
                    break;
                }
            }
        }
        self.members & !open
    }

    /// The children that any member may enter, by interval arithmetic.
    #[inline(always)]
    fn beam_enters(&self, simd: S, node: &Node) -> u64 {
        let mut near = f32x8::splat(simd, 0.0);
        let mut far = f32x8::splat(simd, self.longest_reach);
        for axis in 0..3 {
            let side = self.octant >> axis & 1;
            let [origin, least, greatest] = self.beam[0][axis];
            let to_near = f32x8::load_array_ref(simd, &node.sides[2 * axis + side]) - origin;
            let to_far = f32x8::load_array_ref(simd, &node.sides[2 * axis + 1 - side]) - self.beam[1][axis][0];
            near = near.max((to_near * least).min(to_near * greatest));
            far = far.min((to_far * least).max(to_far * greatest));
        }
        near.simd_le(far).to_bitmask()
    }

    #[inline(always)]
    fn rays_entering(&self, simd: S, node: &Node, lane: usize) -> u64 {
        let mut near = f32x16::splat(simd, 0.0);
        let mut far = self.reach;
        for axis in 0..3 {
            let side = self.octant >> axis & 1;
            let to_near = f32x16::splat(simd, node.sides[2 * axis + side][lane]) - self.origins[0][axis];
            let to_far = f32x16::splat(simd, node.sides[2 * axis + 1 - side][lane]) - self.origins[1][axis];
            near = near.max(to_near * self.inverse[axis]);
            far = far.min(to_far * self.inverse[axis]);
        }
        near.simd_le(far).to_bitmask()
    }

    #[inline(always)]
    fn rays_hitting(
        &self,
        simd: S,
        block: &TriangleBlock,
        rays: u64,
        mut accept: impl FnMut(usize, &Hit) -> bool,
    ) -> u64 {
        let mut open = rays;
        let Shear { axes, origin, slopes } = &self.shear;
        for (lane, &triangle) in block.triangles.iter().enumerate() {
            if triangle == NONE {
                break;
            }
            let mut corners = [*origin; 3];
            for axis in 0..3 {
                for (corner, lanes) in corners.iter_mut().zip(&block.corners[axes[axis] as usize]) {
                    corner[axis] = f32x16::splat(simd, lanes[lane]) - origin[axis];
                }
            }
            let crossings = cross(simd, corners, *slopes, self.reach);
            for ray in ones(crossings.lanes & open) {
                let hit = crossings.hit(ray % LANES, triangle, slopes[2][ray % LANES]);
                open &= !(u64::from(accept(ray, &hit)) << ray);
            }
        }
        rays & !open
    }
}
