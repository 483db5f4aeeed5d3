//! Moves faces between a [`FaceMesh`] and the level's records.

use super::{FaceInfo, FaceMesh, Leaves, MeshFace};
use glam::Vec3;
use portcullis_format::{Face, FaceId, LeafId, NodeBounds, NodeId, Run, Subtree, Tree, VertexId};
use portcullis_geom::{Aabb, Sphere};
use rayon::prelude::*;

/// The face records, as they are gathered.
#[derive(Default)]
struct Records {
    faces: Vec<Face>,
    corners: Vec<VertexId>,
    vertices: Vec<Vec3>,
    /// For each face, its node and its box.
    nodes: Vec<NodeId>,
    bounds: Vec<Aabb>,
    /// Each leaf with a face that it lists.
    listings: Vec<(LeafId, FaceId)>,
}

/// Replaces the faces of `tree` with those of `meshes`, which are in the order of their nodes.
///
/// A face that no open leaf touches is left out: it lies under a detail wall, or is a triangle inside a brush.
pub(crate) fn store(tree: &mut Tree, meshes: Vec<FaceMesh>) {
    let mut records = Records::default();
    for mesh in meshes {
        records.add(&mesh);
    }
    let faces_before = |node: usize| records.nodes.partition_point(|own| own.index() < node);
    for (index, node) in tree.nodes.to_mut().iter_mut().enumerate() {
        node.faces = (faces_before(index)..faces_before(index + 1)).into();
    }
    let mut end = records.faces.len();
    for model in tree.models.to_mut().iter_mut().rev() {
        let first = if let Subtree::Node(root) = model.root.get() { faces_before(root.index()) } else { end };
        model.faces = (first..end).into();
        end = first;
    }
    tree.faces = records.faces.into();
    tree.corners = records.corners.into();
    tree.vertices = records.vertices.into();
    list_in_leaves(tree, records.listings, &records.bounds);
    bound_nodes(tree, &records.bounds);
}

impl Records {
    fn add(&mut self, mesh: &FaceMesh) {
        let mut order: Vec<&MeshFace> = mesh.faces.iter().collect();
        order.sort_by_key(|face| face.info.node);
        let mut ids = vec![VertexId::NONE; mesh.vertices.len()];
        for MeshFace { winding, info } in order {
            for (leaves, is_back) in [(&info.leaves[1], true), (&info.leaves[0], false)] {
                if leaves.is_empty() {
                    continue;
                }
                let first = self.corners.len();
                for &vertex in winding {
                    let id = &mut ids[vertex as usize];
                    if *id == VertexId::NONE {
                        *id = VertexId::new(self.vertices.len());
                        self.vertices.push(mesh.vertices[vertex as usize]);
                    }
                    self.corners.push(*id);
                }
                if is_back {
                    self.corners[first..].reverse();
                }
                self.listings.extend(leaves.iter().map(|&leaf| (leaf, FaceId::new(self.faces.len()))));
                self.nodes.push(info.node);
                self.bounds.push(Aabb::around(winding.iter().map(|&vertex| mesh.vertices[vertex as usize])));
                self.faces.push(Face {
                    plane: if is_back { info.plane.flipped() } else { info.plane },
                    corners: Run::from(first..self.corners.len()),
                    surface: info.surface,
                    side: info.side,
                    triangle: info.triangle,
                });
            }
        }
    }
}

fn list_in_leaves(tree: &mut Tree, mut listings: Vec<(LeafId, FaceId)>, face_bounds: &[Aabb]) {
    listings.par_sort_unstable_by_key(|&(leaf, face)| u64::from(leaf.0) << 32 | u64::from(face.0));
    let mut next = 0;
    for (index, leaf) in tree.leaves.to_mut().iter_mut().enumerate() {
        let first = next;
        while let Some((_, face)) = listings.get(next).filter(|(owner, _)| owner.index() == index) {
            leaf.bounds = leaf.bounds.union(face_bounds[face.index()]);
            next += 1;
        }
        leaf.faces = (first..next).into();
    }
    tree.leaf_faces = listings.into_iter().map(|(_, face)| face).collect();
}

fn bound_nodes(tree: &mut Tree, face_bounds: &[Aabb]) {
    let mut all = vec![NodeBounds::default(); tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let below = node.children.map(|child| match child.get() {
            Subtree::Node(node) => all[node.index()].aabb,
            Subtree::Leaf(leaf) => tree.leaves[leaf.index()].bounds,
        });
        let aabb = node.faces.of(face_bounds).iter().copied().chain(below).fold(Aabb::EMPTY, Aabb::union);
        let centre = aabb.centre();
        let radius = (aabb.max - centre).max(centre - aabb.min).max(Vec3::ZERO).length() * (1.0 + 1e-6);
        all[index] = NodeBounds { aabb, sphere: Sphere { centre, radius } };
    }
    tree.node_bounds = all.into();
}

impl FaceMesh {
    /// The faces of `tree`. Each side of a two-sided face is a face of its own.
    pub(super) fn load(tree: &Tree) -> Self {
        let mut faces = Vec::with_capacity(tree.faces.len());
        for (index, node) in tree.nodes.iter().enumerate() {
            for &Face { plane, corners, surface, side, triangle } in node.faces.of(&tree.faces) {
                let node = NodeId::new(index);
                let leaves = [Leaves::new(), Leaves::new()];
                faces.push(MeshFace {
                    winding: corners.of(&tree.corners).iter().map(|vertex| vertex.0).collect(),
                    info: FaceInfo {
                        node,
                        plane,
                        surface,
                        side,
                        triangle,
                        is_two_sided: false,
                        is_opaque: false,
                        leaves,
                        whole: None,
                    },
                });
            }
        }
        for (index, leaf) in tree.leaves.iter().enumerate() {
            for face in leaf.faces.of(&tree.leaf_faces) {
                faces[face.index()].info.leaves[0].push(LeafId::new(index));
            }
        }
        Self { vertices: tree.vertices.to_vec(), faces }
    }
}
