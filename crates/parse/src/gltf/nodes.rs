//! Flattens the hierarchy.

use super::data::Data;
use super::{Fault, damaged, extras, item};
use glam::{DAffine3, DMat4, DQuat, DVec3};
use gltf::json::{Index, Node, Root};
use portcullis_format::stage::Diagnostic;

pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// A scene may have this many nodes and instances.
const NODE_LIMIT: usize = 2_000_000;

/// A node, or one of its instances.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub node: &'a Node,
    /// To the map's coordinates.
    pub transform: DAffine3,
    /// The entity in the file's extras that it, or a node above it, is the model of.
    pub entity: Option<usize>,
    /// It repeats the node's mesh, but not its light or camera.
    pub is_copy: bool,
}

/// A node that is still to be placed, with what it inherits.
struct Waiting {
    index: Index<Node>,
    above: DAffine3,
    entity: Option<usize>,
    depth: usize,
}

/// Every node of the file's scene, parents first.
pub fn place<'a>(data: &Data<'a>, to_map: DAffine3) -> Result<Vec<Placed<'a>>, Fault> {
    let root = data.root;
    let top = |index| Waiting { index, above: to_map, entity: None, depth: 0 };
    let mut waiting: Vec<Waiting> = tops(root)?.into_iter().rev().map(top).collect();
    let mut placed = Vec::new();
    let mut path: Vec<usize> = Vec::new();
    let mut is_on_path = vec![false; root.nodes.len()];
    let entities: Vec<_> = root.nodes.iter().map(extras::entity).collect();
    while let Some(Waiting { index, above, entity, depth }) = waiting.pop() {
        let node = item(root, index, "node")?;
        for left in path.drain(depth..) {
            is_on_path[left] = false;
        }
        if std::mem::replace(&mut is_on_path[index.value()], true) {
            return Err(damaged(format!("node {index} is its own ancestor")));
        }
        path.push(index.value());
        let transform = above * own_transform(node);
        let entity = entities[index.value()].or(entity);
        let children = node.children.iter().flatten().rev();
        waiting.extend(children.map(|&index| Waiting { index, above: transform, entity, depth: depth + 1 }));
        for (copy, instance) in instances(data, node)?.into_iter().enumerate() {
            placed.push(Placed { node, transform: transform * instance, entity, is_copy: copy > 0 });
        }
        if placed.len() + waiting.len() > NODE_LIMIT {
            return Err(too_many_nodes());
        }
    }
    Ok(placed)
}

fn too_many_nodes() -> Fault {
    let error = Diagnostic::error(format!("it has more than the limit of {NODE_LIMIT} nodes and instances"));
    error.remedy("divide it into several levels, or leave out its smallest props").into()
}

/// The nodes of the default scene, or of the first, or else all that have no parent.
fn tops(root: &Root) -> Result<Vec<Index<Node>>, Fault> {
    if let Some(scene) = root.scene.map(|scene| item(root, scene, "scene")).transpose()?.or(root.scenes.first()) {
        return Ok(scene.nodes.clone());
    }
    let mut is_top = vec![true; root.nodes.len()];
    for child in root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
        if let Some(is_top) = is_top.get_mut(child.value()) {
            *is_top = false;
        }
    }
    Ok((0..).zip(is_top).filter(|&(_, is_top)| is_top).map(|(index, _)| Index::new(index)).collect())
}

fn own_transform(node: &Node) -> DAffine3 {
    let vector = |vector: Option<[f32; 3]>, plain| vector.map_or([plain; 3], |vector| vector.map(f64::from));
    match node.matrix {
        Some(matrix) => DAffine3::from_mat4(DMat4::from_cols_array(&matrix.map(f64::from))),
        None => {
            let rotation = node.rotation.unwrap_or_default().0.map(f64::from);
            transform(vector(node.scale, 1.0), rotation, vector(node.translation, 0.0))
        }
    }
}

fn transform(scale: [f64; 3], rotation: [f64; 4], translation: [f64; 3]) -> DAffine3 {
    // Rounded quaternions are not of unit length, which would tilt walls that were turned by a right angle.
    let rotation = DQuat::from_vec4(glam::DVec4::from(rotation).normalize_or(glam::DVec4::W));
    DAffine3::from_scale_rotation_translation(DVec3::from(scale), rotation, DVec3::from(translation))
}

/// Where the node's mesh is drawn, in the node's own coordinates.
fn instances(data: &Data, node: &Node) -> Result<Vec<DAffine3>, Fault> {
    let instancing = node.extensions.as_ref().and_then(|extensions| extensions.others.get(INSTANCING));
    let accessor = |name: &str| Some(Index::new(instancing?["attributes"][name].as_u64()?.try_into().ok()?));
    let accessors = ["SCALE", "ROTATION", "TRANSLATION"].map(accessor);
    let count = accessors.iter().flatten().try_fold(1, |most, &accessor| data.count(accessor).map(|n| n.max(most)))?;
    if count > NODE_LIMIT {
        return Err(too_many_nodes());
    }
    fn column<const N: usize>(
        data: &Data,
        accessor: Option<Index<gltf::json::Accessor>>,
        plain: [f64; N],
    ) -> Result<impl Iterator<Item = [f64; N]> + use<N>, Fault> {
        let given = accessor.map(|accessor| data.read(accessor)).transpose()?;
        Ok(given.into_iter().flatten().chain(std::iter::repeat(plain)))
    }
    let rows = column(data, accessors[0], [1.0; 3])?
        .zip(column(data, accessors[1], [0.0, 0.0, 0.0, 1.0])?)
        .zip(column(data, accessors[2], [0.0; 3])?);
    Ok(rows.take(count).map(|((scale, rotation), translation)| transform(scale, rotation, translation)).collect())
}
