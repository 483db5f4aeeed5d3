//! What the runtime needs besides the tree: triangles to draw, solids to hit, occluders, mirrors, and the areas between area portals.

mod areas;
mod brush_tree;
mod collider;
mod collision;
mod fragment;
mod instancing;
mod mesh;
mod mirrors;
mod occluders;
mod occlusion;

pub use areas::areas;
pub use brush_tree::brush_tree;
pub use collision::collision;
pub use mirrors::mirrors;

use portcullis_format::{Mesh, Occlusion, Scene, Tree};

/// The triangles of every face of `tree`, and what culling from the eye needs to pick among them.
pub fn drawing(scene: &Scene, tree: &Tree) -> (Mesh<'static>, Occlusion<'static>) {
    let arrange = || {
        let hierarchy = occlusion::hierarchy(tree);
        (mesh::mesh(scene, tree, &hierarchy.order), hierarchy)
    };
    let ((mesh, hierarchy), occluders) = rayon::join(arrange, || occluders::find(scene, tree));
    let occlusion = occlusion::store(tree, &mesh, &hierarchy, occluders);
    (mesh, occlusion)
}
