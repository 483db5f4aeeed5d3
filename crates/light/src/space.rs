//! Where the models stand, and what lies at a point.

use glam::{DVec3, Vec3};
use portcullis_format::{CellId, Child, Contents, Face, Leaf, ModelId, Scene, Subtree, Tree};
use portcullis_geom::{Aabb, polygon};

pub struct Space<'a> {
    pub scene: &'a Scene<'a>,
    pub tree: &'a Tree<'a>,
    /// For each model, where its coordinates start.
    pub origins: Vec<Vec3>,
}

/// A face of the tree, with its index and its model.
pub struct PlacedFace<'a> {
    pub index: usize,
    pub model: ModelId,
    pub face: &'a Face,
}

impl<'a> Space<'a> {
    /// Every face.
    pub fn faces(&self) -> impl Iterator<Item = PlacedFace<'a>> + use<'a> {
        let tree = self.tree;
        let models = tree.models.iter().enumerate();
        models.flat_map(move |(id, model)| {
            model.faces.range().map(move |index| PlacedFace {
                index,
                model: ModelId::new(id),
                face: &tree.faces[index],
            })
        })
    }

    /// In the world's coordinates.
    pub fn corners(&self, model: ModelId, face: &Face) -> Vec<DVec3> {
        let vertices = face.corners.of(&self.tree.corners).iter().map(|vertex| self.tree.vertices[vertex.index()]);
        vertices.map(|vertex| vertex.as_dvec3() + self.origins[model.index()].as_dvec3()).collect()
    }

    /// That of every face, in square units.
    pub fn area(&self) -> f32 {
        self.faces().map(|placed| polygon::area(&self.corners(placed.model, placed.face))).sum::<f64>() as f32
    }

    /// The lowest part of a model's tree that holds all of `bounds`, which is in the world's coordinates.
    pub fn subtree(&self, model: ModelId, bounds: Aabb) -> Child {
        let centre = bounds.centre() - self.origins[model.index()];
        let half = bounds.size() * 0.5 + 0.125;
        let mut child = self.tree.models[model.index()].root;
        while let Subtree::Node(node) = child.get() {
            let node = &self.tree.nodes[node.index()];
            let height = node.plane.distance_to(centre);
            if height.abs() <= node.plane.normal.abs().dot(half) {
                break;
            }
            child = node.children[usize::from(height < 0.0)];
        }
        child
    }

    /// The leaf that holds `point`, below a part of a model's tree.
    #[inline]
    pub fn leaf_below(&self, model: ModelId, child: Child, point: Vec3) -> &'a Leaf {
        &self.tree.leaves[self.tree.leaf_below(child, point - self.origins[model.index()]).index()]
    }

    pub fn leaf(&self, model: ModelId, point: Vec3) -> &'a Leaf {
        self.leaf_below(model, self.tree.models[model.index()].root, point)
    }

    /// The cell of `leaf`, which holds `point`; `NONE` where the PVS does not apply.
    pub fn cell(&self, leaf: &Leaf, point: Vec3) -> CellId {
        if self.tree.models[0].bounds.contains(point) { leaf.cell } else { CellId::NONE }
    }

    /// `point`, moved a little if it is in a wall or on one. Mappers often leave lights there.
    pub fn out_of_walls(&self, point: Vec3) -> Vec3 {
        const STEPS: [Vec3; 6] = [Vec3::NEG_X, Vec3::X, Vec3::NEG_Y, Vec3::Y, Vec3::NEG_Z, Vec3::Z];
        let is_open = |point| !self.leaf(ModelId::WORLD, point).contents.intersects(Contents::OPAQUE);
        let is_clear = |point: &Vec3| STEPS.iter().all(|step| is_open(point + step * 0.1));
        let diagonals = (0..27).map(|at| Vec3::new((at % 3) as f32, (at / 3 % 3) as f32, (at / 9) as f32) - 1.0);
        let tries = [Vec3::ZERO].into_iter().chain(STEPS).chain(diagonals);
        tries.map(|step| point + step * 2.0).find(is_clear).unwrap_or(point)
    }
}
