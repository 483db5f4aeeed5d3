//! Makes faces of a mesh's triangles.

use super::{FaceInfo, FaceMesh, Leaves, MeshFace, Winding, listing, seams, slivers};
use crate::tolerance::WELD;
use glam::DVec3;
use portcullis_format::{NodeId, Scene, SideId, Subtree, SurfaceFlags, Tree, TriangleFlags, TriangleId};
use portcullis_geom::polygon;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Corners = SmallVec<DVec3, 3>;

/// This many triangles are placed at once: enough for all threads, and few enough to stay in the cache.
const BATCH: usize = 8192;

impl FaceMesh {
    /// The faces of those `triangles` that are drawn, each on the deepest node that holds all of it.
    ///
    /// A triangle is first cut at each node that `splits` it.
    pub fn of_triangles(
        scene: &Scene,
        tree: &Tree,
        triangles: &[TriangleId],
        splits: impl Fn(NodeId) -> bool + Sync,
    ) -> Self {
        let mut mesh = Self { vertices: Vec::new(), faces: Vec::with_capacity(triangles.len()) };
        let mut numbers = FxHashMap::with_capacity_and_hasher(triangles.len(), Default::default());
        for (corners, info) in triangles.chunks(BATCH).flat_map(|batch| hang(scene, tree, batch, &splits)) {
            let mut winding = Winding::new();
            for corner in corners.iter().map(|corner| corner.as_vec3() + 0.0) {
                winding.push(*numbers.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
                    mesh.vertices.push(corner);
                    mesh.vertices.len() as u32 - 1
                }));
            }
            mesh.faces.push(MeshFace { winding, info });
        }
        drop(numbers);
        seams::close(&mut mesh);
        mesh
    }
}

fn hang(
    scene: &Scene,
    tree: &Tree,
    triangles: &[TriangleId],
    splits: impl Fn(NodeId) -> bool + Sync,
) -> Vec<(Corners, FaceInfo)> {
    let add = |mut faces: Vec<(Corners, FaceInfo)>, &id: &TriangleId| {
        let triangle = &scene.triangles[id.index()];
        let is_drawn = !scene.surfaces[triangle.surface.index()].flags.contains(SurfaceFlags::NO_DRAW);
        let Some(plane) = triangle.plane().filter(|_| is_drawn) else { return faces };
        let Subtree::Node(root) = tree.models[triangle.model.index()].root.get() else { return faces };
        let is_loose = triangle.flags.contains(TriangleFlags::LOOSE);
        let is_two_sided = triangle.flags.contains(TriangleFlags::TWO_SIDED);
        let corners = Corners::from(triangle.corners.map(|corner| corner.as_dvec3()));
        for (node, shape) in settle(tree, root, corners, plane.normal, |node| !is_loose && splits(node)) {
            let leaves_along = |normal| listing::leaves_before(tree, node.into(), &shape, normal);
            let info = FaceInfo {
                node,
                plane: plane.as_plane(),
                surface: triangle.surface,
                side: SideId::NONE,
                triangle: id,
                is_two_sided,
                is_opaque: false,
                leaves: [
                    leaves_along(plane.normal),
                    if is_two_sided { leaves_along(-plane.normal) } else { Leaves::new() },
                ],
                whole: None,
            };
            faces.push((shape, info));
        }
        faces
    };
    triangles.par_iter().fold(Vec::new, add).flatten_iter().collect()
}

/// The parts of a polygon, each with the deepest node from `root` down that holds all of it.
fn settle(
    tree: &Tree,
    root: NodeId,
    corners: Corners,
    normal: DVec3,
    splits: impl Fn(NodeId) -> bool,
) -> SmallVec<(NodeId, Corners), 1> {
    let mut settled = SmallVec::new();
    let mut sinking: SmallVec<_, 2> = SmallVec::from_iter([(root, corners)]);
    while let Some((node, corners)) = sinking.pop() {
        let divider = tree.nodes[node.index()].plane.as_dplane();
        let [front, back] = tree.nodes[node.index()].children;
        let mut pass_to = |child: portcullis_format::Child, part: Corners| match child.get() {
            Subtree::Node(child) => sinking.push((child, part)),
            Subtree::Leaf(_) => settled.push((node, part)),
        };
        let reaches_front = corners.iter().any(|&corner| divider.distance_to(corner) > WELD);
        let reaches_back = corners.iter().any(|&corner| divider.distance_to(corner) < -WELD);
        match (reaches_front, reaches_back) {
            (true, false) => pass_to(front, corners),
            (false, true) => pass_to(back, corners),
            (true, true) if splits(node) => {
                let parts = [divider.flipped(), divider].map(|wall| polygon::clip(&corners, wall));
                // Rounding could turn a sliver over.
                if parts.iter().any(|part| slivers::is_thin(part, normal)) {
                    settled.push((node, corners));
                } else {
                    let [ahead, behind] = parts;
                    pass_to(front, ahead.into());
                    pass_to(back, behind.into());
                }
            }
            _ => settled.push((node, corners)),
        }
    }
    settled
}
