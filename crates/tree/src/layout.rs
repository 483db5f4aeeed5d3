//! Turns the models' partitions into the level's records: nodes, leaves, faces, cells and portals.

use crate::brushes::{self, Brushes, Reach};
use crate::faces::{self, Boundary, FaceMesh};
use crate::meshes::Rooms;
use crate::partition::{Bsp, Entry};
use glam::DVec3;
use portcullis_format::{
    CellId, Child, Contents, EntityId, Leaf, LeafId, Model, ModelId, Node, NodeId, Portal, Run, Scene, Tree, TriangleId,
};
use portcullis_geom::exact::Planes;
use portcullis_geom::{Aabb, DPlane};
use rayon::prelude::*;

/// The world's partition, by what it was built from.
pub(crate) enum World {
    Brushes {
        bsp: Bsp,
        /// What the occupants reached, if the outside could not be filled.
        unsealed: Option<Reach>,
    },
    Mesh {
        bsp: Bsp,
        rooms: Rooms,
    },
}

/// A model whose nodes and leaves are in the tree.
struct PlacedModel {
    bsp: Bsp,
    first_node: usize,
    /// The leaf of each entry of `bsp` that is one.
    leaf_ids: Vec<LeafId>,
    triangles: Vec<TriangleId>,
}

const SOLID: Leaf =
    Leaf { contents: Contents::SOLID, cell: CellId::NONE, faces: Run { first: 0, count: 0 }, bounds: Aabb::EMPTY };

/// The tree of the `world` and the brush `entities`.
pub(crate) fn lay_out(
    scene: &Scene,
    mut brushes: Brushes,
    world: World,
    entities: Vec<Bsp>,
    split_triangles: bool,
) -> Tree<'static> {
    let (world, rooms) = match world {
        World::Brushes { bsp, .. } => (bsp, None),
        World::Mesh { bsp, rooms } => (bsp, Some(rooms)),
    };
    let mut tree = Tree { leaves: vec![SOLID].into(), ..Tree::default() };
    let models = place_models(&mut tree, scene, &mut brushes, [world].into_iter().chain(entities));
    let parts_rooms: Vec<bool> =
        models.iter().flat_map(|model| model.bsp.nodes()).map(|(_, node)| node.is_structural).collect();

    let planes = &brushes.solids.planes;
    let boundary_of = |(index, model): (usize, &PlacedModel)| {
        let solids = brushes.solids.of_model(ModelId::new(index));
        let boundary = Boundary::new(scene, &solids, &model.bsp, model.first_node, &model.leaf_ids);
        (FaceMesh::of_boundary(&tree, planes, boundary.faces), boundary.leaf_boxes)
    };
    let (mut meshes, leaf_boxes): (Vec<_>, Vec<_>) = models.par_iter().enumerate().map(boundary_of).unzip();
    for (leaf, bounds) in leaf_boxes.into_iter().flatten().filter(|&(leaf, _)| leaf != LeafId::SOLID) {
        let leaf = &mut tree.leaves.to_mut()[leaf.index()];
        leaf.bounds = leaf.bounds.union(bounds);
    }

    let world = &models[0];
    match rooms {
        Some(rooms) => rooms.add_cells(&mut tree, &world.bsp, &world.leaf_ids),
        None => brushes::add_cells(&mut tree, planes, &world.bsp, &world.leaf_ids),
    }

    // A large mesh's planes take as much memory as its faces will.
    drop(brushes);
    let triangles: Vec<_> = models.into_iter().map(|model| model.triangles).collect();
    let splits = |node: NodeId| split_triangles && parts_rooms[node.index()];
    meshes.par_iter_mut().zip(triangles).for_each(|(mesh, triangles)| {
        mesh.append(FaceMesh::of_triangles(scene, &tree, &triangles, splits));
    });
    faces::store(&mut tree, meshes);
    tree
}

/// Adds a model to `tree` for each of `partitions`, with its nodes and leaves.
fn place_models(
    tree: &mut Tree,
    scene: &Scene,
    brushes: &mut Brushes,
    partitions: impl Iterator<Item = Bsp>,
) -> Vec<PlacedModel> {
    let mut triangles = vec![Vec::new(); brushes.model_bounds.len()];
    for (index, triangle) in scene.triangles.iter().enumerate() {
        triangles[triangle.model.index()].push(TriangleId::new(index));
    }
    let mut entities = vec![EntityId(0); brushes.model_bounds.len()];
    for (index, entity) in scene.entities.iter().enumerate() {
        if entity.model != ModelId::NONE && entity.model != ModelId::WORLD {
            entities[entity.model.index()] = EntityId::new(index);
        }
    }

    let mut models = Vec::new();
    for (index, (mut bsp, triangles)) in partitions.zip(triangles).enumerate() {
        if bsp.entries.len() == 1 && !triangles.is_empty() {
            bsp = bsp.with_root_node(&mut brushes.solids.planes);
        }
        let first_node = tree.nodes.len();
        let leaf_ids = add_leaves(tree, &bsp);
        let root = add_nodes(tree, &brushes.solids.planes, &bsp, &leaf_ids);
        let bounds = brushes.model_bounds[index];
        tree.models.to_mut().push(Model { root, entity: entities[index], faces: Run::default(), bounds });
        models.push(PlacedModel { bsp, first_node, leaf_ids, triangles });
    }
    models
}

/// Returns the leaf of each entry of `bsp` that is one. All solid leaves are the same one.
fn add_leaves(tree: &mut Tree, bsp: &Bsp) -> Vec<LeafId> {
    let leaves = tree.leaves.to_mut();
    let mut ids = vec![LeafId::SOLID; bsp.entries.len()];
    for (entry, id) in bsp.entries.iter().zip(&mut ids) {
        if let Entry::Leaf(fill) = entry
            && fill.contents != Contents::SOLID
        {
            *id = LeafId::new(leaves.len());
            leaves.push(Leaf { contents: fill.contents, ..SOLID });
        }
    }
    ids
}

/// Returns the root.
fn add_nodes(tree: &mut Tree, planes: &Planes, bsp: &Bsp, leaf_ids: &[LeafId]) -> Child {
    let first = tree.nodes.len() as u32;
    let numbers = bsp.node_numbers();
    let child = |at: usize| numbers[at].map_or(leaf_ids[at].into(), |number| Child::from(NodeId(first + number)));
    for (at, node) in bsp.nodes() {
        let plane = planes.unit(node.plane).as_plane();
        tree.nodes.to_mut().push(Node { plane, children: node.children(at).map(child), faces: Run::default() });
    }
    child(0)
}

/// Adds a portal, unless it has no area.
pub(crate) fn add_portal(tree: &mut Tree, plane: DPlane, cells: [CellId; 2], corners: &[DVec3]) {
    if corners.len() >= 3 {
        let points = Run::append(tree.portal_points.to_mut(), corners.iter().map(|corner| corner.as_vec3() + 0.0));
        tree.portals.to_mut().push(Portal { plane: plane.as_plane(), cells, points });
    }
}
