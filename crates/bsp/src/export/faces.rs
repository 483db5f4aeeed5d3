//! The face, edge and vertex lumps.

use super::planes::PlaneLump;
use super::textures::TexInfos;
use crate::lumps::{self, Bsp};
use portcullis_format::{Contents, Tree, VertexId};
use portcullis_geom::polygon;
use rustc_hash::FxHashMap;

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

/// Adds the faces of `tree`.
pub(super) fn add(bsp: &mut Bsp, planes: &mut PlaneLump, tree: &Tree, tex_infos: &TexInfos) {
    bsp.vertices = tree.vertices.to_vec();
    bsp.edges.push([0, 0]);
    let liquids = liquids_before(tree);
    let mut open = OpenEdges::default();
    for node in tree.nodes.iter() {
        for (face, &liquid) in node.faces.of(&tree.faces).iter().zip(node.faces.of(&liquids)) {
            let first_edge = bsp.face_edges.len() as u32;
            let clockwise: Vec<VertexId> = face.corners.of(&tree.corners).iter().rev().copied().collect();
            for edge in polygon::edges(&clockwise) {
                bsp.face_edges.push(open.index(&mut bsp.edges, edge, liquid));
            }
            let faces_back = face.plane.normal.dot(node.plane.normal) < 0.0;
            bsp.faces.push(lumps::Face {
                plane: planes.index(if faces_back { face.plane.flipped() } else { face.plane }),
                side: u32::from(faces_back),
                first_edge,
                edge_count: face.corners.count,
                tex_info: tex_infos.index_of(face.surface),
                styles: [255; 4],
                light_offset: -1,
            });
        }
    }
}

/// The liquid in front of each face.
fn liquids_before(tree: &Tree) -> Vec<Contents> {
    let mut liquids = vec![Contents::empty(); tree.faces.len()];
    for leaf in tree.leaves.iter() {
        for face in leaf.faces.of(&tree.leaf_faces) {
            liquids[face.index()] |= leaf.contents & Contents::LIQUID;
        }
    }
    liquids
}
