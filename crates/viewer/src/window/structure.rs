//! A spatial structure, drawn over the level.

use crate::Props;
use portcullis_runtime::spatial::{Builder, Bvh, Division, Partition, SpatialIndex, Straddling};
use portcullis_runtime::{Aabb, ModelId, World};

/// The first five are built over the world's faces. The last two are those that the props are in.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bvh(Builder),
    Partition(Division),
    SceneTree,
    PropsBvh,
}

const KINDS: [(&str, Option<Kind>); 8] = [
    ("no structure", None),
    ("BVH by SAH", Some(Kind::Bvh(Builder::Sah))),
    ("LBVH", Some(Kind::Bvh(Builder::Lbvh))),
    ("k-d tree", Some(Kind::Partition(Division::KdTree))),
    ("octree", Some(Kind::Partition(Division::Octree))),
    ("quadtree", Some(Kind::Partition(Division::Quadtree))),
    ("scene tree", Some(Kind::SceneTree)),
    ("props' BVH", Some(Kind::PropsBvh)),
];

pub(super) struct Structure {
    /// In `KINDS`.
    choice: usize,
    /// Deeper nodes are not drawn.
    pub depth: usize,
    /// Each node's box and depth.
    nodes: Vec<(Aabb, usize)>,
}

impl Structure {
    pub const DEEPEST: usize = 24;

    pub fn new() -> Self {
        Self { choice: 0, depth: 3, nodes: Vec::new() }
    }

    pub fn name(&self) -> &'static str {
        KINDS[self.choice].0
    }

    pub fn choose_next(&mut self) {
        self.choice = (self.choice + 1) % KINDS.len();
        self.forget();
    }

    /// For when the level has changed.
    pub fn forget(&mut self) {
        self.nodes.clear();
    }

    pub fn update(&mut self, world: &World, Props { scene, .. }: &Props) {
        let Some(kind) = KINDS[self.choice].1 else { return };
        if matches!(kind, Kind::SceneTree | Kind::PropsBvh) {
            self.forget();
        } else if !self.nodes.is_empty() {
            return;
        }
        let add = |bounds, depth| self.nodes.push((bounds, depth));
        // Only a damaged level has faces that cannot be arranged, and then nothing is drawn.
        match kind {
            Kind::Bvh(builder) => _ = Bvh::build(&faces(world), builder).map(|bvh| bvh.for_each_node(add)),
            Kind::Partition(division) => {
                _ = Partition::build(&faces(world), division, Straddling::Split).map(|tree| tree.for_each_node(add));
            }
            Kind::PropsBvh => scene.bvh().for_each_node(add),
            Kind::SceneTree => self.nodes.extend(scene.iter().filter_map(|(id, _)| {
                Some((scene.bounds(id)?, std::iter::successors(scene.parent(id), |&id| scene.parent(id)).count()))
            })),
        }
    }

    /// The boxes to draw, with their depths.
    pub fn shown(&self) -> impl Iterator<Item = (Aabb, usize)> {
        self.nodes.iter().copied().filter(|&(bounds, depth)| depth <= self.depth && !bounds.is_empty())
    }
}

fn faces(world: &World) -> Vec<Aabb> {
    let mesh = &world.level().mesh;
    let corner = |&index: &u32| Some(mesh.vertices.get(index as usize)?.position);
    let pieces = world.model_pieces(ModelId::WORLD).iter();
    let boxes = pieces.map(|piece| Aabb::around(piece.indices.of(&mesh.indices).iter().filter_map(corner)));
    boxes.filter(|bounds| !bounds.is_empty()).collect()
}
