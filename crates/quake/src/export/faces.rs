//! The face, edge and vertex lumps.

use super::planes::PlaneLump;
use super::subdivide::liquids_before;
use super::textures::Paint;
use crate::bsp::{self, Bsp};
use portcullis_format::{Contents, Run, Tree, VertexId};
use portcullis_geom::polygon;
use rustc_hash::FxHashMap;

/// Engines copy a face's corners into buffers of this size.
const EDGE_LIMIT: usize = 64;

/// The edges that have been used one way only, with the liquid in front of the face that did.
#[derive(Default)]
struct OpenEdges(FxHashMap<(VertexId, VertexId, Contents), i32>);

impl OpenEdges {
    /// The software renderer needs an edge used at most once each way, and never from both sides of a liquid.
    fn index(&mut self, edges: &mut Vec<[u32; 2]>, (from, to): (VertexId, VertexId), liquid: Contents) -> i32 {
        if let Some(index) = self.0.remove(&(to, from, liquid)) {
            return -index;
        }
        edges.push([from.0, to.0]);
        self.0.insert((from, to, liquid), edges.len() as i32 - 1);
        edges.len() as i32 - 1
    }
}

/// Adds the faces of `tree`, and returns for each the faces that it became.
pub(super) fn add(bsp: &mut Bsp, planes: &mut PlaneLump, tree: &Tree, paint: &Paint) -> Vec<Run> {
    bsp.vertices = tree.vertices.to_vec();
    bsp.edges.push([0, 0]);
    let (liquids, mut open) = (liquids_before(tree), OpenEdges::default());
    let mut runs = Vec::with_capacity(tree.faces.len());
    for node in tree.nodes.iter() {
        for (face, &liquid) in node.faces.of(&tree.faces).iter().zip(node.faces.of(&liquids)) {
            let mut corners = face.corners.of(&tree.corners).to_vec();
            corners.reverse();
            let first_face = bsp.faces.len();
            let mut waiting = vec![corners];
            while let Some(corners) = waiting.pop() {
                if corners.len() > EDGE_LIMIT {
                    waiting.extend(halves(corners, tree));
                    continue;
                }
                let edges = polygon::edges(&corners).map(|edge| open.index(&mut bsp.edges, edge, liquid));
                let Run { first: first_edge, count: edge_count } = Run::append(&mut bsp.face_edges, edges);
                bsp.faces.push(bsp::Face {
                    plane: planes.index(node.plane),
                    side: u32::from(face.plane.normal.dot(node.plane.normal) < 0.0),
                    first_edge,
                    edge_count,
                    tex_info: paint.tex_info_index(face.surface),
                    styles: [255; 4],
                    light_offset: -1,
                });
            }
            runs.push((first_face..bsp.faces.len()).into());
        }
    }
    runs
}

/// Cuts a face between two of its corners, as evenly as leaves each half an area.
fn halves(mut corners: Vec<VertexId>, tree: &Tree) -> [Vec<VertexId>; 2] {
    let count = corners.len();
    let point = |at: usize| tree.vertices[corners[at % count].index()].as_dvec3();
    // A chord is no use if it runs along an edge, which shows in the middle corner of either half.
    let clearance = |from: usize, length: usize| {
        let along = (point(from + length) - point(from)).normalize_or_zero();
        let middles = [from + length / 2, from + (length + count) / 2];
        middles.map(|middle| (point(middle) - point(from)).cross(along).length()).into_iter().fold(f64::MAX, f64::min)
    };
    let mut chords = (2..=count / 2).rev().flat_map(|length| (0..count).map(move |from| (from, length)));
    let (from, length) =
        chords.find(|&(from, length)| clearance(from, length) > portcullis_tree::WELD).unwrap_or((0, count / 2));
    corners.rotate_left(from);
    let second = corners[length..].iter().chain(&corners[..1]).copied().collect();
    corners.truncate(length + 1);
    [corners, second]
}
