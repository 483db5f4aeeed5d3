//! A ray against one model.

use super::boxes::{self, Obstacle, Path};
use super::planes::{self, Tolerances};
use super::{Contact, TOUCH};
use crate::World;
use crate::cells::{Met, descend};
use fearless_simd::{dispatch, f32x8, prelude::*};
use glam::Vec3;
use portcullis_format::{Collision, Contents, Face, FaceId, LANES, ModelId, PlaneGroup, Run, Solid, Tree};
use portcullis_geom::{Sphere, polygon};
use std::ops::ControlFlow;

/// A solid includes its surface, so that no ray slips between two that are flush.
const EXACT: Tolerances = Tolerances { outside: f32::MIN_POSITIVE, contact: 0.0, parallel: 0.0 };

/// How far, in units, a hit may lie from a face and still be on it.
const ON_FACE: f32 = 1.0 / 16.0;

/// The first obstacle on the way by time `limit` or, with `ANY`, whichever is found first.
pub(super) fn cast<const ANY: bool>(
    world: &World,
    model: ModelId,
    (from, motion): (Vec3, Vec3),
    mask: Contents,
    limit: f32,
) -> Option<Contact> {
    let path = Path { from, motion, half: Vec3::ZERO };
    dispatch!(world.simd, simd => cast_with::<_, ANY>(simd, &world.level.collision, model, path, mask, limit))
}

#[inline(always)]
fn cast_with<S: Simd, const ANY: bool>(
    simd: S,
    collision: &Collision,
    model: ModelId,
    path: Path,
    mask: Contents,
    limit: f32,
) -> Option<Contact> {
    let Path { from, motion, .. } = path;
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
                    meet(simd, &obstacle, sides(collision, solid, first_planes), (from, motion), limit.time)
                }
                Obstacle::Triangle(plate, _) => {
                    meet(simd, &obstacle, std::iter::once(&plate.sides(from)), (Vec3::ZERO, motion), limit.time)
                }
            };
            if let Some(contact) = contact
                && first.is_none_or(|first| contact.precedes(&first))
            {
                first = Some(contact);
                limit.time = if ANY { -1.0 } else { contact.time };
            }
        },
    );
    first
}

/// Where a ray meets `obstacle`, which is the space behind `sides`.
#[inline(always)]
fn meet<'g, S: Simd>(
    simd: S,
    obstacle: &Obstacle,
    sides: impl Iterator<Item = &'g PlaneGroup> + Clone,
    (from, motion): (Vec3, Vec3),
    limit: f32,
) -> Option<Contact> {
    let entry = planes::enter(
        simd,
        sides.clone(),
        (from, motion),
        #[inline(always)]
        |_| f32x8::splat(simd, 0.0),
        EXACT,
        limit,
    )?;
    if !entry.starts_outside && leaves_surface(sides, from, motion) {
        return None;
    }
    let gap = if entry.starts_outside { 0.0 } else { entry.plane.distance_to(from) };
    Some(Contact { time: entry.time, gap, normal: entry.plane.normal, source: obstacle.source() })
}

#[inline]
fn sides<'c>(
    collision: &'c Collision,
    solid: &Solid,
    first: &'c PlaneGroup,
) -> impl Iterator<Item = &'c PlaneGroup> + Clone + use<'c> {
    std::iter::once(first).chain(Run { count: solid.more_sides, ..solid.more_planes }.of(&collision.more_planes))
}

/// Whether a ray that starts in a solid is only on its surface and points out, as one from an earlier hit does.
#[cold]
fn leaves_surface<'c>(sides: impl Iterator<Item = &'c PlaneGroup>, from: Vec3, motion: Vec3) -> bool {
    let mut planes = sides.flat_map(|group| (0..LANES).map(|lane| group.plane(lane)));
    planes.any(|plane| plane.distance_to(from) > -TOUCH && plane.normal.dot(motion) > 0.0)
}

/// The contents of all the obstacles of `model` in `mask` that hold `point`.
pub(super) fn contents(world: &World, model: ModelId, point: Vec3, mask: Contents) -> Contents {
    let collision = &world.level.collision;
    let path = Path { from: point, motion: Vec3::ZERO, half: Vec3::ZERO };
    let mut contents = Contents::empty();
    dispatch!(world.simd, simd => boxes::walk(simd, collision, model, path, mask, 1.0, |obstacle, _| {
        let holds = |group: &PlaneGroup, point| (0..LANES).all(|lane| group.plane(lane).distance_to(point) <= 0.0);
        let is_inside = match obstacle {
            Obstacle::Solid(solid, first_planes) => sides(collision, solid, first_planes).all(|group| holds(group, point)),
            Obstacle::Triangle(plate, _) => holds(&plate.sides(point), Vec3::ZERO),
        };
        if is_inside {
            contents |= obstacle.source().contents;
        }
    }));
    contents
}

/// The face of `model` that `point` is on and that faces along `normal`, of a triangle or else of a brush.
pub(super) fn face_at(tree: &Tree, model: ModelId, point: Vec3, normal: Vec3, of_triangle: bool) -> Option<FaceId> {
    let mut found = None;
    let mut least = ON_FACE;
    let _ = descend(tree, model, &Sphere { centre: point, radius: ON_FACE }.into(), |met| {
        // A brush's face lies in a node's plane. A triangle need not, so it is looked for in the leaves.
        let (on_plane, listed) = match met {
            Met::Plane(node) if !of_triangle => (node.faces, &[][..]),
            Met::Leaf(leaf) if of_triangle => (Run::default(), leaf.faces.of(&tree.leaf_faces)),
            _ => return ControlFlow::Continue(()),
        };
        let listed = listed.iter().filter_map(|id| Some((tree.faces.get(id.index())?, id.index())));
        let triangles = listed.filter(|(face, _)| face.triangle.some().is_some());
        for (face, index) in on_plane.of(&tree.faces).iter().zip(on_plane.range()).chain(triangles) {
            let miss = (face.plane.normal.dot(normal) > 0.999).then(|| distance_outside(tree, face, point)).flatten();
            if let Some(miss) = miss.filter(|&miss| miss < least) {
                found = Some(FaceId::new(index));
                least = miss;
            }
            if least <= 0.0 {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    });
    found
}

/// How far `point` is outside the outline of `face`; zero inside, and `None` if it is farther than [`ON_FACE`].
fn distance_outside(tree: &Tree, face: &Face, point: Vec3) -> Option<f32> {
    let position = |id: portcullis_format::VertexId| tree.vertices.get(id.index()).copied().unwrap_or_default();
    let mut farthest = 0.0_f32;
    for (from, to) in polygon::edges(face.corners.of(&tree.corners)) {
        let outward = (position(to) - position(from)).cross(face.plane.normal);
        let past = outward.dot(point - position(from));
        if past > 0.0 {
            farthest = farthest.max(past / outward.length());
            if farthest >= ON_FACE {
                return None;
            }
        }
    }
    Some(farthest)
}
