//! Turns partitions into the level's records.

use crate::cells;
use crate::faces::{self, Outline};
use crate::partition::{Bsp, Entry};
use portcullis_format::{
    CellId, Child, Contents, EntityId, Leaf, LeafId, Model, ModelId, Node, NodeId, Run, Scene, Tree,
};
use portcullis_geom::Aabb;
use portcullis_geom::exact::Planes;
use rayon::prelude::*;

/// The entity of each model.
pub(crate) fn model_entities(scene: &Scene) -> Vec<EntityId> {
    let owners = scene.entities.iter().enumerate().filter(|(_, entity)| entity.model != ModelId::NONE);
    let mut entities = vec![EntityId(0)];
    entities.extend(owners.filter(|(_, entity)| entity.model != ModelId::WORLD).map(|(index, _)| EntityId::new(index)));
    entities
}

/// The tree without its faces, and their outlines. `models` has each one's partition and bounds.
pub(crate) fn lay_out(scene: &Scene, planes: &Planes, models: Vec<(Bsp, Aabb)>) -> (Tree<'static>, Vec<Outline>) {
    let solid = Leaf { contents: Contents::SOLID, cell: CellId::NONE, faces: Run::default(), bounds: Aabb::EMPTY };
    let mut tree = Tree { leaves: vec![solid].into(), ..Tree::default() };
    let mut outlines = Vec::new();
    for ((bsp, bounds), entity) in models.into_iter().zip(model_entities(scene)) {
        let volume = |at: usize| {
            let is_open = bsp.fill(at).is_some_and(|fill| fill.contents != Contents::SOLID);
            if is_open { bsp.region(planes, at).bounds(planes) } else { Aabb::EMPTY }
        };
        let volumes: Vec<Aabb> = (0..bsp.entries.len()).into_par_iter().with_min_len(64).map(volume).collect();

        let (nodes, leaves) = (tree.nodes.to_mut(), tree.leaves.to_mut());
        let (mut children, mut leaf_ids) = (Vec::<Child>::new(), vec![LeafId::SOLID; bsp.entries.len()]);
        let mut forks = Vec::new();
        for (at, entry) in bsp.entries.iter().enumerate() {
            children.push(match entry {
                Entry::Fork(fork) => {
                    let node = NodeId::new(nodes.len() + forks.len());
                    forks.push((at, node, fork));
                    node.into()
                }
                Entry::Leaf(fill) if fill.contents == Contents::SOLID => LeafId::SOLID.into(),
                Entry::Leaf(fill) => {
                    leaf_ids[at] = LeafId::new(leaves.len());
                    leaves.push(Leaf { contents: fill.contents, bounds: volumes[at], ..solid });
                    leaf_ids[at].into()
                }
            });
        }
        nodes.extend(forks.iter().map(|&(at, _, fork)| Node {
            plane: planes.unit(fork.plane).as_plane(),
            children: fork.children(at).map(|child| children[child]),
            faces: Run::default(),
        }));
        let merged =
            |&(_, node, fork): &(_, _, &crate::partition::Fork)| faces::outlines(scene, planes, node, &fork.faces);
        outlines.par_extend(forks.par_iter().with_min_len(16).flat_map_iter(merged));
        if tree.models.is_empty() {
            cells::add_cells(&mut tree, planes, &bsp, &leaf_ids);
        }
        tree.models.to_mut().push(Model { root: children[0], entity, faces: Run::default(), bounds });
    }
    (tree, outlines)
}
