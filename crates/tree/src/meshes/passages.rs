//! Where leaves meet, and how much of that the walls leave open each way.

use crate::partition::piece::{self, Drawn, Piece};
use crate::partition::{Bsp, Node};
use glam::DVec3;
use portcullis_geom::DPlane;
use portcullis_geom::exact::{ExactPolygon, Planes};
use portcullis_spatial::BoxTree;
use rayon::prelude::*;

/// The passages of this many entries are found at once, so that no more than those are ever held twice.
const BATCH: usize = 65_536;

/// Where two leaves meet. Each pair is of the leaf in front and the one behind.
pub(super) struct Passage {
    pub leaves: [usize; 2],
    pub area: f32,
    /// The area through which each leaf sees into the other.
    pub open: [f32; 2],
    /// The area through which each leaf sees into a slab, by an opening.
    pub into_slabs: [f32; 2],
    /// Only where the leaves are in different rooms.
    pub doorway: Option<Box<Doorway>>,
}

pub(super) struct Doorway {
    pub plane: DPlane,
    /// The polygons that each leaf sees through.
    pub parts: [Vec<Vec<DVec3>>; 2],
}

pub(super) fn find(planes: &Planes, bsp: &Bsp) -> Vec<Passage> {
    let of_node = |mut passages: Vec<Passage>, at: usize| {
        let Some(node) = bsp.node(at) else { return passages };
        let boxes = BoxTree::new(node.faces.iter().map(|wall| wall.bounds));
        let add = |leaves: [usize; 2], opening: &ExactPolygon| {
            if piece::is_thin(opening) {
                return;
            }
            let open = [0, 1].map(|side| uncovered(planes, opening, node, &boxes, side));
            let doorway = || Doorway {
                plane: planes.unit(node.plane),
                parts: open.each_ref().map(|parts| parts.iter().map(|part| part.points().collect()).collect()),
            };
            passages.push(Passage {
                leaves,
                area: opening.area() as f32,
                open: open.each_ref().map(|parts| parts.iter().map(ExactPolygon::area).sum::<f64>() as f32),
                into_slabs: [0, 1]
                    .map(|side| open[side].iter().map(|part| on_lids(planes, part, node, &boxes, side)).sum()),
                doorway: node.is_structural.then(|| Box::new(doorway())),
            });
        };
        bsp.openings(planes, at, |_| true, |_| true, add);
        passages
    };
    let mut passages = Vec::new();
    for first in (0..bsp.entries.len()).step_by(BATCH) {
        let batch = first..bsp.entries.len().min(first + BATCH);
        let found: Vec<_> = batch.into_par_iter().fold(Vec::new, of_node).collect();
        passages.extend(found.into_iter().flatten());
    }
    passages
}

/// The parts of `opening` that no wall of `node` covers when seen from its front (`side` 0) or its back.
fn uncovered(planes: &Planes, opening: &ExactPolygon, node: &Node, boxes: &BoxTree, side: usize) -> Vec<ExactPolygon> {
    let mut parts = vec![opening.clone()];
    boxes.overlapping(opening.bounds(), |index| {
        let wall = &node.faces[index];
        if wall.role.drawn == Drawn::Both || (wall.role.drawn == Drawn::Front && faces(wall, side)) {
            for part in std::mem::take(&mut parts) {
                let edges = wall.polygon.corners().iter().map(|corner| corner.edge);
                match part.carved(planes, edges) {
                    Some((outside, _)) => parts.extend(outside.into_iter().filter(|part| !piece::is_thin(part))),
                    None => parts.push(part),
                }
            }
        }
    });
    parts
}

/// The area of `part` that lies on the openings of slabs, which face the `side` of `node` that it is seen from.
fn on_lids(planes: &Planes, part: &ExactPolygon, node: &Node, boxes: &BoxTree, side: usize) -> f32 {
    let mut area = 0.0;
    boxes.overlapping(part.bounds(), |index| {
        let lid = &node.faces[index];
        if lid.role.drawn == Drawn::Blank && faces(lid, side) {
            let shared = part.clone().behind_all(planes, lid.polygon.corners().iter().map(|corner| corner.edge));
            area += shared.filter(|shared| !piece::is_thin(shared)).map_or(0.0, |shared| shared.area());
        }
    });
    area as f32
}

fn faces(piece: &Piece, side: usize) -> bool {
    usize::from(piece.polygon.plane().is_negative()) == side
}
