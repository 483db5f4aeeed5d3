//! Where leaves meet, and how much of that the walls leave open each way.

use crate::partition::piece::{self, Drawn};
use crate::partition::{Bsp, Node};
use glam::DVec3;
use portcullis_geom::DPlane;
use portcullis_geom::exact::{ExactPolygon, Planes};
use portcullis_spatial::BoxTree;
use rayon::prelude::*;

/// Where two leaves meet. Each pair is of the leaf in front and the one behind.
pub(super) struct Passage {
    pub leaves: [usize; 2],
    pub area: f32,
    /// The area through which each leaf sees into the other.
    pub open: [f32; 2],
    /// Only where the leaves are in different rooms.
    pub doorway: Option<Box<Doorway>>,
}

pub(super) struct Doorway {
    pub plane: DPlane,
    /// The corners of what each leaf sees through.
    pub corners: [Vec<DVec3>; 2],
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
                corners: open.each_ref().map(|parts| parts.iter().flat_map(ExactPolygon::points).collect()),
            };
            passages.push(Passage {
                leaves,
                area: opening.area() as f32,
                open: open.each_ref().map(|parts| parts.iter().map(ExactPolygon::area).sum::<f64>() as f32),
                doorway: node.is_structural.then(|| Box::new(doorway())),
            });
        };
        bsp.openings(planes, at, |_| true, |_| true, add);
        passages
    };
    (0..bsp.entries.len()).into_par_iter().fold(Vec::new, of_node).flatten_iter().collect()
}

/// The parts of `opening` that no wall of `node` covers when seen from its front (`side` 0) or its back.
fn uncovered(planes: &Planes, opening: &ExactPolygon, node: &Node, boxes: &BoxTree, side: usize) -> Vec<ExactPolygon> {
    let mut parts = vec![opening.clone()];
    boxes.overlapping(opening.bounds(), |index| {
        let wall = &node.faces[index];
        if wall.role.drawn == Drawn::Both || usize::from(wall.polygon.plane().is_negative()) == side {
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
