//! Culling a scene tree with the level.

use super::{Culling, Frame, View};
use crate::World;
use portcullis_format::{FaceId, MaterialFlags};
use portcullis_geom::{Aabb, Frustum};
use portcullis_spatial::{OcclusionBuffer, SceneTree, Visible};
use std::ops::ControlFlow::{Break, Continue};

/// A wall is drawn as an occluder if it takes up about this many steradians of the view, or more.
const LARGE: f32 = 0.004;
/// Only this many walls are, nearest first. Later ones are mostly hidden themselves.
const OCCLUDERS: usize = 96;

impl Frame {
    /// Finds the visible nodes of `scene`, for the `view` that this frame was last [culled](Self::cull) for.
    ///
    /// A node must be in the PVS, not shut off by an area portal, and in the frustum. With an `occlusion` buffer that
    /// has been [begun](OcclusionBuffer::begin) for the same camera, it must also not be hidden behind the level's
    /// large opaque walls or the scene's own occluders.
    pub fn cull_scene<T>(
        &self,
        world: &World,
        view: &View,
        scene: &SceneTree<T>,
        occlusion: Option<&mut OcclusionBuffer>,
        visible: &mut Visible,
    ) {
        let may_see = |bounds: Aabb| {
            let visit =
                |place: Option<_>| if place.is_none_or(|cell| self.may_see(cell)) { Break(()) } else { Continue(()) };
            self.cell.is_none() || world.try_each_place(&bounds.into(), visit).is_break()
        };
        let frustum = if view.culling == Culling::None { &Frustum::EVERYTHING } else { &view.frustum };

        // The walls are worth drawing only if there is something for them to hide.
        scene.cull(view.eye, frustum, may_see, None, visible);
        if let Some(buffer) = occlusion.filter(|_| view.culling != Culling::None && visible.counts.visible > 0) {
            self.draw_occluders(world, view, buffer);
            scene.occlude(buffer, visible);
        }
    }

    fn draw_occluders(&self, world: &World, view: &View, buffer: &mut OcclusionBuffer) {
        let tree = &world.level.tree;
        let materials = &world.level.scene.materials;
        let face = |id: &FaceId| &tree.faces[id.index()];
        let corners = |id: &FaceId| {
            face(id).corners.of(&tree.corners).iter().filter_map(|at| tree.vertices.get(at.index()).copied())
        };
        let is_solid = |id: &&FaceId| {
            let material = world.piece(**id).and_then(|piece| materials.get(piece.material.index()));
            material.is_some_and(|material| (material.flags - MaterialFlags::MISSING).is_empty())
        };
        let is_large = |wall: &&[FaceId]| {
            let bounds = Aabb::around(wall.iter().filter(is_solid).flat_map(corners));
            let height = face(&wall[0]).plane.distance_to(view.eye);
            let distance = bounds.centre().distance(view.eye);
            !bounds.is_empty() && bounds.half_area() * height >= LARGE * distance.powi(3)
        };
        // The faces of one plane are listed together, and are one surface without seams.
        for wall in self.faces.chunk_by(|a, b| face(a).plane == face(b).plane).filter(is_large).take(OCCLUDERS) {
            buffer.draw_surface(wall.iter().filter(is_solid).map(corners));
        }
    }
}
