//! What a frame is culled for.

use glam::{Vec2, Vec3};
use portcullis_geom::Frustum;
use portcullis_spatial::Perspective;

/// A first-person camera. Z is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is.
    pub eye: Vec3,
    /// In degrees, counter-clockwise from +X.
    pub yaw: f32,
    /// In degrees, above the horizon.
    pub pitch: f32,
    /// From the bottom of the picture to the top, in degrees.
    pub field_of_view: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { eye: Vec3::ZERO, yaw: 0.0, pitch: 0.0, field_of_view: 74.0 }
    }
}

impl Camera {
    /// The unit vectors that point right, up and forward.
    pub fn axes(&self) -> [Vec3; 3] {
        let heading = Vec2::from_angle(self.yaw.to_radians());
        let tilt = Vec2::from_angle(self.pitch.to_radians());
        [-heading.perp().extend(0.0), (heading * -tilt.y).extend(tilt.x), (heading * tilt.x).extend(tilt.y)]
    }

    /// The tangents of half the horizontal and half the vertical field of view; `aspect` is width over height.
    pub fn spread(&self, aspect: f32) -> Vec2 {
        Vec2::new(aspect, 1.0) * (self.field_of_view.to_radians() * 0.5).tan()
    }

    /// The same camera for an occlusion buffer. The renderer draws nothing nearer than `near`.
    pub fn perspective(&self, aspect: f32, near: f32) -> Perspective {
        let [_, up, forward] = self.axes();
        Perspective { eye: self.eye, forward, up, spread: self.spread(aspect), near }
    }

    /// What to cull for, with every step of culling on.
    pub fn view(&self, aspect: f32) -> View {
        let [_, up, forward] = self.axes();
        View::new(self.eye, Frustum::perspective(self.eye, forward, up, self.spread(aspect)))
    }
}

/// How much a frame leaves out. The picture is the same with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Culling {
    /// Nothing.
    None,
    /// What is outside the frustum or faces away.
    Frustum,
    /// Also what the PVS and closed area portals hide.
    Pvs,
    /// Also what opaque faces and models hide from the eye.
    #[default]
    Occlusion,
}

/// The question that a [`Frame`](crate::Frame) answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Decides the order, and which faces are turned away.
    pub eye: Vec3,
    /// What the camera takes in.
    pub frustum: Frustum,
    /// Where the PVS is taken from: the eye, unless it is frozen to be looked at from outside.
    pub pvs_eye: Vec3,
    /// How much to leave out.
    pub culling: Culling,
    /// Two ranges of one material may be joined when no more than this many indices lie between them.
    ///
    /// A GPU draws a few hundred unseen triangles sooner than it starts a draw. The shortest gaps are bridged first,
    /// until they add half as many triangles again. With zero, batches hold exactly the frame's faces.
    pub merge_gap: u32,
}

impl View {
    /// For a game's own camera, with every step of culling on.
    pub fn new(eye: Vec3, frustum: Frustum) -> Self {
        Self { eye, frustum, pvs_eye: eye, culling: Culling::Occlusion, merge_gap: 768 }
    }

    /// What a face must reach into.
    pub(super) fn culled_frustum(&self) -> &Frustum {
        if self.culling == Culling::None { &Frustum::EVERYTHING } else { &self.frustum }
    }
}
