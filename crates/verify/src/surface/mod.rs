//! The one rule for the surface: along any ray from open space, the first drawn face is the one that the source puts
//! there, or none where the source's side is undrawn.
//!
//! Rays are aimed at every side, every triangle and every open edge.

mod expected;
mod holes;
mod open_edges;

use crate::geometry::{Line, Plane, centre};
use crate::sampler::{Sampler, Verdict, in_cube, on_polygon};
use crate::source::SourceTriangle;
use crate::subject::Subject;
use crate::{Check, SHIFT, SKIN};
use fastrand::Rng;
use glam::DVec3;
use open_edges::OpenEdges;
use portcullis_format::stage::Error;
use portcullis_format::{BrushFlags, Contents, ModelId, TriangleFlags, TriangleId};

/// In units, how far a ray goes on past its target.
const OVERSHOOT: f64 = 32.0;
/// In units, the nearest that a ray starts to an opaque brush.
const STANDOFF: f64 = 1.0 / 32.0;
/// The sine of the least angle between a ray and the sides at its target.
const SKIMMING: f64 = 0.02;
/// How often a ray is aimed again if it starts inside something.
const TRIES: usize = 4;
/// How many rays are judged at each open edge, and how many may be tried for that.
const EDGE_RAYS: usize = 24;
const EDGE_TRIES: usize = 96;

/// A point that a ray is aimed at, from somewhere in front of it.
#[derive(Clone, Copy)]
struct Aim {
    model: ModelId,
    target: DVec3,
    normal: DVec3,
}

/// Rays at the sides of every brush.
pub fn at_sides(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let sides = subject.brushes.iter().flat_map(|brush| brush.sides.iter().map(|side| (brush.record, side)));
    let sides: Vec<_> = sides.collect();
    let count = if sides.is_empty() { 0 } else { sampler.options.samples.max(sides.len()) };
    sampler.check("surfaces", count, |number, random| {
        let (brush, side) = sides[number % sides.len()];
        Verdict::of_several(1, TRIES, || {
            let is_from_inside = brush.flags.contains(BrushFlags::MIRROR_INSIDE) && random.bool();
            let normal = if is_from_inside { -side.plane.normal } else { side.plane.normal };
            let aim = Aim { model: brush.model, target: on_polygon(&side.corners, random), normal };
            judge(subject, aim, &OpenEdges::default(), random)
        })
    })
}

/// Rays at every triangle. One that is too small for a ray to judge must still have a face.
pub fn at_triangles(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let mut faces_of_triangles: Vec<(TriangleId, usize)> =
        subject.tree.faces.iter().enumerate().map(|(at, face)| (face.triangle, at)).collect();
    faces_of_triangles.sort_unstable();
    sampler.check("triangles", sampler.options.samples.max(subject.triangles.len()), |number, random| {
        let triangle = &subject.triangles[number % subject.triangles.len()];
        if number < subject.triangles.len() && lacks_a_face(subject, triangle, &faces_of_triangles) {
            let place = subject.scene.place(triangle.record.source);
            return Verdict::wrong(centre(&triangle.corners), "this triangle has no face", Some(place));
        }
        Verdict::of_several(1, TRIES, || {
            let is_from_behind = triangle.record.flags.contains(TriangleFlags::TWO_SIDED) && random.bool();
            let normal = if is_from_behind { -triangle.plane.normal } else { triangle.plane.normal };
            let aim = Aim { model: triangle.record.model, target: on_polygon(&triangle.corners, random), normal };
            judge(subject, aim, &OpenEdges::default(), random)
        })
    })
}

/// Whether a drawn side of `triangle` is open to the air, and has no face among the sorted `faces_of_triangles`.
fn lacks_a_face(subject: &Subject, triangle: &SourceTriangle, faces_of_triangles: &[(TriangleId, usize)]) -> bool {
    let first = faces_of_triangles.partition_point(|&(id, _)| id < triangle.id);
    let own = faces_of_triangles[first..].iter().take_while(|&&(id, _)| id == triangle.id);
    let is_bare = |normal: DVec3| {
        let faces_that_way = |face: usize| {
            !subject.faces[face].is_empty() && subject.tree.faces[face].plane.normal.as_dvec3().dot(normal) > 0.0
        };
        let is_open = |height: f64| {
            let leaf = subject.leaf_at(triangle.record.model, centre(&triangle.corners) + normal * height);
            !leaf.contents.intersects(Contents::OPAQUE)
        };
        !own.clone().any(|&(_, face)| faces_that_way(face)) && is_open(STANDOFF / 8.0) && is_open(SHIFT)
    };
    let is_two_sided = triangle.record.flags.contains(TriangleFlags::TWO_SIDED);
    is_bare(triangle.plane.normal) || (is_two_sided && is_bare(-triangle.plane.normal))
}

/// Rays exactly through every edge that has no twin, and just beyond it. An edge that has one lets nothing through.
pub fn at_open_edges(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let open = OpenEdges::new(subject);
    let check = sampler.check("edges", open.all.len(), |number, random| {
        let edge = &open.all[number];
        let face = &subject.tree.faces[edge.face];
        let normal = face.plane.normal.as_dvec3();
        if holes::is_rim(subject, edge) {
            return Verdict::wrong(edge.middle(), "the surface is open here, where every side is drawn", None);
        }
        // A mesh is as open as its author left it, and may have very many such edges.
        let rays = if face.triangle.some().is_some() { 2 } else { EDGE_RAYS };
        Verdict::of_several(rays, EDGE_TRIES, || {
            let outward = (edge.ends[1] - edge.ends[0]).cross(normal).normalize_or_zero();
            let beyond = if random.bool() { 0.0 } else { SKIN * f64::from(1 << random.u32(..6)) };
            let target = edge.ends[0].lerp(edge.ends[1], random.f64()) + outward * beyond;
            judge(subject, Aim { model: edge.model, target, normal }, &open, random)
        })
    })?;
    Ok(Check { samples: check.samples + open.closed_count, ..check })
}

/// Judges one ray towards `aim`. It slips past any face that it meets on one of the `open` edges.
fn judge(subject: &Subject, aim: Aim, open: &OpenEdges, random: &mut Rng) -> Verdict {
    let Aim { model, target, normal } = aim;
    let back = (normal * (0.2 + random.f64()) + in_cube(random).reject_from_normalized(normal)).normalize_or(normal);
    let distance = 0.125 * f64::from(1 << random.u32(..8)) * (1.0 + random.f64());
    let line = Line { start: target + back * distance, direction: -back };
    // Rounding alone decides what a ray meets that runs along a side.
    let mut sides = subject.brushes_at(model, target, SKIN).flat_map(|brush| &brush.sides);
    if sides.any(|side| side.plane.height(target).abs() < SKIN && side.plane.normal.dot(back).abs() < SKIMMING)
        || subject.leaf_at(model, line.start).contents.intersects(Contents::OPAQUE)
        || subject.brushes_at(model, line.start, STANDOFF).any(|brush| brush.is_blank_wall())
    {
        return Verdict::Skipped;
    }

    let mut lengths = [distance + SHIFT, distance + OVERSHOOT].into_iter();
    let hit = lengths.find_map(|length| first_face(subject, model, line, length, open));
    let length = hit.map_or(distance + OVERSHOOT, |hit| hit.distance);
    let face = hit.map(|hit| &subject.tree.faces[hit.face]);
    if let Some(passed) =
        expected::first_passed(subject, model, line, length, face.map(|face| Plane::stored(face.plane)))
    {
        let message = format!("this {} has no face, as seen from {:.2}", passed.what, line.start);
        return Verdict::wrong(passed.point, message, Some(subject.scene.place(passed.source)));
    }
    if face.is_some_and(|face| !subject.draws_at(model, face.surface, line.at(length))) {
        return Verdict::wrong(line.at(length), "the source does not draw this face's surface here", None);
    }
    Verdict::Right
}

#[derive(Clone, Copy)]
struct Hit {
    face: usize,
    distance: f64,
}

fn first_face(subject: &Subject, model: ModelId, line: Line, length: f64, open: &OpenEdges) -> Option<Hit> {
    let nearby = subject.lookups[model.index()].faces.along(line, length).into_iter();
    let hits = nearby.filter_map(|face| Some(Hit { face, distance: line.meets(&subject.faces[face])? }));
    hits.filter(|hit| (0.0..length).contains(&hit.distance) && !open.lets_through(hit.face, line.at(hit.distance)))
        .min_by(|a, b| a.distance.total_cmp(&b.distance))
}
