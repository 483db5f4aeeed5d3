//! Puts the world's faces in a hierarchy of boxes, each with the occluder that it is part of.

use super::occluders::Occluders;
use portcullis_format::{FACE_PADDING, Face, FaceId, FaceNode, LANES, Mesh, Occlusion, Run, SortedFace, Tree};
use portcullis_geom::Aabb;
use portcullis_spatial::{Hierarchy, LEAF, NONE};
use rayon::prelude::*;

/// The hierarchy of the world's faces, which are the tree's first.
pub(super) fn hierarchy(tree: &Tree) -> Hierarchy {
    let faces = tree.models.first().map_or(&[][..], |world| world.faces.of(&tree.faces));
    let bounds = |face: &Face| Aabb::around(tree.positions(face)).grown(FACE_PADDING);
    let boxes: Vec<Aabb> = faces.par_iter().with_min_len(1024).map(bounds).collect();
    Hierarchy::of_single_boxes(boxes.len(), |face| boxes[face], usize::MAX).expect("faces are bounded")
}

pub(super) fn store(tree: &Tree, mesh: &Mesh, hierarchy: &Hierarchy, occluders: Occluders) -> Occlusion<'static> {
    let sorted = |&face: &u32| SortedFace {
        plane: tree.faces[face as usize].plane,
        face: FaceId(face),
        piece: mesh.face_pieces[face as usize],
        occluder: occluders.of_faces[face as usize],
    };
    let faces: Vec<SortedFace> = hierarchy.order.par_iter().with_min_len(1024).map(sorted).collect();

    let mut nodes = vec![FaceNode { children: [NONE; LANES], ..FaceNode::default() }; hierarchy.nodes.len()];
    for (index, node) in hierarchy.nodes.iter().enumerate().rev() {
        for lane in (0..LANES).filter(|&lane| node.children[lane] != NONE) {
            let child = node.children[lane];
            nodes[index].faces[lane] = match child.checked_sub(LEAF) {
                Some(leaf) => Run { first: hierarchy.leaves[leaf as usize].start, count: 1 },
                None => {
                    nodes[index].children[lane] = child;
                    all_faces(&nodes[child as usize])
                }
            };
            nodes[index].set_bounds(lane, node.child_bounds(lane));
        }
    }
    Occlusion { nodes: nodes.into(), faces: faces.into(), ..occluders.tables }
}

fn all_faces(node: &FaceNode) -> Run {
    let runs = node.faces.iter().filter(|run| run.count > 0);
    Run { first: runs.clone().map(|run| run.first).min().unwrap_or(0), count: runs.map(|run| run.count).sum() }
}
