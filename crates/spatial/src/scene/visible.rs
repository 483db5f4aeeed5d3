//! Which nodes a camera sees, in the order to draw them.

use super::{NodeId, Opacity, SceneTree};
use crate::{OcclusionBuffer, SpatialIndex};
use glam::Vec3;
use portcullis_geom::{Aabb, Frustum};

/// The outcome of [`SceneTree::cull`]. Keeping one from frame to frame keeps its memory.
#[derive(Clone, Debug, Default)]
pub struct Visible {
    /// From front to back, by the middles of their boxes.
    pub opaque: Vec<NodeId>,
    /// From back to front.
    pub translucent: Vec<NodeId>,
    /// What each step left.
    pub counts: VisibleCounts,
    /// The bits of a squared distance above a node's index.
    keys: Vec<u64>,
}

/// How many meshes were left after each step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VisibleCounts {
    /// In the frustum.
    pub in_frustum: usize,
    /// And passed by the caller's test, such as a PVS.
    pub potentially_visible: usize,
    /// And not occluded.
    pub visible: usize,
}

impl<T> SceneTree<T> {
    /// Finds the nodes whose meshes are in `frustum`, pass `may_see`, and are not hidden in `occlusion`.
    ///
    /// `occlusion` has been [begun](OcclusionBuffer::begin) for the same camera. This adds the scene's own
    /// [occluders](Opacity::Occluder) to whatever the caller has drawn into it.
    pub fn cull(
        &self,
        eye: Vec3,
        frustum: &Frustum,
        mut may_see: impl FnMut(Aabb) -> bool,
        occlusion: Option<&mut OcclusionBuffer>,
        visible: &mut Visible,
    ) {
        let Visible { counts, keys, .. } = visible;
        keys.clear();
        counts.in_frustum = 0;
        self.bvh.in_frustum(frustum, |index| {
            let bounds = self.entry(index).own_bounds;
            counts.in_frustum += 1;
            if may_see(bounds) {
                keys.push(u64::from(bounds.centre().distance_squared(eye).to_bits()) << 32 | u64::from(index));
            }
        });
        keys.sort_unstable();
        counts.potentially_visible = keys.len();

        match occlusion {
            Some(buffer) => self.occlude(buffer, visible),
            None => self.list(visible),
        }
    }

    /// The last step of [`cull`](Self::cull), for a caller that draws its own occluders only if something is left.
    /// `visible` is from a `cull` of this scene, with no change since.
    pub fn occlude(&self, buffer: &mut OcclusionBuffer, visible: &mut Visible) {
        let keys = &mut visible.keys;
        for entry in keys.iter().map(|&key| self.entry(key as u32)) {
            if let (Some(mesh), Opacity::Occluder) = (&entry.node.mesh, entry.node.opacity)
                && buffer.may_show(entry.own_bounds)
            {
                let placed = |corners: &[Vec3; 3]| corners.map(|corner| entry.world.transform_point3(corner));
                // A mirrored mesh is drawn with its winding reversed, so that it still faces outwards.
                let mirrored = entry.world.matrix3.determinant() < 0.0;
                let wound = |[a, b, c]: [Vec3; 3]| if mirrored { [a, c, b] } else { [a, b, c] };
                buffer.draw_surface(mesh.triangles().iter().map(placed).map(wound));
            }
        }
        self.hide_behind(buffer, visible);
    }

    /// As [`occlude`](Self::occlude), without drawing the scene's own occluders.
    pub fn hide_behind(&self, buffer: &OcclusionBuffer, visible: &mut Visible) {
        visible.keys.retain(|&key| buffer.may_show(self.entry(key as u32).own_bounds));
        self.list(visible);
    }

    fn list(&self, Visible { opaque, translucent, counts, keys }: &mut Visible) {
        counts.visible = keys.len();

        opaque.clear();
        translucent.clear();
        for index in keys.iter().map(|&key| key as u32) {
            let is_translucent = self.entry(index).node.opacity == Opacity::Translucent;
            let list = if is_translucent { &mut *translucent } else { &mut *opaque };
            list.push(self.id(index));
        }
        translucent.reverse();
    }
}
