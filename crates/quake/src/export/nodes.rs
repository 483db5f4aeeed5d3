//! The node, leaf and model lumps.

use super::planes::PlaneLump;
use crate::bsp::{self, Bsp, contents};
use glam::Vec3;
use portcullis_format::{
    CellFlags, CellId, Child, Contents, FaceId, Leaf, LeafId, Model, Run, Scene, Subtree, Tree, Visibility,
};
use portcullis_geom::{Aabb, Plane};
use std::borrow::Cow;

pub(super) fn quake_contents(of: Contents) -> i32 {
    let kinds = [
        (Contents::SOLID | Contents::FENCE, contents::SOLID),
        (Contents::SKY, contents::SKY),
        (Contents::LAVA, contents::LAVA),
        (Contents::SLIME, contents::SLIME),
        (Contents::WATER, contents::WATER),
    ];
    kinds.into_iter().find(|(kind, _)| of.intersects(*kind)).map_or(contents::EMPTY, |(_, number)| number)
}

fn is_solid(leaf: &Leaf) -> bool {
    quake_contents(leaf.contents) == contents::SOLID
}

/// Adds the trees of all models, and returns the cell of each of the world's leaves.
pub(super) fn add(bsp: &mut Bsp, planes: &mut PlaneLump, scene: &Scene, tree: &Tree) -> Vec<CellId> {
    let adopted = fence_faces(tree);
    let no_leaf = bsp::Leaf { contents: contents::SOLID, visibility_offset: -1, bounds: NOWHERE, ..Default::default() };
    bsp.leaves.push(no_leaf);
    let mut leaf_cells = Vec::new();

    for model in tree.models.iter() {
        let head = bsp.nodes.len();
        let first_leaf = bsp.leaves.len();
        let is_world = bsp.models.is_empty();
        // Each child with the slot of its parent. Engines need a node at the top, so a lone leaf is given one.
        let mut stack: Vec<(Child, Option<(usize, usize)>)> = vec![(model.root, None)];
        if let Subtree::Leaf(_) = model.root.get() {
            let plane = planes.index(Plane { normal: Vec3::Z, distance: 0.0 });
            bsp.nodes.push(bsp::Node { plane, ..Default::default() });
            stack = vec![(model.root, Some((head, 1))), (model.root, Some((head, 0)))];
        }
        while let Some((child, slot)) = stack.pop() {
            let reference = match child.get() {
                // DarkPlaces refuses a node whose children are the same, as they would be between a fence and a wall.
                Subtree::Leaf(id) if is_solid(&tree.leaves[id.index()]) => match slot {
                    Some((parent, 1)) if bsp.nodes[parent].children[0] == !0 => {
                        bsp.leaves.push(bsp::Leaf { bounds: whole(bsp.nodes[parent].bounds), ..no_leaf });
                        leaf_cells.extend(is_world.then_some(CellId::NONE));
                        !(bsp.leaves.len() as i32 - 1)
                    }
                    _ => !0,
                },
                Subtree::Leaf(id) => {
                    let leaf = &tree.leaves[id.index()];
                    let extra = &adopted[id.index()];
                    let listed = leaf.faces.of(&tree.leaf_faces).iter().chain(&extra.faces);
                    let listed = listed.map(|face| face.0);
                    let Run { first: first_face, count: face_count } = Run::append(&mut bsp.leaf_faces, listed);
                    let contents = quake_contents(leaf.contents);
                    let bounds = whole(leaf.bounds.union(extra.bounds));
                    bsp.leaves.push(bsp::Leaf { contents, bounds, first_face, face_count, ..no_leaf });
                    leaf_cells.extend(is_world.then_some(leaf.cell));
                    !(bsp.leaves.len() as i32 - 1)
                }
                Subtree::Node(id) => {
                    let node = &tree.nodes[id.index()];
                    let at = bsp.nodes.len();
                    let Run { first: first_face, count: face_count } = node.faces;
                    let plane = planes.index(node.plane);
                    let bounds = tree.node_bounds[id.index()].aabb;
                    bsp.nodes.push(bsp::Node { plane, children: [0; 2], bounds, first_face, face_count });
                    stack.extend([1, 0].map(|side| (node.children[side], Some((at, side)))));
                    at as i32
                }
            };
            if let Some((parent, side)) = slot {
                bsp.nodes[parent].children[side] = reference;
            }
        }
        let bounds = if is_rotating(scene, model) { swept_round(model.bounds) } else { model.bounds };
        // Engines grow a model's bounds by one unit as they load it.
        let bounds = if model.bounds.is_empty() { NOWHERE } else { bounds.grown(-1.0) };
        let heads = [head as i32, 0, 0, 0];
        let leaf_count = (bsp.leaves.len() - first_leaf) as u32;
        let Run { first: first_face, count: face_count } = model.faces;
        bsp.models.push(bsp::Model { bounds, origin: Vec3::ZERO, heads, leaf_count, first_face, face_count });
    }
    bound_nodes(bsp);
    leaf_cells
}

fn is_rotating(scene: &Scene, model: &Model) -> bool {
    scene.value(&scene.entities[model.entity.index()], "classname").is_some_and(|class| class.starts_with(b"rotate_"))
}

/// The box that holds `bounds` however it is turned about the origin.
fn swept_round(bounds: Aabb) -> Aabb {
    let radius = Vec3::splat(bounds.min.abs().max(bounds.max.abs()).length());
    Aabb { min: -radius, max: radius }
}

const NOWHERE: Aabb = Aabb { min: Vec3::ZERO, max: Vec3::ZERO };

fn whole(bounds: Aabb) -> Aabb {
    if bounds.is_empty() { NOWHERE } else { Aabb { min: bounds.min.floor() + 0.0, max: bounds.max.ceil() + 0.0 } }
}

/// Grows each node around its children, whose leaves may have adopted faces.
fn bound_nodes(bsp: &mut Bsp) {
    for at in (0..bsp.nodes.len()).rev() {
        let below = bsp.nodes[at].children.map(|child| match child {
            -1 => Aabb::EMPTY,
            ..0 => bsp.leaves[!child as usize].bounds,
            _ => bsp.nodes[child as usize].bounds,
        });
        bsp.nodes[at].bounds = below.into_iter().fold(bsp.nodes[at].bounds, Aabb::union);
    }
    for node in bsp.nodes.iter_mut() {
        node.bounds = whole(node.bounds);
    }
}

/// Faces that a leaf lists on behalf of others.
#[derive(Clone, Default)]
struct Adopted {
    faces: Vec<FaceId>,
    bounds: Aabb,
}

/// Engines draw nothing from a solid leaf, so the faces seen through a fence go to open leaves that are visible
/// whenever the fence is: the nearest in its cell, or else in each cell around.
fn fence_faces(tree: &Tree) -> Vec<Adopted> {
    let mut adopted = vec![Adopted::default(); tree.leaves.len()];
    let mut neighbours = vec![Vec::new(); tree.cells.len()];
    for [a, b] in tree.portals.iter().map(|portal| portal.cells) {
        neighbours[a.index()].push(b);
        neighbours[b.index()].push(a);
    }
    for fence in tree.leaves.iter().filter(|leaf| is_solid(leaf) && leaf.cell != CellId::NONE && leaf.faces.count > 0) {
        let gap = |&leaf: &usize| {
            let bounds = tree.leaves[leaf].bounds;
            let apart = (bounds.min - fence.bounds.max).max(fence.bounds.min - bounds.max).max(Vec3::ZERO);
            (apart.length().to_bits(), bounds.centre().distance(fence.bounds.centre()).to_bits())
        };
        let mut cells = vec![fence.cell];
        let mut next = 0;
        while let Some(&cell) = cells.get(next) {
            next += 1;
            let is_open = |&leaf: &usize| tree.leaves[leaf].cell == cell && !is_solid(&tree.leaves[leaf]);
            let Some(host) = tree.cells[cell.index()].leaves.range().filter(is_open).min_by_key(gap).map(LeafId::new)
            else {
                let unseen: Vec<CellId> =
                    neighbours[cell.index()].iter().copied().filter(|cell| !cells.contains(cell)).collect();
                cells.extend(unseen);
                continue;
            };
            let own = tree.leaves[host.index()].faces.of(&tree.leaf_faces);
            let extra = &mut adopted[host.index()];
            for face in fence.faces.of(&tree.leaf_faces) {
                if !own.contains(face) && !extra.faces.contains(face) {
                    extra.faces.push(*face);
                }
            }
            extra.bounds = extra.bounds.union(fence.bounds);
        }
    }
    adopted
}

/// In an open level an engine takes the cell's row even far past the level's bounds, where the portals stop.
/// So each cell that reaches out there is given all that any of them sees.
pub(super) fn seen_from_the_void<'a>(tree: &Tree, visibility: &'a Visibility<'a>) -> Cow<'a, Visibility<'a>> {
    let count = tree.cells.len();
    let is_unbounded = |cell: &usize| tree.cells[*cell].flags.contains(CellFlags::UNBOUNDED);
    if !(0..count).any(|cell| is_unbounded(&cell)) {
        return Cow::Borrowed(visibility);
    }
    let row = |cells: &mut dyn Iterator<Item = usize>| {
        let mut row = vec![0_u64; count.div_ceil(64)];
        let seen = cells.flat_map(|cell| visibility.visible_from(CellId::new(cell), count));
        for cell in seen {
            row[cell.index() / 64] |= 1 << (cell.index() % 64);
        }
        row
    };
    let outside = row(&mut (0..count).filter(is_unbounded));
    let rows: Vec<Vec<u64>> =
        (0..count).map(|cell| if is_unbounded(&cell) { outside.clone() } else { row(&mut (cell..=cell)) }).collect();
    Cow::Owned(Visibility::from_rows(rows.iter().map(Vec::as_slice)))
}
