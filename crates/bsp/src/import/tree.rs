//! The faces, nodes, leaves and models of a BSP, with every index checked.

use super::damaged;
use crate::lumps::{self, Bsp};
use glam::{DVec3, Vec3};
use portcullis_format::stage::Error;
use portcullis_format::*;
use portcullis_geom::{Aabb, Plane};

/// A level has no more corners than this for each of its surfedges, unless faces overlap in that lump.
const MOST_SHARING: usize = 2;

/// Its faces' surfaces are yet to be set.
pub(super) fn read(bsp: &Bsp, scene: &Scene) -> Result<Tree<'static>, Error> {
    if !bsp.vertices.iter().all(|vertex| f64::from(vertex.abs().element_sum()) <= 4.0 * COORDINATE_LIMIT) {
        return Err(damaged("a vertex lies far outside any level"));
    }
    let mut tree = Tree { vertices: bsp.vertices.clone().into(), ..Tree::default() };
    for face in &bsp.faces {
        let face =
            read_face(bsp, face, tree.corners.to_mut()).ok_or_else(|| damaged("a face has a bad plane or edge"))?;
        tree.faces.to_mut().push(face);
    }
    let nodes = bsp.nodes.iter().enumerate().map(|(index, node)| {
        let [front, back] = node.children.map(|child| read_child(bsp, child, index + 1));
        Some(Node { plane: plane(bsp, node.plane)?, children: [front?, back?], faces: Run::default() })
    });
    tree.nodes = nodes.collect::<Option<Vec<_>>>().ok_or_else(|| damaged("a node has a bad plane or child"))?.into();
    read_leaves(bsp, &mut tree)?;

    let mut entities = vec![EntityId(0); bsp.models.len()];
    for (index, entity) in scene.entities.iter().enumerate().rev() {
        if let Some(owner) = entities.get_mut(entity.model.index()) {
            *owner = EntityId::new(index);
        }
    }
    let models = bsp.models.iter().zip(entities).map(|(model, entity)| {
        let faces = Run { first: model.first_face, count: model.face_count };
        let is_sound = faces.range().end <= bsp.faces.len() && model.bounds.size().is_finite();
        is_sound.then_some(Model { root: read_child(bsp, model.heads[0], 0)?, entity, faces, bounds: model.bounds })
    });
    let models = models.collect::<Option<Vec<_>>>().filter(|models| !models.is_empty());
    tree.models = models.ok_or_else(|| damaged("a model has bad faces or no tree"))?.into();
    Ok(tree)
}

fn plane(bsp: &Bsp, index: u32) -> Option<Plane> {
    let &lumps::Plane { normal, distance, .. } = bsp.planes.get(index as usize)?;
    ((normal.length() - 1.0).abs() < 0.01 && distance.is_finite()).then_some(Plane { normal, distance })
}

fn read_face(bsp: &Bsp, face: &lumps::Face, corners: &mut Vec<VertexId>) -> Option<Face> {
    let first = corners.len();
    let edges = bsp.face_edges.get(Run { first: face.first_edge, count: face.edge_count }.range())?;
    for &edge in edges.iter().rev() {
        let vertex = bsp.edges.get(edge.unsigned_abs() as usize)?[usize::from(edge < 0)];
        corners.push(Some(VertexId(vertex)).filter(|vertex| vertex.index() < bsp.vertices.len())?);
    }
    let plane = plane(bsp, face.plane).filter(|_| corners.len() <= MOST_SHARING * bsp.face_edges.len())?;
    Some(Face {
        plane: if face.side == 0 { plane } else { plane.flipped() },
        corners: (first..corners.len()).into(),
        surface: SurfaceId(0),
        side: SideId::NONE,
        triangle: TriangleId::NONE,
    })
}

/// A node must not come before `least_node`, so that no walk goes round in circles.
fn read_child(bsp: &Bsp, child: i32, least_node: usize) -> Option<Child> {
    match usize::try_from(child) {
        Ok(node) => (least_node..bsp.nodes.len()).contains(&node).then(|| NodeId::new(node).into()),
        Err(_) => ((!child as usize) < bsp.leaves.len()).then(|| LeafId(!child as u32).into()),
    }
}

fn read_leaves(bsp: &Bsp, tree: &mut Tree) -> Result<(), Error> {
    if bsp.leaf_faces.iter().any(|&face| face as usize >= bsp.faces.len()) {
        return Err(damaged("a leaf lists a face that is not there"));
    }
    tree.leaf_faces = bsp.leaf_faces.iter().map(|&face| FaceId(face)).collect();
    let clusters = bsp.leaf_clusters();
    let mut cells =
        vec![Cell { leaves: Run::default(), flags: CellFlags::empty(), bounds: Aabb::EMPTY }; bsp.cluster_count()];
    for (index, leaf) in bsp.leaves.iter().enumerate() {
        let contents = bsp.engine.contents_of(leaf.contents);
        // Leaves store their bounds in whole numbers.
        let bounds = leaf.bounds.grown(1.0);
        let cell = index.checked_sub(1).and_then(|index| clusters.get(index).copied()).unwrap_or(CellId::NONE);
        if let Some(cell) = cells.get_mut(cell.index()) {
            let first = if cell.leaves.count == 0 { index } else { cell.leaves.first as usize };
            cell.leaves = (first..index + 1).into();
            cell.bounds = cell.bounds.union(bounds);
        }
        let faces = Run { first: leaf.first_face, count: leaf.face_count };
        tree.leaves.to_mut().push(Leaf { contents, cell, faces, bounds });
    }
    tree.cells = cells.into();
    Ok(())
}

/// Makes a brush of each solid leaf of each model that has no face, and so is there only for its shadow.
pub(super) fn add_unseen_brushes(scene: &mut Scene, tree: &Tree) {
    // A sound file reaches each node once.
    let mut visits = 0..2 * tree.nodes.len() + tree.models.len();
    for (index, model) in tree.models.iter().enumerate().filter(|(_, model)| model.faces.count == 0) {
        let Aabb { min, max } = model.bounds.grown(2.0);
        let sides = |axis: Vec3| {
            [Plane { normal: axis, distance: axis.dot(max) }, Plane { normal: -axis, distance: -axis.dot(min) }]
        };
        let mut pending = vec![(model.root, Vec3::AXES.map(sides).concat())];
        while let Some((child, walls)) = visits.next().and_then(|_| pending.pop()) {
            match child.get() {
                Subtree::Node(node) if walls.len() < 256 => {
                    let Node { plane, children, .. } = tree.nodes[node.index()];
                    let halves = [plane.flipped(), plane].map(|wall| [&walls[..], &[wall]].concat());
                    pending.extend(children.into_iter().zip(halves));
                }
                Subtree::Leaf(leaf) if tree.leaves[leaf.index()].contents == Contents::SOLID => {
                    let sides = Run::append(scene.sides.to_mut(), walls.into_iter().map(side_in));
                    let Model { entity, .. } = *model;
                    let source = scene.entities[entity.index()].source;
                    let flags = BrushFlags::empty();
                    scene.brushes.to_mut().push(Brush {
                        sides,
                        contents: Contents::SOLID,
                        flags,
                        model: ModelId::new(index),
                        entity,
                        source,
                    });
                }
                _ => {}
            }
        }
    }
}

fn side_in(plane: Plane) -> Side {
    let normal: DVec3 = plane.normal.as_dvec3().normalize();
    let (across, up) = normal.any_orthonormal_pair();
    let middle = normal * f64::from(plane.distance);
    Side { points: [middle, middle + up * 64.0, middle + across * 64.0], surface: SurfaceId(0), line: 0 }
}
