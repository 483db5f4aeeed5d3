//! Puts the world's faces in a hierarchy of boxes, each with the occluder that it is part of.

use super::occluders;
use portcullis_format::{Face, FaceNode, LANES, Occlusion, Scene, Tree};
use portcullis_geom::Aabb;
use portcullis_spatial::{Hierarchy, LEAF, NONE, Node};
use rayon::prelude::*;

/// In units, how far a box stands off its face, so that no face is hidden by rounding in an occluder that it lies in.
const PADDING: f32 = 1.0 / 16.0;

/// What culling from the eye needs of `tree`.
pub fn occlusion(scene: &Scene, tree: &Tree) -> Occlusion<'static> {
    let Some(world) = tree.models.first() else { return Occlusion::default() };
    let faces = world.faces.of(&tree.faces);
    let arrange = || {
        let bounds = |face: &Face| {
            Aabb::around(face.corners.of(&tree.corners).iter().map(|corner| tree.vertices[corner.index()]))
                .grown(PADDING)
        };
        let boxes: Vec<Aabb> = faces.par_iter().with_min_len(1024).map(bounds).collect();
        Hierarchy::of_single_boxes(boxes.len(), |face| boxes[face], usize::MAX).expect("faces are bounded")
    };
    let (hierarchy, (mut occlusion, face_occluders)) = rayon::join(arrange, || occluders::find(scene, tree));

    let stored = |node: &Node| {
        let mut stored = FaceNode { children: [NONE; LANES], occluders: [NONE; LANES], ..FaceNode::default() };
        for lane in (0..LANES).filter(|&lane| node.children[lane] != NONE) {
            let bounds = node.child_bounds(lane);
            for axis in 0..3 {
                stored.corners[0][axis][lane] = bounds.min[axis];
                stored.corners[1][axis][lane] = bounds.max[axis];
            }
            stored.children[lane] = node.children[lane];
            if let Some(leaf) = node.children[lane].checked_sub(LEAF) {
                let face = world.faces.first + hierarchy.leaf(leaf as usize)[0];
                stored.children[lane] = face | FaceNode::FACE;
                stored.occluders[lane] = face_occluders[face as usize];
            }
        }
        stored
    };
    occlusion.nodes = hierarchy.nodes.par_iter().with_min_len(256).map(stored).collect::<Vec<_>>().into();
    occlusion
}
