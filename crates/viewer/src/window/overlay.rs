//! The lines that are drawn over the level.

use super::frozen::FrozenCamera;
use super::session::Session;
use crate::look;
use glam::Vec3;
use portcullis_format::{FaceId, Tree};
use portcullis_geom::polygon;
use portcullis_runtime::{Aabb, Pose, World};
use winit::keyboard::KeyCode;

const WHITE: Vec3 = Vec3::splat(0.9);
const YELLOW: Vec3 = Vec3::new(1.0, 0.85, 0.1);
const CYAN: Vec3 = Vec3::new(0.2, 0.9, 1.0);
const RED: Vec3 = Vec3::new(1.0, 0.15, 0.1);

/// In units. How much of a frozen camera's frustum is drawn.
const FRUSTUM_LENGTH: f32 = 64.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Overlays {
    pub wireframe: bool,
    pub cell_colours: bool,
    pub portals: bool,
    pub node_bounds: bool,
    pub leak_path: bool,
    pub overdraw: bool,
}

impl Overlays {
    /// Each with its key and its label.
    pub fn switches(&mut self) -> [(KeyCode, &'static str, &mut bool); 6] {
        [
            (KeyCode::Digit1, "1 Wireframe", &mut self.wireframe),
            (KeyCode::Digit2, "2 Cell colours", &mut self.cell_colours),
            (KeyCode::Digit3, "3 Portals", &mut self.portals),
            (KeyCode::Digit4, "4 Node bounds", &mut self.node_bounds),
            (KeyCode::Digit5, "5 Leak path", &mut self.leak_path),
            (KeyCode::Digit6, "6 Overdraw", &mut self.overdraw),
        ]
    }
}

/// The ends of the lines, each a position and a colour. Walls hide them only faintly.
#[derive(Default)]
pub(super) struct Lines(pub Vec<[Vec3; 2]>);

impl Lines {
    fn add(&mut self, ends: impl IntoIterator<Item = (Vec3, Vec3)>, colour: Vec3) {
        self.0.extend(ends.into_iter().flat_map(|(from, to)| [[from, colour], [to, colour]]));
    }

    fn add_face(&mut self, tree: &Tree, face: FaceId, pose: &Pose, colour: Vec3) {
        let corners = tree.faces.get(face.index()).map_or(&[][..], |face| face.corners.of(&tree.corners));
        let place = |corner: portcullis_format::VertexId| Some(pose.to_world(*tree.vertices.get(corner.index())?));
        self.add(polygon::edges(corners).filter_map(|(from, to)| place(from).zip(place(to))), colour);
    }

    fn add_frozen_camera(&mut self, tree: &Tree, frozen: &FrozenCamera) {
        for (faces, colour) in [(&frozen.culled_by_pvs, RED), (&frozen.culled_by_occlusion, CYAN)] {
            for &face in faces {
                self.add_face(tree, face, &Pose::default(), colour);
            }
        }
        let eye = frozen.camera.eye;
        let [right, up, forward] = frozen.camera.axes();
        let spread = frozen.camera.spread(frozen.aspect);
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| eye + (forward + right * spread.x * x + up * spread.y * y) * FRUSTUM_LENGTH);
        self.add(polygon::edges(&corners).chain(corners.map(|corner| (eye, corner))), YELLOW);
    }

    fn add_box(&mut self, bounds: Aabb, colour: Vec3) {
        let corners = bounds.corners();
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit))).filter(|(from, to)| from != to);
        self.add(edges.map(|(from, to)| (corners[from], corners[to])), colour);
    }
}

pub(super) fn trace(lines: &mut Lines, world: &World, session: &Session) {
    let tree = &world.level().tree;
    let Session { frames, overlays, tour, .. } = session;
    let frame = frames.first();
    lines.0.clear();
    if overlays.wireframe {
        for &face in frame.faces().iter() {
            lines.add_face(tree, face, &Pose::default(), WHITE);
        }
        for object in frame.objects().iter().filter_map(|&id| tour.objects.get(id)) {
            let pieces = object.model.map_or(&[][..], |model| world.model_pieces(model));
            for piece in pieces.iter() {
                lines.add_face(tree, piece.face, &object.pose, WHITE);
            }
        }
    }
    if overlays.portals {
        for portal in tree.portals.iter().filter(|portal| portal.cells.iter().all(|&cell| frame.may_see(cell))) {
            let is_own = frame.cell().is_some_and(|cell| portal.cells.contains(&cell));
            lines.add(polygon::edges(portal.points.of(&tree.portal_points)), if is_own { YELLOW } else { CYAN });
        }
    }
    if overlays.node_bounds {
        // The nodes on the way from the root to the eye.
        let eye = session.frozen_pvs.unwrap_or(tour.camera.eye);
        let below = |&node: &usize| {
            let node = tree.nodes.get(node)?;
            Some(node.children[usize::from(node.plane.distance_to(eye) < 0.0)].0 as usize)
        };
        let path = std::iter::successors(tree.models.first().map(|model| model.root.0 as usize), below);
        for (bounds, depth) in path.map_while(|node| tree.node_bounds.get(node)).zip(0..tree.nodes.len() as u32) {
            lines.add_box(bounds.aabb, look::cell_colour(portcullis_format::CellId(depth)));
        }
    }
    for (bounds, depth) in session.structure.shown() {
        lines.add_box(bounds, look::cell_colour(portcullis_format::CellId::new(depth)));
    }
    if let Some(frozen) = &session.frozen_camera {
        lines.add_frozen_camera(tree, frozen);
    }
    if overlays.leak_path {
        lines.add(tree.leak_path.windows(2).map(|pair| (pair[0], pair[1])), RED);
    }
    if let Some(pick) = &session.picked
        && let Some(face) = pick.face
    {
        let pose = pick.object.and_then(|id| tour.objects.get(id)).map(|object| object.pose);
        lines.add_face(tree, face, &pose.unwrap_or_default(), YELLOW);
    }
}
