//! Makes the faces, which form a closed surface wherever the source has no undrawn side.
//!
//! The faces start as the exact boundary between the tree's opaque and open leaves ([`boundary`]), which is closed
//! however the leaves are filled. [`stitch`] gives every edge a twin with the same two vertices. Each later step
//! only merges vertices, splits an edge for all the faces that share it, or joins or cuts faces along shared edges.
//! None of those can leave an edge without its twin, and no step drops a face that has an area.
//!
//! A mesh's [`triangles`] stay as their author made them, but for the [`seams`] between large ones.

mod boundary;
mod listing;
mod merge;
mod paint;
mod point_grid;
mod rejoin;
mod seams;
mod shavings;
mod slivers;
mod stitch;
mod store;
mod subdivide;
mod triangles;
mod weld;
mod winding;

pub(crate) use boundary::Boundary;
pub(crate) use merge::{MergePlane, merge_windings};
pub(crate) use store::store;
pub(crate) use subdivide::subdivide;
pub(crate) use winding::Winding;

use glam::Vec3;
use portcullis_format::{LeafId, NodeId, SideId, SurfaceId, Tree, TriangleId};
use portcullis_geom::Plane;
use portcullis_geom::exact::{ExactPolygon, Planes};
use smallvec::SmallVec;

/// The open leaves that touch one side of a face.
type Leaves = SmallVec<LeafId, 4>;

/// All that is known of a face but its corners.
#[derive(Clone, Debug)]
pub(crate) struct FaceInfo {
    /// The node whose plane it lies in or, for a triangle, that holds all of it.
    node: NodeId,
    /// Facing the viewer.
    plane: Plane,
    surface: SurfaceId,
    /// The brush side it came from, or `NONE`.
    side: SideId,
    /// The triangle it came from, or `NONE`.
    triangle: TriangleId,
    /// Whether it is drawn from behind too.
    is_two_sided: bool,
    /// Whether it is known to be part of the closed surface around the opaque leaves.
    is_opaque: bool,
    /// In front of it, and behind.
    leaves: [Leaves; 2],
    /// For part of a side that other brushes stand on, a number that it shares with the other parts until they rejoin.
    whole: Option<u32>,
}

/// A face before it is rounded.
#[derive(Clone, Debug)]
pub(crate) struct ExactFace {
    shape: ExactPolygon,
    info: FaceInfo,
}

/// A face of a [`FaceMesh`].
#[derive(Clone, Debug)]
pub(crate) struct MeshFace {
    winding: Winding,
    info: FaceInfo,
}

/// Faces that share their vertices.
#[derive(Clone, Debug, Default)]
pub(crate) struct FaceMesh {
    vertices: Vec<Vec3>,
    faces: Vec<MeshFace>,
}

impl FaceMesh {
    /// The faces of one model's brushes, from their exact `boundary`.
    pub fn of_boundary(tree: &Tree, planes: &Planes, boundary: Vec<ExactFace>) -> Self {
        let (points, faces) = stitch::stitch(planes, boundary);
        let mut mesh = weld::weld(&points, faces);
        slivers::collapse(&mut mesh);
        rejoin::rejoin(&mut mesh, tree);
        merge::merge_alike(&mut mesh, tree, |_, _| true);
        merge::remove_straight_vertices(&mut mesh);
        mesh
    }

    /// Adds the faces of `other`, which share no vertex with its own.
    pub fn append(&mut self, mut other: Self) {
        if self.vertices.is_empty() && self.faces.is_empty() {
            *self = other;
            return;
        }
        for vertex in other.faces.iter_mut().flat_map(|face| &mut face.winding) {
            *vertex += self.vertices.len() as u32;
        }
        self.vertices.append(&mut other.vertices);
        self.faces.append(&mut other.faces);
    }
}
