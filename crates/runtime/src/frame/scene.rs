//! Culling a scene tree with the level.

use super::{Culling, Frame, View};
use crate::World;
use portcullis_spatial::{OcclusionBuffer, SceneTree, Visible};

impl Frame {
    /// Finds the visible nodes of `scene`, for the `view` that this frame was last [culled](Self::cull) for.
    ///
    /// A node must be one that the frame [may show](Self::may_show). With an `occlusion` buffer that has been
    /// [begun](OcclusionBuffer::begin) for the same camera, it must also not be hidden by the scene's own occluders.
    pub fn cull_scene<T>(
        &self,
        world: &World,
        view: &View,
        scene: &SceneTree<T>,
        occlusion: Option<&mut OcclusionBuffer>,
        visible: &mut Visible,
    ) {
        scene.cull(view.eye, view.culled_frustum(), |bounds| self.is_in_pvs(world, bounds), None, visible);
        scene.hide_behind(&self.occluding.buffer, visible);
        if let Some(buffer) = occlusion.filter(|_| view.culling != Culling::None) {
            scene.occlude(buffer, visible);
        }
    }
}
