//! Rays and sweeps against the level's brushes and triangles, and its moved models.
//!
//! Nothing here uses fused or approximate arithmetic, so answers do not depend on the processor's SIMD level.

mod boxes;
mod distance;
mod hits;
mod instances;
mod planes;
mod ray;
mod sweep;
mod triangles;

pub use hits::{Overlap, RayHit, Struck, SweepHit};

use crate::{ObjectId, Objects, Pose, World};
use glam::{Quat, Vec3};
use portcullis_format::{BrushId, Contents, ModelId, TriangleId};
use portcullis_geom::Aabb;
use sweep::{Body, Sweep};

/// A sweep stops up to this many units short of what it meets, so that rounding never leaves a shape inside.
pub const SKIN: f32 = 1.0 / 16.0;

/// A shape meets what it comes this near to. It is less than [`SKIN`], so that a shape that has stopped at one brush
/// slides over its neighbours without meeting them, even where they are not quite flush.
const CONTACT: f32 = SKIN / 2.0;

/// What starts no deeper than this many units in a brush only touches it.
const TOUCH: f32 = 1.0 / 256.0;

/// At a shallow angle, a sweep gives up no more than this many units of its way to keep [`SKIN`].
const RETREAT: f32 = 0.25;

/// A solid shape, placed by its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A box along the world's axes.
    Box {
        /// Half its size.
        half: Vec3,
    },
    /// A ball.
    Sphere {
        /// In units.
        radius: f32,
    },
    /// All points near a line, which may lie in any direction.
    Capsule {
        /// In units.
        radius: f32,
        /// From its centre to one end of the line.
        half_axis: Vec3,
    },
}

impl Shape {
    /// Half the size of the box around it.
    #[inline]
    pub fn half(self) -> Vec3 {
        Body::new(self, Quat::IDENTITY).half()
    }
}

/// How a ray or a shape meets one obstacle.
#[derive(Clone, Copy)]
struct Contact {
    /// As a share of the motion.
    time: f32,
    /// Between the two at that time; negative inside.
    gap: f32,
    normal: Vec3,
    source: Source,
}

/// The brush or triangle that an obstacle was made from.
#[derive(Clone, Copy)]
struct Source {
    contents: Contents,
    brush: BrushId,
    triangle: TriangleId,
}

impl Contact {
    #[inline]
    fn precedes(&self, other: &Self) -> bool {
        (self.time, self.gap) < (other.time, other.gap)
    }
}

/// A model and where it is.
#[derive(Clone, Copy)]
struct PlacedModel<'w> {
    model: ModelId,
    /// `None` where its coordinates are the world's.
    pose: Option<&'w Pose>,
    object: Option<ObjectId>,
}

impl PlacedModel<'_> {
    const WORLD: Self = Self { model: ModelId::WORLD, pose: None, object: None };

    /// A start and a motion in the model's coordinates.
    #[inline]
    fn localise(&self, from: Vec3, motion: Vec3) -> (Vec3, Vec3) {
        self.pose.map_or((from, motion), |pose| (pose.to_local(from), pose.rotation.conjugate() * motion))
    }

    #[inline]
    fn struck(&self, contact: &Contact) -> Struck {
        let Source { contents, brush, triangle } = contact.source;
        Struck { contents, brush, triangle, model: self.model, object: self.object }
    }
}

/// What rays and sweeps are tested against: the level, the level with its objects, or one model.
///
/// Each query takes a mask, and meets only the brushes that have some of those contents.
#[derive(Clone, Copy)]
pub struct Space<'w> {
    pub(crate) world: &'w World<'w>,
    fixed: PlacedModel<'w>,
    pub(crate) objects: Option<&'w Objects>,
    ignored: Option<ObjectId>,
}

impl<'w> From<&'w World<'_>> for Space<'w> {
    #[inline]
    fn from(world: &'w World<'_>) -> Self {
        Self { world, fixed: PlacedModel::WORLD, objects: None, ignored: None }
    }
}

impl World<'_> {
    /// The level together with the solid models among `objects`.
    #[inline]
    pub fn with<'w>(&'w self, objects: &'w Objects) -> Space<'w> {
        objects.made_for.check(self, "Objects");
        Space { objects: Some(objects), ..self.into() }
    }

    /// One model alone, moved and turned. Trigger volumes are tested this way.
    pub fn model_at<'w>(&'w self, model: ModelId, pose: &'w Pose) -> Space<'w> {
        Space { fixed: PlacedModel { model, pose: Some(pose), object: None }, ..self.into() }
    }

    /// [`Space::contents`] of the level alone.
    pub fn contents(&self, point: Vec3) -> Contents {
        Space::from(self).contents(point)
    }

    /// [`Space::cast_ray`] against the level alone.
    #[inline]
    pub fn cast_ray(&self, from: Vec3, to: Vec3, mask: Contents) -> Option<RayHit<'_>> {
        Space::from(self).cast_ray(from, to, mask)
    }

    /// [`Space::line_of_sight`] through the level alone.
    pub fn line_of_sight(&self, from: Vec3, to: Vec3, mask: Contents) -> bool {
        Space::from(self).line_of_sight(from, to, mask)
    }

    /// [`Space::sweep`] against the level alone.
    pub fn sweep(&self, shape: Shape, from: Vec3, to: Vec3, mask: Contents) -> Option<SweepHit> {
        Space::from(self).sweep(shape, from, to, mask)
    }

    /// [`Space::overlap`] with the level alone.
    pub fn overlap(&self, shape: Shape, centre: Vec3, mask: Contents) -> Option<Overlap> {
        Space::from(self).overlap(shape, centre, mask)
    }
}

impl<'w> Space<'w> {
    /// The same space without one object, such as the one that asks.
    #[must_use]
    pub fn without(self, object: ObjectId) -> Self {
        Self { ignored: Some(object), ..self }
    }

    /// What fills `point`, clip brushes included. The outside of a sealed level is solid.
    pub fn contents(&self, point: Vec3) -> Contents {
        let of = |placed: PlacedModel| {
            let (point, _) = placed.localise(point, Vec3::ZERO);
            let clips = ray::contents(self.world, placed.model, point, Contents::PLAYER_CLIP | Contents::MONSTER_CLIP);
            self.world.leaf_contents(placed.model, point) | clips
        };
        self.objects_along(point, Vec3::ZERO, Vec3::ZERO).map(of).fold(of(self.fixed), Contents::union)
    }

    /// The first brush on the line from `from` to `to`. A ray may leave a surface that it starts on.
    #[inline]
    pub fn cast_ray(&self, from: Vec3, to: Vec3, mask: Contents) -> Option<RayHit<'w>> {
        let motion = to - from;
        let (contact, placed) = self.first(from, motion, Vec3::ZERO, |placed, limit| {
            ray::cast::<false>(self.world, placed.model, placed.localise(from, motion), mask, limit)
        })?;
        Some(RayHit {
            distance: motion.length() * contact.time,
            point: from + motion * contact.time,
            normal: contact.normal,
            starts_inside: contact.gap < -TOUCH,
            struck: placed.struck(&contact),
            world: self.world,
            pose: placed.pose,
        })
    }

    /// Whether no brush lies between the two points. [`Contents::OPAQUE`] is the mask for sight.
    pub fn line_of_sight(&self, from: Vec3, to: Vec3, mask: Contents) -> bool {
        let motion = to - from;
        let is_clear = |placed: PlacedModel| {
            ray::cast::<true>(self.world, placed.model, placed.localise(from, motion), mask, 1.0).is_none()
        };
        is_clear(self.fixed) && self.objects_along(from, motion, Vec3::ZERO).all(is_clear)
    }

    /// Where `shape` stops when its centre moves from `from` to `to`; `None` if it gets there.
    pub fn sweep(&self, shape: Shape, from: Vec3, to: Vec3, mask: Contents) -> Option<SweepHit> {
        let motion = to - from;
        let (contact, placed) = self.meet(shape, from, motion, mask, -TOUCH, false)?;
        Some(stop(from, motion, &contact, &placed, RETREAT))
    }

    /// The brush that `shape` lies deepest in. Touching does not count.
    pub fn overlap(&self, shape: Shape, centre: Vec3, mask: Contents) -> Option<Overlap> {
        self.closer_than(-TOUCH, shape, centre, mask)
    }

    /// Like [`overlap`](Self::overlap) for a brush with less than `gap`, up to [`SKIN`], between it and the shape.
    pub(crate) fn closer_than(&self, gap: f32, shape: Shape, centre: Vec3, mask: Contents) -> Option<Overlap> {
        let (contact, placed) = self.meet(shape, centre, Vec3::ZERO, mask, gap, false)?;
        Some(Overlap { normal: contact.normal, depth: -contact.gap, struck: placed.struck(&contact) })
    }

    /// Like [`sweep`](Self::sweep), but it always keeps [`SKIN`], and may move out of a brush that it starts in.
    pub(crate) fn push(&self, shape: Shape, from: Vec3, motion: Vec3, mask: Contents) -> Option<SweepHit> {
        let (contact, placed) = self.meet(shape, from, motion, mask, -TOUCH, true)?;
        Some(stop(from, motion, &contact, &placed, f32::INFINITY))
    }

    #[inline]
    fn meet(
        &self,
        shape: Shape,
        from: Vec3,
        motion: Vec3,
        mask: Contents,
        outside: f32,
        may_escape: bool,
    ) -> Option<(Contact, PlacedModel<'w>)> {
        self.first(from, motion, shape.half(), |placed, limit| {
            let body = Body::new(shape, placed.pose.map_or(Quat::IDENTITY, |pose| pose.rotation.conjugate()));
            let (from, motion) = placed.localise(from, motion);
            sweep::cast(self.world, placed.model, &Sweep { body, from, motion, mask, outside, may_escape }, limit)
        })
    }

    /// The earliest of the contacts that `cast` finds with each model, with its normal in the world's coordinates.
    #[inline]
    fn first(
        &self,
        from: Vec3,
        motion: Vec3,
        half: Vec3,
        cast: impl Fn(&PlacedModel<'w>, f32) -> Option<Contact>,
    ) -> Option<(Contact, PlacedModel<'w>)> {
        let mut first = cast(&self.fixed, 1.0).map(|contact| (contact, self.fixed));
        if self.objects.is_some() {
            let limit = |first: &Option<(Contact, _)>| first.map_or(1.0, |(contact, _)| contact.time);
            for placed in self.objects_along(from, motion * limit(&first), half) {
                if let Some(contact) = cast(&placed, limit(&first))
                    && first.is_none_or(|(first, _)| contact.precedes(&first))
                {
                    first = Some((contact, placed));
                }
            }
        }
        let (contact, placed) = first?;
        let normal = placed.pose.map_or(contact.normal, |pose| pose.rotation * contact.normal);
        Some((Contact { normal, ..contact }, placed))
    }

    fn objects_along(&self, from: Vec3, motion: Vec3, half: Vec3) -> impl Iterator<Item = PlacedModel<'w>> {
        let to = from + motion;
        let bounds = Aabb { min: from.min(to) - half, max: from.max(to) + half }.grown(2.0 * SKIN);
        let near = self.objects.into_iter().flat_map(move |objects| objects.solid_within(bounds));
        near.filter(|&(id, ..)| Some(id) != self.ignored).map(|(id, model, pose)| PlacedModel {
            model,
            pose: Some(pose),
            object: Some(id),
        })
    }
}

/// Backs away from a contact, by no more than `retreat` units, until the gap is [`SKIN`].
#[inline]
fn stop(from: Vec3, motion: Vec3, contact: &Contact, placed: &PlacedModel, retreat: f32) -> SweepHit {
    let back = ((SKIN - contact.gap) / -contact.normal.dot(motion)).min(retreat / motion.length());
    let fraction = (contact.time - back.max(0.0)).max(0.0);
    SweepHit {
        fraction,
        position: from + motion * fraction,
        normal: contact.normal,
        starts_inside: contact.time == 0.0 && contact.gap < -TOUCH,
        struck: placed.struck(contact),
    }
}
