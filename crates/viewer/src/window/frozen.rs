//! A camera that stays where it was for culling, and which step removed each face in its view.

use portcullis_format::FaceId;
use portcullis_runtime::{AreaPortals, Camera, Culling, Frame, Objects, View, World};
use std::collections::HashSet;

pub(super) struct FrozenCamera {
    pub camera: Camera,
    pub aspect: f32,
    /// Of the faces that are in its view and face it, those that the PVS removes.
    pub culled_by_pvs: Vec<FaceId>,
    /// Those of the rest that occlusion removes.
    pub culled_by_occlusion: Vec<FaceId>,
}

impl FrozenCamera {
    pub fn new(camera: Camera, aspect: f32) -> Self {
        Self { camera, aspect, culled_by_pvs: Vec::new(), culled_by_occlusion: Vec::new() }
    }

    /// Doors move on, so this is done for each frame.
    pub fn update(&mut self, world: &World, view: &View, objects: &Objects, portals: &AreaPortals) {
        let mut frame = Frame::new(world);
        let [in_frustum, in_pvs, shown] = [Culling::Frustum, Culling::Pvs, Culling::Occlusion].map(|step| {
            frame.cull(world, &View { culling: step.min(view.culling), ..*view }, objects, portals);
            frame.faces().iter().copied().collect::<HashSet<_>>()
        });
        self.culled_by_pvs = in_frustum.difference(&in_pvs).copied().collect();
        self.culled_by_occlusion = in_pvs.difference(&shown).copied().collect();
    }
}
