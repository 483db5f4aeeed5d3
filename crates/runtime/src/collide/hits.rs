//! What rays and sweeps report.

use super::ray;
use crate::{ObjectId, Pose, World};
use glam::Vec3;
use portcullis_format::{BrushId, Contents, FaceId, MaterialId, ModelId, TriangleId};

/// The brush or triangle that was met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Struck {
    /// What fills it.
    pub contents: Contents,
    /// Its number in the source, or `NONE` for a triangle.
    pub brush: BrushId,
    /// Its number in the source, or `NONE` for a brush.
    pub triangle: TriangleId,
    /// The model that it is part of.
    pub model: ModelId,
    /// The object that is that model, if it is one.
    pub object: Option<ObjectId>,
}

/// Where a ray ends.
#[derive(Clone, Copy)]
pub struct RayHit<'w> {
    /// From the start, in units.
    pub distance: f32,
    /// On the surface, or the start if that is inside.
    pub point: Vec3,
    /// Out of the brush; for a start inside it, the shortest way out.
    pub normal: Vec3,
    /// Whether the ray starts inside the brush.
    pub starts_inside: bool,
    /// What it met.
    pub struck: Struck,
    pub(super) world: &'w World<'w>,
    pub(super) pose: Option<&'w Pose>,
}

impl RayHit<'_> {
    /// The face that is drawn there, looked up when asked for. Clip brushes and undrawn sides have none.
    pub fn face(&self) -> Option<FaceId> {
        let in_model = |pose: &Pose| (pose.to_local(self.point), pose.rotation.conjugate() * self.normal);
        let (point, normal) = self.pose.map_or((self.point, self.normal), in_model);
        let look =
            |among_triangles| ray::face_at(&self.world.level.tree, self.struck.model, point, normal, among_triangles);
        // A patch may lie on the side of a brush that is not drawn.
        let is_triangle = self.struck.triangle != TriangleId::NONE;
        look(is_triangle).or_else(|| look(!is_triangle))
    }

    /// The material of that [`face`](Self::face), or of the mesh that was met. For a mesh that is drawn it unpacks nothing.
    pub fn material(&self) -> Option<MaterialId> {
        let placed = self.world.level.scene.placed_triangle(self.struck.triangle);
        if let Some(placed) = placed.filter(|placed| placed.part.is_drawn()) {
            return Some(placed.part.material);
        }
        Some(self.world.piece(self.face()?)?.material)
    }
}

impl std::fmt::Debug for RayHit<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut fields = f.debug_struct("RayHit");
        fields.field("distance", &self.distance).field("point", &self.point).field("normal", &self.normal);
        fields.field("starts_inside", &self.starts_inside).field("struck", &self.struck).finish()
    }
}

/// Where a moving shape stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SweepHit {
    /// How much of the way it gets, from 0 to 1.
    pub fraction: f32,
    /// Where its centre stops: up to [`SKIN`](crate::SKIN) short of touching.
    pub position: Vec3,
    /// Out of the brush; for a start inside it, a short way out.
    pub normal: Vec3,
    /// Whether the shape starts inside the brush. Touching is not inside.
    pub starts_inside: bool,
    /// What it met.
    pub struck: Struck,
}

/// How a shape lies in a brush.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    /// Which way is out.
    pub normal: Vec3,
    /// Moving this many units that way frees it of this brush.
    pub depth: f32,
    /// What it is in.
    pub struck: Struck,
}
