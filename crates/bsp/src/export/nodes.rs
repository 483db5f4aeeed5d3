//! The node, leaf and model lumps.

use super::fences::{self, Adopted};
use super::planes::PlaneLump;
use crate::lumps::{self, Bsp, contents};
use glam::Vec3;
use portcullis_format::{CellId, Child, Contents, Leaf, LeafId, Model, NodeId, Run, Scene, Subtree, Tree};
use portcullis_geom::{Aabb, Plane};

/// The reference to leaf 0, which stands for all solid space.
const SOLID: i32 = !0;

pub(super) fn is_solid(leaf: &Leaf) -> bool {
    leaf.contents.intersects(Contents::SOLID | Contents::FENCE)
}

/// Adds the trees of all models, and returns the cell of each of the world's leaves.
pub(super) fn add(bsp: &mut Bsp, planes: &mut PlaneLump, scene: &Scene, tree: &Tree) -> Vec<CellId> {
    bsp.leaves.push(solid_leaf());
    let mut writer = Writer { bsp, planes, tree, adopted: fences::adopted_faces(tree), leaf_cells: Vec::new() };
    for model in tree.models.iter() {
        writer.add_model(model, is_rotating(scene, model));
    }
    let mut leaf_cells = writer.leaf_cells;
    leaf_cells.truncate(bsp.world_leaves().len());
    bound_nodes(bsp);
    leaf_cells
}

fn solid_leaf() -> lumps::Leaf {
    lumps::Leaf { contents: contents::SOLID, visibility_offset: -1, bounds: NOWHERE, ..Default::default() }
}

struct Writer<'a> {
    bsp: &'a mut Bsp,
    planes: &'a mut PlaneLump,
    tree: &'a Tree<'a>,
    adopted: Vec<Adopted>,
    /// For each leaf after leaf 0.
    leaf_cells: Vec<CellId>,
}

/// A child that is still to be written, and where its reference goes.
struct Pending {
    child: Child,
    parent: usize,
    side: usize,
}

impl Writer<'_> {
    fn add_model(&mut self, model: &Model, is_rotating: bool) {
        let head = self.bsp.nodes.len();
        let first_leaf = self.bsp.leaves.len();
        let mut stack = Vec::new();
        if let Subtree::Node(root) = model.root.get() {
            self.add_node(root, &mut stack);
        } else {
            // Engines need a node at the top, so a lone leaf is given one.
            let plane = self.planes.index(Plane { normal: Vec3::Z, distance: 0.0 });
            self.bsp.nodes.push(lumps::Node { plane, ..Default::default() });
            stack.extend([1, 0].map(|side| Pending { child: model.root, parent: head, side }));
        }
        while let Some(Pending { child, parent, side }) = stack.pop() {
            let reference = match child.get() {
                Subtree::Node(node) => self.add_node(node, &mut stack),
                Subtree::Leaf(leaf) if !is_solid(&self.tree.leaves[leaf.index()]) => self.add_open_leaf(leaf),
                // DarkPlaces refuses a node whose children are the same, as they would be between a fence and a wall.
                Subtree::Leaf(_) if side == 1 && self.bsp.nodes[parent].children[0] == SOLID => {
                    let bounds = whole(self.bsp.nodes[parent].bounds);
                    self.add_leaf(lumps::Leaf { bounds, ..solid_leaf() }, CellId::NONE)
                }
                Subtree::Leaf(_) => SOLID,
            };
            self.bsp.nodes[parent].children[side] = reference;
        }

        let bounds = if is_rotating { swept_round(model.bounds) } else { model.bounds };
        self.bsp.models.push(lumps::Model {
            // Engines grow a model's bounds by one unit as they load it.
            bounds: if model.bounds.is_empty() { NOWHERE } else { bounds.grown(-1.0) },
            origin: Vec3::ZERO,
            heads: [head as i32, 0, 0, 0],
            leaf_count: (self.bsp.leaves.len() - first_leaf) as u32,
            first_face: model.faces.first,
            face_count: model.faces.count,
        });
    }

    /// Returns its reference, and leaves its children on `stack`.
    fn add_node(&mut self, id: NodeId, stack: &mut Vec<Pending>) -> i32 {
        let node = &self.tree.nodes[id.index()];
        let parent = self.bsp.nodes.len();
        self.bsp.nodes.push(lumps::Node {
            plane: self.planes.index(node.plane),
            children: [0; 2],
            bounds: self.tree.node_bounds[id.index()].aabb,
            first_face: node.faces.first,
            face_count: node.faces.count,
        });
        stack.extend([1, 0].map(|side| Pending { child: node.children[side], parent, side }));
        parent as i32
    }

    fn add_open_leaf(&mut self, id: LeafId) -> i32 {
        let leaf = &self.tree.leaves[id.index()];
        let adopted = &self.adopted[id.index()];
        let listed = leaf.faces.of(&self.tree.leaf_faces).iter().chain(&adopted.faces);
        let listed = Run::append(&mut self.bsp.leaf_faces, listed.map(|face| face.0));
        let record = lumps::Leaf {
            contents: self.bsp.engine.leaf_contents(leaf.contents),
            bounds: whole(leaf.bounds.union(adopted.bounds)),
            first_face: listed.first,
            face_count: listed.count,
            ..solid_leaf()
        };
        self.add_leaf(record, leaf.cell)
    }

    /// Returns its reference.
    fn add_leaf(&mut self, leaf: lumps::Leaf, cell: CellId) -> i32 {
        self.bsp.leaves.push(leaf);
        self.leaf_cells.push(cell);
        !(self.bsp.leaves.len() as i32 - 1)
    }
}

fn is_rotating(scene: &Scene, model: &Model) -> bool {
    scene.value(&scene.entities[model.entity.index()], "classname").is_some_and(|class| class.starts_with(b"rotate_"))
}

/// The box that holds `bounds` however it is turned about the origin.
fn swept_round(bounds: Aabb) -> Aabb {
    let radius = Vec3::splat(bounds.min.abs().max(bounds.max.abs()).length());
    Aabb { min: -radius, max: radius }
}

pub(super) const NOWHERE: Aabb = Aabb { min: Vec3::ZERO, max: Vec3::ZERO };

/// `bounds` grown to whole numbers.
pub(super) fn whole(bounds: Aabb) -> Aabb {
    if bounds.is_empty() { NOWHERE } else { Aabb { min: bounds.min.floor() + 0.0, max: bounds.max.ceil() + 0.0 } }
}

/// Grows each node around its children, whose leaves may have adopted faces.
fn bound_nodes(bsp: &mut Bsp) {
    for at in (0..bsp.nodes.len()).rev() {
        let below = bsp.nodes[at].children.map(|child| match child {
            SOLID => Aabb::EMPTY,
            ..0 => bsp.leaves[!child as usize].bounds,
            _ => bsp.nodes[child as usize].bounds,
        });
        bsp.nodes[at].bounds = below.into_iter().fold(bsp.nodes[at].bounds, Aabb::union);
    }
    for node in bsp.nodes.iter_mut() {
        node.bounds = whole(node.bounds);
    }
}
