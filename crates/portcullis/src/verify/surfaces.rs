//! The faces against the brush sides, both ways round.

use super::report::{Check, Sampler, Verdict, on_polygon};
use super::subject::{Flank, Solid, Subject, coincides, covers, shown};
use super::{NEAR, SHIFT};
use glam::DVec3;
use portcullis_format::stage::Error;
use portcullis_format::{Contents, Face, ModelId, SurfaceFlags};
use portcullis_geom::polygon;

/// Wherever a drawn side meets open space there is a face, with the material of a side that lies there.
pub fn have_faces(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let count = if subject.flanks.is_empty() { 0 } else { sampler.options.samples.max(subject.flanks.len()) };
    sampler.check("surfaces", count, |number, random| {
        let (solid, flank) = subject.flanks[number % subject.flanks.len()];
        let (solid, flank) = (&subject.solids[solid], &subject.solids[solid].flanks[flank]);
        let (u, v) = flank.plane.normal.any_orthonormal_pair();
        let shifts = [u + v, u - v, v - u, -u - v].map(|direction| direction * SHIFT);
        Verdict::persisting(on_polygon(&flank.corners, random), shifts, |point| {
            if !must_show(subject, solid, flank, point) {
                return Verdict::Skipped;
            }
            let (model, normal) = (solid.brush.model, flank.plane.normal);
            let sides: Vec<_> = subject.flanks_at(model, point, normal).map(|flank| flank.surface).collect();
            let faces: Vec<_> = faces_at(subject, model, point, normal).collect();
            let has_right_material = |face: &&Face| {
                sides.iter().any(|side| side.material == subject.scene.surfaces[face.surface.index()].material)
            };
            if sides.iter().any(|side| side.flags.contains(SurfaceFlags::NO_DRAW)) {
                Verdict::Skipped
            } else if faces.iter().any(has_right_material) {
                Verdict::Right
            } else {
                let message = if faces.is_empty() { "has no face" } else { "has a face with another texture" };
                Verdict::wrong(point, format!("this side {message}"), subject.place(solid.brush, flank.side))
            }
        })
    })
}

/// Whether the side at `point` is what an eye just in front of it sees.
fn must_show(subject: &Subject, solid: &Solid, flank: &Flank, point: DVec3) -> bool {
    let (model, own) = (solid.brush.model, shown(solid.contents));
    let step = flank.plane.normal * NEAR / 4.0;
    let hiding = if own.intersects(Contents::OPAQUE) {
        Contents::OPAQUE
    } else {
        // Its own kind and every stronger one, except that a liquid hides nothing but a liquid.
        let stronger = Contents::from_bits_truncate(own.bits() * 2 - 1);
        if own == Contents::ILLUSIONARY { stronger - Contents::LIQUID } else { stronger }
    };
    // What the mapper made solid shows through a fence, even if it can be seen through itself.
    let hides = |other: &Solid| {
        other.contents.intersects(hiding)
            && (solid.brush.contents, other.brush.contents) != (Contents::SOLID, Contents::FENCE)
    };
    let is_exposed = |point| {
        !subject.solids_at(model, point, 0.0).any(hides)
            && !subject.leaf_at(model, point).contents.intersects(Contents::OPAQUE)
    };
    solid.clearance(point - step) < 0.0
        && shown(subject.source_contents(model, point - step)) == own
        && [2.0, 4.0, 8.0].into_iter().all(|steps| is_exposed(point + step * steps))
}

/// The faces of `model` that pass through `point` and look along `normal`.
pub fn faces_at<'a>(
    subject: &'a Subject,
    model: ModelId,
    point: DVec3,
    normal: DVec3,
) -> impl Iterator<Item = &'a Face> {
    subject.lookups[model.index()].faces.at(point).filter_map(move |at| {
        let (face, plane) = (&subject.tree.faces[at], subject.tree.faces[at].plane.as_dplane());
        (coincides(plane, point, normal) && covers(&subject.polygons[at], plane.normal, point, NEAR)).then_some(face)
    })
}

/// Every face is a flat polygon, wound the right way, that lies on a brush side or a triangle.
pub fn faces_lie_on_brushes(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let models = subject.tree.models.iter().enumerate();
    let faces: Vec<_> =
        models.flat_map(|(id, model)| model.faces.range().map(move |at| (ModelId::new(id), at))).collect();
    sampler.check("faces", faces.len(), |number, random| {
        let (model, at) = faces[number];
        let (plane, corners) = (subject.tree.faces[at].plane.as_dplane(), &subject.polygons[at]);
        if corners.len() < 3 {
            return Verdict::wrong(
                corners.first().copied().unwrap_or_default(),
                "a face has under three corners",
                None,
            );
        }
        let point = on_polygon(corners, random);
        let is_on_a_side = |solid: &Solid| solid.clearance(point).abs() <= SHIFT;
        let mut sheets = subject.lookups[model.index()].sheets.at(point).map(|at| &subject.sheets[at]);
        if let Some(&corner) = corners.iter().find(|&&corner| plane.distance_to(corner).abs() > SHIFT) {
            Verdict::wrong(corner, "a face's corner is off its plane", None)
        } else if polygon::area_vector(corners).dot(plane.normal) <= 0.0 {
            Verdict::wrong(point, "a face has no area, or is wound backwards", None)
        } else if !subject.solids_at(model, point, SHIFT).any(is_on_a_side) && !sheets.any(|sheet| sheet.holds(point)) {
            Verdict::wrong(point, "a face lies on nothing in the source", None)
        } else {
            Verdict::Right
        }
    })
}
