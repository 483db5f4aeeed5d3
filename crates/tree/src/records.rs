//! Turns partitions into the level's records.

use crate::partition::{Bsp, Entry};
use portcullis_format::{
    CellId, Child, Contents, EntityId, Leaf, LeafId, Model, ModelId, Node, NodeId, Run, Scene, Tree,
};
use portcullis_geom::Aabb;
use portcullis_geom::exact::Planes;

/// The entity of each model.
pub(crate) fn model_entities(scene: &Scene) -> Vec<EntityId> {
    let owners = scene.entities.iter().enumerate().filter(|(_, entity)| entity.model != ModelId::NONE);
    let mut entities = vec![EntityId(0)];
    entities.extend(owners.filter(|(_, entity)| entity.model != ModelId::WORLD).map(|(index, _)| EntityId::new(index)));
    entities
}

const SOLID: Leaf =
    Leaf { contents: Contents::SOLID, cell: CellId::NONE, faces: Run { first: 0, count: 0 }, bounds: Aabb::EMPTY };

/// A tree that is being laid out.
pub(crate) struct Layout {
    pub tree: Tree<'static>,
    /// For each node, whether it parts rooms.
    pub parts_rooms: Vec<bool>,
}

impl Layout {
    pub fn new() -> Self {
        Self { tree: Tree { leaves: vec![SOLID].into(), ..Tree::default() }, parts_rooms: Vec::new() }
    }

    /// Adds the next model, and returns the leaf of each entry of `bsp` that is one.
    pub fn add_model(&mut self, planes: &Planes, bsp: &Bsp, entity: EntityId, bounds: Aabb) -> Vec<LeafId> {
        let nodes = self.tree.nodes.to_mut();
        let leaves = self.tree.leaves.to_mut();
        let leaf_ids = bsp.entries.iter().map(|entry| match entry {
            Entry::Leaf(fill) if fill.contents != Contents::SOLID => {
                leaves.push(Leaf { contents: fill.contents, ..SOLID });
                LeafId::new(leaves.len() - 1)
            }
            _ => LeafId::SOLID,
        });
        let (leaf_ids, numbers, first_node): (Vec<_>, _, _) = (leaf_ids.collect(), bsp.fork_numbers(), nodes.len());
        let child = |at: usize| {
            numbers[at].map_or(leaf_ids[at].into(), |number| Child::from(NodeId(first_node as u32 + number)))
        };
        let forks: Vec<_> = bsp.forks().collect();
        nodes.extend(forks.iter().map(|&(at, fork)| Node {
            plane: planes.unit(fork.plane).as_plane(),
            children: fork.children(at).map(child),
            faces: Run::default(),
        }));
        self.parts_rooms.extend(forks.iter().map(|(_, fork)| fork.is_structural));
        self.tree.models.to_mut().push(Model { root: child(0), entity, faces: Run::default(), bounds });
        leaf_ids
    }
}
