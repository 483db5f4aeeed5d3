//! The queries that every structure of objects answers.

use glam::Vec3;
use portcullis_geom::{Aabb, Frustum, Ray};

/// An object, and how far away it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Found {
    /// Its number.
    pub object: u32,
    /// Along the ray, or from the point.
    pub distance: f32,
}

/// Numbered objects, arranged by their boxes. Every structure gives the same answers, though not in the same order.
///
/// A structure knows only boxes. Where the shape inside matters, the caller passes a function that tests it.
pub trait SpatialIndex {
    /// Calls `found` once for each object whose box shares a point with `query`.
    fn overlapping(&self, query: Aabb, found: impl FnMut(u32));

    /// Calls `found` once for each object whose box [touches](Frustum::touches) `frustum`.
    fn in_frustum(&self, frustum: &Frustum, found: impl FnMut(u32));

    /// Replaces `pairs` with every two objects whose boxes share a point, once each and the lower number first.
    /// Their order does not depend on the number of threads.
    fn overlapping_pairs(&self, pairs: &mut Vec<[u32; 2]>);

    /// Offers `visit` the objects whose boxes `ray` may enter, the nearer ones first as a rule, and some perhaps
    /// twice. It returns the reach that is still of interest; a negative one ends the search.
    fn along(&self, ray: Ray, visit: impl FnMut(u32) -> f32);

    /// Like [`along`](Self::along), outwards from `point` as far as `reach`.
    fn around(&self, point: Vec3, reach: f32, visit: impl FnMut(u32) -> f32);

    /// Calls `visit` with the box and depth of each node, as for drawing the structure. The root's depth is 0.
    fn for_each_node(&self, visit: impl FnMut(Aabb, usize));

    /// The first object along `ray`, and of equals the lowest. `hit` gives the distance at which it meets an object.
    fn closest_hit(&self, ray: Ray, mut hit: impl FnMut(u32) -> Option<f32>) -> Option<Found> {
        let mut best = None;
        self.along(ray, |object| keep_nearer(&mut best, object, hit(object), ray.reach));
        best
    }

    /// Whether `hits` is true of any object along `ray`.
    fn any_hit(&self, ray: Ray, mut hits: impl FnMut(u32) -> bool) -> bool {
        let mut any = false;
        self.along(ray, |object| {
            any = hits(object);
            if any { -1.0 } else { ray.reach }
        });
        any
    }

    /// The object nearest to `point` within `reach`, and of equals the lowest. `distance` measures to an object, or
    /// passes it over; it is never less than the distance to the object's box.
    fn nearest(&self, point: Vec3, reach: f32, mut distance: impl FnMut(u32) -> Option<f32>) -> Option<Found> {
        let mut best = None;
        self.around(point, reach, |object| keep_nearer(&mut best, object, distance(object), reach));
        best
    }
}

/// Gives the reach that is left.
#[inline(always)]
fn keep_nearer(best: &mut Option<Found>, object: u32, distance: Option<f32>, reach: f32) -> f32 {
    let to_beat = best.map_or((reach, u32::MAX), |best| (best.distance, best.object));
    if let Some(distance) = distance.filter(|&distance| (distance, object) < to_beat) {
        *best = Some(Found { object, distance });
    }
    best.map_or(reach, |best| best.distance)
}
