//! The node, leaf and model lumps, and the leaves' lists of faces and brushes.

use crate::export::nodes::{NOWHERE, whole};
use crate::export::planes::PlaneLump;
use crate::lumps::quake2::{LeafLinks, contents};
use crate::lumps::{self, Bsp};
use glam::Vec3;
use portcullis_format::target::{BrushLeaf, BrushNode, BrushTree};
use portcullis_format::{Contents, Level, Model, NodeId, Run};
use portcullis_geom::{Aabb, Plane};

/// Adds the trees of all models. The brushes must be in place.
pub(super) fn add(bsp: &mut Bsp, planes: &mut PlaneLump, level: &Level, brush_tree: &BrushTree, cell_areas: &[u32]) {
    // Engines want a solid leaf 0, which no node may refer to.
    bsp.leaves.push(lumps::Leaf { contents: contents::SOLID as i32, bounds: NOWHERE, ..Default::default() });
    bsp.quake2.leaves.push(LeafLinks { cluster: -1, ..Default::default() });
    let listed_faces = vec![None; level.tree.leaves.len()];
    let mut writer = Writer { bsp, planes, level, brush_tree, cell_areas, listed_faces };
    for (model, root) in level.tree.models.iter().zip(&brush_tree.roots) {
        writer.add_model(model, root);
    }
    bsp.count_quake2_world_leaves();
}

struct Writer<'a> {
    bsp: &'a mut Bsp,
    planes: &'a mut PlaneLump,
    level: &'a Level<'a>,
    brush_tree: &'a BrushTree,
    cell_areas: &'a [u32],
    /// For each of the level's leaves, the list of faces that its parts share.
    listed_faces: Vec<Option<Run>>,
}

/// A node or a leaf that is in the file.
struct Written {
    reference: i32,
    bounds: Aabb,
}

impl Writer<'_> {
    fn add_model(&mut self, model: &Model, root: &BrushNode) {
        let head = match root {
            BrushNode::Split { .. } => self.add(root),
            // Engines need a node at the top, so a lone leaf is given one.
            BrushNode::Leaf(_) => self.add_node(Plane { normal: Vec3::Z, distance: 0.0 }, NodeId::NONE, [root; 2]),
        };
        self.bsp.models.push(lumps::Model {
            bounds: if model.bounds.is_empty() { NOWHERE } else { model.bounds },
            heads: [head.reference, 0, 0, 0],
            first_face: model.faces.first,
            face_count: model.faces.count,
            ..Default::default()
        });
    }

    fn add(&mut self, node: &BrushNode) -> Written {
        match node {
            BrushNode::Split { plane, node, children } => self.add_node(*plane, *node, children.each_ref()),
            BrushNode::Leaf(leaf) => self.add_leaf(leaf),
        }
    }

    fn add_node(&mut self, plane: Plane, id: NodeId, children: [&BrushNode; 2]) -> Written {
        let tree = &self.level.tree;
        let index = self.bsp.nodes.len();
        self.bsp.nodes.push(lumps::Node::default());
        let [front, back] = children.map(|child| self.add(child));
        let faces = id.some().map_or(Run::default(), |id| tree.nodes[id.index()].faces);
        let own_bounds = id.some().map_or(Aabb::EMPTY, |id| tree.node_bounds[id.index()].aabb);
        let bounds = own_bounds.union(front.bounds).union(back.bounds);
        self.bsp.nodes[index] = lumps::Node {
            plane: self.planes.index(plane),
            children: [front.reference, back.reference],
            bounds: whole(bounds),
            first_face: faces.first,
            face_count: faces.count,
        };
        Written { reference: index as i32, bounds }
    }

    fn add_leaf(&mut self, part: &BrushLeaf) -> Written {
        let tree = &self.level.tree;
        let leaf = &tree.leaves[part.leaf.index()];
        let is_solid = leaf.contents.intersects(Contents::OPAQUE);
        let listed = leaf.faces.of(&tree.leaf_faces).iter().filter(|_| !is_solid).map(|face| face.0);
        let faces =
            *self.listed_faces[part.leaf.index()].get_or_insert_with(|| Run::append(&mut self.bsp.leaf_faces, listed));
        let bounds = leaf.bounds.union(part.brush_bounds);
        let flags = self.flags(part);
        self.bsp.leaves.push(lumps::Leaf {
            contents: flags as i32,
            bounds: whole(bounds),
            first_face: faces.first,
            face_count: faces.count,
            ..Default::default()
        });
        let own = &mut self.bsp.quake2;
        own.leaves.push(LeafLinks {
            cluster: leaf.cell.some().map_or(-1, |cell| cell.0 as i32),
            area: leaf.cell.some().map_or(0, |cell| self.cell_areas[cell.index()]),
            brushes: Run::append(&mut own.leaf_brushes, part.brushes.iter().copied()),
        });
        Written { reference: !(self.bsp.leaves.len() as i32 - 1), bounds }
    }

    /// The flags of the brushes that fill `part`. A brush whose contents it lacks only grazes it.
    fn flags(&self, part: &BrushLeaf) -> u32 {
        let is_solid = part.contents.intersects(Contents::OPAQUE);
        let mut flags = 0;
        let mut unexplained = part.contents;
        for &number in &part.brushes {
            let brush = &self.level.scene.brushes[self.brush_tree.brushes[number as usize].brush.index()];
            if is_solid || part.contents.intersects(brush.contents) {
                flags |= self.bsp.quake2.brushes[number as usize].contents;
                unexplained -= brush.contents;
            }
        }
        flags | contents::of(unexplained)
    }
}
