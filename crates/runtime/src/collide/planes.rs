//! A moving point against one solid's planes, eight at a time. A shape is a point against planes moved outward.

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;
use portcullis_format::{LANES, PlaneGroup};
use portcullis_geom::Plane;

/// A vector in every lane, or eight vectors.
pub(super) type Vectors<S> = [f32x8<S>; 3];

#[inline(always)]
pub(super) fn dot<S: Simd>([x, y, z]: Vectors<S>, other: Vec3) -> f32x8<S> {
    x * other.x + y * other.y + z * other.z
}

/// Eight vectors, given as rows of x, y and z.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, [x, y, z]: &[[f32; LANES]; 3]) -> Vectors<S> {
    [f32x8::load_array_ref(simd, x), f32x8::load_array_ref(simd, y), f32x8::load_array_ref(simd, z)]
}

/// What counts as outside a plane and as meeting it. All are in units.
#[derive(Clone, Copy)]
pub(super) struct Tolerances {
    /// The least gap at which the start is outside.
    pub outside: f32,
    /// The gap at which something that approaches has met the plane.
    pub contact: f32,
    /// An approach by no more than this over the whole motion is parallel.
    pub parallel: f32,
}

/// Where a motion goes into a solid.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Zero for a start inside or in contact.
    pub time: f32,
    /// The plane that is passed last or, at time zero, the one with the widest gap.
    pub plane: Plane,
    pub starts_outside: bool,
}

/// Clips the motion to the space behind `groups`, each plane moved out by `reach` of its normal.
#[inline(always)]
pub(super) fn enter<'g, S: Simd>(
    simd: S,
    groups: impl Iterator<Item = &'g PlaneGroup>,
    (from, motion): (Vec3, Vec3),
    reach: impl Fn(Vectors<S>) -> f32x8<S>,
    tolerances: Tolerances,
    limit: f32,
) -> Option<Entry> {
    let mut latest = f32::NEG_INFINITY;
    let mut plane = Plane::default();
    let mut starts_outside = false;
    let mut leave = f32x8::splat(simd, limit);
    for group in groups {
        let normals = load(simd, &group.normals);
        let gap = dot(normals, from) - f32x8::load_array_ref(simd, &group.distances) - reach(normals);
        let rate = dot(normals, motion);
        let outside = gap.simd_ge(tolerances.outside);
        if (outside & rate.simd_ge(-tolerances.parallel)).any_true() {
            return None;
        }
        let to_go = gap - tolerances.contact;
        let time = to_go / -rate;
        leave = (!outside & rate.simd_gt(0.0)).select(leave.min(time), leave);
        // Planes already reached rank below those still ahead, and among themselves by their gaps.
        let rank = (outside & to_go.simd_gt(0.0)).select(time, to_go);
        let highest = rank.reduce_max();
        if highest > latest {
            let lane = rank.simd_eq(highest).to_bitmask().trailing_zeros() as usize;
            latest = highest;
            plane = group.plane(lane % LANES);
        }
        starts_outside |= outside.any_true();
        if leave.simd_lt(latest).any_true() && starts_outside {
            return None;
        }
    }
    latest.is_finite().then_some(Entry {
        time: if starts_outside { latest.max(0.0) } else { 0.0 },
        plane,
        starts_outside,
    })
}
