//! The last step, and the only one that rounds: merges faces, lists them in leaves, welds them and mends T-junctions.

mod listing;
mod merge;
mod triangles;
mod weld;
mod zip;

pub use merge::merge_polygons;
pub(crate) use triangles::add_triangles;

use crate::matter::Matter;
use crate::piece::{Drawn, Piece};
use crate::tolerance;
use glam::DVec3;
use portcullis_format::{
    Face, FaceId, LeafId, NodeBounds, NodeId, Run, Scene, SideId, Subtree, SurfaceId, Tree, TriangleId, VertexId,
};
use portcullis_geom::exact::Planes;
use portcullis_geom::{Aabb, Plane, Sphere};
use rayon::prelude::*;

/// A face before it is welded.
#[derive(Clone, Debug)]
pub struct Outline {
    /// The node whose plane it lies in or, for a triangle, that holds all of it.
    pub node: NodeId,
    /// Its plane, facing the viewer.
    pub plane: Plane,
    /// How it is painted.
    pub surface: SurfaceId,
    /// The brush side it came from, or `NONE`.
    pub side: SideId,
    /// The triangle it came from, or `NONE`.
    pub triangle: TriangleId,
    /// Convex, and counter-clockwise from the front.
    pub points: Vec<DVec3>,
}

impl Outline {
    fn reversed(&self) -> Self {
        Self { plane: self.plane.flipped(), points: self.points.iter().rev().copied().collect(), ..*self }
    }
}

/// The faces of one node: its pieces, merged where they are painted alike.
pub(crate) fn outlines(scene: &Scene, planes: &Planes, node: NodeId, pieces: &[Piece]) -> Vec<Outline> {
    let surface = |piece: &Piece| scene.sides[piece.role.source as usize].surface;
    let look = |piece: &&Piece| (piece.polygon.plane(), surface(piece), piece.role.drawn, piece.role.is_submerged);
    let mut pieces: Vec<&Piece> = pieces.iter().collect();
    pieces.sort_by_key(look);
    let mut outlines = Vec::new();
    for alike in pieces.chunk_by(|a, b| look(a) == look(b)) {
        let (plane, surface, drawn, _) = look(&alike[0]);
        let plane = planes.unit(plane);
        let polygons = alike.iter().map(|piece| piece.polygon.points().collect()).collect();
        for (source, points) in merge_polygons(polygons, plane.normal, |_, _| true) {
            if tolerance::is_thin_polygon(&points) {
                continue;
            }
            let front = Outline {
                node,
                plane: plane.as_plane(),
                surface,
                side: SideId(alike[source].role.source),
                triangle: TriangleId::NONE,
                points,
            };
            outlines.extend((drawn == Drawn::Both).then(|| front.reversed()));
            outlines.push(front);
        }
    }
    outlines
}

/// Replaces the faces of `tree` with `outlines`, which are in the order of their nodes, and returns for each new face
/// the index of its outline.
///
/// An outline of the world that no open leaf touches is left out, and so is one that welding closes up.
pub fn set_faces(scene: &Scene, tree: &mut Tree, outlines: &[Outline]) -> Vec<usize> {
    let mut is_opaque = vec![false; scene.sides.len()];
    scene.brushes.iter().for_each(|brush| is_opaque[brush.sides.range()].fill(Matter::of(brush, scene).is_opaque()));
    let first_nodes = first_nodes(tree);
    let of_model = |model: usize| {
        let [first, end] =
            [model, model + 1].map(|at| outlines.partition_point(|outline| outline.node < first_nodes[at]));
        let listed =
            (first..end).into_par_iter().with_min_len(64).map(|at| (at, listing::leaves_before(tree, &outlines[at])));
        let kept: Vec<_> = listed.filter(|(_, leaves)| model > 0 || !leaves.is_empty()).collect();
        let mut mesh = weld::weld(&kept.iter().map(|&(at, _)| &outlines[at].points[..]).collect::<Vec<_>>());
        // Opaque brushes make one closed surface, and the others another. A mesh is as open as its author left it.
        for kind in [true, false] {
            let faces = kept.iter().map(|&(at, _)| &outlines[at]).enumerate();
            let surface = faces.filter(|(_, outline)| is_opaque.get(outline.side.index()) == Some(&kind));
            zip::close(&mut mesh, &surface.map(|(at, outline)| (at, outline.plane.normal)).collect::<Vec<_>>());
        }
        (kept, mesh)
    };
    let models: Vec<_> = (0..tree.models.len()).into_par_iter().map(of_model).collect();

    let (mut faces, mut corners, mut vertices) = (Vec::new(), Vec::new(), Vec::new());
    let (mut sources, mut listings, mut face_bounds) = (Vec::new(), Vec::<(LeafId, FaceId)>::new(), Vec::new());
    for (model, (kept, mesh)) in tree.models.to_mut().iter_mut().zip(models) {
        let first_face = faces.len();
        let mut ids = vec![VertexId::NONE; mesh.vertices.len()];
        for ((at, leaves), outline) in kept.into_iter().zip(mesh.outlines).filter(|(_, outline)| outline.len() >= 3) {
            let Outline { plane, surface, side, triangle, .. } = outlines[at];
            listings.extend(leaves.into_iter().map(|leaf| (leaf, FaceId::new(faces.len()))));
            face_bounds.push(Aabb::around(outline.iter().map(|&vertex| mesh.vertices[vertex as usize])));
            let welded = outline.into_iter().map(|vertex| {
                let id = &mut ids[vertex as usize];
                if *id == VertexId::NONE {
                    *id = VertexId::new(vertices.len());
                    vertices.push(mesh.vertices[vertex as usize]);
                }
                *id
            });
            faces.push(Face { plane, corners: Run::append(&mut corners, welded), surface, side, triangle });
            sources.push(at);
        }
        model.faces = (first_face..faces.len()).into();
    }
    let mut next = 0;
    for (index, node) in tree.nodes.to_mut().iter_mut().enumerate() {
        let count = sources[next..].iter().take_while(|&&at| outlines[at].node.index() == index).count();
        node.faces = (next..next + count).into();
        next += count;
    }
    (tree.faces, tree.corners, tree.vertices) = (faces.into(), corners.into(), vertices.into());
    list_in_leaves(tree, listings, &face_bounds);
    bound_nodes(tree, &face_bounds);
    sources
}

/// The first node of each model, and then the number of nodes.
fn first_nodes(tree: &Tree) -> Vec<NodeId> {
    let mut firsts = vec![NodeId::new(tree.nodes.len()); tree.models.len() + 1];
    for (index, model) in tree.models.iter().enumerate().rev() {
        firsts[index] = if let Subtree::Node(root) = model.root.get() { root } else { firsts[index + 1] };
    }
    firsts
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
        let radius = (aabb.max - centre).max(centre - aabb.min).max(glam::Vec3::ZERO).length() * (1.0 + 1e-6);
        all[index] = NodeBounds { aabb, sphere: Sphere { centre, radius } };
    }
    tree.node_bounds = all.into();
}
