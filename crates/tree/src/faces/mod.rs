//! Makes the faces, which form a closed surface wherever the source has no undrawn side.
//!
//! The faces start as the exact boundary between the tree's opaque and open leaves ([`boundary`]), which is closed
//! however the leaves are filled. [`stitch`] gives every edge a twin with the same two vertices. Each later step
//! only merges vertices, splits an edge for all the faces that share it, or joins or cuts faces along shared edges.
//! None of those can leave an edge without its twin, and no step drops a face that has an area.

mod boundary;
mod junctions;
mod listing;
mod merge;
mod paint;
mod point_grid;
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
pub use subdivide::{FaceLimits, subdivide};
pub(crate) use triangles::hang;
pub(crate) use winding::Winding;

use glam::{DVec3, Vec3};
use portcullis_format::{LeafId, NodeId, SideId, SurfaceId, Tree, TriangleId};
use portcullis_geom::Plane;
use portcullis_geom::exact::{ExactPolygon, Planes};
use smallvec::SmallVec;

/// The open leaves that touch one side of a face.
type Leaves = SmallVec<[LeafId; 4]>;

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
    /// In front of it, and behind.
    leaves: [Leaves; 2],
    /// For part of a side that a detail wall stands on, a number that it shares with the other parts.
    whole: Option<u32>,
}

/// A face whose corners are not yet numbered.
#[derive(Clone, Debug)]
pub(crate) struct Unwelded<Shape> {
    shape: Shape,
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

/// The faces of one model, from the `boundary` of its brushes and its `triangles`.
pub(crate) fn finish(
    tree: &Tree,
    planes: &Planes,
    boundary: Vec<Unwelded<ExactPolygon>>,
    triangles: Vec<Unwelded<SmallVec<[DVec3; 3]>>>,
) -> FaceMesh {
    let (mut points, mut faces) = stitch::stitch(planes, boundary);
    let has_triangles = !triangles.is_empty();
    for Unwelded { shape, info } in triangles {
        let winding = portcullis_format::Run::append(&mut points, shape).range().map(|index| index as u32).collect();
        faces.push(MeshFace { winding, info });
    }
    let mut mesh = weld::weld(&points, faces);
    if has_triangles {
        junctions::mend(&mut mesh);
    }
    slivers::collapse(&mut mesh);
    merge::rejoin_under_walls(&mut mesh);
    merge::merge_alike(&mut mesh, tree, |_, _| true);
    merge::remove_straight_vertices(&mut mesh);
    mesh
}
