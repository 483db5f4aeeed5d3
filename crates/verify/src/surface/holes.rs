//! The open edges that are wrong whatever the ray, even in a slot so narrow that no random one gets there.
//!
//! Where the source draws every side, an edge has a twin, or stands on another face, or is buried. The faces of opaque
//! brushes, which are called walls here, are closed without the help of any others.

use super::open_edges::{OpenEdge, is_back_of};
use crate::geometry::{Plane, distance_to_polygon};
use crate::source::{Look, SourceBrush};
use crate::subject::Subject;
use crate::{SHIFT, SKIN};
use portcullis_format::{BrushFlags, Contents};

/// In units. A brush this close to an edge may be why it is open.
const NEAR: f64 = 2.0 * SHIFT;

/// In units. An edge this close to a face stands on it.
const TOUCHING: f64 = 1.0 / 256.0;

/// Whether `edge` is the rim of a hole in the faces of brushes.
pub fn is_rim(subject: &Subject, edge: &OpenEdge) -> bool {
    if !(edge.is_bare || edge.opens_a_wall) || subject.tree.faces[edge.face].triangle.some().is_some() {
        return false;
    }
    let mut nearby: Vec<&SourceBrush> = subject.brushes_at(edge.model, edge.middle(), NEAR).collect();
    // Only detail walls and see-through brushes leave whole the faces that they stand on.
    let is_among_plain_walls =
        nearby.iter().all(|brush| brush.stops_sight && !brush.record.flags.contains(BrushFlags::DETAIL_WALL));
    if edge.opens_a_wall {
        nearby.retain(|brush| brush.stops_sight);
    } else if nearby.iter().filter(|brush| !brush.stops_sight).count() > 1 {
        // Where see-through brushes meet, either may be drawn or neither.
        return false;
    }
    let mut sides = nearby.iter().flat_map(|brush| &brush.sides);
    if sides.any(|side| side.look == Look::Undrawn && side.plane.height(edge.middle()) >= -NEAR) {
        return false;
    }
    if is_among_plain_walls {
        return true;
    }
    !stands_on_a_face(subject, edge) && !is_buried(subject, edge)
}

/// Whether the face of `edge` is surely a wall there, and none of its `twins` can be.
pub fn opens_a_wall(subject: &Subject, edge: &OpenEdge, mut twins: impl Iterator<Item = usize>) -> bool {
    names_a_wall(subject, edge.face)
        && !twins.any(|twin| may_be_wall(subject, twin, edge))
        && lies_on_a_wall(subject, edge.face, edge)
}

/// A face that was merged from several sides names only one, and the others may be of another kind of brush.
fn may_be_wall(subject: &Subject, face: usize, edge: &OpenEdge) -> bool {
    names_a_wall(subject, face) || lies_on_a_wall(subject, face, edge)
}

fn names_a_wall(subject: &Subject, face: usize) -> bool {
    subject.is_side_opaque.get(subject.tree.faces[face].side.index()) == Some(&true)
}

/// Whether an opaque brush at `edge` has a side that is painted and turned as `face` is.
fn lies_on_a_wall(subject: &Subject, face: usize, edge: &OpenEdge) -> bool {
    let face = &subject.tree.faces[face];
    let walls = subject.brushes_at(edge.model, edge.middle(), SKIN).filter(|brush| brush.stops_sight);
    walls.flat_map(|brush| &brush.sides).any(|side| {
        side.surface == face.surface
            && side.plane.height(edge.middle()).abs() <= SKIN
            && side.plane.normal.dot(face.plane.normal.as_dvec3()) > 0.99
    })
}

fn stands_on_a_face(subject: &Subject, edge: &OpenEdge) -> bool {
    let faces = &subject.tree.faces;
    let can_bear = |other: usize| {
        if edge.opens_a_wall {
            may_be_wall(subject, other, edge)
        } else {
            !is_back_of(&faces[other], &faces[edge.face])
        }
    };
    let touches = |other: usize| {
        distance_to_polygon(edge.middle(), &subject.faces[other], Plane::stored(faces[other].plane)) < TOUCHING
    };
    let nearby = subject.lookups[edge.model.index()].faces.at(edge.middle());
    nearby.into_iter().any(|other| other != edge.face && touches(other) && can_bear(other))
}

/// Whether the space just in front of the face is opaque, at `edge` or a little way in from it.
fn is_buried(subject: &Subject, edge: &OpenEdge) -> bool {
    let normal = subject.tree.faces[edge.face].plane.normal.as_dvec3();
    let inward = normal.cross(edge.ends[1] - edge.ends[0]).normalize_or_zero();
    let above = edge.middle() + normal * TOUCHING;
    let is_opaque = |point| subject.leaf_at(edge.model, point).contents.intersects(Contents::OPAQUE);
    is_opaque(above) || is_opaque(above + inward * SKIN)
}
