//! Watertightness: an edge of an opaque face is also an edge of its neighbour, with the same two vertices.

use super::boxes::Boxes;
use super::report::{Check, Sampler, Verdict};
use super::subject::{Flank, Solid, Subject, bounds, contents_of, covers, distance_to_segment};
use super::{NEAR, SHIFT};
use glam::DVec3;
use portcullis_format::stage::Error;
use portcullis_format::{BrushFlags, Contents, ModelId, SurfaceFlags};
use portcullis_geom::polygon;
use rayon::prelude::*;

/// In units, edges this close are meant to be one. Farther apart, they may bound a real slot.
const TOUCHING: f64 = 1.0 / 256.0;

/// One face's use of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    /// Edges meet only within one model, and among faces that are all opaque or all see-through.
    sheet: (ModelId, bool),
    /// The lower vertex, and the higher.
    vertices: [u32; 2],
    /// Whether the face runs from the higher to the lower.
    is_reversed: bool,
    face: u32,
}

impl Edge {
    fn key(&self) -> ((ModelId, bool), [u32; 2], bool) {
        (self.sheet, self.vertices, self.is_reversed)
    }
}

/// Every edge is matched by one that runs the other way, unless the source leaves the mesh open there.
pub fn edges(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let all = all_edges(subject);
    let unmatched: Vec<_> =
        all.chunk_by(|a, b| (a.sheet, a.vertices) == (b.sheet, b.vertices)).filter_map(surplus).collect();
    let ends = |edge: Edge| {
        let [low, high] = edge.vertices.map(|vertex| subject.tree.vertices[vertex as usize].as_dvec3());
        if edge.is_reversed { [high, low] } else { [low, high] }
    };
    let lookup = Boxes::new(unmatched.iter().map(|&edge| bounds(ends(edge))).enumerate());

    let check = sampler.check("edges", unmatched.len(), |number, _| {
        let edge = unmatched[number];
        let ((model, is_opaque), [from, to]) = (edge.sheet, ends(edge));
        let middle = from.midpoint(to);
        let runs_back_beside = |other: Edge| {
            let [a, b] = ends(other);
            let is_opposite = (b - a).normalize_or_zero().dot((to - from).normalize_or_zero()) < -0.9999;
            other.sheet == edge.sheet && is_opposite && distance_to_segment(middle, a, b) < TOUCHING
        };
        // A face that was merged from an opaque and a see-through one is on either sheet.
        let twin = Edge { sheet: (model, !is_opaque), is_reversed: !edge.is_reversed, ..edge };
        if unmatched.binary_search_by_key(&twin.key(), Edge::key).is_ok() {
            Verdict::Right
        } else if from.distance(to) > SHIFT && lookup.at(middle).any(|other| runs_back_beside(unmatched[other])) {
            Verdict::wrong(middle, format!("faces meet from {from:.3} to {to:.3} without sharing an edge"), None)
        } else if is_opaque && !may_be_open(subject, model, middle) && !is_pressed_shut(subject, edge, middle) {
            Verdict::wrong(middle, format!("the mesh is open from {from:.3} to {to:.3}"), None)
        } else {
            Verdict::Right
        }
    })?;
    Ok(Check { samples: all.len(), ..check })
}

/// The edges of every face of a brush, sorted. A mesh is as open as its author left it.
fn all_edges(subject: &Subject) -> Vec<Edge> {
    let (scene, tree) = (subject.scene, subject.tree);
    let mut is_opaque = vec![false; scene.sides.len()];
    for brush in scene.brushes.iter().filter(|brush| contents_of(scene, brush).intersects(Contents::OPAQUE)) {
        is_opaque[brush.sides.range()].fill(true);
    }
    let mut edges = Vec::with_capacity(tree.corners.len());
    for (id, model) in tree.models.iter().enumerate() {
        for (face, number) in
            model.faces.of(&tree.faces).iter().zip(model.faces.first..).filter(|(face, _)| face.side.some().is_some())
        {
            let sheet = (ModelId::new(id), is_opaque[face.side.index()]);
            let edge =
                |(a, b): (u32, u32)| Edge { sheet, vertices: [a.min(b), a.max(b)], is_reversed: a > b, face: number };
            edges.extend(polygon::edges(face.corners.of(&tree.corners)).map(|(a, b)| edge((a.0, b.0))));
        }
    }
    edges.par_sort_unstable();
    edges
}

/// Of all the uses of one edge, one that has no partner running the other way.
fn surplus(uses: &[Edge]) -> Option<Edge> {
    let reversed = uses.iter().filter(|edge| edge.is_reversed).count();
    (reversed * 2 != uses.len()).then(|| uses[if reversed * 2 > uses.len() { uses.len() - 1 } else { 0 }])
}

/// Whether the face of `edge` looks, beside `point`, into a gap between two brushes that is too thin for an eye.
fn is_pressed_shut(subject: &Subject, edge: Edge, point: DVec3) -> bool {
    let (corners, plane) = (&subject.polygons[edge.face as usize], subject.tree.faces[edge.face as usize].plane);
    let on_face = point.move_towards(corners.iter().sum::<DVec3>() / corners.len() as f64, SHIFT);
    subject.source_contents(edge.sheet.0, on_face + plane.normal.as_dvec3() * NEAR).intersects(Contents::OPAQUE)
}

/// Whether an edge through `point` may lack a partner: no eye can look past it, or the source wants a hole there.
fn may_be_open(subject: &Subject, model: ModelId, point: DVec3) -> bool {
    let is_buried = || {
        let directions = (0..27).map(|n| DVec3::from([n % 3, n / 3 % 3, n / 9].map(|step| f64::from(step) - 1.0)));
        let mut leaves = directions.map(|direction| subject.leaf_at(model, point + direction * NEAR));
        leaves.all(|leaf| leaf.contents.intersects(Contents::OPAQUE))
    };
    let stands_on = |face: usize| {
        let (plane, corners) = (subject.tree.faces[face].plane.as_dplane(), &subject.polygons[face]);
        plane.distance_to(point).abs() < NEAR
            && covers(corners, plane.normal, point, 0.0)
            && polygon::edges(corners).all(|(a, b)| distance_to_segment(point, a, b) > NEAR)
    };
    // A face of a fence or an illusionary brush may have been merged with an opaque one.
    let opens_mesh = |solid: &Solid| {
        let mut touching = solid.flanks.iter().filter(|flank| flank.plane.distance_to(point).abs() <= SHIFT);
        let is_undrawn = |flank: &Flank| flank.surface.flags.contains(SurfaceFlags::NO_DRAW);
        solid.brush.flags.contains(BrushFlags::DETAIL_WALL)
            || (solid.contents.intersects(Contents::FENCE | Contents::ILLUSIONARY) && solid.clearance(point) > -SHIFT)
            || (solid.contents.intersects(Contents::OPAQUE) && touching.any(is_undrawn))
    };
    subject.solids_at(model, point, SHIFT).any(opens_mesh)
        || subject.lookups[model.index()].faces.at(point).any(stands_on)
        || is_buried()
}
