//! What glTF has no place for: the entities, and the PVS with the tree that finds a point's cell.

use crate::{in_metres, y_up};
use portcullis_format::{CellId, Child, EntityId, Level, Subtree};
use portcullis_runtime::{EntityView, World};
use serde_json::{Value, json};
use std::collections::HashMap;

/// Adds the members of `ours` to `extras.portcullis` of `object`, beside the extras that it has.
pub fn attach(object: &mut Value, ours: Value) {
    for (key, member) in ours.as_object().into_iter().flatten() {
        let extras = &mut object["extras"];
        if !extras.is_object() && !extras.is_null() {
            *extras = json!({ "value": extras.take() });
        }
        if !extras["portcullis"].is_object() {
            extras["portcullis"] = json!({});
        }
        extras["portcullis"][key] = member.clone();
    }
}

/// The number that each entity has in the file.
pub fn entity_numbers(world: &World) -> HashMap<EntityId, usize> {
    world.entities().map(|entity| entity.id()).zip(0..).collect()
}

pub fn describe(world: &World) -> Value {
    let level = world.level();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let entity =
        |entity: EntityView<'_>| Value::from_iter(entity.properties().map(|(key, value)| (text(key), text(value))));
    let mut extras = json!({ "unitsPerMetre": level.units_per_metre });
    extras["entities"] = world.entities().map(entity).collect();
    if !level.visibility.is_empty() {
        let count = level.tree.cells.len();
        let row = |cell| ranges(level.visibility.visible_from(CellId::new(cell), count));
        extras["pvs"] = locator(level);
        extras["pvs"]["visible"] = (0..count).map(row).collect();
    }
    extras
}

/// Cells that come in order, as the first and the count of each run.
pub fn ranges(cells: impl IntoIterator<Item = CellId>) -> Vec<u32> {
    let mut ranges = Vec::new();
    for CellId(cell) in cells {
        match &mut ranges[..] {
            [.., first, count] if *first + *count == cell => *count += 1,
            _ => ranges.extend([cell, 1]),
        }
    }
    ranges
}

/// The world's tree down to its cells. A branch is a node's number, `-1 - cell`, or null where no cell is.
fn locator(level: &Level) -> Value {
    let tree = &level.tree;
    let world = tree.models[0];
    // A child's number is above its parent's, so going backward settles children first.
    let mut branches = vec![None; tree.nodes.len()];
    let branch = |child: Child, branches: &[Option<i64>]| match child.get() {
        Subtree::Node(node) => branches[node.index()],
        Subtree::Leaf(leaf) => tree.leaves[leaf.index()].cell.some().map(|cell| -1 - i64::from(cell.0)),
    };
    let mut nodes = Vec::new();
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let [front, back] = node.children.map(|child| branch(child, &branches));
        branches[index] = if front == back {
            front
        } else {
            let [x, y, z] = y_up(node.plane.normal).to_array();
            nodes.push(json!([x, y, z, node.plane.distance / level.units_per_metre, front, back]));
            Some(nodes.len() as i64 - 1)
        };
    }
    let corners = [world.bounds.min, world.bounds.max].map(|corner| in_metres(level, corner));
    let mut locator = json!({
        "min": corners[0].min(corners[1]).to_array(),
        "max": corners[0].max(corners[1]).to_array(),
        "root": branch(world.root, &branches),
    });
    locator["nodes"] = nodes.into();
    locator
}
