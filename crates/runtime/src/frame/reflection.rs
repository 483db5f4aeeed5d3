//! The views in the mirrors that a frame shows.

use super::bits::Bits;
use super::{Culling, View};
use crate::World;
use glam::{Affine3A, Mat3, Vec3, Vec4};
use portcullis_format::MirrorId;
use portcullis_geom::{Frustum, Plane, polygon};

/// A frame gives the views in at most this many mirrors: those that take up most of the picture.
pub const MIRRORS_IN_VIEW: usize = 4;
/// A line of sight is reflected at most this often. Past that, a mirror is an ordinary wall.
pub const MIRROR_DEPTH: usize = 2;

/// The view in a mirror.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reflection {
    /// [`World::mirror_faces`] gives the faces that it shows through.
    pub mirror: MirrorId,
    /// The mirror's. Draw only what is in front of it.
    pub plane: Plane,
    /// From the reflected eye, narrowed to the mirror's outline.
    pub view: View,
    /// From a place in the world to where the first camera sees it. Put it before that camera's view matrix.
    pub transform: Affine3A,
    /// How many mirrors the view has passed, from 1. If that is odd, triangles run the other way round.
    pub depth: usize,
    /// How much of the picture that it is in the outline takes up, from 0 to 1.
    pub share: f32,
}

/// Fills `reflections` for the mirrors that have any of `listed_pieces` in `view`, which is `within` another or not.
pub(super) fn find(
    world: &World,
    view: &View,
    within: Option<&Reflection>,
    listed_pieces: &Bits,
    reflections: &mut Vec<Reflection>,
) {
    reflections.clear();
    let depth = within.map_or(0, |outer| outer.depth) + 1;
    if world.mirrors().is_empty() || depth > MIRROR_DEPTH {
        return;
    }
    for (index, &portcullis_format::Mirror { plane, .. }) in world.mirrors().iter().enumerate() {
        let mirror = MirrorId::new(index);
        if plane.distance_to(view.eye) <= 0.0 {
            continue;
        }
        let Some(window) = Window::around(world, mirror, &view.frustum, listed_pieces) else { continue };
        let place = reflections.partition_point(|other| other.share >= window.share());
        if place == MIRRORS_IN_VIEW {
            continue;
        }
        let flip = reflection_in(plane);
        let eye = flip.transform_point3(view.eye);
        let frustum = window.reflected(plane);
        let view = View { eye, frustum, pvs_eye: eye, culling: view.culling.min(Culling::Pvs), ..*view };
        let transform = within.map_or(flip, |outer| outer.transform * flip);
        reflections.truncate(MIRRORS_IN_VIEW - 1);
        reflections.insert(place, Reflection { mirror, plane, view, transform, depth, share: window.share() });
    }
}

fn reflection_in(Plane { normal, distance }: Plane) -> Affine3A {
    let [x, y, z] = Vec3::AXES.map(|axis| axis.reflect(normal));
    Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), 2.0 * distance * normal)
}

fn equation(plane: Plane) -> Vec4 {
    plane.normal.extend(-plane.distance)
}

/// A part of a frustum.
struct Window {
    /// The frustum's two pairs of opposite sides.
    sides: [[Vec4; 2]; 2],
    /// For each pair, where the part starts and ends: 0 is at the first side, and 1 at the second.
    spans: [[f32; 2]; 2],
}

impl Window {
    /// Around the faces of `mirror` that are listed; `None` if none is in `frustum`.
    fn around(world: &World, mirror: MirrorId, frustum: &Frustum, listed_pieces: &Bits) -> Option<Self> {
        let mut planes = frustum.planes().map(equation);
        let sides = [[planes.next()?, planes.next()?], [planes.next()?, planes.next()?]];
        let mut window = Self { sides, spans: [[1.0, 0.0]; 2] };
        let level = &world.level;
        for &face in world.mirror_faces(mirror) {
            if level.mesh.face_pieces.get(face.index()).is_some_and(|piece| listed_pieces.contains(piece.index())) {
                let corners = level.tree.faces.get(face.index())?.corners.of(&level.tree.corners);
                for (from, to) in polygon::edges(corners) {
                    window.add_edge([*level.tree.vertices.get(from.index())?, *level.tree.vertices.get(to.index())?]);
                }
            }
        }
        window.spans = window.spans.map(|span| span.map(|end| end.clamp(0.0, 1.0)));
        window.spans.iter().all(|[start, end]| start < end).then_some(window)
    }

    fn add_edge(&mut self, ends: [Vec3; 2]) {
        for ([first, second], [start, end]) in self.sides.into_iter().zip(&mut self.spans) {
            let heights = ends.map(|end| first.dot(end.extend(1.0)));
            // Positive ahead of the eye.
            let widths = ends.map(|end| (first + second).dot(end.extend(1.0)));
            if widths[0] > 0.0 {
                *start = start.min(heights[0] / widths[0]);
                *end = end.max(heights[0] / widths[0]);
            }
            // An edge that passes beside the eye leaves the picture on that side.
            if (widths[0] > 0.0) != (widths[1] > 0.0) {
                let height = heights[0] + (heights[1] - heights[0]) * widths[0] / (widths[0] - widths[1]);
                if height <= 0.0 {
                    *start = 0.0;
                }
                if height >= 0.0 {
                    *end = 1.0;
                }
            }
        }
    }

    fn share(&self) -> f32 {
        self.spans.iter().map(|[start, end]| end - start).product()
    }

    /// What is seen through it in a mirror that lies in `plane`.
    fn reflected(&self, plane: Plane) -> Frustum {
        let reflect = |side: Vec4| side - 2.0 * side.truncate().dot(plane.normal) * equation(plane);
        let [across, down] = [0, 1].map(|pair| {
            let ([first, second], [start, end]) = (self.sides[pair], self.spans[pair]);
            [first * (1.0 - start) - second * start, second * end - first * (1.0 - end)].map(reflect)
        });
        Frustum::from_equations([across[0], across[1], down[0], down[1], equation(plane)])
    }
}
