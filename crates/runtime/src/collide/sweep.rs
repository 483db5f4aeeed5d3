//! A moving shape against one model.
//!
//! A solid's planes and bevels, moved out by the shape, are exact for an upright box. For anything round or turned
//! they give a time that is never late, from which conservative advancement (Mirtich 1996) finds the true one.

use super::boxes::{self, Obstacle, Path};
use super::planes::{self, Entry, Tolerances, Vectors, dot};
use super::{CONTACT, Contact, SKIN, Shape, TOUCH, distance};
use crate::World;
use fearless_simd::{dispatch, prelude::*};
use glam::{DVec3, Mat3, Quat, Vec3};
use portcullis_format::{Collision, Contents, ModelId, PlaneGroup};
use portcullis_geom::Plane;

/// The radius of a turned box's edges, and the least size of any shape, in units. Distance gives a direction only
/// between things that are apart; and a shape must be thicker than [`TOUCH`], or it could slip through a seam.
const ROUNDING: f32 = 1.0 / 64.0;

/// All points within `radius` of a box, which may be flattened to a line or a point.
#[derive(Clone, Copy)]
pub(super) struct Body {
    /// From its centre to the middles of three sides.
    halves: [Vec3; 3],
    /// Zero only for an upright box.
    radius: f32,
}

impl Body {
    #[inline]
    pub fn new(shape: Shape, rotation: Quat) -> Self {
        let (half, radius) = match shape {
            Shape::Box { half } if rotation == Quat::IDENTITY => (half.max(Vec3::splat(ROUNDING)), 0.0),
            Shape::Box { half } => ((half - ROUNDING).max(Vec3::ZERO), ROUNDING),
            Shape::Sphere { radius } => (Vec3::ZERO, radius.max(ROUNDING)),
            Shape::Capsule { radius, half_axis } => {
                return Self { halves: [rotation * half_axis, Vec3::ZERO, Vec3::ZERO], radius: radius.max(ROUNDING) };
            }
        };
        let axes = if rotation == Quat::IDENTITY { Mat3::IDENTITY } else { Mat3::from_quat(rotation) };
        Self { halves: [axes.x_axis * half.x, axes.y_axis * half.y, axes.z_axis * half.z], radius }
    }

    /// Half the size of the upright box around it.
    #[inline]
    pub fn half(&self) -> Vec3 {
        self.halves[0].abs() + self.halves[1].abs() + self.halves[2].abs() + self.radius
    }

    fn reach(&self, normal: Vec3) -> f32 {
        self.halves.iter().map(|half| half.dot(normal).abs()).sum::<f32>() + self.radius
    }

    /// How far it is from the solid with these `corners`, and which way is out; `None` if its box meets the solid.
    fn separation(&self, centre: DVec3, corners: &[Vec3], guess: Vec3) -> Option<(f32, Vec3)> {
        let halves = self.halves.map(|half| half.as_dvec3());
        let farthest = |direction: DVec3| {
            let own = halves.iter().fold(centre, |point, half| point + *half * half.dot(direction).signum());
            let depths = corners.iter().map(|corner| (corner.as_dvec3().dot(direction), corner));
            own - depths.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(DVec3::ZERO, |(_, corner)| corner.as_dvec3())
        };
        let nearest = distance::nearest_to_origin(farthest, guess.as_dvec3())?;
        Some((nearest.length() as f32 - self.radius, nearest.normalize().as_vec3()))
    }
}

/// One question to a model, in its coordinates.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub body: Body,
    pub from: Vec3,
    pub motion: Vec3,
    pub mask: Contents,
    /// A start with a gap below this many units is inside.
    pub outside: f32,
    /// Whether a solid that it starts inside stops it only from going deeper.
    pub may_escape: bool,
}

/// The obstacle that the sweep starts deepest in, or else the first that it meets by time `limit`.
pub(super) fn cast(world: &World, model: ModelId, sweep: &Sweep, limit: f32) -> Option<Contact> {
    dispatch!(world.simd, simd => cast_with(simd, &world.level.collision, model, sweep, limit))
}

#[inline(always)]
fn cast_with<S: Simd>(simd: S, collision: &Collision, model: ModelId, sweep: &Sweep, limit: f32) -> Option<Contact> {
    let Sweep { body, from, motion, mask, outside, may_escape } = *sweep;
    let tolerances = Tolerances { outside, contact: CONTACT, parallel: (motion.length() * 1e-6).min(TOUCH / 4.0) };
    let path = Path { from, motion, half: body.half() + SKIN };
    let mut first: Option<Contact> = None;
    boxes::walk(
        simd,
        collision,
        model,
        path,
        mask,
        limit,
        #[inline(always)]
        |obstacle, limit| {
            let contact = match obstacle {
                Obstacle::Solid(solid, first_planes) => {
                    let groups = std::iter::once(first_planes).chain(solid.more_planes.of(&collision.more_planes));
                    meet(simd, &obstacle, groups, from, sweep, tolerances, limit.time)
                }
                Obstacle::Triangle(plate, _) => meet(
                    simd,
                    &obstacle,
                    plate.bevelled_sides(simd, from).iter(),
                    Vec3::ZERO,
                    sweep,
                    tolerances,
                    limit.time,
                ),
            };
            let Some(mut contact) = contact else { return };
            if body.radius > 0.0 {
                let corners = match obstacle {
                    Obstacle::Solid(solid, _) => solid.points.of(&collision.points),
                    Obstacle::Triangle(plate, _) => &plate.all_corners(),
                };
                if !advance(&mut contact, sweep, corners, tolerances, limit.time) {
                    return;
                }
            }
            let is_escaping = may_escape && contact.gap < outside && contact.normal.dot(motion) >= -tolerances.parallel;
            if !is_escaping && first.is_none_or(|first| contact.precedes(&first)) {
                first = Some(contact);
                limit.time = contact.time;
                limit.plane = plane_met(sweep, &contact);
            }
        },
    );
    first
}

/// The plane that the sweep comes up against at `contact`, relative to its start; `None` unless it closes in from afar.
#[inline(always)]
fn plane_met(sweep: &Sweep, &Contact { time, gap, normal, .. }: &Contact) -> Option<Plane> {
    let approach = -normal.dot(sweep.motion) * time;
    (approach > 0.0 && gap > CONTACT / 2.0)
        .then(|| Plane { normal, distance: -approach - sweep.body.reach(normal) - gap })
}

/// Where the sweep meets the planes of `obstacle`, once those are moved out by its body. In their terms it starts at `from`.
#[inline(always)]
fn meet<'g, S: Simd>(
    simd: S,
    obstacle: &Obstacle,
    groups: impl Iterator<Item = &'g PlaneGroup>,
    from: Vec3,
    &Sweep { body, motion, .. }: &Sweep,
    tolerances: Tolerances,
    limit: f32,
) -> Option<Contact> {
    let [a, b, c] = body.halves;
    let Entry { time, plane, .. } = planes::enter(
        simd,
        groups,
        (from, motion),
        #[inline(always)]
        |normals: Vectors<S>| dot(normals, a).abs() + dot(normals, b).abs() + dot(normals, c).abs() + body.radius,
        tolerances,
        limit,
    )?;
    let gap = plane.distance_to(from) - body.reach(plane.normal) + plane.normal.dot(motion) * time;
    Some(Contact { time, gap, normal: plane.normal, source: obstacle.source() })
}

/// Moves `contact` on from where the planes put it to where the body truly meets the solid; `false` if it never does.
#[inline(never)]
fn advance(contact: &mut Contact, sweep: &Sweep, corners: &[Vec3], tolerances: Tolerances, limit: f32) -> bool {
    let side = contact.normal;
    // The gap is convex in time, so Newton's steps never overshoot. A graze needs the most, about a dozen.
    for _ in 0..32 {
        let centre = sweep.from.as_dvec3() + sweep.motion.as_dvec3() * f64::from(contact.time);
        let Some((gap, normal)) = sweep.body.separation(centre, corners, contact.normal) else { break };
        // Rounded corners tilt a side a little; its plane is the same on every flush neighbour.
        contact.gap = gap;
        contact.normal = if normal.abs_diff_eq(side, 1e-3) { side } else { normal };
        let approach = -contact.normal.dot(sweep.motion);
        if contact.time == 0.0 && gap < tolerances.outside {
            break;
        }
        if approach <= tolerances.parallel {
            return false;
        }
        if gap < CONTACT + TOUCH {
            break;
        }
        contact.time += (gap - CONTACT) / approach;
        if contact.time > limit {
            return false;
        }
    }
    true
}
